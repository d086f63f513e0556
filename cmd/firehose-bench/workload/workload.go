// Package workload defines what is measured, and takes one measurement at a time.
package workload

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
)

// Name names a workload.
type Name string

// The workloads that every system runs.
const (
	Broadcast1000 Name = "broadcast-1000"
	Broadcast100  Name = "broadcast-100"
	Selective     Name = "selective"
	Ingest        Name = "ingest"
	Idle          Name = "idle"
	Latency10     Name = "latency-10"
	Latency1000   Name = "latency-1000"
)

// The workloads of stored rules, which only firehose has.
const (
	RulesNone   Name = "rules-none"
	Rules1k     Name = "rules-1k"
	Rules100k   Name = "rules-100k"
	RulesSteady Name = "rules-steady"
	RulesChurn  Name = "rules-churn"
)

// The workloads of the social core, which only firehose has.
const (
	Account100   Name = "social-100"
	Account1M    Name = "social-1m"
	MergedHome   Name = "social-merged"
	FanOut       Name = "social-fanout"
	SerialFanOut Name = "social-serial"
	SocialRates  Name = "social-rates"
)

// The workloads of publish and tail, and their baseline.
const (
	FilesRaw      Name = "files-raw"
	FilesCommands Name = "files-commands"
)

// Group names some workloads.
type Group string

// The groups.
const (
	Peers  Group = "peers"
	Rules  Group = "rules"
	Social Group = "social"
	Wide   Group = "wide"
	Files  Group = "files"
)

// Groups lists them.
var Groups = []Group{Peers, Rules, Social, Wide, Files}

// Workload is one kind of load.
type Workload struct {
	Name  Name
	Group Group
	// Peers run it besides firehose. Every system runs the group of that name.
	Peers []system.Name
	// Once is for a workload that is too long to be in every round.
	Once  bool
	setup system.Setup
	run   func(context.Context, *trial) error
}

// RunsOn reports whether a system can run the workload.
func (w Workload) RunsOn(name system.Name) bool {
	return name == system.Firehose || w.Group == Peers || slices.Contains(w.Peers, name)
}

var (
	broadcastWindow = load.Window{Batch: 100, InFlight: 400}
	selectiveWindow = load.Window{Batch: 100, InFlight: 2000}
	ingestWindow    = load.Window{Batch: 500, InFlight: 2000}
)

// All lists the workloads in the order in which they run.
var All = append([]Workload{
	{Name: Broadcast1000, Group: Peers, run: broadcast(1000, flood(broadcastWindow))},
	{Name: Broadcast100, Group: Peers, run: broadcast(100, flood(broadcastWindow))},
	{Name: Selective, Group: Peers, run: selective},
	{Name: Ingest, Group: Peers, run: broadcast(1, flood(ingestWindow))},
	{Name: Idle, Group: Peers, run: idle},
	{Name: Latency10, Group: Peers, run: broadcast(10, pace(6000))},
	{Name: Latency1000, Group: Peers, run: broadcast(1000, pace(200))},
	{Name: RulesNone, Group: Rules, run: withoutRules},
	{Name: Rules1k, Group: Rules, run: floodRules(matchingRules)},
	{Name: Rules100k, Group: Rules, run: floodRules(manyRules)},
	{Name: RulesSteady, Group: Rules, run: steadyRules},
	{Name: RulesChurn, Group: Rules, run: churnRules},
	{Name: Account100, Group: Social, run: social(account(100))},
	{Name: Account1M, Group: Social, run: social(account(1_000_000))},
	{Name: MergedHome, Group: Social, run: social(mergedHome), setup: system.Setup{Flags: []string{"--fanout-limit", "0"}}},
	{Name: FanOut, Group: Social, run: social(fanOut)},
	{Name: SerialFanOut, Group: Social, run: social(serialFanOut)},
	{Name: SocialRates, Group: Social, run: social(rates)},
	{Name: FilesRaw, Group: Files, Once: true, run: ingestFile},
	{Name: FilesCommands, Group: Files, Once: true, run: publishAndTail},
}, wideWorkloads()...)

// Result is one measurement.
type Result struct {
	load.Run
	// BytesEach is the memory for each idle connection, or for each rule.
	BytesEach float64
	// FollowerCPU is the part of ServerCPU that the node with the readers took.
	FollowerCPU time.Duration
	Social      SocialResult
	Log         LogResult
	Files       FilesResult
	Faults      check.Faults
	// Err is why the measurement has no figures.
	Err error
}

// Sound reports whether every status arrived once and in order.
func (r Result) Sound() bool { return r.Err == nil && !r.Stalled && r.Faults == check.Faults{} }

// Bench takes measurements. It makes each input once, when that is first needed.
type Bench struct {
	// LogStatuses is the length of the long log, or 0 for as many as retention keeps.
	LogStatuses int
	// FileBytes is about the size of the file that is published.
	FileBytes int

	config   system.Config
	duration time.Duration

	plain, keyworded, multilingual, real func() *corpus.Corpus
	rules                                func() []corpus.Rule
}

