package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"firehose/auth"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

const testShards = 3

func sharded(o *api.Options) { o.Shards = testShards }

func wantInAnyOrder(t *testing.T, messages []apitest.Message, want ...string) {
	t.Helper()
	wantSet(t, apitest.Labels(messages), want)
}

// take returns the next events of a stream, in whatever order its shards give them.
func take(reader *apitest.Reader, count int) (messages []apitest.Message) {
	for len(messages) < count {
		if message := reader.Next(); message.Label() != "checkpoint" && message.Label() != "warning" {
			messages = append(messages, message)
		}
	}
	return messages
}

func TestEveryCursorOfAShardedStreamResumesExactly(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, sharded)
	other := apitest.StartOn(t, node.Redis, sharded)
	live := node.Open(firehosePath)
	lines, labels := statuses(1, 30, 0)
	node.Ingest(lines[:20]...)
	head := other.Ingest(lines[20:]...).Cursor
	for i := range testShards {
		if node.Redis.Client.XLen(t.Context(), fmt.Sprintf("firehose:{%d}:log", i)).Val() == 0 {
			t.Errorf("shard %d is empty", i)
		}
	}
	for _, messages := range [][]apitest.Message{take(live, 30), other.Replay(firehosePath)} {
		wantInAnyOrder(t, messages, labels...)
		for i, message := range messages {
			wantInAnyOrder(t, other.Open(firehosePath+"?live=false&cursor="+message.Cursor()).Rest(), append(apitest.Labels(messages[i+1:]), "disconnect 9")...)
		}
	}
	node.Open(firehosePath + "?live=false&cursor=" + head).ExpectRest("disconnect 9")
	for _, count := range []int{1, 7, 29, 30, 100} {
		if got := len(node.Open(fmt.Sprintf("%s?count=-%d", firehosePath, count)).Rest()) - 1; got != min(count, 30) {
			t.Errorf("count=-%d gives %d events", count, got)
		}
	}
	single := apitest.Start(t)
	single.Refused(single.Do(http.MethodGet, firehosePath+"?cursor="+head, ""), http.StatusBadRequest, "cursor_invalid")
}

func TestTombstonesReachAcrossShards(t *testing.T) {
	t.Parallel()
	for _, removal := range []string{apitest.Delete(1), `{"user_delete":{"id":7}}`} {
		node := apitest.Start(t, sharded)
		secret := apitest.Status(1, "secret")
		var want []string
		embedding := func(first int) (lines []string) {
			for id := first; id < first+20; id += 2 {
				lines = append(lines, apitest.Embed(apitest.StatusBy(8, id, "RT"), "retweeted_status", secret), apitest.Embed(apitest.StatusBy(8, id+1, "look"), "quoted_status", secret))
				want = append(want, fmt.Sprint(id+1))
			}
			return lines
		}
		receipt := node.Ingest(slices.Concat([]string{secret}, embedding(100), []string{removal}, embedding(200))...)
		if later := node.Ingest(embedding(300)...); receipt.Accepted != 31 || receipt.Deleted != 1 || receipt.Skipped != 10 || later.Skipped != 10 {
			t.Errorf("%+v, then %+v", receipt, later)
		}
		removed := node.Replay(deletesPath)
		if len(removed) != 1 {
			t.Fatalf("%s is carried %d times", removal, len(removed))
		}
		for _, later := range []*apitest.Node{node, apitest.StartOn(t, node.Redis, sharded)} {
			replayed := later.Replay(firehosePath)
			if wantInAnyOrder(t, replayed, append(want, removed[0].Label())...); strings.Contains(fmt.Sprint(replayed), "secret") {
				t.Error("a quote has kept the deleted text")
			}
		}
	}
}

