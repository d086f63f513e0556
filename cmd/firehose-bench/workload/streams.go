package workload

import (
	"context"
	"slices"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/load"
)

const (
	keywords          = 5000
	keywordsPerStatus = 3

	idleConnections = 10_000
	// idleSettle lets a server finish starting, or finish with its new connections.
	idleSettle = 500 * time.Millisecond
)

func (t *trial) plainStreams(count int) []load.Stream {
	return slices.Repeat([]load.Stream{{Request: t.server.Subscribe(""), Owed: corpus.Everything()}}, count)
}

func broadcast(readers int, apply driver) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		if err := t.connect(ctx, t.plain(), t.plainStreams(readers)); err != nil {
			return err
		}
		return t.drive(ctx, apply)
	}
}

func selective(ctx context.Context, t *trial) error {
	streams := make([]load.Stream, keywords)
	for keyword, owed := range t.keyworded().ByKeyword(keywords) {
		streams[keyword] = load.Stream{Request: t.server.Subscribe(corpus.Keyword(keyword)), Owed: owed}
	}
	if err := t.connect(ctx, t.keyworded(), streams); err != nil {
		return err
	}
	return t.drive(ctx, flood(selectiveWindow))
}

// idle measures the growth of resident memory. No system is made to collect its
// garbage, since an operator pays for that too.
func idle(ctx context.Context, t *trial) error {
	if err := t.connect(ctx, t.plain(), nil); err != nil {
		return err
	}
	before, err := t.settledBytes(ctx)
	if err != nil {
		return err
	}
	if err := t.profiled(ctx, func() error { return t.rig.Connect(ctx, t.plainStreams(idleConnections)) }); err != nil {
		return err
	}
	after, err := t.settledBytes(ctx)
	if err != nil {
		return err
	}
	t.result.BytesEach = float64(after-before) / idleConnections

	return t.proveLive(ctx)
}

// proveLive shows with one status that every connection is a live stream.
func (t *trial) proveLive(ctx context.Context) error {
	proof, err := t.rig.Flood(ctx, load.Window{Batch: 1, InFlight: 1}, 0)
	t.result.Stalled = proof.Stalled
	return err
}

func (t *trial) settledBytes(ctx context.Context) (int, error) {
	if err := t.rig.Listen(ctx, idleSettle); err != nil {
		return 0, err
	}
	usage, err := t.server.Usage()
	return usage.ResidentBytes, err
}
