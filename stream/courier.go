package stream

import (
	"runtime"
	"sort"
	"sync"
	"time"

	"firehose/stream/wire"
)

// minStreamsEachCourier is how many writes it takes to be worth another core.
const minStreamsEachCourier = 32

// courier encodes hits and writes them to streams. It touches nothing of the
// hub but the streams that it is given, so several can work at once.
type courier struct {
	encoded map[wire.Form]*encoding
	// unsettled streams have failed, or did not take all that they were due.
	unsettled       []*Stream
	messages, bytes int
}

// encoding is a courier's latest buffer in one form. Streams of one feed come
// in a row and mostly want the same hits, so they share it.
type encoding struct {
	wire.Buffer
	feed     *feed
	from, to int
}

// dispatch writes a round's hits to some of its members, on several cores if they are many.
func (h *Hub) dispatch(r *round, streams []*Stream) {
	if len(streams) == 0 {
		return
	}
	count := 1
	if len(streams) >= 2*minStreamsEachCourier {
		count = min(runtime.GOMAXPROCS(0), len(streams)/minStreamsEachCourier)
	}
	for len(h.couriers) < count {
		h.couriers = append(h.couriers, &courier{encoded: make(map[wire.Form]*encoding)})
	}
	now := time.Now()
	share := func(i int) []*Stream { return streams[i*len(streams)/count : (i+1)*len(streams)/count] }
	var others sync.WaitGroup
	for i := 1; i < count; i++ {
		others.Go(func() { h.couriers[i].carry(r, share(i), now) })
	}
	h.couriers[0].carry(r, share(0), now)
	others.Wait()
	for _, courier := range h.couriers[:count] {
		h.settle(courier)
	}
}

func (h *Hub) settle(c *courier) {
	for _, stream := range c.unsettled {
		stream.settle(stream.pos)
	}
	h.metrics.deliveries.Add(float64(c.messages))
	h.metrics.bytes.Add(float64(c.bytes))
	clear(c.unsettled)
	c.unsettled, c.messages, c.bytes = c.unsettled[:0], 0, 0
}

func (c *courier) carry(r *round, streams []*Stream, now time.Time) {
	for _, stream := range streams {
		if !stream.closed && !stream.blocked() {
			c.deliver(r, stream, now)
		}
	}
	for _, encoded := range c.encoded {
		encoded.feed = nil // The next round's hits are others.
	}
}

// deliver writes to a stream as many of its hits as it takes, and moves it to just before the rest.
func (c *courier) deliver(r *round, s *Stream, now time.Time) {
	hits := s.feed.lanes[r.lane].hits
	through := s.limit(&r.page)
	from, to := 0, len(hits)
	if to > 0 && (hits[0].Seq <= s.pos || hits[0].Time < s.startTime) {
		from = sort.Search(to, func(i int) bool { return hits[i].Seq > s.pos && hits[i].Time >= s.startTime })
	}
	if through < r.page.last {
		to = max(from, sort.Search(to, func(i int) bool { return hits[i].Seq > through }))
	}

	allowed, taken := s.pacer.allow(hits[from:to], now), 0
	if allowed > 0 {
		buffer := c.encode(s, hits, from, from+allowed)
		sent := s.send(buffer, now)
		taken = sent.Messages
		s.pacer.spend(hits[from:from+taken], now)
		s.delivered += uint64(taken)
		c.messages, c.bytes = c.messages+taken, c.bytes+sent.End
	}
	if from+taken < to {
		next := hits[from+taken]
		through, s.nextTime, s.slow = next.Seq-1, next.Time, true
		s.restUntil = s.pacer.readyAt(now)
	} else if len(r.page.events) > 0 {
		s.nextTime = r.page.events[len(r.page.events)-1].Time
	}
	s.pos = max(s.pos, through)
	if s.failed || s.blocked() || through < r.page.last {
		c.unsettled = append(c.unsettled, s)
	}
}

func (c *courier) encode(s *Stream, hits []hit, from, to int) *wire.Buffer {
	encoded := c.encoded[s.body.Form]
	if encoded == nil {
		encoded = new(encoding)
		c.encoded[s.body.Form] = encoded
	}
	if encoded.feed != s.feed || encoded.from != from || encoded.to != to {
		encoded.feed, encoded.from, encoded.to = s.feed, from, to
		encoded.Reset(s.body.Form)
		for _, hit := range hits[from:to] {
			encoded.Add(wire.Message{JSON: hit.shaped, Extra: hit.extra, Cursor: hit.Cursor})
		}
		encoded.Seal()
	}
	return &encoded.Buffer
}
