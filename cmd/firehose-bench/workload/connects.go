package workload

import (
	"context"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
)

const (
	// Missed statuses are the most that Centrifugo recovers by default.
	Missed = 300
	// RushStreams connect while the live readers are timed.
	RushStreams = 2000
	// RushRate statuses a second go to FewReaders meanwhile.
	RushRate = 1000
)

func (t *trial) visit(request system.Request, missed int) driver {
	visit := load.Visit{Request: request, Greeting: t.server.(system.Resumer).Greeting(), Missed: missed}
	return func(ctx context.Context, rig *load.Rig, duration time.Duration, _ bool) (load.Run, error) {
		return rig.Visit(ctx, visit, duration)
	}
}

// connects opens and closes streams, beside some that stay open.
func connects(open int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		if err := t.connect(ctx, t.plain(), t.plainStreams(open)); err != nil {
			return err
		}
		// This status also gives the channel a history.
		if err := t.proveLive(ctx); err != nil || t.result.Stalled {
			return err
		}
		return t.drive(ctx, t.visit(t.server.Subscribe(""), 0))
	}
}

// catchUp has every reader resume from the same place, as after a balancer's restart.
func catchUp(ctx context.Context, t *trial) error {
	request, err := t.server.(system.Resumer).Resume(ctx)
	if err != nil {
		return err
	}
	// Centrifugo keeps its order only from one request to the next.
	if err := t.ingest(ctx, t.plain(), Missed, 1); err != nil {
		return err
	}
	if err := t.connect(ctx, t.plain(), nil); err != nil {
		return err
	}
	return t.drive(ctx, t.visit(request, Missed))
}

// rush gives each newcomer a keyword that no status has, so that the deliveries stay the same.
func rush(ctx context.Context, t *trial) error {
	if err := t.connect(ctx, t.plain(), t.plainStreams(FewReaders)); err != nil {
		return err
	}
	crowd, err := load.NewRig(ctx, t.server, t.plain())
	if err != nil {
		return err
	}
	defer crowd.Close()
	newcomers := make([]load.Stream, RushStreams)
	for i := range newcomers {
		newcomers[i].Request = t.server.Subscribe(corpus.Keyword(i))
	}
	return t.drive(ctx, paceDuring(RushRate, func(ctx context.Context) error { return crowd.Connect(ctx, newcomers) }))
}
