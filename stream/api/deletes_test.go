package api_test

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func TestADeleteGoesWhereItsOriginalWent(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]apitest.Option{"from memory": nil, "from Redis": {noRing}} {
		t.Run(name, func(t *testing.T) {
			node := apitest.Start(t, options...)
			start := node.Ingest(apitest.Status(1, "rain"), apitest.Status(2, "sun")).Cursor
			streams := map[string][]string{
				firehosePath + "?":                        {"-1", "-2", "-3", "user_withheld"},
				firehosePath + "?language=de":             {"-3", "user_withheld"},
				firehosePath + "?deletes=none":            {},
				samplePath + "?percent=100":               {"-1", "-2", "-3", "user_withheld"},
				filterPath + "?track=rain":                {"-1"},
				filterPath + "?track=snow&deletes=all":    {"-1", "-2", "-3", "user_withheld"},
				filterPath + "?follow=7":                  {"-1", "-2", "-3", "user_withheld"},
				filterPath + "?follow=8,ada&track=snow":   {},
				filterPath + "?locations=-180,-90,180,90": {},
			}
			readers := make(map[string]*apitest.Reader)
			for path := range streams {
				readers[path] = node.Open(path)
			}
			everyDelete := node.Open(deletesPath)
			node.Ingest(apitest.Delete(1), `{"delete":{"status":{"id":2}}}`, apitest.Delete(3), `{"user_withheld":{"id":7,"withheld_in_countries":["DE"]}}`)
			node.Ingest(`{"id":9,"text":"rain snow","lang":"de","user":{"id":7},"coordinates":{"coordinates":[1,1]}}`)

			for path, want := range streams {
				t.Log(path)
				readers[path].Expect(append(want, "9")...)
				node.Open(path + "&live=false&cursor=" + start).ExpectRest(append(want, "9", "disconnect 9")...)
			}
			wantContains(t, everyDelete.Expect("-1", "-2", "-3", "user_withheld")[1].JSON,
				`{"deleted":true,"delete":{"status":{"id":2,"id_str":"2","user_id":7,"user_id_str":"7"},"timestamp_ms":"`)
			wantLabels(t, node.Replay(deletesPath), "-1", "-2", "-3", "user_withheld")
		})
	}
}

func TestDeletedContentIsGoneFromEveryLaterStream(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	running := apitest.StartOn(t, node.Redis)
	live := node.Open(firehosePath)
	secret := apitest.Status(1, "secret")
	quote := apitest.Embed(apitest.Status(3, "look"), "quoted_status", secret)
	embedding := func(first int) []string {
		return []string{
			apitest.Embed(apitest.Status(first, "RT"), "retweeted_status", secret),
			apitest.Embed(apitest.Status(first+2, "look"), "retweeted_status", quote),
			apitest.Embed(apitest.Status(first+3, "look"), "quoted_status", apitest.Embed(apitest.Status(2, "RT"), "retweeted_status", secret)),
		}
	}
	node.Ingest(append(append([]string{secret, quote}, embedding(10)...), apitest.Delete(1))...)
	live.Expect("1", "3", "10", "12", "13", "-1")
	if receipt := node.Ingest(append(embedding(20), secret)...); receipt.Accepted != 2 || receipt.Skipped != 1 || receipt.Duplicates != 1 {
		t.Errorf("%+v", receipt)
	}

	for _, later := range []*apitest.Node{node, running, apitest.StartOn(t, node.Redis)} {
		replayed := later.Replay(firehosePath)
		wantLabels(t, replayed, "3", "12", "13", "-1", "22", "23")
		for _, message := range replayed {
			if strings.Contains(message.JSON, "secret") {
				t.Error(message.JSON)
			}
		}
		// Nor does a filter tell what the deleted text was.
		wantLabels(t, later.Replay(filterPath+"?track=secret"), "-1")
	}
}

func TestADeleteSuppressesAStatusThatComesLater(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Delete(1))
	if receipt := node.Ingest(apitest.Status(1, "late"), apitest.Delete(2), apitest.Status(2, "late"), apitest.Delete(1)); receipt.Duplicates != 3 {
		t.Errorf("%+v", receipt)
	}
	wantLabels(t, node.Replay(firehosePath), "-1", "-2")
}

func TestDeletesOutliveTheLog(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, smallLog)
	start := node.Open(firehosePath).Response.Header.Get("Firehose-Cursor")
	node.Ingest(apitest.Status(1, "rain"))
	lines, _ := statuses(100, 120, 1000)
	before := node.Ingest(lines...).Cursor
	node.Ingest(apitest.Delete(1))
	fillUntilTrimmed(t, node, start, 200)
	// Nobody can tell any more which streams had the original.
	if reply := node.Do(http.MethodGet, filterPath+"?track=snow&live=false&cursor="+before, ""); reply.Status != http.StatusGone {
		wantContains(t, reply.Body, `"delete"`)
	}

	fillUntilTrimmed(t, node, before, 1000)
	node.Ingest(apitest.Delete(2))
	node.Open(deletesPath+"?live=false&cursor="+start).ExpectRest("-1", "-2", "disconnect 9")
	if receipt := node.Ingest(apitest.Status(1, "rain")); receipt.Duplicates != 1 {
		t.Errorf("the tombstone went with the log: %+v", receipt)
	}
}

