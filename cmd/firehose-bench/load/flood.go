package load

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/corpus"
)

// Window is how hard Flood pushes.
type Window struct {
	// Batch is the number of statuses in a request.
	Batch int
	// InFlight caps the statuses that are published and not yet delivered, as a
	// mean over the readers.
	InFlight int
	// Publishers, if more than one, send requests side by side.
	Publishers int
}

// Flood publishes as fast as the server delivers, for a duration but at least one
// batch, and then waits for the backlog.
func (r *Rig) Flood(ctx context.Context, window Window, duration time.Duration) (Run, error) {
	if err := r.needPublishers(max(1, window.Publishers)); err != nil {
		return Run{}, err
	}
	deliveriesPerCorpus := 0
	for _, readers := range r.fanout {
		deliveriesPerCorpus += readers
	}
	// Another batch fits while no more than this many deliveries are outstanding.
	room := (window.InFlight - window.Batch) * deliveriesPerCorpus / corpus.Size
	batches := make(chan span, window.InFlight/window.Batch)
	first, open := r.published, true
	return r.run(ctx, plan{
		duration: duration,
		refill: func(start time.Time) bool {
			if open && r.published > first && time.Since(start) >= duration {
				open = false
				close(batches)
			}
			for open && r.owed-r.delivered <= room && len(batches) < cap(batches) {
				batches <- r.commit(window.Batch)
			}
			return open
		},
		publish: func(ctx context.Context, _ time.Time) error {
			group, ctx := errgroup.WithContext(ctx)
			for _, publisher := range r.publishers {
				group.Go(func() error { return publishEach(ctx, batches, publisher.Publish) })
			}
			return group.Wait()
		},
	})
}

func publishEach(ctx context.Context, batches <-chan span, publish func(first, end int) error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case batch, more := <-batches:
			if !more {
				return nil
			}
			if err := publish(batch.first, batch.end); err != nil {
				return err
			}
		}
	}
}
