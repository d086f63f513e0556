package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/auth"
	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func awaitReady(t *testing.T, node *apitest.Node) {
	t.Helper()
	redistest.Eventually(t, "the node is ready", func() bool { return node.Do(http.MethodGet, "/readyz", "").Status == http.StatusOK })
}

func awaitStorage(reader *apitest.Reader, state string) {
	for reader.Next().Get("checkpoint.storage").Str != state {
		continue
	}
}

func TestStreamsOutlastAHarmlessRestartOfRedis(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	reader := node.Open(firehosePath, apitest.SSE...)
	cursor := node.Ingest(apitest.Status(1, "before")).Cursor
	reader.Expect("1")
	node.Redis.Do("SAVE")
	node.Redis.Kill()

	awaitStorage(reader, "away")
	node.Refused(node.Do(http.MethodPost, "/v1/ingest", apitest.Status(2, "during")), http.StatusServiceUnavailable, "storage_unavailable")
	node.Refused(node.Do(http.MethodGet, "/readyz", ""), http.StatusServiceUnavailable, "storage_unavailable")
	node.Refused(node.Do(http.MethodGet, firehosePath, ""), http.StatusServiceUnavailable, "storage_unavailable")
	deferred := node.Open(firehosePath, append(apitest.SSE, "Last-Event-ID", cursor)...).ExpectRest("disconnect 1")[0]
	if deferred.Cursor() != cursor || !deferred.Get("disconnect.retry").Bool() {
		t.Errorf("EventSource would lose its place: %s", deferred.JSON)
	}

	node.Redis.Restart()
	awaitStorage(reader, "ok")
	awaitReady(t, node)
	node.Ingest(apitest.Status(2, "after"))
	reader.Expect("2")
	node.Open(firehosePath + "?cursor=" + cursor).Expect("2")
}

func TestOnlyThoseWhoSawLostHistoryAreTold(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	// This reader gets its first status, and waits for its second through all that follows.
	slowToken := node.With(auth.Spec{Scopes: []string{"firehose"}, MaxRate: 0.0001})
	kept := node.Ingest(apitest.Status(1, "kept"), apitest.Status(2, "kept")).Cursor
	node.Redis.Do("SAVE")
	slow, level, skipping := slowToken.Open(firehosePath+"?cursor=oldest"), node.Open(firehosePath), node.Open(firehosePath+"?on_gap=skip")
	slow.Expect("1")
	lost := node.Ingest(apitest.Status(3, "lost")).Cursor
	level.Expect("3")
	skipping.Expect("3")

	node.Redis.Restart()
	awaitReady(t, node)
	// These take the sequence number that status 3 had.
	node.Ingest(apitest.Status(4, "new"), apitest.Status(5, "new"))
	level.ExpectRest("disconnect 10")
	wantContains(t, skipping.Expect("gap", "4", "5")[0].JSON, `"reason":"lost"`)
	node.Refused(node.Do(http.MethodGet, firehosePath+"?cursor="+lost, ""), http.StatusGone, "cursor_expired")
	node.Open(firehosePath+"?on_gap=skip&cursor="+lost).Expect("gap", "4", "5")
	node.Open(firehosePath+"?cursor="+kept).Expect("4", "5")
	wantLabels(t, node.Replay(firehosePath), "1", "2", "4", "5")
	go node.Stop()
	slow.ExpectRest("disconnect 1")
}

func TestAnEmptiedRedisFailsClosed(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	cursor := node.Ingest(apitest.Status(1, "hi")).Cursor
	reader := node.Open(firehosePath)
	node.Redis.Do("FLUSHALL")
	reader.ExpectRest("disconnect 10")
	redistest.Eventually(t, "the token is refused", func() bool {
		return node.Do(http.MethodGet, firehosePath+"?live=false", "").Status == http.StatusUnauthorized
	})
	fresh := node.With(auth.Spec{Scopes: []string{"firehose", "publish"}})
	fresh.Ingest(apitest.Status(2, "hi"), apitest.Status(3, "hi"))
	node.Refused(fresh.Do(http.MethodGet, firehosePath+"?cursor="+cursor, ""), http.StatusGone, "cursor_expired")
	wantLabels(t, fresh.Replay(firehosePath), "2", "3")
}

// flood publishes until a stream that does not read has backed up, and returns the labels.
func flood(t *testing.T, node *apitest.Node, done func() bool) (labels []string) {
	t.Helper()
	redistest.Eventually(t, "a stream has backed up", func() bool {
		lines, more := statuses(len(labels)+1, len(labels)+50, 10000)
		node.Ingest(lines...)
		labels = append(labels, more...)
		return done()
	})
	return labels
}

func lagging(node *apitest.Node, events int64) func() bool {
	return func() bool {
		return gjson.Get(node.Do(http.MethodGet, "/v1/connections", "").Body, "data.0.lag_events").Int() >= events
	}
}

