package stream

import (
	"fmt"
	"time"

	"firehose/auth"
	"firehose/storage"
	"firehose/stream/wire"
)

// ending is a way for a stream to end.
type ending struct {
	// label names it in metrics and logs.
	label  string
	code   int
	reason string
	retry  bool
}

var (
	clientGone = ending{label: "client_gone"}
	shutDown   = ending{"shutdown", 1, "This node is shutting down. Reconnect with your cursor.", true}
	restarted  = ending{"storage_restarted", 1, "Storage restarted as the stream opened. Reconnect with your cursor.", true}
	rulesStale = ending{"rules_stale", 1, "This node must load the stored rules again. Reconnect with your cursor.", true}
	stalled    = ending{"stalled", 4, "The connection took nothing for too long. Reconnect with your cursor.", true}
	overtaken  = ending{"overtaken", 4, "Retention has trimmed events that the stream had not read. Reconnect with on_gap=skip to go on from the oldest kept.", false}
	finished   = ending{"finished", 9, "The stream has reached the end of its range.", false}
	lost       = ending{"history_lost", 10, "Storage has lost history up to this cursor. Reconnect with on_gap=skip to go on from what it kept.", false}

	evicted = map[auth.Eviction]ending{
		auth.Revoked:   {"token_revoked", 6, "The token was revoked.", false},
		auth.Expired:   {"token_expired", 6, "The token has expired. Reconnect with a new one and your cursor.", false},
		auth.Displaced: {"displaced", 7, "A newer connection with this token took this one's place.", false},
		auth.Closed:    {"closed_by_admin", 7, "An admin closed this connection.", false},
	}
)

const (
	// A reader that holds its stream back is warned from this far behind.
	warnFromPercent = 50
	// RetryMillis is how long an SSE client waits before it reconnects.
	RetryMillis = 1000
)

func (s *Stream) begin() *wire.Buffer {
	s.hub.scratch.Reset(s.body.Form)
	return &s.hub.scratch
}

// tell sends a buffer of notices, after any bytes that are pending.
func (s *Stream) tell(buffer *wire.Buffer) {
	buffer.Seal()
	if s.blocked() {
		s.body.Sent(buffer, buffer.Segments[0])
		s.pending = append(s.pending, buffer.Bytes...)
		return
	}
	now := time.Now()
	if s.send(buffer, now); s.failed || s.blocked() {
		if s.live {
			s.nextTime = now.Add(s.hub.skew).UnixMilli()
		}
		s.settle(s.position())
	}
}

func (s *Stream) notify(notice wire.Notice, at storage.Cursor) {
	buffer := s.begin()
	buffer.AddNotice(notice, at.String())
	s.tell(buffer)
}

func (s *Stream) keepAlive() {
	buffer := s.begin()
	buffer.AddKeepAlive()
	s.tell(buffer)
}

func (s *Stream) checkpoint(now time.Time) {
	s.checkpointed = now
	checkpoint := wire.Checkpoint{Delivered: s.delivered, LagMillis: s.lag().Millis, Storage: "ok"}
	if s.hub.away {
		checkpoint.Storage = "away"
	}
	s.notify(checkpoint, s.cursor())
}

// checkpointAll tells at once that storage has gone or come back.
func (h *Hub) checkpointAll() {
	now := time.Now()
	for _, stream := range h.streams {
		if stream.checkpoints && !stream.blocked() {
			stream.checkpoint(now)
		}
	}
}

// warn tells a slow reader, once a heartbeat, that it is far back in the log.
func (s *Stream) warn(now time.Time) {
	h := s.hub
	if !s.warnings || !s.slow || now.Sub(s.warned) < h.options.Heartbeat {
		return
	}
	kept := h.head() - h.trimmed(s.feed.journal())
	if percent := int(min(100, s.lag().Events*100/max(1, kept))); percent >= warnFromPercent {
		s.warned = now
		s.notify(wire.Warning{
			Code: "FALLING_BEHIND", PercentFull: percent,
			Message: fmt.Sprintf("The stream is behind by %d%% of the retained log. Read faster or narrow the filter, or retention will overtake it.", percent),
		}, s.cursor())
	}
}

// skip moves a stream over history that it cannot have, and says so.
func (s *Stream) skip(reason string, from, to storage.Cursor) {
	s.hub.fallBehind(s, to.Seq)
	s.hub.metrics.gaps.Inc()
	s.notify(wire.Gap{Reason: reason, From: from.String(), To: to.String()}, to)
}

// The reasons for a gap.
const (
	gapTrimmed = "trimmed"
	gapLost    = "lost"
)

// missTrimmed deals with a stream whose next events are gone, up to and including seq.
func (s *Stream) missTrimmed(seq uint64) {
	if s.skipGaps || s.skipFirstGap {
		s.skip(gapTrimmed, s.cursor(), s.hub.state.At(min(seq, s.end)))
	} else {
		s.disconnect(overtaken)
	}
}

// loseHistory deals with a stream that has passed what storage kept.
func (s *Stream) loseHistory(kept storage.Cursor) {
	if s.skipGaps {
		s.skip(gapLost, s.cursor(), kept)
	} else {
		s.disconnect(lost)
	}
}

func (s *Stream) disconnect(why ending) { s.disconnectAt(why, s.cursor()) }

// disconnectAt sends the last message, and closes the stream.
func (s *Stream) disconnectAt(why ending, at storage.Cursor) {
	if s.closed {
		return
	}
	buffer := s.begin()
	buffer.AddDisconnect(wire.Disconnect{Code: why.code, StreamName: s.name, Reason: why.reason, Retry: why.retry}, s.feed.Shape, at.String())
	buffer.Seal()
	s.body.Sent(buffer, buffer.Segments[0])
	s.close(why, s.body.End(append(s.pending, buffer.Bytes...)))
}
