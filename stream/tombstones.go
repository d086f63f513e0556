package stream

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/bits-and-blooms/bloom/v3"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	falsePositives = 0.001
	minGeneration  = 1 << 16
)

// tombstones tells, without a round trip, almost every status that is not deleted.
//
// It needs only the tombstones from the log's horizon on. A Bloom filter cannot
// forget, so it is kept in generations, each dropped once the horizon has passed
// its last.
type tombstones struct {
	generations []*generation
}

type generation struct {
	ids *bloom.BloomFilter
	// A filter that is filled past its capacity soon says yes to everything.
	count, capacity uint
	lastTime        int64
	hasAuthors      bool
}

// loadTombstones takes in those of a shard's deletes journal between two sequence numbers. It takes the lock.
func (h *Hub) loadTombstones(ctx context.Context, shard *shard, after, through uint64) error {
	for after < through {
		batches, _, err := shard.Read(ctx, storage.Deletes, after, replayPageBytes)
		if err != nil || len(batches) == 0 {
			return err
		}
		h.mu.Lock()
		for _, batch := range batches {
			h.tombstones.add(batch)
		}
		h.mu.Unlock()
		after = run(batches).last()
	}
	return nil
}

func (t *tombstones) add(batch *storage.Batch) {
	for i := range batch.Events {
		event := &batch.Events[i]
		if tombstone, ok := status.TombstoneOf(&event.Event); ok {
			newest, key := t.withRoom(), bloomKey(tombstone)
			newest.ids.Add(key[:])
			newest.hasAuthors = newest.hasAuthors || tombstone.Reach != status.OnStatus
			newest.count, newest.lastTime = newest.count+1, max(newest.lastTime, event.Time)
		}
	}
}

// withRoom returns the generation to add to. A new one can hold half as many
// as all the others, so that there are few to ask.
func (t *tombstones) withRoom() *generation {
	if n := len(t.generations); n > 0 && t.generations[n-1].count < t.generations[n-1].capacity {
		return t.generations[n-1]
	}
	var total uint
	for _, older := range t.generations {
		total += older.count
	}
	capacity := max(minGeneration, total/2)
	newest := &generation{ids: bloom.NewWithEstimates(capacity, falsePositives), capacity: capacity}
	t.generations = append(t.generations, newest)
	return newest
}

func (t *tombstones) dropBefore(horizon int64) {
	t.generations = slices.DeleteFunc(t.generations, func(g *generation) bool { return g.lastTime < horizon })
}

// mayHave reports whether a tombstone may exist.
func (t *tombstones) mayHave(tombstone status.Tombstone) bool {
	key := bloomKey(tombstone)
	for _, g := range t.generations {
		if (g.hasAuthors || tombstone.Reach == status.OnStatus) && g.ids.Test(key[:]) {
			return true
		}
	}
	return false
}

func bloomKey(tombstone status.Tombstone) (key [9]byte) {
	key[0] = byte(tombstone.Reach)
	binary.BigEndian.PutUint64(key[1:], uint64(tombstone.ID))
	return key
}

// suspects returns the tombstones that may stand over the statuses in events, embedded ones too.
func (t *tombstones) suspects(events []*storage.Event) (suspects []status.Tombstone) {
	check := func(ref status.Ref) {
		for _, tombstone := range status.TombstonesOver(ref) {
			if t.mayHave(tombstone) {
				suspects = append(suspects, tombstone)
			}
		}
	}
	for _, event := range events {
		if event.Kind == status.KindStatus && len(t.generations) > 0 {
			check(status.Ref{ID: event.ID, Author: event.Author})
			for _, ref := range event.Embedded {
				check(ref)
			}
		}
	}
	return suspects
}

// withhold takes deleted statuses and reposts of them out of a page of
// history, and cuts them from quotes. Only Redis's word drops a status. It
// gives up the hub's lock while it asks.
func (h *Hub) withhold(ctx context.Context, shard *shard, p *page) error {
	suspects := h.tombstones.suspects(p.events)
	if len(suspects) == 0 {
		return nil
	}
	var state storage.State
	err := h.ask(func() error {
		deleted, err := shard.Tombstones(ctx, suspects)
		if err == nil {
			p.events = without(p.events, deleted)
			// A tombstone that has expired took this page with it, which the state shows.
			state, err = shard.State(ctx)
		}
		return err
	}, h.shards...) // A quoted status may have its tombstone in any.
	if err == nil && state.Epoch != shard.state.Epoch {
		return errEpochChanged
	}
	shard.observe(state)
	return err
}

func without(events []*storage.Event, deleted status.Tombstones) []*storage.Event {
	kept := events[:0]
	for _, event := range events {
		suspect := func(ref status.Ref) bool { return deleted.MayWithhold(ref, event.Seq) }
		switch {
		case event.Kind != status.KindStatus:
		case deleted[status.Tombstone{Reach: status.OnStatus, ID: event.ID}] != 0:
			continue
		case suspect(status.Ref{Author: event.Author}) || slices.ContainsFunc(event.Embedded, suspect):
			cut, shown := event.Without(func(s *status.Status) bool { return deleted.Withholds(s, event.Seq) })
			if !shown {
				continue
			}
			event = &storage.Event{Event: cut, Seq: event.Seq, Cursor: event.Cursor, Time: event.Time}
		}
		kept = append(kept, event)
	}
	return kept
}
