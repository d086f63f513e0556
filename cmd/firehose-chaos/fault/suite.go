// Package fault holds the faults, and the planted bugs that show that they can fail.
package fault

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"firehose/cmd/firehose-chaos/check"
	"firehose/cmd/firehose-chaos/rig"
)

// Fault is one thing that goes wrong under load.
type Fault struct {
	Name string
	run  func(*trial)
	loss check.Loss
}

// Faults are all of them, the quick ones first.
var Faults = []Fault{
	{"node-kill", nodeKill, check.LosesNothing},
	{"rolling-restart", rollingRestart, check.LosesNothing},
	{"shard-count", shardCount, check.LosesNothing},
	{"redis-restart", redisRestart, check.LosesNothing},
	{"redis-rollback", redisRollback, check.LosesAcknowledged},
	{"redis-empty", redisEmpty, check.LosesAcknowledged},
	{"redis-flush", redisFlush, check.LosesAcknowledged},
	{"redis-full", redisFull, check.LosesNothing},
	{"redis-tls-acl", redisSecured, check.LosesNothing},
	{"replies-delayed", repliesDelayed, check.LosesNothing},
	{"replies-dropped", repliesDropped, check.LosesNothing},
	{"replies-cut", repliesCut, check.LosesNothing},
	{"sentinel-failover", sentinelFailover, check.LosesUnacknowledged},
	{"sentinel-freeze", sentinelFreeze, check.LosesUnacknowledged},
	{"sentinel-switch", sentinelSwitch, check.LosesUnacknowledged},
	{"sentinel-replica", sentinelReplicaLoss, check.LosesUnacknowledged},
	{"cluster-failover", clusterFailover, check.LosesUnacknowledged},
	{"cluster-freeze", clusterFreeze, check.LosesUnacknowledged},
	{"cluster-switch", clusterSwitch, check.LosesNothing},
	{"slot-migration", slotMigration, check.LosesNothing},
	{"overtaken", overtaken, check.LosesNothing},
	{"limits", limits, check.LosesNothing},
	{"slow-requests", slowRequests, check.LosesNothing},
	{"stalled-readers", stalledReaders, check.LosesNothing},
	{"reconnect-storm", reconnectStorm, check.LosesNothing},
	{"soak", soak, check.LosesNothing},
}

// Options are the settings of a run.
type Options struct {
	// Seed decides topics, deletes, and which node each request goes to.
	Seed uint64
	// Scale multiplies the crowds of readers and their traffic.
	Scale float64
	Soak  time.Duration
	// Dir takes the binaries, and keeps the logs of each fault that fails.
	Dir string
}

// Result is how a fault went.
type Result struct {
	Name string
	check.Verdict
	// Figures are the fault's own measurements, and Failures its own checks that failed.
	Figures, Failures []string
}

// Passed reports whether the promise and the fault's own checks held.
func (r Result) Passed() bool { return r.Held() && len(r.Failures) == 0 }

// Run runs the fault against a server binary, and leaves no process behind.
func (f Fault) Run(ctx context.Context, binary string, options Options) Result {
	result := Result{Name: f.Name}
	t := &trial{Options: options, ctx: ctx, result: &result, rig: rig.New(filepath.Join(options.Dir, filepath.Base(binary)+"."+f.Name), binary)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer t.close()
		t.must(os.MkdirAll(t.rig.Dir, 0o700))
		f.run(t)
		t.judge(f.loss)
	}()
	<-done
	return result
}

func (t *trial) close() {
	if t.crew != nil {
		t.result.Failures = append(t.result.Failures, t.crew.Surprises()...)
		t.crew.Close()
	}
	if t.rig.Close(); t.result.Passed() {
		_ = os.RemoveAll(t.rig.Dir) // What stays is only in the way.
	}
}
