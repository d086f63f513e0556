package stream

import (
	"cmp"
	"context"
	"slices"
	"time"

	"firehose/storage"
	"firehose/storage/cores"
)

const (
	replayPageBytes = 256 << 10
	// A page has at most a window of events, which follows what its reader takes.
	minWindow, maxWindow = 16, 16384
	// A round works in turns, and lets live delivery in between them.
	matchEachTurn  = 250 * time.Microsecond
	maxMatchTurns  = 12
	writesEachTurn = 128
	// Pages and their time grow by one part for each of these members, up to maxScale
	// parts, so that a crowd of readers gets several events in each write.
	membersEachScale, maxScale = 500, 16
)

// parts is the size of a round, which gives each core its share to unpack and match.
func (p *replayer) parts() int { return min((1+p.crowd/membersEachScale)*cores.Count(), maxScale) }

// lead runs one round from a reader's position. It gives up the lock while it asks Redis, and between turns.
func (p *replayer) lead(ctx context.Context, leader *reader) {
	round := &p.round
	defer round.reset()
	p.rounds++
	leader.served, round.shard, p.epoch = p.rounds, leader.shard, leader.shard.state.Epoch
	if err := p.prepare(ctx, leader); err != nil || p.outdated() {
		p.logger.Debug("a replay waits for storage", "error", err)
		leader.restUntil = time.Now().Add(retryAfter)
		return
	}

	// Readers of one feed at one position share an encoding if they come in a row.
	slices.SortFunc(round.members, func(a, b *reader) int {
		return cmp.Or(cmp.Compare(a.stream.feed.serial, b.stream.feed.serial), cmp.Compare(a.pos, b.pos))
	})
	started := time.Now()
	for _, r := range round.members {
		r.served, r.skipFirstGap = p.rounds, false
		r.warn(started)
	}
	p.crowd = max(len(round.members), p.crowd/2)
	p.matchInTurns()
	p.dispatchInTurns()
	if leader.stream.feed.costly {
		restUntil := time.Now().Add(costlyRest * time.Since(started))
		for _, r := range round.members {
			r.restUntil, r.stream.slow = restUntil, true
		}
	}
}

// outdated reports whether the shard has opened a new epoch during the round.
func (p *replayer) outdated() bool { return p.round.shard.state.Epoch != p.epoch }

// prepare gives the round its page and its members, and asks Redis what they need to know of the page.
func (p *replayer) prepare(ctx context.Context, leader *reader) error {
	round, page, shard := &p.round, &p.round.page, leader.shard
	journal, history := leader.journal(), leader.inHistory()
	if err := p.load(ctx, leader, page); err != nil {
		return err
	}
	now := time.Now()
	staysOut := func(r *reader) bool {
		feed, led := r.stream.feed, leader.stream.feed
		return r.shard != shard || r.pos < page.after || r.pos >= page.last || r.inHistory() != history || r.journal() != journal ||
			feed != led && (feed.costly || led.costly) || !r.ready(now)
	}
	// The members are those from before the tombstones are looked up: a later
	// one may have opened after a delete that the look-up does not cover.
	round.members = slices.DeleteFunc(append(round.members, p.behind...), staysOut)

	var err error
	if slices.ContainsFunc(round.members, func(r *reader) bool { return r.stream.feed.routesDeletes() }) {
		missing, fits := shard.recallOriginals(page, p.parts())
		page.keep(fits)
		err = p.fetchOriginals(ctx, shard, page, missing)
	}
	if err == nil && history {
		err = p.withhold(ctx, shard, page)
	}
	round.members = slices.DeleteFunc(round.members, staysOut)
	return err
}

// makeWay lets live delivery in, and reports whether the round may go on. The page
// that reaches the level keeps the lock, or the tail would always be a step ahead.
func (p *replayer) makeWay() bool {
	if p.round.page.last < p.round.shard.level {
		p.unlocked(cores.Yield)
	}
	return !p.outdated()
}

// matchInTurns matches as much of the page as the round has time for, and ends the page there.
func (p *replayer) matchInTurns() {
	round := &p.round
	for _, r := range round.members {
		p.enrol(r.stream.feed, replayLane, 1)
	}
	// A costly feed gets one turn, since a single event may take longer than that.
	stops := func(r *reader) bool { return r.stream.feed.costly || r.stream.feed.changing() }
	for turns := 1; !p.match(round, time.Duration(p.parts())*matchEachTurn); turns++ {
		if turns == maxMatchTurns || !p.makeWay() || slices.ContainsFunc(round.members, stops) {
			break
		}
	}
	round.page.keep(round.matched)
	for _, r := range round.members {
		p.enrol(r.stream.feed, replayLane, -1)
	}
}

func (p *replayer) dispatchInTurns() {
	round, first := &p.round, true
	for turn := range slices.Chunk(round.members, writesEachTurn) {
		if p.outdated() || !first && !p.makeWay() {
			return
		}
		first = false
		p.dispatch(round, turn)
		for _, r := range turn {
			r.window = min(2*r.window, maxWindow)
			if r.pos < round.page.last && r.stream.slow {
				r.window = max(minWindow, round.page.countThrough(r.pos))
			}
			r.advance()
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
	into.fill(batches, after, through, r.window, p.parts()*replayPageBytes)
	return nil
}

func (p *replayer) fetch(ctx context.Context, shard *shard, journal storage.Journal, after uint64) (batches run, err error) {
	var state storage.State
	err = p.ask(func() (err error) {
		batches, state, err = shard.Read(ctx, journal, after, p.parts()*replayPageBytes)
		return err
	}, shard)
	if err == nil && (state.Epoch != p.epoch || p.outdated()) {
		err = errEpochChanged
	}
	shard.observe(state)
	return batches, err
}