// NewBench returns a Bench that applies each load for a duration.
func NewBench(config system.Config, seed uint64, duration time.Duration) *Bench {
	b := &Bench{config: config, duration: duration}
	b.plain = sync.OnceValue(func() *corpus.Corpus { return corpus.English(seed, 0, 0) })
	b.keyworded = sync.OnceValue(func() *corpus.Corpus { return corpus.English(seed, keywords, keywordsPerStatus) })
	b.multilingual = sync.OnceValue(func() *corpus.Corpus { return corpus.Multilingual(seed) })
	b.real = sync.OnceValue(func() *corpus.Corpus { return corpus.Real(seed) })
	b.rules = sync.OnceValue(func() []corpus.Rule {
		return b.multilingual().Rules(matchingRules, manyRules-matchingRules+churnedRules)
	})
	return b
}

// setupTimeout bounds all of a measurement but its load, so that no server can hang the run.
const setupTimeout = 90 * time.Second

// onceTimeout is added to that for a workload that runs Once.
const onceTimeout = 10 * time.Minute

// Measure runs a workload on a fresh server. If the system is firehose and
// profilePath is not empty, it saves the server's CPU profile there.
func (b *Bench) Measure(ctx context.Context, workload Workload, name system.Name, profilePath string) Result {
	limit := setupTimeout + 2*b.duration
	if workload.Once {
		limit += onceTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the measurement took over %v", limit))
	defer cancel()

	config := b.config
	config.Setup = workload.setup
	server, err := config.Start(ctx, name)
	if err != nil {
		return Result{Err: err}
	}
	defer server.Close()

	t := &trial{Bench: b, server: server, profilePath: profilePath}
	t.firehose, _ = server.(*system.FirehoseServer)
	t.result.Err = workload.run(ctx, t)
	if t.rig != nil {
		defer t.rig.Close()
		if t.result.Err == nil {
			t.result.Err = t.rig.Listen(ctx, lastWord)
		}
		t.result.Faults = t.rig.Faults()
	}
	return t.result
}

// lastWord is how long readers go on listening, for a repeat of the last statuses.
const lastWord = 50 * time.Millisecond

// trial is one measurement in progress.
type trial struct {
	*Bench
	server system.Server
	// firehose is the same server if it is ours, and otherwise nil.
	firehose    *system.FirehoseServer
	profilePath string
	rig         *load.Rig
	result      Result
}

func (t *trial) connect(ctx context.Context, statuses *corpus.Corpus, streams []load.Stream) (err error) {
	if t.rig, err = load.NewRig(ctx, t.server, statuses); err != nil {
		return err
	}
	return t.rig.Connect(ctx, streams)
}

// driver applies load for a duration. A warm-up may be gentler.
type driver func(ctx context.Context, rig *load.Rig, duration time.Duration, warmUp bool) (load.Run, error)

func flood(window load.Window) driver {
	return func(ctx context.Context, rig *load.Rig, duration time.Duration, warmUp bool) (load.Run, error) {
		if warmUp {
			// A slow server would take seconds to drain a full window.
			return rig.Flood(ctx, load.Window{Batch: window.Batch, InFlight: window.Batch}, duration)
		}
		return rig.Flood(ctx, window, duration)
	}
}

func pace(perSecond int) driver {
	return func(ctx context.Context, rig *load.Rig, duration time.Duration, _ bool) (load.Run, error) {
		return rig.Pace(ctx, perSecond, duration)
	}
}

// paceDuring times live deliveries for as long as some work takes. The warm-up goes without the work.
func paceDuring(perSecond int, work func(context.Context) error) driver {
	return func(ctx context.Context, rig *load.Rig, duration time.Duration, warmUp bool) (load.Run, error) {
		if warmUp {
			return rig.Pace(ctx, perSecond, duration)
		}
		return rig.PaceDuring(ctx, perSecond, work)
	}
}

// drive warms the server up, and then measures it.
func (t *trial) drive(ctx context.Context, apply driver) (err error) {
	// The generator's own garbage is not left to be collected under load.
	runtime.GC()
	t.result.Run, err = apply(ctx, t.rig, t.duration/8, true)
	if err != nil || t.result.Stalled || t.rig.Faults().Undelivered > 0 {
		return err
	}
	return t.profiled(ctx, func() (err error) {
		t.result.Run, err = apply(ctx, t.rig, t.duration, false)
		return err
	})
}

// profiled runs work, with the server's profiler on if that was asked for.
func (t *trial) profiled(ctx context.Context, work func() error) error {
	var profiler errgroup.Group
	if t.firehose != nil && t.profilePath != "" {
		profiler.Go(func() error { return t.firehose.Reading.SaveProfile(ctx, t.profilePath, t.duration) })
	}
	return errors.Join(work(), profiler.Wait())
}

// medianTime repeats a call for a duration, and at least some times.
func medianTime(duration time.Duration, least int, call func() error) (time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) < least || time.Since(start) < duration; {
		began := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	return median(times), nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