func TestRulesChangeInEveryShard(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, sharded)
	editRules(node.Caller, "", `{"add":[{"value":"start"}]}`, http.StatusCreated, created(1, 0))
	reader := apitest.StartOn(t, node.Redis, sharded).As(node.Token).Open(searchPath)
	var want []string
	for round := range 30 {
		editRules(node.Caller, "", fmt.Sprintf(`{"add":[{"value":"word%d"}]}`, round), http.StatusCreated, created(1, 0))
		var lines []string
		for id := round*10 + 1; id <= round*10+10; id++ {
			lines, want = append(lines, apitest.Status(id, fmt.Sprint("word", round))), append(want, fmt.Sprint(id))
		}
		node.Ingest(lines...)
	}
	wantInAnyOrder(t, take(reader, len(want)), want...)
	wantContains(t, node.Do(http.MethodPost, "/v1/explain", `{"track":"word3"}`).Body, `"matches":10,"scanned":300`)
}

func TestShardedReadersEndWithWhatTheModelExpects(t *testing.T) {
	t.Parallel()
	first := apitest.Start(t, sharded, func(o *api.Options) { o.Streams.RingBytes = 1 << 20 })
	nodes := []*apitest.Node{first, apitest.StartOn(t, first.Redis, sharded, noRing)}
	start := first.Ingest().Cursor
	got, cursors := make([][]string, len(modelStreams)), make([]string, len(modelStreams))
	var readers sync.WaitGroup
	for i, stream := range modelStreams {
		readers.Go(func() {
			var err error
			if got[i], cursors[i], err = wander(rand.New(rand.NewPCG(7, uint64(i+1))), nodes, stream.path, start); err != nil {
				t.Errorf("%s: %v", stream.path, err)
			}
		})
	}
	log := publishModel(rand.New(rand.NewPCG(7, 0)), nodes)
	readers.Wait()

	// Order holds within a shard, whose index names its ids.
	shardOf := make(map[string]int)
	for shard := range testShards {
		for _, key := range []string{"log", "deletes"} {
			for _, packed := range first.Redis.Client.HKeys(t.Context(), fmt.Sprintf("firehose:{%d}:%s:ids", shard, key)).Val() {
				id := 0
				for _, b := range []byte(packed) {
					id = id<<8 | int(b)
				}
				shardOf[fmt.Sprint(id)], shardOf[fmt.Sprint(-id)] = shard, shard
			}
		}
	}
	for i, stream := range modelStreams {
		// The last events end a reader as soon as one shard has given them.
		rest := apitest.Labels(first.Open(stream.path + "&live=false&cursor=" + cursors[i]).Rest())
		all := slices.DeleteFunc(append(got[i], rest[:len(rest)-1]...), isLast)
		for shard := range testShards {
			own := slices.DeleteFunc(slices.Clone(all), func(label string) bool { return shardOf[label] != shard })
			ownLog := slices.DeleteFunc(slices.Clone(log), func(e modelEvent) bool { return shardOf[e.label()] != shard })
			if err := differs(own, ownLog, stream); err != nil {
				t.Errorf("%s, shard %d: %v", stream.path, shard, err)
			}
		}
	}
}

func TestTheSocialCoreWorksOnAShardedLog(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, sharded)
	ada := node.With(auth.Spec{Scopes: []string{"social"}}).SignUp("ada")
	live := node.Open(filterPath + "?track=secret")
	erased, kept := ada.Post("secret"), ada.Post("secret")
	ada.Erase(erased)
	posted := live.Expect(erased, kept, "-"+erased)[1].JSON
	var lines []string
	for id := 1; id <= 20; id++ {
		lines = append(lines, apitest.Embed(apitest.Status(id, "look #go"), "quoted_status", posted))
	}
	node.Ingest(append(lines, apitest.Delete(1), apitest.Delete(2))...)
	if got := ada.Get("/top/tags").Get("data").Raw; got != `[{"tag":"go","count":18}]` {
		t.Error(got)
	}
	ada.Protect(true)
	if replayed := fmt.Sprint(node.Replay(firehosePath)); strings.Contains(replayed, "secret") || strings.Count(replayed, "look") != 18 {
		t.Error(replayed)
	}
}