func TestASlowReaderIsWarnedAndLosesNothing(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, noRing)
	slow := node.Open(firehosePath + "?stall_warnings=true")
	labels := flood(t, node, lagging(node, 1))
	// Twice as much again puts it more than half of the log behind.
	lines, more := statuses(len(labels)+1, 3*len(labels), 0)
	healthy := node.Open(firehosePath)
	node.Ingest(lines...)
	healthy.Expect(more...)

	var got []apitest.Message
	warned := false
	for labels = append(labels, more...); len(got) < len(labels); {
		if message := slow.Next(); message.Label() == "warning" {
			warned = message.Get("warning.code").Str == "FALLING_BEHIND" && message.Get("warning.percent_full").Int() >= 50
		} else {
			got = append(got, message)
		}
	}
	if wantLabels(t, got, labels...); !warned {
		t.Error("no warning")
	}
}

func TestAStalledReaderIsCutWithItsCursor(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Streams.StallTimeout = 200 * time.Millisecond })
	stalled := node.Open(firehosePath, apitest.Gzip...)
	labels := flood(t, node, func() bool { return node.Do(http.MethodGet, "/v1/connections", "").Body == `{"data":[]}`+"\n" })
	got := stalled.Rest()
	goodbye := got[len(got)-1]
	wantLabels(t, got, append(labels[:len(got)-1:len(got)-1], "disconnect 4")...)
	patient := apitest.StartOn(t, node.Redis)
	patient.Open(firehosePath + "?cursor=" + goodbye.Cursor()).Expect(labels[len(got)-1:]...)
}

func TestAnOvertakenReaderIsTold(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Retention.Bytes = 2 << 20 })
	strict, skipping := node.Open(firehosePath), node.Open(firehosePath+"?on_gap=skip")
	labels := flood(t, node, lagging(node, 1000))
	last := labels[len(labels)-1]

	got := strict.Rest()
	wantLabels(t, got, append(labels[:len(got)-1:len(got)-1], "disconnect 4")...)
	for next, gaps := 1, 0; ; {
		message := skipping.Next()
		switch id := int(message.Get("id").Int()); {
		case message.Label() == "gap":
			next, gaps = min(next, -next), gaps+1
		case id == next || next < 0 && id > -next:
			next = id + 1
		default:
			t.Fatalf("got %s where %d was due", message.Label(), next)
		}
		if message.Label() == last {
			if gaps == 0 {
				t.Error("no gap")
			}
			return
		}
	}
}

func TestARangeThatLosesItsEndIsNotCalledFinished(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	// At this rate the reader is still on its way when Redis has come back, or else has passed the loss.
	paced := node.With(auth.Spec{Scopes: []string{"firehose"}, MaxRate: 10})
	lines, _ := statuses(1, 200, 0)
	node.Ingest(lines[:20]...)
	node.Redis.Do("SAVE")
	node.Ingest(lines[20:]...)
	reader := paced.Open(firehosePath + "?cursor=oldest&live=false")
	node.Redis.Restart()
	if got := reader.Rest(); got[len(got)-1].Label() != "disconnect 10" {
		t.Errorf("got %v", apitest.Labels(got))
	}
}

// costlyPath is a stream that takes long over each status that says hi, and carries those that say last.
func costlyPath() string {
	var negations strings.Builder
	for i := range 200 {
		fmt.Fprintf(&negations, " -a%d", i)
	}
	query := url.Values{"track": {"last"}}
	for i := range 300 {
		query.Add("rule", fmt.Sprint("hi", negations.String(), " -b", i, " -(c OR d) is:quote"))
	}
	return filterPath + "?" + query.Encode()
}

func TestACostlyFilterHoldsBackOnlyItsOwnStream(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	costly, bystander := node.Open(costlyPath()), node.Open(firehosePath)
	lines, labels := statuses(1, 30, 0)
	node.Ingest(append(lines, apitest.Status(31, "last"))...)
	bystander.Expect(labels...)
	costly.Expect("31")
	node.Ingest(apitest.Status(32, "last"))
	costly.Expect("32")
	if got := strings.Count(node.Logs(), "too costly"); got != 1 {
		t.Errorf("%d streams have left the live rounds, want 1", got)
	}
}

func TestAFilterThatProvesCostlyInAReplayLeavesTheLiveRoundsToo(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	lines, _ := statuses(1, 30, 0)
	node.Ingest(append(lines, apitest.Status(31, "last"))...)
	awaitReady(t, node)
	live, resumed := node.Open(costlyPath()), node.Open(costlyPath()+"&cursor=oldest")
	resumed.Expect("31")
	node.Ingest(apitest.Status(32, "last"))
	live.Expect("32")
	resumed.Expect("32")
	if got := strings.Count(node.Logs(), "too costly"); got != 2 {
		t.Errorf("%d streams are kept from the live rounds, want 2", got)
	}
}
