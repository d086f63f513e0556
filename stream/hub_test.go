package stream

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/storage/redistest"
	"firehose/storage/status"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

// stepped is a hub on a real Redis whose loops do not run. The test takes their
// steps itself, in orders that a running node comes to only by chance.
type stepped struct {
	*Hub
	t     *testing.T
	token storage.Token
}

func newStepped(t *testing.T, shards int, retention storage.Retention) *stepped {
	t.Helper()
	s := &stepped{t: t, token: storage.Token{ID: "1", Name: "reader", ExpiresAt: time.Now().Add(time.Hour)}}
	logger := slog.New(slog.DiscardHandler)
	store, err := storage.Open(t.Context(), redistest.Start(t).URL(), storage.Options{})
	s.must(err)
	t.Cleanup(func() { s.must(store.Close()) })
	s.must(store.CreateToken(t.Context(), s.token))
	log, err := storage.OpenLog(t.Context(), store, shards, retention, logger)
	s.must(err)
	s.Hub, err = NewHub(t.Context(), log, auth.NewSlots(store, logger), Options{RingBytes: 1 << 20}, prometheus.NewRegistry(), logger)
	s.must(err)
	return s
}

func (s *stepped) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func statusLine(id int, text, members string) string {
	return fmt.Sprintf(`{"id":%d,"text":%q,"user":{"id":7}%s}`, id, text, members)
}

func deleteLine(id int) string { return fmt.Sprintf(`{"delete":{"status":{"id":%d,"user_id":7}}}`, id) }

func (s *stepped) publish(lines ...string) {
	s.t.Helper()
	parser := status.Parser{Limits: status.Limits{Bytes: 256 << 10, Nesting: 64}, Now: time.Now()}
	var events []status.Event
	for _, line := range lines {
		event, err := parser.Parse([]byte(line))
		s.must(err)
		events = append(events, event)
	}
	_, _, err := s.log.Append(s.t.Context(), events)
	s.must(err)
}

func (s *stepped) stored() storage.Extent {
	s.t.Helper()
	extent, err := s.log.Extent(s.t.Context())
	s.must(err)
	return extent
}

// catchUp brings every tail to its head.
func (s *stepped) catchUp() {
	s.t.Helper()
	for i, state := range s.stored() {
		own := s.shards[i]
		tail := &tailer{Hub: s.Hub, shard: own, tail: own.Tail(), round: round{lane: liveLane, shard: own}}
		for own.level < state.Head {
			s.must(tail.step(s.t.Context()))
		}
		s.must(tail.tail.Close())
	}
}

// replay leads rounds until no reader is ready at a time.
func (s *stepped) replay(now time.Time) {
	p := &replayer{Hub: s.Hub, round: round{lane: replayLane}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for leader, _ := p.choose(now); leader != nil; leader, _ = p.choose(now) {
		p.lead(s.t.Context(), leader)
	}
}

// recorder is a sink that keeps everything.
type recorder struct{ strings.Builder }

func (*recorder) Watch(sink.Watcher) error             { return nil }
func (r *recorder) TryWrite(p []byte) (int, error)     { return r.Write(p) }
func (r *recorder) Close(last []byte, _ time.Duration) { _, _ = r.Write(last) }

func (s *stepped) open(selection Selection, from Range) *recorder {
	s.t.Helper()
	ticket, err := s.Admit(s.t.Context(), Request{Token: &s.token, Selection: selection, Range: from}, s.stored())
	s.must(err)
	out := new(recorder)
	ticket.Attach(out, wire.Form{}, nil)
	return out
}

func TestANodeThatSkipsATrimmedDeleteStillWithholdsItsQuotes(t *testing.T) {
	t.Parallel()
	const shards, shardBytes = 2, 8 << 10
	s := newStepped(t, shards, storage.Retention{Age: time.Hour, Bytes: shards * shardBytes, DeleteAge: time.Hour, Deletes: 1000})
	var quotes, fillers []string
	for id := 10; id < 20; id++ {
		quotes = append(quotes, statusLine(id, "look", `,"quoted_status":`+statusLine(1, "secret", "")))
		fillers = append(fillers, statusLine(id+10, "later", ""))
	}
	var heavy strings.Builder
	for word := uint64(1); heavy.Len() < 4*shardBytes; word = word*6364136223846793005 + 1 {
		fmt.Fprintf(&heavy, "%x ", word)
	}
	s.publish(quotes...)
	// The delete shares the entry that makes its shard, and no other, too heavy.
	s.publish(statusLine(1, heavy.String(), ""), deleteLine(1))
	s.publish(fillers...)

	ctx, stop := context.WithCancel(t.Context())
	var trimming sync.WaitGroup
	trimming.Go(func() { s.log.Run(ctx) })
	redistest.Eventually(t, "the delete is trimmed", func() bool {
		extent := s.stored()
		return extent[0].Trimmed(storage.Events).Seq+extent[1].Trimmed(storage.Events).Seq > 0
	})
	stop()
	trimming.Wait()

	s.catchUp()
	out := s.open(Selection{}, Range{Oldest: true})
	s.replay(time.Now())
	if got := out.String(); !strings.Contains(got, "look") || strings.Contains(got, "secret") || strings.Contains(got, "deleted") {
		t.Errorf("want quotes without the deleted status or its delete, got %.1000s", got)
	}
}

// A call to a Redis that hangs would hold up the readers that the ring could serve.
func TestTheReplayAsksNothingOfStorageThatIsAway(t *testing.T) {
	t.Parallel()
	query, err := filters.Parse(url.Values{"track": {"rain"}}, filters.Options{Select: true})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		selection Selection
		back      uint64
		last      []string
	}{
		"a page":      {Selection{}, 2, []string{deleteLine(1)}},
		"an original": {Selection{Filter: query.Filter}, 1, []string{deleteLine(1)}},
		"a tombstone": {Selection{}, 2, []string{statusLine(2, "rain", ""), deleteLine(2)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepped(t, 1, storage.Retention{})
			own := s.shards[0]
			s.publish(statusLine(1, "rain", ""))
			s.catchUp()
			own.ring.clear()
			s.publish(test.last...)
			s.catchUp()
			out := s.open(test.selection, Range{Back: test.back})

			own.away = true
			if s.replay(time.Now()); out.Len() > 0 {
				t.Errorf("only Redis could have allowed %s", out)
			}
			own.away = false
			if s.replay(time.Now().Add(retryAfter)); strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), "deleted") {
				t.Errorf("want only the delete, got %s", out)
			}
		})
	}
}

func TestARoundPastItsTimeMatchesOneEventAndNoMore(t *testing.T) {
	t.Parallel()
	s := newStepped(t, 1, storage.Retention{})
	s.publish(statusLine(1, "a", ""), statusLine(2, "b", ""), statusLine(3, "c", ""))
	s.catchUp()
	r := &round{shard: s.shards[0]}
	r.page.fill(r.shard.ring.recent, 0, 3, maxWindow, livePageBytes)
	for want := 1; want <= 3; want++ {
		if done := s.match(r, 0); r.matched != want || done != (want == 3) {
			t.Fatalf("%d events are matched, want %d", r.matched, want)
		}
	}
}
