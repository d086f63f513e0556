package fault

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-chaos/check"
	"firehose/cmd/firehose-chaos/load"
)

const (
	measureFor = 10 * time.Second
	// Healthy readers keep their latency if their 99th percentile stays below this many times what it was, plus the slack.
	delayFactor, delaySlack = 3, 50 * time.Millisecond

	// A reader that never reads may cost the node this much, and no more as time passes.
	stalledMiBEach, flatMiB = 0.125, 4
)

// p99 measures the steady readers' delay while something happens.
func (t *trial) p99(during func()) time.Duration {
	started := time.Now()
	during()
	ended := time.Now()
	t.must(t.crew.AwaitLevel(t.steady))
	return percentile(t.delays(started, ended), 99)
}

func (t *trial) pass() { t.sleep(measureFor) }

func (t *trial) keepsLatency(before, after time.Duration) {
	t.figure("healthy p99 %s → %s", millis(before), millis(after))
	t.expect(after <= delayFactor*before+delaySlack, "the healthy readers' latency rose from %s to %s", millis(before), millis(after))
}

func stalledReaders(t *trial) {
	t.redis()
	t.serve(1, "--ring-bytes", "512KiB")
	t.begin(load.Traffic{Rate: 100, Publishers: 2, Topics: 3, Padding: 500})
	defer t.staysOpen()()
	calm, unburdened, count := t.p99(t.pass), t.heap(), t.scaled(1000)
	// Until their sockets are full they are so many fast readers, and cost as much.
	filling := t.p99(func() {
		for range count {
			t.must(t.crew.NeverRead())
		}
		t.await("every stalled socket is full", func() bool { return t.metric(streamsBehind) >= float64(count) })
	})
	early := t.heap()
	t.keepsLatency(calm, t.p99(func() { t.sleep(2 * measureFor) }))
	late := t.heap()
	t.expect(t.metric(streamsBehind) >= float64(count), "stalled readers were cut before the stall timeout")
	t.figure("%s while %d sockets filled; heap %.0f MiB without them, %.0f → %.0f with", millis(filling), count, unburdened, early, late)
	t.expect(late <= early+flatMiB && late <= unburdened+flatMiB+stalledMiBEach*float64(count), "memory did not stay flat")
}

// overtaken lets retention pass a reader that has stalled, one that would rather skip, and one that is away.
func overtaken(t *trial) {
	const retained = 8 * mebibyte
	t.redis()
	t.serve(1, "--retention-bytes", "8MiB", "--ring-bytes", "1MiB")
	t.hire()
	healthy, strict, lenient := t.crew.Read(load.Habits{}), t.crew.Read(load.Habits{}), t.crew.Read(load.Habits{SkipGaps: true})
	absent := t.crew.Read(load.Habits{Absent: true})
	t.await("the readers are connected", func() bool { return t.metric(openStreams) == 3 })
	resumeStrict, resumeLenient := strict.Stall(), lenient.Stall()
	defer resumeStrict()
	defer resumeLenient()

	// The healthy reader takes each batch before the next, so that no machine is too slow for it.
	traffic := load.Traffic{Topics: 1, Padding: retained / 8 / flowEvents}
	publisher := t.crew.NewPublisher(traffic)
	for range 4 * retained / (traffic.Padding * flowEvents) {
		t.must(publisher.Send(flowEvents, flowEvents))
		t.must(t.crew.AwaitLevel([]*load.Reader{healthy}))
	}
	resumeStrict()
	resumeLenient()
	absent.Return()
	t.must(t.crew.AwaitLevel(t.crew.Readers))
	for _, reader := range t.crew.Readers {
		t.expect((reader.Notes().Gaps > 0) == (reader != healthy), "%s was told of %d gaps", reader.Name, reader.Notes().Gaps)
	}
	t.expect(strict.Notes().Disconnects[load.CodeOvertaken] > 0, "the stalled reader did not get code 4")
	t.expect(t.crew.Refusals(load.FirehosePath, "cursor_expired") > 0, "the absent reader did not get 410")
}

