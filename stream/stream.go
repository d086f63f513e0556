package stream

import (
	"math"
	"slices"
	"sort"
	"time"

	"firehose/storage"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

// noEnd is the end of a stream that goes on for ever, or until a time that has not come.
const noEnd = math.MaxUint64

// Stream is one open connection. The hub's lock guards it.
type Stream struct {
	hub  *Hub
	id   string
	name string
	// Which notices the reader has asked for.
	checkpoints, warnings bool

	feed *feed
	// place is the stream's index among those of its feed.
	place int

	// pos is the last event that the stream has had or passed over. A live
	// stream's moves only when it is written to: see position.
	pos uint64
	// opened is the head on connecting. Up to there the stream reads history,
	// from which deleted statuses are withheld.
	opened uint64
	end    uint64
	// startTime and endTime are bounds that had not come on connecting, in Unix milliseconds, or zero.
	startTime, endTime int64
	// skipGaps goes on past lost history. skipFirstGap does so until the first
	// page, for a start at the oldest event, which retention may take at any moment.
	skipGaps, skipFirstGap bool

	live, closed bool
	// listed is set while the hub's list of streams behind has this one.
	listed bool
	// slow is set once the reader, or its rate cap, has held the stream back.
	slow bool
	// nextTime is about when the next event of a stream that is behind arrived.
	nextTime  int64
	restUntil time.Time
	// window is how many events the stream is likely to take in one round, and served its last round.
	window int
	served uint64
	pacer  *pacer

	sink sink.Sink
	body wire.Body
	// pending is the rest of the segment at which the sink ran out of room.
	pending []byte
	failed  bool
	// wrote is when the sink last took anything, or began to refuse.
	wrote, checkpointed, warned time.Time
	delivered                   uint64
}

// position is the last event that the stream has had or passed over.
func (s *Stream) position() uint64 {
	if s.live {
		return max(s.pos, s.hub.level)
	}
	return s.pos
}

func (s *Stream) cursor() storage.Cursor { return s.hub.state.At(s.position()) }

func (s *Stream) blocked() bool { return len(s.pending) > 0 }

func (s *Stream) inHistory() bool { return s.pos < s.opened }

// mayGoLive reports whether the stream is level. One with an end never goes
// live, so that only the replay has to look for ends.
func (s *Stream) mayGoLive() bool {
	return s.pos >= s.hub.level && !s.inHistory() && !s.blocked() && s.end == noEnd && s.endTime == 0
}

// limit returns the last event of a page that the stream may have.
func (s *Stream) limit(p *page) uint64 {
	if s.endTime != 0 {
		if i := sort.Search(len(p.events), func(i int) bool { return p.events[i].Time >= s.endTime }); i < len(p.events) {
			s.end = min(s.end, p.events[i].Seq-1)
		}
	}
	if s.inHistory() {
		return min(p.last, s.end, s.opened)
	}
	return min(p.last, s.end)
}

// send writes as much of a buffer as the sink takes, keeps the rest of the
// segment where it stopped, and returns that segment: the last that the stream has.
func (s *Stream) send(buffer *wire.Buffer, now time.Time) wire.Segment {
	n, err := s.sink.TryWrite(buffer.Bytes)
	s.failed, s.wrote = err != nil, now
	sent := buffer.Segments[len(buffer.Segments)-1]
	if n < sent.End {
		sent = buffer.Segments[slices.IndexFunc(buffer.Segments, func(segment wire.Segment) bool { return segment.End > n })]
		s.pending, s.slow = slices.Clone(buffer.Bytes[n:sent.End]), true
	}
	s.body.Sent(buffer, sent)
	return sent
}

// settle deals with a write that failed or fell short, the stream having had everything through pos.
func (s *Stream) settle(pos uint64) {
	switch {
	case s.failed:
		s.close(clientGone, nil)
	case s.live:
		s.hub.fallBehind(s, pos)
		s.hub.wakeReplay()
	}
}

// flush tries the pending bytes again.
func (s *Stream) flush(now time.Time) {
	n, err := s.sink.TryWrite(s.pending)
	if err != nil {
		s.close(clientGone, nil)
		return
	}
	if n > 0 {
		s.wrote = now
	}
	if s.pending = s.pending[n:]; !s.blocked() {
		s.pending = nil
		s.hub.wakeReplay()
	}
}

// Writable implements sink.Watcher.
func (s *Stream) Writable() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.blocked() {
		s.flush(time.Now())
	}
}

// Gone implements sink.Watcher.
func (s *Stream) Gone() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.close(clientGone, nil)
}

// close ends the connection after last, and takes the stream out of the hub.
func (s *Stream) close(why ending, last []byte) {
	if s.closed {
		return
	}
	h := s.hub
	s.setLive(false)
	s.closed, s.pending = true, nil
	s.sink.Close(last)
	h.unsubscribe(s)
	delete(h.streams, s.id)
	h.slots.Release(s.id)
	if s.listed {
		h.wakeReplay() // It drops the stream from its list.
	}
	h.metrics.disconnects.WithLabelValues(why.label).Inc()
	h.logger.Info("stream closed", "connection", s.id, "token", s.name, "reason", why.label, "delivered", s.delivered)
}

func (s *Stream) setLive(live bool) {
	switch {
	case live && !s.live:
		s.feed.lanes[liveLane].members++
		s.slow = false
	case !live && s.live:
		s.feed.lanes[liveLane].members--
	}
	s.live = live
}

// fallBehind hands a stream that has had everything through pos to the replay.
func (h *Hub) fallBehind(s *Stream, pos uint64) {
	s.pos = pos
	s.setLive(false)
	if !s.listed {
		s.listed = true
		h.behind = append(h.behind, s)
	}
}

// lag is how far the stream is behind the head.
func (s *Stream) lag() storage.Lag {
	if s.live || s.pos >= s.hub.head() {
		return storage.Lag{}
	}
	return storage.Lag{Events: s.hub.head() - s.pos, Millis: s.hub.age(s.nextTime).Milliseconds()}
}