func TestATombstoneOutlivesWhatItHides(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Retention.DeleteAge, o.Retention.Deletes = time.Millisecond, 1 })
	node.Ingest(apitest.Status(1, "a"), apitest.Status(2, "b"))
	node.Ingest(apitest.Delete(1))
	node.Ingest(apitest.Delete(2))
	trims := func() string {
		return node.Redis.Client.InfoMap(t.Context(), "commandstats").Item("Commandstats", "cmdstat_xrange")
	}
	for range 2 {
		before := trims()
		redistest.Eventually(t, "retention has run", func() bool { return trims() != before })
	}
	wantLabels(t, node.Replay(firehosePath), "-1", "-2")
}

func TestAnAuthorsTombstoneWithholdsEarlierStatuses(t *testing.T) {
	t.Parallel()
	located := func(line string) string { return apitest.Embed(line, "coordinates", `{"coordinates":[1,1]}`) }
	for notice, want := range map[string][]string{
		`{"user_delete":{"id_str":"7"}}`:                        {"3", "5", "user_delete", "6", "8", "9"},
		`{"user_protect":{"id":7}}`:                             {"3", "5", "user_protect", "6", "8", "9"},
		`{"scrub_geo":{"user_id_str":"7","up_to_status_id":1}}`: {"2", "3", "5", "scrub_geo", "6", "8", "9"},
	} {
		node := apitest.Start(t)
		sampled, following := node.Open(samplePath+"?percent=0.001&partition=1&partitions=9"), node.Open(filterPath+"?follow=7&language=fr")
		old, fresh := located(apitest.Status(1, "secret")), located(apitest.Status(6, "new"))
		node.Ingest(old, apitest.Status(2, "plain"), apitest.StatusBy(8, 3, "other"),
			apitest.Embed(apitest.StatusBy(8, 4, "RT"), "retweeted_status", old), apitest.Embed(apitest.StatusBy(8, 5, "look"), "quoted_status", old),
			notice, fresh)
		node.Ingest(apitest.Embed(apitest.StatusBy(8, 7, "RT"), "retweeted_status", old),
			apitest.Embed(apitest.StatusBy(8, 8, "look"), "quoted_status", old), apitest.Embed(apitest.StatusBy(8, 9, "RT"), "retweeted_status", fresh))

		name := want[len(want)-4]
		following.Expect(name)
		for sampled.Next().Label() != name {
			continue
		}
		for _, later := range []*apitest.Node{node, apitest.StartOn(t, node.Redis)} {
			wantLabels(t, later.Replay(firehosePath), want...)
			wantLabels(t, later.Replay(filterPath+"?track=secret"))
			wantLabels(t, later.Replay(deletesPath), name)
		}
	}
}

func TestAnAuthorsTombstoneSuppressesWhatIsKnownToBeEarlier(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	dated := func(user, id int, year string) string {
		return apitest.Embed(apitest.StatusBy(user, id, "hi"), "created_at", `"`+year+`-01-01T00:00:00Z"`)
	}
	const in2021 = `"timestamp_ms":"1620000000000"`
	node.Ingest(`{"user_delete":{"id":1}}`, `{"user_protect":{"id":2,`+in2021+`}}`, `{"user_protect":{"id":3}}`, `{"scrub_geo":{"user_id":4,`+in2021+`}}`,
		dated(1, 10, "2020"), apitest.StatusBy(1, 11, "undated"), dated(2, 20, "2020"), dated(2, 21, "2022"), dated(3, 30, "2020"),
		apitest.Embed(dated(4, 40, "2020"), "geo", `{"coordinates":[1,1]}`), dated(4, 41, "2020"))
	wantLabels(t, node.Replay(firehosePath+"?deletes=none"), "11", "21", "30", "41")
}

func TestAStreamNeverSharesAPageThatWasCheckedBeforeItsDelete(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	lines, _ := statuses(1, 200, 0)
	node.Ingest(append(lines, apitest.Delete(200))...)
	var replaying sync.WaitGroup
	for worker := range 4 {
		replaying.Go(func() {
			for id := 1 + worker; id < 200; id += 4 {
				node.Ingest(apitest.Delete(id))
				if slices.Contains(apitest.Labels(node.Replay(firehosePath+"?deletes=none")), fmt.Sprint(id)) {
					t.Errorf("status %d is replayed after its delete", id)
				}
			}
		})
	}
	replaying.Wait()
}

func TestABurstOfOldDeletesIsRoutedExactlyAndInOrder(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, noRing)
	// Each original has an entry of its own, and they are more than any round fetches.
	count := 8*runtime.GOMAXPROCS(0) + 20
	var burst, all, even []string
	var start string
	for id := 1; id <= count; id++ {
		word := []string{"even", "odd"}[id%2]
		start = node.Ingest(apitest.Status(id, word)).Cursor
		burst = append(burst, apitest.Delete(id), apitest.Status(count+id, word))
		labels := []string{fmt.Sprint(-id), fmt.Sprint(count + id)}
		if all = append(all, labels...); word == "even" {
			even = append(even, labels...)
		}
	}
	plain, filtered := node.Open(firehosePath), node.Open(filterPath+"?track=even")
	node.Ingest(burst...)
	plain.Expect(all...)
	filtered.Expect(even...)
	node.Ingest(apitest.Status(9999, "even"))
	filtered.Expect("9999")
	node.Open(filterPath + "?track=even&cursor=" + start).Expect(append(even, "9999")...)
}
