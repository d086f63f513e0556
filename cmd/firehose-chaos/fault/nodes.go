package fault

import (
	"context"
	"slices"
	"strings"
	"time"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/load"
)

func nodeKill(t *trial) {
	t.redis()
	t.serve(3)
	t.begin(usualTraffic)
	before := t.connections()
	for _, node := range t.nodes {
		node.Kill()
		t.flow()
		t.must(node.Start(t.ctx))
	}
	t.flow()
	t.expect(t.connections() >= before+len(t.steady), "a stream outlived its node")
	t.figure("3 nodes killed in turn, %d streams resumed", t.connections()-before)
}

func rollingRestart(t *trial) {
	t.redis()
	t.serve(3)
	proxy, err := t.rig.Nginx(t.ctx, t.nodes)
	t.must(err)
	t.begin(usualTraffic, proxy)
	before, started := t.connections(), time.Now()
	for _, node := range t.nodes {
		t.must(node.Terminate(t.ctx))
		t.must(node.Start(t.ctx))
		t.flow()
	}
	resumed := t.connections() - before
	goodbyes := t.tally(func(n load.Notes) int { return n.Disconnects[load.CodeShutdown] })
	t.expect(goodbyes >= max(resumed, len(t.steady)), "%d streams ended, and only %d had a goodbye", resumed, goodbyes)
	t.figure("%d goodbyes; p99 delay %s", goodbyes, millis(percentile(t.delays(started, time.Now()), 99)))
}

func shardCount(t *trial) {
	t.redis()
	t.serve(2, "--shards", "4")
	t.begin(usualTraffic)
	// A node that is not refused would serve for ever.
	ctx, cancel := context.WithTimeout(t.ctx, loopback.Patience)
	defer cancel()
	for _, count := range []string{"1", "8"} {
		_, err := t.rig.Run(ctx, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--shards", count}, t.store)...)
		t.expect(err != nil && strings.Contains(err.Error(), "--shards 4"), "a node with %s shards was not told to use 4: %v", count, err)
	}
	t.flow()
}
