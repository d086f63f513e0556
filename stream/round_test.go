package stream

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"firehose/filters"
	"firehose/storage"
	"firehose/storage/status"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

// counter is a sink that takes everything.
type counter struct{ writes int }

func (*counter) Watch(sink.Watcher) error    { return nil }
func (*counter) Close([]byte, time.Duration) {}

func (c *counter) TryWrite(p []byte) (int, error) {
	c.writes++
	return len(p), nil
}

func TestALiveRoundAllocatesNothingForAnEventOrAStream(t *testing.T) {
	const streams, events = 40, 50
	own := &shard{Shard: new(storage.Shard)}
	h := &Hub{shards: []*shard{own}, feeds: make(map[feedKey]*feed), everyStatus: make(map[*feed]struct{})}
	h.metrics = newMetrics(h, prometheus.NewRegistry())
	var out counter
	for i := range streams {
		var selection Selection
		if track := fmt.Sprint("word", i/4); i%2 == 0 {
			query, err := filters.Parse(url.Values{"track": {track}}, filters.Options{Select: true})
			if err != nil {
				t.Fatal(err)
			}
			selection = Selection{Filter: query.Filter, FilterKey: sha256.Sum256([]byte(track))}
		}
		s := &Stream{hub: h, sink: &out, body: wire.Body{Form: wire.Form{SSE: true, Chunked: true}}}
		s.readers = []reader{{stream: s, shard: own, end: noEnd}}
		h.subscribe(s, selection, nil)
		s.readers[0].setLive(true)
	}
	batch := &storage.Batch{Last: events}
	for i := range uint64(events) {
		line := fmt.Sprintf(`{"id":%d,"text":"some word%d","user":{"id":7}}`, i+1, i%10)
		batch.Events = append(batch.Events, storage.Event{Event: status.Event{Kind: status.KindStatus, JSON: line}, Seq: i + 1, Cursor: "c"})
	}

	const runs = 20
	tail := &tailer{Hub: h, shard: own, round: round{shard: own}}
	allocations := testing.AllocsPerRun(runs, func() {
		own.level = 0
		for _, shared := range h.feeds {
			for _, s := range shared.streams {
				s.readers[0].pos = 0
			}
		}
		tail.liveRound(t.Context(), run{batch})
	})
	if allocations > 8 || out.writes != (runs+1)*streams {
		t.Errorf("a round makes %v allocations and %d writes, want a few and %d", allocations, out.writes/(runs+1), streams)
	}
}
