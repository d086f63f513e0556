package stream

import (
	"context"
	"slices"
	"time"

	"firehose/storage/cores"
)

// replayer is the state of the one goroutine that serves the readers that are behind.
//
// Each round reads one page for a leader, and serves every reader whose next
// event is on it. In every second round the leader is the reader furthest back,
// which so gathers the others on its way: readers that lag together share each
// page. In the rest it is the one that has waited longest, so that none starves.
type replayer struct {
	*Hub
	// round is the one under way, and epoch that of its shard when it began.
	round  round
	epoch  uint64
	rounds uint64
	// crowd is about how many members the latest rounds have had.
	crowd int
}

func (h *Hub) replayLoop(ctx context.Context) {
	p := &replayer{Hub: h, round: round{lane: replayLane}}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for ctx.Err() == nil {
		h.mu.Lock()
		leader, rest := p.choose(time.Now())
		if leader != nil {
			p.lead(ctx, leader)
		}
		h.mu.Unlock()
		if leader != nil {
			cores.Yield()
			continue
		}
		timer.Reset(rest)
		select {
		case <-ctx.Done():
		case <-h.wake:
		case <-timer.C:
		}
	}
}

// choose picks the next leader, or says how long there can be none.
func (p *replayer) choose(now time.Time) (leader *reader, rest time.Duration) {
	rest = time.Hour
	// advance lists no reader that is not listed already.
	p.behind = slices.DeleteFunc(p.behind, func(r *reader) bool {
		r.advance()
		switch {
		case r.stream.closed || r.live:
			r.listed = false
		case now.Before(r.restUntil):
			rest = min(rest, r.restUntil.Sub(now))
		case (leader == nil || p.before(r, leader)) && r.ready(now):
			leader = r
		}
		return !r.listed
	})
	return leader, rest
}

func (p *replayer) before(a, b *reader) bool {
	switch {
	case p.rounds%2 == 1:
		return a.served < b.served
	case a.shard == b.shard:
		return a.pos < b.pos
	default:
		return a.nextTime < b.nextTime
	}
}

// advance does what needs no page: it ends a stream, tells it of a gap, or makes the reader live.
func (r *reader) advance() {
	s := r.stream
	if s.closed || r.live || s.blocked() {
		return
	}
	switch trimmed := r.shard.trimmed(r.journal()); {
	case r.done():
		if s.done() {
			s.finish()
		}
	case r.pos < trimmed:
		r.missTrimmed(trimmed)
	case r.mayGoLive():
		r.setLive(true)
	case r.awaitsTail():
		s.hub.awaitingLevel = true
	}
}
