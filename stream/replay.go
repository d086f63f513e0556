package stream

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"firehose/storage"
)

const (
	replayPageBytes = 256 << 10
	// A page has at most a window of events, which follows what its reader takes.
	minWindow, maxWindow = 16, 16384
	// The replay lets the tail in after it has matched for this long, and after this many writes.
	replayMatchTime = time.Millisecond
	writesEachTurn  = 128
	// Pages and their time grow by one part for each of these members, up to maxScale
	// parts, so that a crowd of readers gets several events in each write.
	membersEachScale, maxScale = 500, 16
	// replayShift is how long it works between rests, where it must rest.
	replayShift = 2 * time.Millisecond
)

// replayer is the state of the one goroutine that serves the readers that are behind.
//
// Each round reads one page for a leader, and serves every reader whose next
// event is on it. Every other leader is the reader furthest back, which so
// gathers the others on its way: readers that lag together share each page.
// The rest are the readers that have waited longest, so that none starves.
type replayer struct {
	*Hub
	rounds uint64
	// crowd is about how many members the latest rounds have had.
	crowd int
	// rested is when the replay last slept.
	rested time.Time
}

func (h *Hub) replayLoop(ctx context.Context) {
	p := &replayer{Hub: h}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for ctx.Err() == nil {
		h.mu.Lock()
		leader, rest := p.choose(time.Now())
		if leader != nil {
			p.lead(ctx, leader)
			p.makeWay()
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

// makeWay lets live delivery go first. On one core a yield is not enough: the
// runtime looks at the network only when it has nothing to run.
func (p *replayer) makeWay() {
	now := time.Now()
	if now.Sub(p.rested) < replayShift || now.Sub(p.lastLive) > time.Second || runtime.GOMAXPROCS(0) > 1 {
		p.yield()
		return
	}
	p.unlocked(func() { time.Sleep(gatherStep) })
	p.rested = time.Now()
}

func (p *replayer) scale() int { return min(1+p.crowd/membersEachScale, maxScale) }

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

// lead runs one round from a reader's position. It gives up the lock while it reads from Redis.
func (p *replayer) lead(ctx context.Context, leader *reader) {
	round, shard := &p.replay, leader.shard
	defer round.reset()
	p.rounds++
	leader.served, round.shard = p.rounds, shard
	journal, history, epoch := leader.journal(), leader.inHistory(), shard.state.Epoch

	joins := func(r *reader, now time.Time) bool {
		feed := r.stream.feed
		return r.shard == shard && r.pos >= round.page.after && r.pos < round.page.last && r.inHistory() == history && r.journal() == journal &&
			(feed == leader.stream.feed || !feed.costly && !leader.stream.feed.costly) && r.ready(now)
	}

	err := p.load(ctx, leader, &round.page)
	// The members are those from before the tombstones are looked up: a later
	// one may have opened after a delete that the look-up does not cover.
	now := time.Now()
	for _, r := range p.behind {
		if err == nil && joins(r, now) {
			round.members = append(round.members, r)
		}
	}
	if err == nil && history {
		err = p.withhold(ctx, shard, &round.page)
		now = time.Now()
		round.members = slices.DeleteFunc(round.members, func(r *reader) bool { return !joins(r, now) })
	}
	if err != nil || shard.state.Epoch != epoch {
		p.logger.Debug("a replay waits for storage", "error", err)
		leader.restUntil = time.Now().Add(retryAfter)
		return
	}
	p.serve(round, now)
	if leader.stream.feed.costly {
		restUntil := time.Now().Add(costlyRest * time.Since(now))
		for _, r := range round.members {
			r.restUntil, r.stream.slow = restUntil, true
		}
	}
}

// serve matches a round's page for its members and writes to them.
func (p *replayer) serve(round *round, now time.Time) {
	// Readers of one feed at one position share an encoding if they come in a row.
	slices.SortFunc(round.members, func(a, b *reader) int {
		return cmp.Or(cmp.Compare(a.stream.feed.serial, b.stream.feed.serial), cmp.Compare(a.pos, b.pos))
	})
	for _, r := range round.members {
		r.stream.feed.lanes[replayLane].members++
		r.served, r.skipFirstGap = p.rounds, false
		r.warn(now)
	}
	p.crowd = max(len(round.members), p.crowd/2)
	p.match(round, time.Duration(p.scale())*replayMatchTime)
	for _, r := range round.members {
		r.stream.feed.lanes[replayLane].members--
	}

	shard := round.shard
	epoch := shard.state.Epoch
	for turn := range slices.Chunk(round.members, writesEachTurn) {
		p.dispatch(round, turn)
		for _, r := range turn {
			r.window = min(2*r.window, maxWindow)
			if r.pos < round.page.last && r.stream.slow {
				r.window = max(minWindow, round.page.countThrough(r.pos))
			}
			r.advance()
		}
		// The page that reaches the level keeps the lock, or the tail would always be a step ahead.
		if round.page.last < shard.level {
			if p.yield(); shard.state.Epoch != epoch {
				return
			}
		}
	}
}

// load fills a page from a reader's position: from the ring if it can, and else from Redis.
func (p *replayer) load(ctx context.Context, r *reader, into *page) error {
	shard, journal := r.shard, r.journal()
	after, through := r.pos, shard.level
	batches := shard.ring.find(after)
	if batches == nil {
		var err error
		if batches, err = p.fetch(ctx, shard, journal, after); err != nil {
			return err
		}
		if journal == storage.Events && !batches.covers(after) {
			// Trimmed, or removed by hand, which no mark records.
			r.missTrimmed(batches.firstOr(through))
			batches, through = nil, after
		} else if journal == storage.Events {
			batches = batches.unbroken()
			shard.ring.keep(batches)
		}
	}
	if len(batches) > 0 {
		through = min(through, batches.last())
	}
	into.fill(batches, after, through, r.window, p.scale()*replayPageBytes)
	return nil
}

func (p *replayer) fetch(ctx context.Context, shard *shard, journal storage.Journal, after uint64) (batches run, err error) {
	if shard.away {
		return nil, storage.ErrUnavailable
	}
	epoch := shard.state.Epoch
	var state storage.State
	p.unlocked(func() {
		if batches, state, err = shard.Read(ctx, journal, after, p.scale()*replayPageBytes); err == nil {
			err = p.linkOriginals(ctx, shard, batches)
		}
	})
	if err == nil && (state.Epoch != epoch || shard.state.Epoch != epoch) {
		err = errEpochChanged
	}
	shard.observe(state)
	return batches, err
}
