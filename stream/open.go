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
	stream    *Stream
	selection Selection
	rules     *ruleSet
	span      *span
}

// Start is the cursor that the stream starts after.
func (t *Ticket) Start() storage.Cursor { return t.span.start }

// Admit checks a request against the log as extent describes it, and takes a slot for it.
func (h *Hub) Admit(ctx context.Context, request Request, extent storage.Extent) (*Ticket, error) {
	span, err := h.lay(ctx, request.Range, request.Selection.journal(), extent)
	if err != nil {
		return nil, err
	}
	if request.RefuseFinished && span.empty() {
		return nil, ErrFinished
	}
	ticket := &Ticket{selection: request.Selection, span: span}
	if ticket.stream, err = h.newStream(ctx, request, span, extent); err != nil {
		return nil, err
	}
	if err := h.agreeWith(ctx, extent); err != nil {
		return nil, err
	}
	if request.Selection.Stored.Name != "" {
		if ticket.rules, err = h.holdRules(ctx, request.Selection.Stored, extent); err != nil {
			return nil, err
		}
	}
	if ticket.stream.id, err = h.slots.Acquire(ctx, request.Token, request.Route, request.Remote, request.Replace); err != nil {
		ticket.Cancel()
		return nil, err
	}
	h.logger.Info("stream opened", "connection", ticket.stream.id, "token", request.Token.Name, "route", request.Route, "remote", request.Remote)
	return ticket, nil
}

func (h *Hub) newStream(ctx context.Context, request Request, span *span, extent storage.Extent) (*Stream, error) {
	s := &Stream{
		hub: h, name: request.Token.Name, readers: make([]reader, len(extent)), pacer: newPacer(request.Token.MaxRate),
		checkpoints: request.Checkpoints, warnings: request.Warnings, skipGaps: request.Range.SkipGaps,
		startTime: span.startTime, endTime: span.endTime,
	}
	journal := request.Selection.journal()
	for i, state := range extent {
		r := &s.readers[i]
		*r = reader{stream: s, shard: h.shards[i], pos: span.start[i].Seq, end: span.ends[i], nextTime: state.Now, window: maxWindow}
		if journal == storage.Events {
			r.opened = state.Head
		}
		if r.pos == state.Head {
			continue
		}
		r.skipFirstGap = r.pos == state.Trimmed(journal).Seq && request.Range.Cursor == nil && request.Range.StartTime.IsZero()
		next, err := r.shard.TimeAfter(ctx, journal, r.pos)
		if err != nil {
			return nil, err
		}
		if next != 0 {
			r.nextTime = next
		}
	}
	return s, nil
}

// agreeWith waits until the tails are in the epochs that extent describes.
func (h *Hub) agreeWith(ctx context.Context, extent storage.Extent) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return ErrDraining
	}
	err := h.await(ctx, extent.Cursor(func(storage.State) uint64 { return 0 }))
	for i, state := range extent {
		h.shards[i].observe(state)
	}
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
	t.greet(now)
	if s.blocked() {
		s.flush(now)
	}
	for i := 0; i < len(s.readers) && !s.closed; i++ {
		if r := &s.readers[i]; r.mayGoLive() {
			r.setLive(true)
		} else {
			r.fallBehind(r.pos)
		}
	}
}

// greet sends a stream's first notices, or its last if the hub has changed since it was admitted.
func (t *Ticket) greet(now time.Time) {
	s := t.stream
	if s.body.Form.SSE {
		buffer := s.begin()
		buffer.AddRetry(RetryMillis)
		s.tell(buffer)
	}
	if t.span.gapReason != "" {
		s.tellGap(t.span.gapReason, t.span.asked, t.span.start)
	}
	for i, shard := range s.hub.shards {
		if shard.state.Epoch != t.span.start[i].Epoch {
			s.disconnectAt(restarted, t.span.start.String())
		}
	}
	switch {
	case t.rules != nil && t.rules.err != nil:
		s.disconnect(rulesStale)
	case s.hub.draining:
		s.disconnect(shutDown)
	case s.checkpoints:
		s.checkpoint(now)
	}
}
