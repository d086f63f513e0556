package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"firehose/auth"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func TestEveryFormCarriesTheSameEvents(t *testing.T) {
	t.Parallel()
	forms := []struct {
		query   string
		headers []string
	}{
		{"", nil}, {"&delimited=length", nil}, {"", apitest.SSE}, {"", apitest.Gzip}, {"", slices.Concat(apitest.SSE, apitest.Gzip)},
	}
	for i, options := range [][]apitest.Option{nil, {apitest.TLS}, {apitest.TLS}} {
		node, protocol := apitest.Start(t, options...), max(1, i)
		if protocol == 1 {
			node.Caller = node.HTTP1()
		}
		var readers []*apitest.Reader
		for _, form := range forms {
			readers = append(readers, node.Open("/statuses/firehose.json?"+form.query, form.headers...))
		}
		// A lone status is not held back, and many arrive whole.
		node.Ingest("{\"id\":1,\r\"text\":\"a\u2028b\",\"user\":{\"id\":7}}")
		for _, reader := range readers {
			wantContains(t, reader.Expect("1")[0].JSON, `"a\u2028b"`)
		}
		lines, labels := statuses(2, 600, 3000)
		node.Ingest(append(lines, apitest.Delete(1))...)
		for i, reader := range readers {
			live := reader.Expect(append(labels, "-1")...)
			if !slices.Equal(live, node.Replay(firehosePath+"?"+forms[i].query, forms[i].headers...)) {
				t.Errorf("HTTP/%d %v: the replay differs from what was live", protocol, forms[i])
			}
			header := reader.Response.Header
			if reader.Response.ProtoMajor != protocol || header.Get("Cache-Control") != "no-cache, no-transform" ||
				header.Get("X-Accel-Buffering") != "no" || (header.Get("Content-Encoding") == "gzip") != slices.Contains(forms[i].headers, "gzip") {
				t.Errorf("HTTP/%d %v: %s %v", protocol, forms[i], reader.Response.Proto, header)
			}
		}
		go node.Stop()
		for _, reader := range readers {
			reader.ExpectRest("disconnect 1")
		}
	}
}

func TestHTTP10GetsNoChunks(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "hi"))
	conn, err := net.Dial("tcp", strings.TrimPrefix(node.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "GET %s?count=-1&access_token=%s HTTP/1.0\r\n\r\n", firehosePath, node.Token)
	text, _ := io.ReadAll(bufio.NewReader(conn))
	if _, body, _ := strings.Cut(string(text), "\r\n\r\n"); !strings.HasPrefix(body, `{"id_str":"1"`) || !strings.HasSuffix(body, "\"}\r\n") {
		t.Errorf("%q", text)
	}
}

func TestQuietStreamsShowLifeAndAdvance(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Streams.Heartbeat = 40 * time.Millisecond })
	plain := node.Open(filterPath + "?track=rare")
	readers := []*apitest.Reader{node.Open(filterPath+"?track=rare", apitest.SSE...), node.Open(filterPath + "?track=rare&checkpoints=True")}
	cursor := node.Ingest(apitest.Status(1, "rare"), apitest.Status(2, "common")).Cursor
	for i, reader := range readers {
		first := reader.Next()
		if first.Label() != "checkpoint" || first.Cursor() != reader.Response.Header.Get("Firehose-Cursor") || (first.Event == "checkpoint") != (i == 0) {
			t.Errorf("the first message is %+v", first)
		}
		reader.Expect("1")
		// Several heartbeats pass here.
		for range 4 {
			if got := reader.Next(); got.Cursor() != cursor || got.Get("checkpoint").Raw != `{"delivered":1,"lag_ms":0,"storage":"ok"}` {
				t.Errorf("want a checkpoint at %s, got %s", cursor, got.JSON)
			}
		}
	}
	node.Ingest(apitest.Status(3, "rare"))
	if got := []string{plain.Next().Label(), plain.Next().Label()}; !slices.Equal(got, []string{"1", "3"}) || plain.KeepAlives == 0 {
		t.Errorf("got %v and %d blank lines", got, plain.KeepAlives)
	}
}

func TestParametersComeFromQueryAndForm(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "rain"), apitest.Status(2, "sun"), apitest.StatusBy(8, 3, "sun"))
	reply := node.Do(http.MethodPost, filterPath+"?follow=8&cursor=oldest&x%0D%0Ay=1&identifier=a", "track=rain&live=FALSE&other=1",
		"Content-Type", "application/x-www-form-urlencoded", "Origin", "https://app.example")
	if strings.Count(reply.Body, `"text"`) != 2 || strings.Contains(reply.Body, `"id_str":"2"`) {
		t.Error(reply.Body)
	}
	if got := reply.Header.Get("Firehose-Ignored"); got != "identifier, other, x%0D%0Ay" {
		t.Errorf("ignored: %s", got)
	}
	wantContains(t, reply.Header.Get("Access-Control-Allow-Origin")+reply.Header.Get("Access-Control-Expose-Headers"), "*", "Firehose-Cursor")
	preflight := node.As("").Do(http.MethodOptions, filterPath, "", "Origin", "https://app.example",
		"Access-Control-Request-Method", "GET", "Access-Control-Request-Headers", "authorization,last-event-id")
	wantContains(t, preflight.Header.Get("Access-Control-Allow-Headers"), "authorization", "last-event-id")
}

