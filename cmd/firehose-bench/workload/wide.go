package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
)

// Family is wide workloads that differ only in size.
type Family string

// The families, besides those of a Selector.
const (
	Lines      Family = "lines"
	SSE        Family = "sse"
	V2         Family = "v2"
	Gzip       Family = "gzip"
	PacedPlain Family = "paced-plain"
	PacedGzip  Family = "paced-gzip"
	TLS        Family = "tls"
	HTTP2      Family = "http2"
	TwoCores   Family = "two-cores"
	Single     Family = "single"
	Connects   Family = "connects"
	Follower   Family = "follower"
)

// At names the family's workload of a size.
func (f Family) At(size int) Name { return Name(fmt.Sprintf("%s-%d", f, size)) }

// The wide workloads that are in no family.
const (
	Batches        Name = "batches"
	TwoCoreBatches Name = "two-cores-batches"
	DurableBatches Name = "durable-batches"
	DurableSingle  Name = "durable-single"
	CatchUp        Name = "catch-up"
	Rush           Name = "rush"
	ShortLog       Name = "log-short"
	TwoCoreLog     Name = "two-cores-log"
	LongLog        Name = "log-long"
)

// The sizes.
const (
	FewReaders     = 10
	ManyReaders    = 100
	FewStreams     = 100
	ManyStreams    = 1000
	FewPublishers  = 6
	ManyPublishers = 64
	FewConnects    = 1000
	ManyConnects   = 10_000
	// GzipRate is in statuses a second, and leaves the generator time to unpack them for ManyReaders.
	GzipRate = 200
)

// Selector is a way to select statuses, and the percent of them that each stream takes.
type Selector struct {
	By      corpus.Parameter
	Percent float64
}

// sample stands for sample.json among the parameters of filter.json.
const sample corpus.Parameter = "sample"

// FollowerSelector is what the streams on a follower have.
var FollowerSelector = Selector{corpus.Track, 0.1}

// Selectors lists each way, matching a lot and a little.
func Selectors() (all []Selector) {
	for _, by := range []corpus.Parameter{sample, corpus.Track, corpus.Follow, corpus.Locations, corpus.ByRule} {
		all = append(all, Selector{by, 10}, Selector{by, 0.1})
	}
	return all
}

// Family returns the selector's workloads.
func (s Selector) Family() Family {
	if s.Percent < 1 {
		return Family(s.By + "-little")
	}
	return Family(s.By + "-lot")
}

func wideWorkloads() (all []Workload) {
	centrifugo := []system.Name{system.Centrifugo}
	add := func(name Name, with Workload, run func(context.Context, *trial) error) {
		with.Name, with.Group, with.run = name, Wide, run
		all = append(all, with)
	}
	secure, durable := system.Setup{TLS: true}, Workload{setup: system.Setup{PrivateRedis: true}}
	twoCores := Workload{setup: system.Setup{BothCores: true}}
	flooded, packed := flood(broadcastWindow), system.Transport{Gzip: true}
	for _, readers := range []int{FewReaders, ManyReaders} {
		add(Lines.At(readers), Workload{}, inLines(readers, system.FirehoseTarget, false))
		add(V2.At(readers), Workload{}, inLines(readers, "/2/tweets/firehose/stream", true))
		add(SSE.At(readers), Workload{}, inEvents(readers, system.Transport{}, flooded))
		add(Gzip.At(readers), Workload{}, inEvents(readers, packed, flooded))
		add(TwoCores.At(readers), twoCores, inEvents(readers, system.Transport{}, flooded))
		add(TLS.At(readers), Workload{setup: secure, Peers: centrifugo}, inEvents(readers, system.Transport{}, flooded))
		add(HTTP2.At(readers), Workload{setup: secure}, inEvents(readers, system.Transport{HTTP2: true}, flooded))
	}
	add(PacedPlain.At(ManyReaders), Workload{}, inEvents(ManyReaders, system.Transport{}, pace(GzipRate)))
	add(PacedGzip.At(ManyReaders), Workload{}, inEvents(ManyReaders, packed, pace(GzipRate)))
	for _, selector := range Selectors() {
		for _, streams := range []int{FewStreams, ManyStreams} {
			add(selector.Family().At(streams), Workload{}, selector.flood(streams))
		}
	}
	for _, publishers := range []int{FewPublishers, ManyPublishers} {
		add(Single.At(publishers), Workload{Peers: centrifugo}, singly(publishers))
	}
	add(DurableSingle, durable, singly(ManyPublishers))
	add(Batches, Workload{}, inEvents(1, system.Transport{}, flood(ingestWindow)))
	add(TwoCoreBatches, twoCores, inEvents(1, system.Transport{}, flood(ingestWindow)))
	add(DurableBatches, durable, inEvents(1, system.Transport{}, flood(ingestWindow)))
	for _, streams := range []int{FewStreams, ManyStreams} {
		add(Follower.At(streams), Workload{setup: system.Setup{Follower: true}}, followed(FollowerSelector, streams))
	}
	resumable := Workload{setup: system.Setup{Resumable: true}, Peers: centrifugo}
	for _, streams := range []int{FewConnects, ManyConnects} {
		add(Connects.At(streams), resumable, connects(streams))
	}
	add(CatchUp, resumable, catchUp)
	add(Rush, resumable, rush)
	shortLog := func(ctx context.Context, t *trial) error { return t.measureLog(ctx, shortLogStatuses) }
	add(ShortLog, Workload{}, shortLog)
	add(TwoCoreLog, twoCores, shortLog)
	add(LongLog, Workload{Once: true}, func(ctx context.Context, t *trial) error { return t.measureLog(ctx, t.LogStatuses) })
	return all
}

