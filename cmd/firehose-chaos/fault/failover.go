package fault

import (
	"strconv"
	"syscall"
	"time"

	"firehose/cmd/firehose-chaos/load"
	"firehose/cmd/firehose-chaos/rig"
)

// clusterShards puts a shard on each of the three primaries, and two on one.
const clusterShards = 4

func (t *trial) sentinel() *rig.Watched {
	watched, err := t.rig.Sentinel(t.ctx)
	t.must(err)
	t.use(rig.URL(watched.Sentinels...))
	t.serve(2)
	t.begin(usualTraffic)
	return watched
}

func (t *trial) cluster() *rig.Cluster {
	cluster, err := t.rig.Cluster(t.ctx)
	t.must(err)
	t.use(rig.URL(cluster.Servers...))
	t.serve(2, "--shards", strconv.Itoa(clusterShards))
	t.begin(usualTraffic)
	return cluster
}

// strandAndKill kills a primary at the worst time: when it has writes that readers have seen and its replicas have not.
func (t *trial) strandAndKill(primary *rig.Redis) (killed time.Time) {
	t.must(primary.CutOffReplicas(t.ctx))
	// Whichever way ingest answers, it has by then written to the primary alone.
	const code = "storage_unavailable"
	refused, acknowledged := t.crew.Refusals(load.IngestPath, code), t.crew.Ledger.Acknowledged()
	t.await("ingest has answered without replicas", func() bool {
		return t.crew.Refusals(load.IngestPath, code) > refused+usualTraffic.Publishers || t.crew.Ledger.Acknowledged() > acknowledged+flowEvents
	})
	primary.Kill()
	return time.Now()
}

func (t *trial) successor(watched *rig.Watched, old *rig.Redis) *rig.Redis {
	successor, err := watched.AwaitSuccessor(t.ctx, old)
	t.must(err)
	return successor
}

func sentinelFailover(t *trial) {
	watched := t.sentinel()
	killed := t.strandAndKill(watched.Servers[0])
	t.successor(watched, watched.Servers[0])
	t.recovers("the kill", killed)
}

// sentinelFreeze has a primary hang, and wake after the failover in the belief that it still is one.
func sentinelFreeze(t *trial) {
	watched := t.sentinel()
	old, frozen := watched.Servers[0], time.Now()
	old.Signal(syscall.SIGSTOP)
	successor := t.successor(watched, old)
	t.recovers("the freeze", frozen)
	old.Signal(syscall.SIGCONT)
	t.must(watched.AwaitReplicas(t.ctx, successor))
	t.flow()
}

// sentinelSwitch fails over a healthy primary, which goes on taking writes for a while.
func sentinelSwitch(t *trial) {
	watched := t.sentinel()
	t.must(watched.Switch(t.ctx))
	switched := time.Now()
	t.must(watched.AwaitReplicas(t.ctx, t.successor(watched, watched.Servers[0])))
	t.recovers("the command", switched)
}

// sentinelReplicaLoss has one of two replicas hang, which must not stop ingest, and then kills the primary.
func sentinelReplicaLoss(t *trial) {
	watched := t.sentinel()
	primary, replica := watched.Servers[0], watched.Servers[1]
	replica.Signal(syscall.SIGSTOP)
	t.recovers("the replica hangs", time.Now())
	t.expect(t.crew.Refusals(load.IngestPath, "storage_unavailable") == 0, "ingest was refused while a replica was left")
	primary.Kill()
	killed := time.Now()
	t.successor(watched, primary)
	replica.Signal(syscall.SIGCONT)
	t.recovers("the kill", killed)
}

// clusterFailover kills the primary of the first shard, which also holds the tokens, and then another's.
func clusterFailover(t *trial) {
	cluster := t.cluster()
	for shard := range 2 {
		primary, replica := t.pair(cluster, shard)
		killed := t.strandAndKill(primary)
		t.await("the replica is promoted", func() bool { return replica.IsPrimary(t.ctx) })
		// Nothing is acknowledged until the new primary has a replica of its own.
		t.must(primary.Start(t.ctx))
		t.must(cluster.AwaitHealth(t.ctx))
		t.recovers("a kill", killed)
	}
}

// clusterFreeze has a primary hang with its connections open, as in a partition.
func clusterFreeze(t *trial) {
	cluster := t.cluster()
	primary, replica := t.pair(cluster, 0)
	frozen, stuck := time.Now(), t.steady[0].Cursor()[0].Epoch
	primary.Signal(syscall.SIGSTOP)
	t.await("the replica is promoted", func() bool { return replica.IsPrimary(t.ctx) })
	t.await("streams follow the new primary", func() bool { return t.steady[0].Cursor()[0].Epoch > stuck })
	t.figure("streams on the new primary %.1f s after the freeze", time.Since(frozen).Seconds())
	primary.Signal(syscall.SIGCONT)
	t.must(cluster.AwaitHealth(t.ctx))
	t.flow()
}

func clusterSwitch(t *trial) {
	cluster := t.cluster()
	defer t.staysOpen()()
	primary, replica := t.pair(cluster, 0)
	t.must(replica.Client.ClusterFailover(t.ctx).Err())
	switched := time.Now()
	t.await("the two have changed places", func() bool { return primary.Follows(t.ctx, replica) })
	t.recovers("the command", switched)
}

func (t *trial) pair(cluster *rig.Cluster, shard int) (primary, replica *rig.Redis) {
	primary, err := cluster.Owner(t.ctx, shard)
	t.must(err)
	t.await("the primary has a replica", func() bool {
		replica = cluster.ReplicaOf(t.ctx, primary)
		return replica != nil
	})
	return primary, replica
}

func slotMigration(t *trial) {
	cluster := t.cluster()
	defer t.staysOpen()()
	t.crew.Churn(hop)
	started, keys := time.Now(), 0
	// The first shard moves twice, so that it comes to a server again that has had it.
	moves := []int{0, 1, 2, 0}
	for _, shard := range moves {
		moved, err := cluster.Migrate(t.ctx, shard)
		t.must(err)
		keys += moved
		t.flow()
	}
	t.nothingDenied(cluster.Servers...)
	t.figure("%d moves of %d keys in all; longest delay %.1f s", len(moves), keys, percentile(t.delays(started, time.Now()), 100).Seconds())
}