func TestBadRequestsAreRefusedBeforeAnyStream(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Limits.Filters.Phrases, o.Limits.FilterBytes = 2, 1000 })
	for _, c := range []struct {
		query, body string
		status      int
		code, cause string
	}{
		{"track=100%", "", 400, "bad_parameter", "%25"},
		{"track=a&x=1;2", "", 400, "bad_parameter", "%3B"},
		{"", "track=a%zz", 400, "bad_parameter", "%25"},
		{"track=a&live=maybe", "", 400, "bad_parameter", "live"},
		{"track=a&count=1.5", "", 400, "bad_parameter", "count"},
		{"track=a&count=1", "count=2", 400, "bad_parameter", "give it once"},
		{"track=a&deletes=some", "", 400, "bad_parameter", "deletes"},
		{"track=a&start_time=yesterday", "", 400, "bad_parameter", "RFC 3339"},
		{"track=a&cursor=abc", "", 400, "cursor_invalid", "cursor"},
		{"track=a&partition=3&partitions=2", "", 406, "bad_filter", "partition"},
		{"track=a,b,c", "", 413, "too_large", "limit of 2"},
		{"", "track=" + strings.Repeat("a", 1000), 413, "too_large", "limit of 1000"},
	} {
		wantContains(t, node.Refused(node.Do(http.MethodPost, filterPath+"?"+c.query, c.body), c.status, c.code), c.cause)
	}
	node.Refused(node.Do(http.MethodPost, samplePath, `{"percent":5}`, "Content-Type", "application/json"), 415, "bad_body")
	roomy := apitest.StartOn(t, node.Redis)
	wantContains(t, node.Refused(roomy.Do(http.MethodPost, filterPath, strings.Repeat("follow=1&", 10001)), 413, "too_large"), "commas")
	node.Refused(node.Do(http.MethodGet, "/nowhere", ""), 404, "not_found")
	node.Refused(node.Do(http.MethodGet, "/v1/ingest", ""), 405, "method_not_allowed")
}

func TestSamplesNestAndPartitionsSplit(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	lines, all := statuses(1, 3000, 0)
	node.Ingest(lines...)
	draw := func(caller apitest.Caller, query string) []string {
		return apitest.Labels(caller.Replay(samplePath + "?" + query))
	}
	within := func(small, large []string) bool {
		return !slices.ContainsFunc(small, func(id string) bool { return !slices.Contains(large, id) })
	}
	one, ten, half := draw(node.Caller, ""), draw(node.Caller, "percent=10"), draw(node.Caller, "percent=50")
	// The bounds are more than seven standard deviations out.
	if len(one) > 75 || len(ten) < 180 || len(ten) > 420 || len(half) < 1300 || len(half) > 1700 || !within(one, ten) || !within(ten, half) {
		t.Errorf("samples of %d, %d and %d are of the wrong size or do not nest", len(one), len(ten), len(half))
	}
	researcher := apitest.StartOn(t, node.Redis).With(auth.Spec{Scopes: []string{"sample"}, MaxPercent: 10})
	if !slices.Equal(ten, draw(researcher, "percent=10&identifier=mine")) {
		t.Error("another node, or an ignored identifier, draws another sample")
	}
	if seeded := draw(node.Caller, "percent=10&seed=a"); within(seeded, half) || !slices.Equal(seeded, draw(node.Caller, "percent=10&identifier=a")) {
		t.Error("a seed does not draw its own sample, or identifier is not its other name")
	}

	var joined []string
	for k := 1; k <= 3; k++ {
		joined = append(joined, apitest.Labels(node.Replay(fmt.Sprintf("%s?partition=%d&partitions=3", firehosePath, k)))...)
	}
	if slices.Sort(joined); !slices.Equal(joined, slices.Sorted(slices.Values(all))) {
		t.Errorf("the partitions hold %d statuses, want each of %d once", len(joined), len(all))
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Open(firehosePath + "?count=-1").Rest()
	reader := node.Open(firehosePath)
	node.Ingest(apitest.Status(1, "hi"), apitest.Status(1, "hi"), apitest.Delete(1))
	reader.Expect("1", "-1")
	wantContains(t, node.Do(http.MethodGet, "/metrics", "").Body,
		`firehose_ingest_lines_total{outcome="accepted"} 1`, `firehose_ingest_lines_total{outcome="duplicate"} 1`,
		"firehose_deliveries_total 2\n", "firehose_connections 1\n", `firehose_disconnects_total{reason="finished"} 1`, "firehose_tail_lag_seconds")
	for _, path := range []string{"/healthz", "/readyz"} {
		if reply := node.As("").Do(http.MethodGet, path, ""); reply.Status != http.StatusOK {
			t.Errorf("%s: %+v", path, reply)
		}
	}
}

func TestHTTP2StreamsShareAConnectionWithSmallWindows(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, apitest.TLS)
	transport := node.HTTP.Transport.(*http.Transport)
	transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 8 << 10}
	lines, labels := statuses(1, 200, 4000)
	readers := []*apitest.Reader{node.Open(firehosePath), node.Open(firehosePath)}
	node.Ingest(lines...)
	for _, reader := range readers {
		reader.Expect(labels...)
	}
}
