package stream

import (
	"slices"
	"sort"
	"time"

	"firehose/storage"
	"firehose/storage/cores"
	"firehose/stream/wire"
)

// minReadersEachCourier is how many writes it takes to be worth another core.
const minReadersEachCourier = 32

// courier encodes hits and writes them to streams. It touches nothing of the
// hub but the readers that it is given, so several can work at once.
type courier struct {
	encoded map[wire.Form]*encoding
	// unsettled readers have failed, or did not take all that they were due.
	unsettled       []*reader
	cursor          storage.Cursor
	messages, bytes int
}

// encoding is a courier's latest buffer in one form. Streams of one feed come
// in a row and mostly want the same hits, so they share it.
type encoding struct {
	wire.Buffer
	feed     *feed
	from, to int
	// others is the cursor in the shards that the hits are not from.
	others storage.Cursor
}

// dispatch writes a round's hits to some of its members, on several cores if they are many.
func (h *Hub) dispatch(r *round, readers []*reader) {
	if len(readers) == 0 {
		return
	}
	count := max(1, min(cores.Count(), len(readers)/minReadersEachCourier))
	for len(h.couriers) < count {
		h.couriers = append(h.couriers, &courier{encoded: make(map[wire.Form]*encoding)})
	}
	now := time.Now()
	cores.Each(count, func(i int) { h.couriers[i].carry(r, readers[i*len(readers)/count:(i+1)*len(readers)/count], now) })
	for _, courier := range h.couriers[:count] {
		h.settle(courier)
	}
}

func (h *Hub) settle(c *courier) {
	for _, r := range c.unsettled {
		if r.stream.failed {
			r.stream.close(clientGone, nil)
		} else if r.live {
			r.fallBehind(r.pos)
		}
	}
	h.metrics.deliveries.Add(float64(c.messages))
	h.metrics.bytes.Add(float64(c.bytes))
	c.unsettled, c.messages, c.bytes = emptied(c.unsettled), 0, 0
}

func (c *courier) carry(round *round, readers []*reader, now time.Time) {
	for _, r := range readers {
		if !r.stream.closed {
			c.deliver(round, r, now)
		}
	}
	for _, encoded := range c.encoded {
		encoded.feed = nil // The next round's hits are others.
	}
}

// deliver writes to a reader's stream as many of its hits as it takes, and moves it to just before the rest.
func (c *courier) deliver(round *round, r *reader, now time.Time) {
	s, page := r.stream, &round.page
	hits := s.feed.lanes[round.lane].hits
	through := r.limit(page)
	from, to := 0, len(hits)
	if to > 0 && (hits[0].Seq <= r.pos || hits[0].Time < s.startTime) {
		from = sort.Search(to, func(i int) bool { return hits[i].Seq > r.pos && hits[i].Time >= s.startTime })
	}
	if through < page.last {
		to = max(from, sort.Search(to, func(i int) bool { return hits[i].Seq > through }))
	}

	taken := 0
	if allowed := s.pacer.allow(hits[from:to], now); allowed > 0 && !s.blocked() {
		sent := s.send(c.encode(r, hits, from, from+allowed), now)
		taken = sent.Messages
		s.pacer.spend(hits[from:from+taken], now)
		s.delivered += uint64(taken)
		c.messages, c.bytes = c.messages+taken, c.bytes+sent.End
	}
	if from+taken < to {
		next := hits[from+taken]
		through, r.nextTime, s.slow = next.Seq-1, next.Time, true
		r.restUntil = s.pacer.readyAt(now)
	} else if len(page.events) > 0 {
		r.nextTime = page.events[len(page.events)-1].Time
	}
	r.pos = max(r.pos, through)
	if s.failed || through < page.last {
		c.unsettled = append(c.unsettled, r)
	}
}

func (c *courier) encode(r *reader, hits []hit, from, to int) *wire.Buffer {
	s := r.stream
	encoded := c.encoded[s.body.Form]
	if encoded == nil {
		encoded = new(encoding)
		c.encoded[s.body.Form] = encoded
	}
	c.cursor = s.cursor(c.cursor[:0])
	own := &c.cursor[r.shard.index]
	own.Seq = 0
	if encoded.feed == s.feed && encoded.from == from && encoded.to == to && slices.Equal(encoded.others, c.cursor) {
		return &encoded.Buffer
	}
	encoded.feed, encoded.from, encoded.to, encoded.others = s.feed, from, to, append(encoded.others[:0], c.cursor...)
	encoded.Reset(s.body.Form)
	for _, hit := range hits[from:to] {
		message := wire.Message{JSON: hit.shaped, Extra: hit.extra, Cursor: hit.Cursor}
		if len(c.cursor) > 1 {
			own.Seq = hit.Seq
			message.Cursor = c.cursor.String()
		}
		encoded.Add(message)
	}
	encoded.Seal()
	return &encoded.Buffer
}
