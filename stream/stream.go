package stream

import (
	"slices"
	"time"

	"firehose/storage"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

// Stream is one open connection. The hub's lock guards it.
type Stream struct {
	hub  *Hub
	id   string
	name string
	// Which notices the client has asked for, and whether it goes on past lost history.
	checkpoints, warnings, skipGaps bool
	// startTime and endTime are bounds that the readers' positions do not settle, in Unix milliseconds, or zero.
	startTime, endTime int64

	feed *feed
	// place is the stream's index among those of its feed.
	place int
	// readers has the stream's place in each shard.
	readers []reader
	pacer   *pacer
	// slow is set once the client, or its rate cap, has held the stream back.
	slow bool
	// cutShort is set if storage has lost the end of the stream's range.
	cutShort bool

	sink sink.Sink
	body wire.Body
	// pending is the rest of the segment at which the sink ran out of room.
	pending        []byte
	failed, closed bool
	// wrote is when the sink last took anything, or began to refuse.
	wrote, checkpointed, warned time.Time
	delivered                   uint64
}

// cursor appends the stream's position in each shard.
func (s *Stream) cursor(cursor storage.Cursor) storage.Cursor {
	for i := range s.readers {
		r := &s.readers[i]
		cursor = append(cursor, r.shard.state.At(r.position()))
	}
	return cursor
}

func (s *Stream) blocked() bool { return len(s.pending) > 0 }

// leaveLive hands the stream to the replay where it stands.
func (s *Stream) leaveLive() {
	for i := range s.readers {
		if r := &s.readers[i]; r.live {
			r.nextTime = r.shard.state.Now
			r.fallBehind(r.position())
		}
	}
}

func (s *Stream) done() bool {
	for i := range s.readers {
		if !s.readers[i].done() {
			return false
		}
	}
	return true
}

// lag is how far the stream is behind the head.
func (s *Stream) lag() (lag storage.Lag) {
	for i := range s.readers {
		own := s.readers[i].lag()
		lag = storage.Lag{Events: lag.Events + own.Events, Millis: max(lag.Millis, own.Millis)}
	}
	return lag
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
	s.body.Sent(sent)
	return sent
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
		s.wakeIfListed()
	}
}

func (s *Stream) wakeIfListed() {
	for i := range s.readers {
		if s.readers[i].listed {
			s.hub.wakeReplay()
		}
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
	for i := range s.readers {
		s.readers[i].setLive(false)
	}
	s.closed, s.pending = true, nil
	grace := hurriedClose
	if why.patient {
		grace = h.options.StallTimeout
	}
	s.sink.Close(last, grace)
	h.unsubscribe(s)
	delete(h.streams, s.id)
	h.slots.Release(s.id)
	s.wakeIfListed() // The replay drops the stream from its list.
	h.metrics.disconnects.WithLabelValues(why.label).Inc()
	h.logger.Info("stream closed", "connection", s.id, "token", s.name, "reason", why.label, "delivered", s.delivered)
}
