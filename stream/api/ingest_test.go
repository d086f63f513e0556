package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
	"firehose/stream/client"
)

func wantCounts(t *testing.T, reply apitest.Reply, want string) {
	t.Helper()
	if got := gjson.Get(reply.Body, "[accepted,deleted,duplicates,skipped,rejected]").Raw; got != want {
		t.Fatalf("accepted, deleted, duplicates, skipped and rejected are %s, want %s: %.500s", got, want, reply.Body)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestABadLineCostsNoGoodOne(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	reply := node.Do(http.MethodPost, "/v1/ingest", "\ufeff"+strings.Join([]string{
		apitest.Status(1, "first"),
		"",
		`{"text":"cut off`,
		`{"limit":{"track":5}}`,
		`{"text":"mine","user":{"id":8,"protected":true}}`,
		apitest.Status(1, "again"),
		apitest.Status(2, strings.Repeat("x", 256<<10)),
		apitest.Delete(9),
		apitest.Status(3, "last"),
	}, "\r\n"))
	wantContains(t, node.Refused(reply, http.StatusUnprocessableEntity, "lines_rejected"), "Line 3")
	wantCounts(t, reply, "[2,1,1,2,2]")
	wantContains(t, gjson.Get(reply.Body, "errors").Raw, `"line":3`, "cut off", `"line":7`, "limit of 262144")

	replayed := node.Replay(firehosePath)
	wantLabels(t, replayed, "1", "-9", "3")
	if cursor := gjson.Get(reply.Body, "cursor").Str; cursor != replayed[2].Cursor() {
		t.Errorf("the reply's cursor %s is not the last event's", cursor)
	}
}

func TestARetryAddsNothing(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	body := `{"text":"hi","user":{"id":7}}` + "\n" + `{"text":"hi","user":{"id":7}}` + "\n" + apitest.Status(5, "hi") + "\n" + apitest.Delete(6)
	first := node.Do(http.MethodPost, "/v1/ingest", body, "Idempotency-Key", "a")
	wantCounts(t, first, "[3,1,0,0,0]")
	retry := apitest.StartOn(t, node.Redis).As(node.Token).Do(http.MethodPost, "/v1/ingest", body, "Idempotency-Key", "a")
	wantCounts(t, retry, "[0,0,4,0,0]")
	assigned := gjson.Get(first.Body, "assigned")
	if assigned.Get("#.line").Raw != "[1,2]" || assigned.Raw != gjson.Get(retry.Body, "assigned").Raw {
		t.Errorf("the retry was given other ids: %s, then %s", first.Body, retry.Body)
	}
	wantLabels(t, node.Replay(firehosePath), assigned.Get("0.id_str").Str, assigned.Get("1.id_str").Str, "5", "-6")

	wantCounts(t, node.Do(http.MethodPost, "/v1/ingest", body, "Idempotency-Key", "b"), "[2,0,2,0,0]")
	wantCounts(t, node.Do(http.MethodPost, "/v1/ingest", body), "[2,0,2,0,0]")
}

func TestConcurrentPublishersEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	first := apitest.Start(t)
	nodes := []*apitest.Node{first, apitest.StartOn(t, first.Redis)}
	const publishers, each = 16, 40
	accepted := make([]int, publishers)
	var running sync.WaitGroup
	for p := range publishers {
		running.Go(func() {
			for id := 1; id <= each; id++ {
				accepted[p] += nodes[p%2].Ingest(apitest.Status(id, "contested"), `{"text":"own","user":{"id":7}}`).Accepted
			}
		})
	}
	running.Wait()
	total, seen := 0, make(map[string]bool)
	for _, n := range accepted {
		total += n
	}
	replayed := first.Replay(firehosePath)
	for _, message := range replayed {
		seen[message.Label()] = true
	}
	if want := each + publishers*each; total != want || len(replayed) != want || len(seen) != want {
		t.Errorf("%d accepted, %d logged, %d distinct; want %d", total, len(replayed), len(seen), want)
	}
}

func TestAStreamsOutputCanBeIngested(t *testing.T) {
	t.Parallel()
	source, mirror := apitest.Start(t), apitest.Start(t)
	mirror.Ingest(apitest.Delete(99))
	source.Ingest(apitest.Status(1, "hi"), apitest.Delete(2))
	output := source.Do(http.MethodGet, firehosePath+"?cursor=oldest&live=false&checkpoints=true", "").Body
	wantCounts(t, mirror.Do(http.MethodPost, "/v1/ingest", output), "[1,1,0,2,0]")
	copied, original := mirror.Replay(firehosePath)[1:], source.Replay(firehosePath)
	for i := range original {
		if want := strings.Replace(original[i].JSON, original[i].Cursor(), copied[i].Cursor(), 1); copied[i].JSON != want {
			t.Errorf("got %s, want %s", copied[i].JSON, want)
		}
	}
}

func TestBodies(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Limits.IngestBytes = 64 << 10 })
	post := func(body string, headers ...string) apitest.Reply {
		return node.Do(http.MethodPost, "/v1/ingest", body, headers...)
	}
	gzipHeader := []string{"Content-Encoding", "gzip"}
	big, _ := statuses(100, 200, 1000)
	for _, reply := range []apitest.Reply{post(strings.Join(big, "\n")), post(gzipped(strings.Join(big, "\n")), gzipHeader...)} {
		wantContains(t, node.Refused(reply, http.StatusRequestEntityTooLarge, "too_large"), "65536")
	}
	node.Refused(post(apitest.Status(1, "this is not packed"), gzipHeader...), http.StatusBadRequest, "bad_body")
	node.Refused(post("x", "Content-Encoding", "br"), http.StatusUnsupportedMediaType, "bad_body")
	wantLabels(t, node.Replay(firehosePath))

	wantCounts(t, post(""), "[0,0,0,0,0]")
	wantCounts(t, post(gzipped(apitest.Status(1, "packed")), gzipHeader...), "[1,0,0,0,0]")
	whole := gzipped(strings.Join(big[:10], "\n"))
	wantCounts(t, post(whole[:len(whole)-100], gzipHeader...), "[9,0,0,0,1]")

	junk := post(strings.Repeat("x\n", 5000))
	if wantCounts(t, junk, "[0,0,0,0,5000]"); gjson.Get(junk.Body, "errors.#").Int() != 1000 {
		t.Error("the list of errors is not capped")
	}
}

