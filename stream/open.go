package stream

import (
	"context"
	"errors"
	"time"

	"firehose/storage"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

// Request asks for a stream.
type Request struct {
	Token *storage.Token
	// Route and Remote describe the connection to admins.
	Route, Remote string
	Selection     Selection
	Range         Range
	// Replace displaces the token's oldest connection if it is at its cap.
	Replace bool
	// Checkpoints and Warnings ask for those notices.
	Checkpoints, Warnings bool
	// RefuseFinished asks for ErrFinished instead of a stream that has nothing to carry.
	RefuseFinished bool
}

// ErrFinished is a range whose end is at or before its start.
var ErrFinished = errors.New("the range is finished")

// Ticket is a stream that has passed every check, and holds a slot until it is attached or cancelled.
type Ticket struct {
	// Start is the cursor that the stream starts after.
	Start storage.Cursor

	stream    *Stream
	selection Selection
	rules     *ruleSet
	span      span
}

// Admit checks a request against the log as state describes it, and takes a slot for it.
func (h *Hub) Admit(ctx context.Context, request Request, state storage.State) (*Ticket, error) {
	journal := request.Selection.journal()
	span, err := h.lay(ctx, request.Range, journal, state)
	if err != nil {
		return nil, err
	}
	if request.RefuseFinished && span.start >= span.end && span.gapReason == "" {
		return nil, ErrFinished
	}
	stream := &Stream{
		hub: h, name: request.Token.Name, checkpoints: request.Checkpoints, warnings: request.Warnings,
		pos: span.start, end: span.end, startTime: span.startTime, endTime: span.endTime,
		skipGaps: request.Range.SkipGaps, skipFirstGap: span.atOldest && span.start < state.Head,
		nextTime: state.Now, window: maxWindow, pacer: newPacer(request.Token.MaxRate),
	}
	if journal == storage.Events {
		stream.opened = state.Head
	}
	if span.start < state.Head {
		next, err := h.log.TimeAfter(ctx, journal, span.start)
		if err != nil {
			return nil, err
		}
		if next != 0 {
			stream.nextTime = next
		}
	}
	if err := h.agreeWith(ctx, state); err != nil {
		return nil, err
	}
	ticket := &Ticket{Start: state.At(span.start), stream: stream, selection: request.Selection, span: span}
	if request.Selection.Stored.Name != "" {
		if ticket.rules, err = h.holdRules(ctx, request.Selection.Stored, state); err != nil {
			return nil, err
		}
	}
	if stream.id, err = h.slots.Acquire(ctx, request.Token, request.Route, request.Remote, request.Replace); err != nil {
		ticket.Cancel()
		return nil, err
	}
	h.logger.Info("stream opened", "connection", stream.id, "token", stream.name, "route", request.Route, "remote", request.Remote)
	return ticket, nil
}

// agreeWith waits until the tail is in the epoch that state describes.
func (h *Hub) agreeWith(ctx context.Context, state storage.State) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return ErrDraining
	}
	err := h.await(ctx, state.At(0))
	h.observe(state)
	return err
}

// Cancel gives up what the ticket holds.
func (t *Ticket) Cancel() {
	h := t.stream.hub
	if t.stream.id != "" {
		h.slots.Release(t.stream.id)
	}
	if t.rules != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.releaseRules(t.rules)
	}
}

// Attach starts the stream on a sink. header is written first: the response's
// header, unless the sink has sent it already.
func (t *Ticket) Attach(to sink.Sink, form wire.Form, header []byte) {
	s, h, now := t.stream, t.stream.hub, time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	s.sink, s.body, s.wrote = to, wire.Body{Form: form}, now
	h.streams[s.id] = s
	if h.subscribe(s, t.selection, t.rules); t.rules != nil {
		h.releaseRules(t.rules) // The feed holds them now.
	}
	h.metrics.connects.Inc()
	if to.Watch(s) != nil {
		s.close(clientGone, nil)
		return
	}

	// All that opens the stream goes in one write, behind these bytes.
	s.pending = s.body.Start(header)
	s.opening(t, now)
	if s.blocked() {
		s.flush(now)
	}
	switch {
	case s.closed:
	case s.mayGoLive() && !s.listed:
		s.setLive(true)
	default:
		h.fallBehind(s, s.pos)
		h.wakeReplay()
	}
}

// opening sends a stream's first notices, or its last if the hub has changed since it was admitted.
func (s *Stream) opening(t *Ticket, now time.Time) {
	if s.body.Form.SSE {
		buffer := s.begin()
		buffer.AddRetry(RetryMillis)
		s.tell(buffer)
	}
	if !s.closed && t.span.gapReason != "" {
		s.skip(t.span.gapReason, t.span.gapFrom, t.Start)
	}
	switch {
	case s.closed:
	case s.hub.state.Epoch != t.Start.Epoch:
		s.disconnectAt(restarted, t.Start)
	case t.rules != nil && t.rules.err != nil:
		s.disconnect(rulesStale)
	case s.hub.draining:
		s.disconnect(shutDown)
	case s.checkpoints:
		s.checkpoint(now)
	}
}
