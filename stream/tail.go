package stream

import (
	"context"
	"math"
	"time"

	"firehose/storage"
)

const (
	// The tail asks for the log's state this often, since a read shows neither trimming nor loss.
	stateEvery = 500 * time.Millisecond
	retryAfter = 200 * time.Millisecond

	livePageBytes = 1 << 20

	// A write to a socket costs about 8 µs however small. Rounds are spaced by
	// twice what their writes cost, so that with many readers one write carries
	// several statuses. With few, they are not spaced at all.
	spacingEachWrite = 20 * time.Microsecond
	minSpacing       = time.Millisecond
	maxSpacing       = 25 * time.Millisecond
)

// tailer is the state of the one goroutine that moves the hub's level.
type tailer struct {
	*Hub
	tail      *storage.Tail
	nextState time.Time
}

func (h *Hub) tailLoop(ctx context.Context) {
	t := &tailer{Hub: h, tail: h.log.Tail()}
	closed := make(chan struct{})
	context.AfterFunc(ctx, func() { _ = t.tail.Close(); close(closed) })
	for ctx.Err() == nil {
		if err := t.step(ctx); err != nil && ctx.Err() == nil {
			h.setAway(err)
			t.nextState = time.Time{}
			pause(ctx, retryAfter)
		}
	}
	<-closed
}

// step reads what is new in the log and delivers it. Only this goroutine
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
	if err := t.log.LinkOriginals(ctx, batches, t.held); err != nil {
		return err
	}
	started := time.Now()
	writes := t.deliver(batches)
	if wait := min(time.Duration(writes)*spacingEachWrite, maxSpacing) - time.Since(started); wait >= minSpacing {
		pause(ctx, wait)
	}
	return nil
}

// read waits for one batch, and takes all that are ready up to a page.
func (t *tailer) read(ctx context.Context) (batches run, err error) {
	after, wait := t.level, stateEvery
	for size, more := 0, true; more && size < livePageBytes; wait = 0 {
		var next run
		if next, more, err = t.tail.Next(ctx, after, wait); err != nil {
			return nil, err
		}
		for _, batch := range next {
			after, size = batch.Last, size+batch.Size
		}
		batches = append(batches, next...)
	}
	return batches, nil
}

// followingOn returns as many of batches as continue, without a gap, the history that the node knows.
func (t *tailer) followingOn(batches run) run {
	t.mu.Lock()
	defer t.mu.Unlock()
	after := t.level
	for i, batch := range batches {
		if _, known := t.state.Survived(batch.Epoch); !known || batch.After != after {
			return batches[:i]
		}
		after = batch.Last
	}
	return batches
}

// resume finds out why what the tail read does not follow on. Usually the
// state tells; if not, someone has removed entries by hand.
func (t *tailer) resume(ctx context.Context, first *storage.Batch) error {
	level := t.level
	if err := t.refresh(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.state.Survived(first.Epoch); known && t.level == level && first.After > level {
		t.skipTo(first.After)
	}
	return nil
}

func (t *tailer) refresh(ctx context.Context) error {
	state, err := t.log.State(ctx)
	if err != nil {
		return err
	}
	t.nextState = time.Now().Add(stateEvery)
	t.mu.Lock()
	defer t.mu.Unlock()
	if state.Epoch != t.state.Epoch {
		t.changeEpoch(state)
	}
	t.observe(state)
	if trimmed := t.trimmed(storage.Events); trimmed > t.level {
		t.skipTo(trimmed)
	}
	if t.away {
		t.logger.Info("storage is back")
		t.away = false
		t.checkpointAll()
		t.wakeReplay()
	}
	t.announce()
	return nil
}

// skipTo moves the level over events that are gone. Live streams stay behind, to be told by the replay.
func (h *Hub) skipTo(seq uint64) {
	h.logger.Warn("the log was trimmed before this node had read it", "from", h.level, "to", seq)
	for _, stream := range h.streams {
		if stream.live {
			h.fallBehind(stream, stream.position())
		}
	}
	for _, set := range h.ruleSets {
		h.dropRules(set, errTailBehind) // It may have missed a change.
	}
	h.ring.clear()
	h.level = seq
	h.wakeReplay()
}

// changeEpoch follows Redis through a restart or a failover. Only streams that
// have passed what survived are affected.
func (h *Hub) changeEpoch(state storage.State) {
	shared, related := state.SharedWith(h.state)
	if !related || shared < h.head() {
		h.logger.Error("storage has lost history", "head", h.head(), "kept", shared)
		h.ring.clear()
	}
	for _, stream := range h.streams {
		if !related || stream.position() > shared {
			stream.loseHistory(state.At(shared))
		}
		if stream.opened = min(stream.opened, shared); stream.end != noEnd {
			stream.end = min(stream.end, shared)
		}
	}
	for _, set := range h.ruleSets {
		if !related || set.backlog != nil || set.asOf > shared {
			h.dropRules(set, errTailBehind) // It may have had a change that is lost.
		}
	}
	h.state, h.level = state, min(h.level, shared)
	h.wakeReplay()
}

func (h *Hub) setAway(cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.away {
		h.logger.Error("storage is away; streams stay open", "error", cause)
		h.away = true
		h.checkpointAll()
	}
}

// held returns the batch that ends at a sequence number, if the ring has it.
func (h *Hub) held(last uint64) *storage.Batch {
	h.mu.Lock()
	defer h.mu.Unlock()
	if batches := h.ring.recent.from(last - 1); len(batches) > 0 && batches[0].Last == last {
		return batches[0]
	}
	return nil
}

// deliver gives batches to the live streams, and returns how many writes that took.
func (t *tailer) deliver(batches run) (writes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, batch := range batches {
		t.ring.push(batch)
		t.tombstones.add(batch)
	}
	for t.level < batches.last() {
		t.live.page.fill(batches, t.level, batches.last(), math.MaxInt, livePageBytes)
		writes += t.liveRound()
		t.announce()
		if t.level < batches.last() {
			t.yield()
		}
	}
	t.metrics.lag.Set(t.age(batches[0].Events[0].Time).Seconds())
	return writes
}

func (h *Hub) liveRound() (writes int) {
	round := &h.live
	defer round.reset()
	h.match(round)
	for _, feed := range round.touched {
		for _, stream := range feed.streams {
			if stream.live {
				round.members = append(round.members, stream)
			}
		}
	}
	h.level = round.page.last
	h.dispatch(round, round.members)
	return len(round.members)
}