func TestAFullRedisRefusesStatusesAndStillServes(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "hi"), apitest.Status(2, "hi"))
	node.Replay(firehosePath)
	node.Redis.Do("CONFIG", "SET", "maxmemory", "1")
	reply := node.Do(http.MethodPost, "/v1/ingest", apitest.Status(3, "hi"))
	if node.Refused(reply, http.StatusServiceUnavailable, "storage_full"); reply.Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	// Deletes get through even when they share a commit with statuses.
	var publishers sync.WaitGroup
	for range 6 {
		publishers.Go(func() {
			for range 100 {
				node.Do(http.MethodPost, "/v1/ingest", apitest.Status(3, "hi"))
			}
		})
	}
	for range 100 {
		node.Ingest(`{"user_protect":{"id":8}}`, apitest.Delete(1))
	}
	publishers.Wait()
	wantLabels(t, node.Replay(firehosePath+"?deletes=none"), "2")
}

func TestAllThatIngestStoresIsBounded(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Retention.Bytes, o.Retention.Deletes = 256<<10, 200 })
	used := func() (bytes int64) {
		for _, key := range node.Redis.Client.Keys(t.Context(), "*").Val() {
			bytes += node.Redis.Client.MemoryUsage(t.Context(), key, 0).Val()
		}
		return bytes
	}
	for round := range 60 {
		lines, _ := statuses(round*1000+1, round*1000+200, 100)
		for id := range 50 {
			lines = append(lines, apitest.Delete(round*1000+500+id))
		}
		for id := range 50 {
			lines = append(lines, fmt.Sprintf(`{"user_delete":{"id":%d}}`, round*1000+500+id))
		}
		node.Ingest(lines...)
	}
	redistest.Eventually(t, "Redis holds little more than the retention", func() bool { return used() < 400<<10 })
	if receipt := node.Ingest(apitest.Status(1, "trimmed, so new again")); receipt.Accepted != 1 {
		t.Errorf("the duplicate index outlives the log: %+v", receipt)
	}
}

func TestALongBodyKeepsItsOrderAndItsLineNumbers(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	lines, labels := statuses(1, 2500, 1500)
	const unnamed, bad, repeated = 1200, 1800, 2400
	lines[unnamed-1], lines[bad-1], lines[repeated-1] = `{"text":"hi","user":{"id":7}}`, `{`, lines[0]
	reply := node.Do(http.MethodPost, "/v1/ingest", strings.Join(lines, "\n"))
	receipt := apitest.Decode[client.Receipt](t, reply.Body)
	assigned := gjson.Get(reply.Body, "assigned")
	if receipt.Accepted != 2498 || receipt.Duplicates != 1 || len(receipt.Errors) != 1 || receipt.Errors[0].Line != bad ||
		assigned.Get("#.line").Raw != fmt.Sprint([]int{unnamed}) {
		t.Fatal(reply.Body)
	}
	labels[unnamed-1] = assigned.Get("0.id_str").Str
	labels = slices.Delete(slices.Delete(labels, repeated-1, repeated), bad-1, bad)
	// A node that has yet to parse them takes long enough to match on several cores.
	wantLabels(t, apitest.StartOn(t, node.Redis).Replay(filterPath+"?track=hi"), labels...)
}
