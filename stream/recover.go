package stream

import (
	"context"
	"slices"
	"time"

	"firehose/storage"
)

// refresh brings the node in line with what Redis says of the shard.
func (t *tailer) refresh(ctx context.Context) error {
	shard := t.shard
	state, err := shard.State(ctx)
	if err != nil {
		return err
	}
	t.nextState = time.Now().Add(stateEvery)
	t.mu.Lock()
	defer t.mu.Unlock()
	if state.Epoch != shard.state.Epoch {
		t.changeEpoch(state)
	}
	shard.observe(state)
	t.tombstones.dropBefore(t.extent().Horizon())
	if trimmed := shard.trimmed(storage.Events); trimmed > shard.level {
		if err := t.skipTo(ctx, trimmed); err != nil {
			return err
		}
	}
	if shard.away {
		t.logger.Info("storage is back", "shard", shard.index)
		if shard.away = false; !t.away() {
			t.checkpointAll()
		}
		t.wakeReplay()
	}
	t.announce()
	return nil
}

// resume finds out why what the tail read does not follow on. Usually the
// state tells; if not, someone has removed entries by hand.
func (t *tailer) resume(ctx context.Context, first *storage.Batch) error {
	level := t.shard.level
	if err := t.refresh(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.shard.owns(first):
		t.unlocked(func() { pause(ctx, retryAfter) }) // The tail's client has yet to hear of a failover.
	case t.shard.level == level && first.After > level:
		return t.skipTo(ctx, first.After)
	}
	return nil
}

// owns reports whether a batch is part of the history that the node knows. A
// primary that has been replaced goes on past the end of its epoch.
func (s *shard) owns(batch *storage.Batch) bool {
	end, known := s.state.Survived(batch.Epoch)
	return known && (batch.Epoch == s.state.Epoch || batch.Last <= end)
}

// skipTo moves the level over events that are gone. Live readers stay behind, to be told by the replay.
func (t *tailer) skipTo(ctx context.Context, seq uint64) (err error) {
	shard := t.shard
	// Other shards may hold reposts of what the skipped deletes name.
	if t.unlocked(func() { err = t.loadTombstones(ctx, shard, shard.level, seq) }); err != nil {
		return err
	}
	t.logger.Warn("the log was trimmed before this node had read it", "shard", shard.index, "from", shard.level, "to", seq)
	for _, stream := range t.streams {
		if r := &stream.readers[shard.index]; r.live {
			r.fallBehind(r.position())
		}
	}
	t.dropRulesIf(func(*ruleSet) bool { return true }) // Any may have missed a change.
	shard.ring.clear()
	shard.level = seq
	return nil
}

// changeEpoch follows Redis through a restart or a failover. Only readers that
// have passed what survived are affected.
func (t *tailer) changeEpoch(state storage.State) {
	shard := t.shard
	shared, related := state.SharedWith(shard.state)
	if !related || shared < shard.head() {
		t.logger.Error("storage has lost history", "shard", shard.index, "head", shard.head(), "kept", shared)
		shard.ring.clear()
	}
	for _, stream := range t.streams {
		r := &stream.readers[shard.index]
		if !related || r.position() > shared {
			r.loseHistory(state.At(shared))
		}
		if r.opened = min(r.opened, shared); r.end != noEnd && r.end > shared {
			r.end, stream.cutShort = shared, true
		}
	}
	t.dropRulesIf(func(set *ruleSet) bool { return !related || set.busy != nil || set.asOf > shared })
	shard.state, shard.level = state, min(shard.level, shared)
	t.wakeReplay()
}

// dropRulesIf drops the sets that are stale. Their changes are all in the first shard.
func (t *tailer) dropRulesIf(stale func(*ruleSet) bool) {
	for _, set := range t.ruleSets {
		if t.shard.index == 0 && stale(set) {
			t.dropRules(set)
		}
	}
}

func (t *tailer) setAway(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shard.away {
		return
	}
	t.logger.Error("storage is away; streams stay open", "shard", t.shard.index, "error", cause)
	known := t.away()
	if t.shard.away = true; !known {
		t.checkpointAll()
	}
}

// away reports whether any shard cannot be reached.
func (h *Hub) away() bool { return slices.ContainsFunc(h.shards, (*shard).isAway) }
