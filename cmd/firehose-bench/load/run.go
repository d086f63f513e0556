package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"firehose/cmd/firehose-bench/host"
)

const (
	// stallTimeout is how long a server that owes statuses may deliver none.
	stallTimeout = 3 * time.Second
	// drainTimeout is how long a server has to deliver its backlog once the load ends.
	drainTimeout = 10 * time.Second
)

// Run is what happened under one spell of load.
type Run struct {
	Statuses, Deliveries int
	// Visits is set by Visit.
	Visits int
	// Elapsed runs from the start to the last delivery.
	Elapsed time.Duration
	// Watched is the time in which the CPU was used. It outlasts Elapsed after a stall.
	Watched time.Duration
	// ServerCPU includes Redis.
	ServerCPU, GeneratorCPU time.Duration
	// Stalled means that deliveries stopped while some were owed.
	Stalled bool
	// Behind means that deliveries went on, but too slowly for the load.
	Behind bool
	// P99 and LongestGap are set by Pace. The gap is between deliveries to any reader.
	P99, LongestGap time.Duration
}

// plan is a way of publishing.
type plan struct {
	// duration is the least time that the load lasts.
	duration time.Duration
	// publish runs on the publisher's goroutine, and must return once ctx ends.
	publish func(ctx context.Context, start time.Time) error
	// refill runs before each read. It commits statuses, and reports whether more may follow.
	refill func(start time.Time) bool
}

// watch starts to count time and CPU. Its result notes them in a Run.
func (r *Rig) watch() (start time.Time, stop func(*Run) error) {
	before, beforeErr := r.server.Usage()
	start, generatorBefore := time.Now(), host.OwnCPU()
	return start, func(run *Run) error {
		run.Watched, run.GeneratorCPU = time.Since(start), host.OwnCPU()-generatorBefore
		after, afterErr := r.server.Usage()
		run.ServerCPU = after.CPU - before.CPU
		return errors.Join(beforeErr, afterErr)
	}
}

// run follows a plan until all that it published has been delivered, or the server
// is given up on. In that case the Rig can publish no more.
func (r *Rig) run(ctx context.Context, plan plan) (Run, error) {
	start, stopWatch := r.watch()
	publishedBefore, deliveredBefore := r.published, r.delivered

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		if err := plan.publish(ctx, start); err != nil {
			cancel(fmt.Errorf("publish: %w", err))
		}
	}()
	run, err := r.drain(ctx, start, plan)
	run.Statuses, run.Deliveries = r.published-publishedBefore, r.delivered-deliveredBefore
	usageErr := stopWatch(&run)

	if err == nil && r.delivered == r.owed {
		// The last reply can come after the last delivery.
		select {
		case <-finished:
			return run, errors.Join(usageErr, context.Cause(ctx))
		case <-time.After(stallTimeout):
			run.Stalled = true
		}
	}
	cancel(nil)
	r.hangUp()
	<-finished
	return run, errors.Join(err, usageErr)
}

func (r *Rig) drain(ctx context.Context, start time.Time, plan plan) (Run, error) {
	var run Run
	for {
		if plan.refill(start) {
			plan.duration = max(plan.duration, time.Since(start))
		} else if r.delivered >= r.owed {
			return run, nil
		}
		delivered := r.delivered
		if err := r.poll(ctx); err != nil {
			return run, err
		}
		now := time.Since(start)
		if r.delivered > delivered {
			run.Elapsed = now
		}
		run.Stalled = now > run.Elapsed+stallTimeout
		run.Behind = now > plan.duration+drainTimeout && r.delivered < r.owed
		if run.Stalled || run.Behind {
			return run, nil
		}
	}
}
