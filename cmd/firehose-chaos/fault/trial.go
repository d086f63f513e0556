package fault

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/check"
	"firehose/cmd/firehose-chaos/load"
	"firehose/cmd/firehose-chaos/rig"
)

const (
	// flowEvents is how much traffic passes before and after each blow.
	flowEvents = 400
	hop        = 300 * time.Millisecond
)

var usualTraffic = load.Traffic{Rate: 600, Publishers: 3, Topics: 3}

// trial is one fault being run. Like a test, it has a goroutine of its own, so that a step that fails can end it.
type trial struct {
	Options
	ctx    context.Context
	rig    *rig.Rig
	result *Result

	// store holds the flags that name the Redis.
	store  []string
	nodes  []*loopback.Node
	crew   *load.Crew
	tokens int
	// steady are the readers that stay on a connection for as long as it lasts.
	steady []*load.Reader
}

// must ends the trial if a step could not be done.
func (t *trial) must(err error) {
	if err != nil {
		t.result.Failures = append(t.result.Failures, err.Error())
		runtime.Goexit()
	}
}

// expect fails the trial unless something holds, and lets it go on.
func (t *trial) expect(holds bool, format string, values ...any) {
	if !holds {
		t.result.Failures = append(t.result.Failures, fmt.Sprintf(format, values...))
	}
}

func (t *trial) figure(format string, values ...any) {
	t.result.Figures = append(t.result.Figures, fmt.Sprintf(format, values...))
}

func (t *trial) await(what string, holds func() bool) { t.must(loopback.Await(t.ctx, what, holds)) }

func (t *trial) sleep(duration time.Duration) {
	loopback.Sleep(t.ctx, duration)
	t.must(t.ctx.Err())
}

// scaled returns a full run's count at this run's scale.
func (t *trial) scaled(full int) int { return max(1, int(float64(full)*t.Scale)) }

// redis starts a single server for the nodes.
func (t *trial) redis(config ...string) *rig.Redis {
	server, err := t.rig.Redis(t.ctx, config...)
	t.must(err)
	t.use(rig.URL(server))
	return server
}

func (t *trial) use(url string) { t.store = []string{"--redis", url} }

// serve starts nodes. Their heartbeat is quick, since checkpoints show when a reader is level.
func (t *trial) serve(count int, flags ...string) {
	for range count {
		node, err := t.rig.Node(t.ctx, nil, slices.Concat(t.store, []string{"--heartbeat", "200ms"}, flags)...)
		t.must(err)
		t.nodes = append(t.nodes, node)
	}
}

func (t *trial) newToken() string {
	t.tokens++
	token, err := t.rig.CreateToken(t.ctx, "crew"+strconv.Itoa(t.tokens), "firehose,publish,admin", t.store...)
	t.must(err)
	return token
}

// hire makes the crew, which calls some hosts, or else the nodes.
func (t *trial) hire(hosts ...string) {
	if len(hosts) == 0 {
		for _, node := range t.nodes {
			hosts = append(hosts, node.Address.String())
		}
	}
	var err error
	t.crew, err = load.NewCrew(t.ctx, hosts, t.newToken(), t.Seed)
	t.must(err)
}

// begin starts traffic, revocations and a reader of every habit, and lets them run a while.
func (t *trial) begin(traffic load.Traffic, hosts ...string) {
	t.hire(hosts...)
	for _, habits := range []load.Habits{
		{},
		{SSE: true},
		{Gzip: true, SkipGaps: true},
		{Filter: check.Filter{Topic: 1}},
		{Filter: check.Filter{Topic: 2}, SSE: true, Gzip: true, SkipGaps: true},
	} {
		t.steady = append(t.steady, t.crew.Read(habits))
		habits.Hop = hop
		t.crew.Read(habits)
	}
	t.crew.Publish(traffic)
	t.crew.Revoke()
	t.flow()
}

// flow waits until more events are acknowledged, and the steady readers have them.
func (t *trial) flow() {
	t.awaitAcknowledged(flowEvents)
	t.must(t.crew.AwaitLevel(t.steady))
}

func (t *trial) awaitAcknowledged(more int) {
	target := t.crew.Ledger.Acknowledged() + more
	t.await("more events are acknowledged", func() bool { return t.crew.Ledger.Acknowledged() >= target })
}

// recovers reports how long it is from a blow until a new status has been acknowledged and delivered.
func (t *trial) recovers(from string, struck time.Time) {
	t.must(t.crew.NewPublisher(usualTraffic).Send(flowEvents/10, 1))
	t.must(t.crew.AwaitLevel(t.steady))
	t.figure("level %.1f s after %s", time.Since(struck).Seconds(), from)
	t.flow()
}

// awaitRefusal waits until ingest next refuses with a problem's code.
func (t *trial) awaitRefusal(code string) {
	before := t.crew.Refusals(load.IngestPath, code)
	t.await("ingest answers "+code, func() bool { return t.crew.Refusals(load.IngestPath, code) > before })
}

// tally sums something over the steady readers.
func (t *trial) tally(of func(load.Notes) int) (sum int) {
	for _, reader := range t.steady {
		sum += of(reader.Notes())
	}
	return sum
}

func (t *trial) connections() int { return t.tally(func(n load.Notes) int { return n.Connections }) }

// staysOpen returns a check that no steady reader has had to connect again since.
func (t *trial) staysOpen() func() {
	before := t.connections()
	return func() { t.expect(t.connections() == before, "%d streams did not stay open", t.connections()-before) }
}

// judge lets the traffic come to rest, and compares the records. It does so
// even if readers are stuck, to count what they lack.
func (t *trial) judge(loss check.Loss) {
	t.must(t.crew.Quiet())
	err := t.crew.AwaitLevel(t.crew.Readers)
	t.expect(err == nil, "%v", err)
	audit, err := t.crew.Audit()
	t.must(err)
	traces := make([]check.Trace, len(t.crew.Readers))
	for i, reader := range t.crew.Readers {
		traces[i] = reader.Trace()
	}
	t.result.Verdict = t.crew.Ledger.Judge(traces, audit, loss)
	t.expect(t.result.Acknowledged > 0, "nothing was acknowledged")
	for _, node := range t.nodes {
		t.expect(!node.Exited(), "a node has ended")
	}
	if loss == check.LosesAcknowledged {
		t.figure("%d acknowledged events destroyed", t.result.Destroyed)
		return
	}
	revived, revoked, err := t.crew.Revived()
	t.must(err)
	t.expect(revived == 0, "%d of %d revoked tokens work again", revived, revoked)
	if loss == check.LosesUnacknowledged {
		t.figure("%d of %d revocations held", revoked-revived, revoked)
	}
}