// slowRequests has clients send a byte at a time. Those that finish in good time are served, and the others are cut.
func slowRequests(t *trial) {
	const cutWithin, crawl = 45 * time.Second, time.Second
	t.redis()
	t.serve(1)
	t.begin(usualTraffic)
	defer t.staysOpen()()
	calm := t.p99(t.pass)
	stream, blank := t.crew.Text(http.MethodGet, load.FirehosePath, ""), strings.Repeat("\n", 1000)
	kinds := []struct {
		count        int
		prompt, slow string
		pause        time.Duration
	}{
		{t.scaled(10), "", stream, 5 * time.Millisecond},
		{t.scaled(500), "", stream, crawl},
		{t.scaled(500), strings.TrimSuffix(t.crew.Text(http.MethodPost, load.IngestPath, blank), blank), blank, crawl},
	}
	var clients errgroup.Group
	statuses, started := make([][]int, len(kinds)), time.Now()
	for k, kind := range kinds {
		statuses[k] = make([]int, kind.count)
		for i := range kind.count {
			clients.Go(func() (err error) {
				statuses[k][i], err = t.crew.Trickle(kind.prompt, kind.slow, kind.pause)
				return err
			})
		}
	}
	var took time.Duration
	t.keepsLatency(calm, t.p99(func() {
		t.must(clients.Wait())
		took = time.Since(started)
	}))
	for k, kind := range kinds {
		wrong := func(status int) bool { return (status == http.StatusOK) == (kind.pause == crawl) }
		t.expect(!slices.ContainsFunc(statuses[k], wrong), "clients that sent a byte each %v got %v", kind.pause, slices.Compact(statuses[k]))
	}
	t.figure("%d served, %d cut within %.0f s", kinds[0].count, kinds[1].count+kinds[2].count, took.Seconds())
	t.expect(took <= cutWithin, "slow clients kept their connections for more than %v", cutWithin)
}

// reconnectStorm has filtered readers all come at once, with cursors a minute old.
func reconnectStorm(t *trial) {
	const age, levelWithin = time.Minute, time.Minute
	// Deletes make up the rest of the rate, beside 6,000 statuses a second.
	count, rate := t.scaled(10_000), t.scaled(6320)
	t.redis()
	t.serve(1, "--heartbeat", "10s")
	t.hire()
	traffic := load.Traffic{Rate: rate, Publishers: 4, Topics: max(1, count/2)}
	for i := range count {
		t.crew.Read(load.Habits{Filter: check.Filter{Topic: 1 + i%traffic.Topics, NoDeletes: true}, SSE: i%2 == 0, Absent: true})
	}
	crowd := t.crew.Readers
	t.steady = []*load.Reader{t.crew.Read(load.Habits{})}
	t.crew.Publish(traffic)
	t.sleep(age)

	backlog, started := t.crew.Ledger.Acknowledged(), time.Now()
	for _, reader := range crowd {
		reader.Return()
	}
	t.await("all are connected and live", func() bool {
		t.sleep(hop) // A scrape walks every stream.
		return t.metric(openStreams) > float64(count) && t.metric(streamsBehind) == 0
	})
	// The node's word is not enough: each reader must also have taken its backlog.
	t.must(t.crew.AwaitLevel(crowd))
	took := time.Since(started)
	achieved := float64(t.crew.Ledger.Acknowledged()) / (age + took).Seconds()
	t.figure("%d readers, %d events behind, level in %.1f s at %.0f events/s; live p99 %s meanwhile; %.0f MiB resident",
		count, backlog, took.Seconds(), achieved, millis(percentile(t.delays(started, time.Now()), 99)), t.metric(residentBytes)/mebibyte)
	t.expect(took <= levelWithin, "the readers were not level within %v", levelWithin)
	t.expect(achieved >= 0.9*float64(rate), "ingest did not keep up with %d events/s", rate)
}
