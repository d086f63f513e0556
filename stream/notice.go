package stream

import (
	"fmt"
	"slices"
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
	// patient gives the client time to read up to the goodbye.
	patient bool
}

var (
	clientGone = ending{label: "client_gone"}
	shutDown   = ending{label: "shutdown", code: 1, retry: true, reason: "This node is shutting down. Reconnect with your cursor."}
	restarted  = ending{label: "storage_restarted", code: 1, retry: true, reason: "Storage restarted as the stream opened. Reconnect with your cursor."}
	rulesStale = ending{label: "rules_stale", code: 1, retry: true, reason: "This node must load the stored rules again. Reconnect with your cursor."}
	stalled    = ending{label: "stalled", code: 4, retry: true, reason: "The connection took nothing for too long. Reconnect with your cursor."}
	overtaken  = ending{label: "overtaken", code: 4, patient: true, reason: "Retention has trimmed events that the stream had not read. Reconnect with on_gap=skip to go on from the oldest kept."}
	finished   = ending{label: "finished", code: 9, patient: true, reason: "The stream has reached the end of its range."}
	lost       = ending{label: "history_lost", code: 10, patient: true, reason: "Storage has lost history that this stream had passed, or was to end with. Reconnect with on_gap=skip to go on from what it kept."}

	evicted = map[auth.Eviction]ending{
		auth.Revoked:   {label: "token_revoked", code: 6, reason: "The token was revoked."},
		auth.Expired:   {label: "token_expired", code: 6, reason: "The token has expired. Reconnect with a new one and your cursor."},
		auth.Displaced: {label: "displaced", code: 7, reason: "A newer connection with this token took this one's place."},
		auth.Closed:    {label: "closed_by_admin", code: 7, reason: "An admin closed this connection."},
	}
)

const (
	// A reader that holds its stream back is warned from this far behind.
	warnFromPercent = 50
	// hurriedClose is how long an ending that is not patient may go on writing.
	hurriedClose = time.Second
	// RetryMillis is how long an SSE client waits before it reconnects.
	RetryMillis = 1000
)

func (s *Stream) begin() *wire.Buffer {
	s.hub.scratch.Reset(s.body.Form)
	return &s.hub.scratch
}

// tell sends a buffer of notices, after any bytes that are pending.
func (s *Stream) tell(buffer *wire.Buffer) {
	switch buffer.Seal(); {
	case s.closed:
	case s.blocked():
		s.body.Sent(buffer.Segments[0])
		s.pending = append(s.pending, buffer.Bytes...)
	default:
		if s.send(buffer, time.Now()); s.failed {
			s.close(clientGone, nil)
		}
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
	if s.hub.away() {
		checkpoint.Storage = "away"
	}
	s.notify(checkpoint, s.cursor(nil))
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
func (r *reader) warn(now time.Time) {
	s := r.stream
	if !s.warnings || !s.slow || now.Sub(s.warned) < s.hub.options.Heartbeat {
		return
	}
	kept := r.shard.head() - r.shard.trimmed(r.journal())
	if percent := int(min(100, r.lag().Events*100/max(1, kept))); percent >= warnFromPercent {
		s.warned = now
		s.notify(wire.Warning{
			Code: "FALLING_BEHIND", PercentFull: percent,
			Message: fmt.Sprintf("The stream is behind by %d%% of the retained log. Read faster or narrow the filter, or retention will overtake it.", percent),
		}, s.cursor(nil))
	}
}

// The reasons for a gap.
const (
	gapTrimmed = "trimmed"
	gapLost    = "lost"
)

func (s *Stream) tellGap(reason string, from, to storage.Cursor) {
	s.hub.metrics.gaps.Inc()
	s.notify(wire.Gap{Reason: reason, From: from.String(), To: to.String()}, to)
}

// skip moves a reader over history that it cannot have, and says so.
func (r *reader) skip(reason string, to storage.Position) {
	from := r.stream.cursor(nil)
	after := slices.Clone(from)
	after[r.shard.index] = to
	r.fallBehind(to.Seq)
	r.stream.tellGap(reason, from, after)
}

// missTrimmed deals with a reader whose next events are gone, up to and including seq.
func (r *reader) missTrimmed(seq uint64) {
	if r.stream.skipGaps || r.skipFirstGap {
		r.skip(gapTrimmed, r.shard.state.At(min(seq, r.end)))
	} else {
		r.stream.disconnect(overtaken)
	}
}

// loseHistory deals with a reader that has passed what storage kept.
func (r *reader) loseHistory(kept storage.Position) {
	if r.stream.skipGaps {
		r.skip(gapLost, kept)
	} else {
		r.stream.disconnect(lost)
	}
}

// FinishedMark starts the last cursor of an SSE stream that has reached its end.
// EventSource comes back with it, and would otherwise be given the new head as its end.
const FinishedMark = "Z"

// finish ends a stream that has had all that is left of its range.
func (s *Stream) finish() {
	cursor := s.cursor(nil)
	switch {
	case s.cutShort && !s.skipGaps:
		s.disconnect(lost)
	case s.cutShort:
		s.tellGap(gapLost, cursor, cursor)
	}
	if s.body.Form.SSE {
		s.disconnectAt(finished, FinishedMark+cursor.String())
	} else {
		s.disconnectAt(finished, cursor.String())
	}
}

func (s *Stream) disconnect(why ending) { s.disconnectAt(why, s.cursor(nil).String()) }

// disconnectAt sends the last message, and closes the stream.
func (s *Stream) disconnectAt(why ending, cursor string) {
	if s.closed {
		return
	}
	buffer := s.begin()
	buffer.AddDisconnect(wire.Disconnect{Code: why.code, StreamName: s.name, Reason: why.reason, Retry: why.retry}, s.feed.Shape, cursor)
	buffer.Seal()
	s.body.Sent(buffer.Segments[0])
	s.close(why, s.body.End(append(s.pending, buffer.Bytes...)))
}
