package load

import (
	"context"
	"slices"
	"time"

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
)

// schedule spreads statuses evenly over ticks.
type schedule struct {
	span
	perSecond int
}

func (s schedule) due(seq int) time.Duration {
	return (time.Duration(seq-s.first) * time.Second / time.Duration(s.perSecond)).Truncate(tick)
}

// Pace publishes at a fixed rate, and times every delivery from when its status was
// due. A status is sent when due or, if a request is still unanswered then, with
// the next one. So a server that holds up its publisher is charged for the wait.
func (r *Rig) Pace(ctx context.Context, perSecond int, duration time.Duration) (Run, error) {
	if err := r.needPublishers(1); err != nil {
		return Run{}, err
	}
	owedBefore := r.owed
	statuses := schedule{r.commit(max(1, int(duration.Seconds()*float64(perSecond)))), perSecond}

	latencies := make([]time.Duration, 0, r.owed-owedBefore)
	var began time.Time
	var lastArrival, longestGap time.Duration
	r.onDelivery = func(seq int) {
		arrival := r.readAt.Sub(began)
		latencies = append(latencies, arrival-statuses.due(seq))
		lastArrival, longestGap = arrival, max(longestGap, arrival-lastArrival)
	}
	defer func() { r.onDelivery = nil }()

	run, err := r.run(ctx, plan{
		duration: duration,
		refill: func(start time.Time) bool {
			began = start
			return false
		},
		publish: func(ctx context.Context, start time.Time) error { return r.follow(ctx, statuses, start) },
	})
	run.Statuses, run.P99, run.LongestGap = statuses.end-statuses.first, p99(latencies), longestGap
	run.Behind = run.Behind || run.Elapsed > duration+behindAfter
	return run, err
}

func (r *Rig) follow(ctx context.Context, statuses schedule, start time.Time) error {
	for next := statuses.first; next < statuses.end && ctx.Err() == nil; {
		now, end := time.Since(start), next
		for end < min(statuses.end, next+maxPacedBatch) && statuses.due(end) <= now {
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
