package load

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/host"
)

const (
	// tick groups the statuses of a fast schedule, so that every server that keeps
	// up is sent the same requests.
	tick = time.Millisecond
	// behindAfter is how long after the schedule's end a server may still be delivering.
	behindAfter = 250 * time.Millisecond
	// maxPacedBatch caps a request to a server that has let many statuses come due.
	maxPacedBatch = 500
	// A schedule without a set end stays lookAhead in front of the clock, and grows by that much at a time.
	lookAhead = 100 * time.Millisecond
)

// schedule spreads statuses evenly over ticks, from the status first on.
type schedule struct{ first, perSecond int }

func (s schedule) due(seq int) time.Duration {
	return (time.Duration(seq-s.first) * time.Second / time.Duration(s.perSecond)).Truncate(tick)
}

// Pace publishes at a fixed rate, and times every delivery from when its status was
// due. A status is sent when due or, if a request is still unanswered then, with
// the next one. So a server that holds up its publisher is charged for the wait.
func (r *Rig) Pace(ctx context.Context, perSecond int, duration time.Duration) (Run, error) {
	return r.pace(ctx, perSecond, duration, func() time.Duration { return duration })
}

// PaceDuring is Pace for as long as some work takes. It times only the statuses that came due meanwhile.
func (r *Rig) PaceDuring(ctx context.Context, perSecond int, work func(context.Context) error) (Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var took atomic.Int64
	took.Store(math.MaxInt64)
	var worker errgroup.Group
	worker.Go(func() error {
		start := time.Now()
		defer func() { took.Store(int64(time.Since(start))) }()
		return work(ctx)
	})
	run, err := r.pace(ctx, perSecond, lookAhead, func() time.Duration { return time.Duration(took.Load()) })
	cancel()
	return run, errors.Join(err, worker.Wait())
}

// pace extends a schedule by a step at a time, until it reaches its end.
func (r *Rig) pace(ctx context.Context, perSecond int, step time.Duration, end func() time.Duration) (Run, error) {
	if err := r.needPublishers(1); err != nil {
		return Run{}, err
	}
	statuses, perStep := schedule{r.published, perSecond}, max(1, int(step.Seconds()*float64(perSecond)))
	latencies := make([]time.Duration, 0, perStep*len(r.readers))
	var began time.Time
	var lastArrival, longestGap time.Duration
	r.onDelivery = func(seq int) {
		if due, arrival := statuses.due(seq), r.readAt.Sub(began); due <= end() {
			latencies = append(latencies, arrival-due)
			lastArrival, longestGap = arrival, max(longestGap, arrival-lastArrival)
		}
	}
	defer func() { r.onDelivery = nil }()

	steps, planned, open := make(chan span, 2), time.Duration(0), true
	run, err := r.run(ctx, plan{
		duration: step,
		refill: func(start time.Time) bool {
			began = start
			if open && planned < time.Since(start)+lookAhead && len(steps) < cap(steps) {
				steps <- r.commit(perStep)
				planned += step
			}
			if open && planned >= end() {
				open = false
				close(steps)
			}
			return open
		},
		publish: func(ctx context.Context, start time.Time) error {
			return publishEach(ctx, steps, func(first, end int) error { return r.follow(ctx, statuses, span{first, end}, start) })
		},
	})
	run.P99, run.LongestGap = p99(latencies), longestGap
	run.Behind = run.Behind || run.Elapsed > planned+behindAfter
	return run, err
}

func (r *Rig) follow(ctx context.Context, statuses schedule, step span, start time.Time) error {
	for next := step.first; next < step.end && ctx.Err() == nil; {
		now, end := time.Since(start), next
		for end < min(step.end, next+maxPacedBatch) && statuses.due(end) <= now {
			end++
		}
		if end == next {
			host.Sleep(statuses.due(next) - now)
		} else if err := r.publishers[0].Publish(next, end); err != nil {
			return err
		}
		next = end
	}
	return nil
}

// p99 returns the least sample that 99% of the samples do not exceed. It sorts them.
func p99(samples []time.Duration) time.Duration {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[(len(samples)*99+99)/100-1]
}
