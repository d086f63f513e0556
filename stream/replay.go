package stream

import (
	"cmp"
	"context"
	"slices"
	"time"

	"firehose/storage"
)

const (
	replayPageBytes = 256 << 10
	// A page has at most a window of events, which follows what its stream takes.
	minWindow, maxWindow = 16, 4096
	// The replay lets the tail in after this many writes.
	writesEachTurn = 128
)

// replayer is the state of the one goroutine that serves the streams that are behind.
//
// Each round reads one page for a leader, and serves every stream whose next
// event is on it. Every other leader is the stream furthest back, which so
// gathers the others on its way: streams that lag together share each page.
// The rest are the streams that have waited longest, so that none starves.
type replayer struct {
	*Hub
	rounds uint64
}

func (h *Hub) replayLoop(ctx context.Context) {
	r := &replayer{Hub: h}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for ctx.Err() == nil {
		h.mu.Lock()
		leader, rest := r.choose(time.Now())
		if leader != nil {
			r.lead(ctx, leader)
			h.yield()
		}
		h.mu.Unlock()
		if leader != nil {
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
func (r *replayer) choose(now time.Time) (leader *Stream, rest time.Duration) {
	rest = time.Hour
	rank := func(s *Stream) uint64 { return s.served }
	if r.rounds%2 == 0 {
		rank = func(s *Stream) uint64 { return s.pos }
	}
	// advance may list streams, but only those that are listed already.
	r.behind = slices.DeleteFunc(r.behind, func(s *Stream) bool {
		r.advance(s)
		switch {
		case s.closed || s.live:
			s.listed = false
		case now.Before(s.restUntil):
			rest = min(rest, s.restUntil.Sub(now))
		case r.ready(s, now) && (leader == nil || rank(s) < rank(leader)):
			leader = s
		}
		return !s.listed
	})
	return leader, rest
}

// advance does what needs no page: it ends a stream, tells it of a gap, or makes it live.
func (h *Hub) advance(s *Stream) {
	if s.closed || s.live || s.blocked() {
		return
	}
	switch trimmed := h.trimmed(s.feed.journal()); {
	case s.pos >= s.end || s.endTime != 0 && h.state.Now >= s.endTime && s.pos >= h.state.Head:
		s.disconnect(finished)
	case s.pos < trimmed:
		s.missTrimmed(trimmed)
		h.wakeReplay()
	case s.mayGoLive():
		s.setLive(true)
	case s.pos >= h.level || s.opened > h.level:
		h.awaitingLevel = true
	}
}

// ready reports whether a stream can take a page now. History waits for the
// tail to pass the stream's opening, so that the node knows every tombstone before it.
func (h *Hub) ready(s *Stream, now time.Time) bool {
	return !s.closed && !s.live && !s.blocked() && !now.Before(s.restUntil) &&
		s.pos < min(h.level, s.end) && s.pos >= h.trimmed(s.feed.journal()) && s.opened <= h.level
}

// lead runs one round from a stream's position. It gives up the lock while it reads from Redis.
func (r *replayer) lead(ctx context.Context, leader *Stream) {
	round := &r.replay
	defer round.reset()
	r.rounds++
	leader.served = r.rounds
	journal, history, epoch := leader.feed.journal(), leader.inHistory(), r.state.Epoch

	err := r.load(ctx, leader, &round.page)
	if err == nil && history {
		err = r.withhold(ctx, &round.page)
	}
	if err != nil || r.state.Epoch != epoch {
		r.logger.Debug("a replay waits for storage", "error", err)
		leader.restUntil = time.Now().Add(retryAfter)
		return
	}

	now := time.Now()
	for _, s := range r.behind {
		if s.pos >= round.page.after && s.pos < round.page.last &&
			s.inHistory() == history && s.feed.journal() == journal && r.ready(s, now) {
			round.members = append(round.members, s)
		}
	}
	r.serve(round, now)
}

// serve matches a round's page for its members and writes to them.
func (r *replayer) serve(round *round, now time.Time) {
	// Streams of one feed at one position share an encoding if they come in a row.
	slices.SortFunc(round.members, func(a, b *Stream) int {
		return cmp.Or(cmp.Compare(a.feed.serial, b.feed.serial), cmp.Compare(a.pos, b.pos))
	})
	for _, s := range round.members {
		s.feed.lanes[replayLane].members++
		s.served, s.skipFirstGap = r.rounds, false
		s.warn(now)
	}
	r.match(round)
	for _, s := range round.members {
		s.feed.lanes[replayLane].members--
	}

	epoch := r.state.Epoch
	for turn := range slices.Chunk(round.members, writesEachTurn) {
		r.dispatch(round, turn)
		for _, s := range turn {
			s.window = max(minWindow, min(2*s.window, maxWindow))
			if s.pos < round.page.last && s.slow {
				s.window = max(minWindow, round.page.countThrough(s.pos))
			}
			r.advance(s)
		}
		// The page that reaches the level keeps the lock, or the tail would always be a step ahead.
		if round.page.last < r.level {
			if r.yield(); r.state.Epoch != epoch {
				return
			}
		}
	}
}

// load fills a page from a stream's position: from the ring if it can, and else from Redis.
func (r *replayer) load(ctx context.Context, s *Stream, p *page) error {
	after, through, journal := s.pos, r.level, s.feed.journal()
	if batches := r.ring.find(after); batches != nil {
		p.fill(batches, after, min(through, batches.last()), s.window, replayPageBytes)
		return nil
	}
	if r.away {
		return storage.ErrUnavailable
	}

	epoch := r.state.Epoch
	batches, state, err := r.fetch(ctx, journal, after)
	if err != nil {
		return err
	}
	if state.Epoch != epoch || r.state.Epoch != epoch {
		return errTailBehind
	}
	r.observe(state)
	if journal == storage.Events {
		if !batches.covers(after) {
			// Trimmed, or removed by hand, which no mark records.
			if next := batches.firstOr(through); !s.closed {
				s.missTrimmed(next)
			}
			p.fill(nil, after, after, 0, 0)
			return nil
		}
		batches = batches.unbroken()
		r.ring.keep(batches)
	}
	if len(batches) > 0 {
		through = min(through, batches.last())
	}
	p.fill(batches, after, through, s.window, replayPageBytes)
	return nil
}

func (r *replayer) fetch(ctx context.Context, journal storage.Journal, after uint64) (run, storage.State, error) {
	r.mu.Unlock()
	defer r.mu.Lock()
	batches, state, err := r.log.Read(ctx, journal, after, replayPageBytes)
	if err == nil {
		err = r.log.LinkOriginals(ctx, batches, r.held)
	}
	return batches, state, err
}