func (t *trial) driveReal(ctx context.Context, streams []load.Stream, apply driver) error {
	if err := t.connect(ctx, t.real(), streams); err != nil {
		return err
	}
	return t.drive(ctx, apply)
}

func inEvents(readers int, via system.Transport, apply driver) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		streams := t.plainStreams(readers)
		for i := range streams {
			streams[i].Via = via
		}
		return t.driveReal(ctx, streams, apply)
	}
}

func inLines(readers int, target string, v2 bool) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		stream := load.Stream{Request: t.firehose.Lines(target), Owed: corpus.Everything(), V2: v2}
		return t.driveReal(ctx, slices.Repeat([]load.Stream{stream}, readers), flood(broadcastWindow))
	}
}

func singly(publishers int) func(context.Context, *trial) error {
	// The window leaves each publisher a request to send while its last is being delivered.
	return inEvents(1, system.Transport{}, flood(load.Window{Batch: 1, InFlight: 4 * publishers, Publishers: publishers}))
}

func (s Selector) flood(count int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		return t.driveReal(ctx, s.streams(t, count), flood(broadcastWindow))
	}
}

// streams gives each stream a selection of its own, so that they cannot be served as one.
func (s Selector) streams(t *trial, count int) (streams []load.Stream) {
	if s.By != sample {
		for _, filter := range t.real().Filters(s.By, count, s.Percent) {
			streams = append(streams, load.Stream{Request: t.firehose.Events(system.FilterTarget + filter.Query), Owed: filter.Matches})
		}
		return streams
	}
	// Only the server knows what a sample holds, so a plain stream tells how far it has got.
	streams = t.plainStreams(1)
	for seed := range count {
		request := t.firehose.Events(fmt.Sprintf("/1.1/statuses/sample.json?percent=%g&seed=%d", s.Percent, seed))
		streams = append(streams, load.Stream{Request: request, Owed: corpus.Everything(), SamplePercent: s.Percent})
	}
	return streams
}

// followed is flood on a follower, whose own share of the work is noted.
func followed(s Selector, count int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		return t.driveReal(ctx, s.streams(t, count), func(ctx context.Context, rig *load.Rig, duration time.Duration, warmUp bool) (load.Run, error) {
			before, beforeErr := host.UsageOf(t.firehose.Reading.ID())
			run, err := flood(broadcastWindow)(ctx, rig, duration, warmUp)
			after, afterErr := host.UsageOf(t.firehose.Reading.ID())
			t.result.FollowerCPU = after.CPU - before.CPU
			return run, errors.Join(err, beforeErr, afterErr)
		})
	}
}
