package api_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/storage"
	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

// moment returns a time that is after all events so far, and before all later ones.
func moment() string {
	time.Sleep(2 * time.Millisecond)
	defer time.Sleep(2 * time.Millisecond)
	return url.QueryEscape(time.Now().Format(time.RFC3339Nano))
}

func TestAStreamStartsAndEndsWhereAsked(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "a"), apitest.Status(2, "b"))
	second := moment()
	node.Ingest(apitest.Status(3, "c"))
	third := moment()
	node.Ingest(apitest.Status(4, "d"))
	all := node.Replay(firehosePath)

	for _, caller := range []apitest.Caller{node.Caller, apitest.StartOn(t, node.Redis).Caller} {
		for query, want := range map[string][]string{
			"live=false":                                 nil,
			"live=false&cursor=" + all[0].Cursor():       {"2", "3", "4"},
			"live=false&count=2":                         {"3", "4"},
			"count=-3":                                   {"2", "3", "4"},
			"count=-100":                                 {"1", "2", "3", "4"},
			"count=-4&cursor=" + all[2].Cursor():         {"4"},
			"live=false&start_time=" + second:            {"3", "4"},
			"live=false&start_time=2001-01-01T00:00:00Z": {"1", "2", "3", "4"},
			"live=false&start_time=" + third + "&cursor=" + all[0].Cursor(): {"4"},
			"live=false&backfill_minutes=5":                                 {"1", "2", "3", "4"},
			"start_time=" + second + "&end_time=" + third:                   {"3"},
			"cursor=oldest&end_time=" + second:                              {"1", "2"},
			"cursor=oldest&end_time=2001-01-01T00:00:00%2B01:00":            nil,
		} {
			t.Log(query)
			caller.Open(firehosePath + "?" + query).ExpectRest(append(want, "disconnect 9")...)
		}
	}
	reader := node.Open(firehosePath+"?cursor=oldest", "Last-Event-ID", all[2].Cursor())
	node.Ingest(apitest.Status(5, "e"))
	reader.Expect("4", "5")
}

func TestBoundsThatHaveNotComeYet(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "before"))
	bound := time.Now().Add(time.Second)
	text := url.QueryEscape(bound.Format(time.RFC3339Nano))
	until, from := node.Open(firehosePath+"?cursor=oldest&end_time="+text), node.Open(firehosePath+"?start_time="+text)
	quiet := node.Open(filterPath + "?track=none&end_time=" + text)
	node.Ingest(apitest.Status(2, "on either side"))
	quiet.ExpectRest("disconnect 9")
	node.Ingest(apitest.Status(3, "after"))

	// Wherever status 2 fell, the two streams meet without a gap or an overlap.
	got := until.Rest()
	for got = got[:len(got)-1]; len(got) < 3; {
		got = append(got, from.Next())
	}
	wantLabels(t, got, "1", "2", "3")
}

func TestEventSourceIsToldWhenARangeIsFinished(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "a"))
	path := firehosePath + "?cursor=oldest&live=false"
	last := node.Open(path, apitest.SSE...).ExpectRest("1", "disconnect 9")[1]
	node.Ingest(apitest.Status(2, "the head has moved"))
	node.Open(firehosePath+"?live=false&cursor="+last.Cursor(), apitest.SSE...).ExpectRest("2", "disconnect 9")
	if reply := node.Do(http.MethodGet, path, "", append(apitest.SSE, "Last-Event-ID", last.Cursor())...); reply.Status != http.StatusNoContent || last.Event != "disconnect" {
		t.Errorf("got %d after %+v", reply.Status, last)
	}
}

// fillUntilTrimmed publishes from an id on until a cursor has expired.
func fillUntilTrimmed(t *testing.T, node *apitest.Node, cursor string, id int) {
	t.Helper()
	redistest.Eventually(t, "the cursor expires", func() bool {
		lines, _ := statuses(id, id+4, 1000)
		id += len(lines)
		node.Ingest(lines...)
		return node.Do(http.MethodGet, firehosePath+"?live=false&partition=1&partitions=1000000&cursor="+cursor, "").Status == http.StatusGone
	})
}

func smallLog(o *api.Options) { o.Retention.Bytes = 32 << 10 }

func TestTrimmedHistoryIsNeverPassedInSilence(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, smallLog)
	start := moment()
	cursor := node.Ingest(apitest.Status(1, "old")).Cursor
	fillUntilTrimmed(t, node, cursor, 2)

	reply := node.Do(http.MethodGet, firehosePath+"?cursor="+cursor, "")
	node.Refused(reply, http.StatusGone, "cursor_expired")
	node.Refused(node.Do(http.MethodGet, firehosePath+"?start_time="+start, ""), http.StatusGone, "cursor_expired")
	if _, err := storage.ParseCursor(gjson.Get(reply.Body, "oldest").Str); err != nil {
		t.Errorf("no oldest cursor: %s", reply.Body)
	}
	gap := node.Open(firehosePath + "?on_gap=skip&cursor=" + cursor).Expect("gap")[0]
	if gap.Get("gap.reason").Str != "trimmed" || gap.Get("gap.from").Str != cursor || gap.Get("gap.to").Str != gap.Cursor() {
		t.Error(gap.JSON)
	}
}

func TestOldEventsExpireOnAQuietLog(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Retention.Age, o.Retention.DeleteAge = time.Millisecond, time.Millisecond })
	cursor := node.Ingest(apitest.Status(1, "old"), apitest.Delete(2), `{"user_protect":{"id":7}}`).Cursor
	redistest.Eventually(t, "the log and the tombstones are empty", func() bool {
		return node.Redis.Client.Exists(t.Context(), "firehose:{0}:log:ids", "firehose:{0}:deletes:ids", "firehose:{0}:authors", "firehose:{0}:authors:times").Val() == 0
	})
	wantLabels(t, node.Replay(firehosePath))
	wantLabels(t, node.Replay(deletesPath))
	// A reader that had everything has missed nothing.
	node.Open(firehosePath + "?live=false&cursor=" + cursor).ExpectRest("disconnect 9")
}

func TestACursorFromAnotherLogIsRefused(t *testing.T) {
	t.Parallel()
	older := apitest.Start(t)
	old := older.Ingest(apitest.Status(1, "a")).Cursor
	newer := apitest.Start(t)
	newer.Ingest(apitest.Status(1, "a"))
	older.Refused(older.Do(http.MethodGet, firehosePath+"?cursor="+newer.Ingest(apitest.Status(2, "b")).Cursor, ""), http.StatusBadRequest, "cursor_ahead")
	newer.Refused(newer.Do(http.MethodGet, firehosePath+"?cursor="+old, ""), http.StatusGone, "cursor_expired")
}
