package stream

import (
	"context"
	"math"
	"slices"
	"time"

	"firehose/storage"
	"firehose/storage/cores"
	"firehose/storage/status"
)

const (
	// The tail asks for the shard's state this often, since a read shows neither trimming nor loss.
	stateEvery = 500 * time.Millisecond
	retryAfter = 200 * time.Millisecond

	livePageBytes = 1 << 20
	// liveMatchTime is how long a live round may match before it delivers what it has.
	liveMatchTime = 20 * time.Millisecond

	// A write to a socket costs about this much however small. So with many
	// readers the tail lets events gather, and one write carries several. It rests
	// until twice the cost of the last round's writes has passed since they began,
	// and then, while events keep coming, reads on for as long again.
	writeCost = 12 * time.Microsecond
	maxGather = 25 * time.Millisecond
	// gatherStep is the shortest sleep that the runtime keeps to. With few readers there is none.
	gatherStep = time.Millisecond
)

// tailer is the state of the one goroutine that moves a shard's level.
type tailer struct {
	*Hub
	shard     *shard
	tail      *storage.Tail
	round     round
	nextState time.Time
	// gather is how long the next read may go on while events keep coming.
	gather time.Duration
}

func (h *Hub) tailLoop(ctx context.Context, shard *shard) {
	t := &tailer{Hub: h, shard: shard, tail: shard.Tail(), round: round{lane: liveLane, shard: shard}}
	closed := make(chan struct{})
	context.AfterFunc(ctx, func() { _ = t.tail.Close(); close(closed) })
	for ctx.Err() == nil {
		if err := t.step(ctx); err != nil && ctx.Err() == nil {
			t.setAway(err)
			t.nextState = time.Time{}
			pause(ctx, retryAfter)
		}
	}
	<-closed
}

// step reads what is new in the shard and delivers it. Only this goroutine
// writes the level, so it reads it without the lock.
func (t *tailer) step(ctx context.Context) error {
	if !time.Now().Before(t.nextState) {
		if err := t.refresh(ctx); err != nil {
			return err
		}
	}
	batches, err := t.read(ctx)
	if err != nil || len(batches) == 0 {
		return err
	}
	first := batches[0]
	if batches = t.followingOn(batches); len(batches) == 0 {
		return t.resume(ctx, first)
	}
	if err := t.awaitRules(ctx, batches); err != nil {
		return err
	}
	started := time.Now()
	t.gather = min(2*writeCost*time.Duration(t.deliver(ctx, batches)), maxGather)
	if rest := t.gather - time.Since(started); rest >= gatherStep {
		pause(ctx, rest)
	}
	return nil
}

// read waits for one batch, and takes all that are ready or come soon after, up to a page.
func (t *tailer) read(ctx context.Context) (batches run, err error) {
	after, wait := t.shard.level, stateEvery
	var until time.Time
	for size := 0; size < livePageBytes; wait = 0 {
		next, more, err := t.tail.Next(ctx, after, wait)
		if err != nil || len(next) == 0 {
			return batches, err
		}
		for _, batch := range next {
			after, size = batch.Last, size+batch.Bytes()
		}
		if batches = append(batches, next...); until.IsZero() {
			until = time.Now().Add(t.gather)
		}
		if !more && size < livePageBytes {
			if time.Until(until) < gatherStep {
				break
			}
			time.Sleep(gatherStep)
		}
	}
	return batches, nil
}

// followingOn returns as many of batches as continue, without a gap, the history that the node knows.
func (t *tailer) followingOn(batches run) run {
	t.mu.Lock()
	defer t.mu.Unlock()
	after := t.shard.level
	for i, batch := range batches {
		if !t.shard.owns(batch) || batch.After != after {
			return batches[:i]
		}
		after = batch.Last
	}
	return batches
}

// awaitRules holds a further shard back until the changes of rules that it marks have come through the first.
func (t *tailer) awaitRules(ctx context.Context, batches run) error {
	if t.shard.index == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, batch := range batches {
		for i := range batch.Events {
			if event := &batch.Events[i]; event.Kind == status.KindRules {
				mark, err := storage.RuleChangeOf(event)
				if err == nil {
					err = t.await(ctx, storage.Cursor{mark.After})
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// deliver gives batches to the live readers, and returns how many writes that took.
func (t *tailer) deliver(ctx context.Context, batches run) (writes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	shard := t.shard
	for _, batch := range batches {
		shard.ring.push(batch)
		t.tombstones.add(batch)
	}
	for shard.level < batches.last() {
		writes += t.liveRound(ctx, batches)
		t.announce()
		if shard.level < batches.last() {
			t.yield()
		}
	}
	t.metrics.lag.Set(shard.age(batches[0].Events[0].Time).Seconds())
	return writes
}

// liveRound delivers one page of batches from the level on, and moves the level.
// It may give up the lock before it matches, but not from then on.
func (t *tailer) liveRound(ctx context.Context, batches run) (writes int) {
	round, page := &t.round, &t.round.page
	defer round.reset()
	page.fill(batches, t.shard.level, batches.last(), math.MaxInt, livePageBytes)
	changesRules := func(event *storage.Event) bool { return event.Kind == status.KindRules && t.shard.index == 0 }
	change := slices.IndexFunc(page.events, changesRules)
	if change >= 0 {
		page.keep(change + 1) // What follows must see it.
	}
	if t.uses[liveLane].routesDeletes > 0 {
		t.findOriginals(ctx, page)
	}
	t.match(round, liveMatchTime)
	page.keep(round.matched)
	for _, feed := range round.touched {
		for _, stream := range feed.streams {
			if r := &stream.readers[t.shard.index]; r.live {
				round.members = append(round.members, r)
			}
		}
	}
	t.shard.level = page.last
	t.dispatch(round, round.members)
	if change >= 0 && change < len(page.events) {
		t.changeRules(ctx, page.events[change])
	}
	return len(round.members)
}

// findOriginals finds those of a live page's deletes. If that would take long,
// the streams that need them are left to the replay, and the others go on.
func (t *tailer) findOriginals(ctx context.Context, p *page) {
	if missing, fits := t.shard.recallOriginals(p, cores.Count()); fits == len(p.events) && t.fetchOriginals(ctx, t.shard, p, missing) == nil {
		return
	}
	for _, stream := range t.streams {
		if stream.feed.routesDeletes() {
			stream.leaveLive()
		}
	}
}
