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
// It needs only the deletes that are still in the log: an event is checked
// against earlier deletes as it is logged, and one from before a trimmed delete
// is trimmed too. A Bloom filter cannot forget, so it is kept in generations,
// each dropped once its last delete is trimmed.
type tombstones struct {
	generations []*generation
}

type generation struct {
	ids *bloom.BloomFilter
	// A filter that is filled past its capacity soon says yes to everything.
	count, capacity uint
	last            uint64
}

func (t *tombstones) load(ctx context.Context, log *storage.Log, state storage.State) error {
	for after := state.Trimmed(storage.Events).Seq; after < state.Head; {
		batches, _, err := log.Read(ctx, storage.Deletes, after, replayPageBytes)
		if err != nil || len(batches) == 0 {
			return err
		}
		for _, batch := range batches {
			t.add(batch)
			after = batch.Last
		}
	}
	return nil
}

func (t *tombstones) add(batch *storage.Batch) {
	for i := range batch.Events {
		if event := &batch.Events[i]; event.Kind == status.KindDelete {
			newest, key := t.withRoom(), bloomKey(event.ID)
			newest.ids.Add(key[:])
			newest.count, newest.last = newest.count+1, max(newest.last, event.Seq)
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

func (t *tombstones) dropThrough(seq uint64) {
	t.generations = slices.DeleteFunc(t.generations, func(g *generation) bool { return g.last <= seq })
}

// mayHave reports whether a status may have been deleted after a sequence number.
func (t *tombstones) mayHave(id status.ID, after uint64) bool {
	key := bloomKey(id)
	for _, g := range t.generations {
		if g.last > after && g.ids.Test(key[:]) {
			return true
		}
	}
	return false
}

func bloomKey(id status.ID) (key [8]byte) {
	binary.BigEndian.PutUint64(key[:], uint64(id))
	return key
}

// suspects returns the statuses in events, embedded ones too, that may be deleted.
func (t *tombstones) suspects(events []*storage.Event) (ids []status.ID) {
	for _, event := range events {
		if event.Kind != status.KindStatus {
			continue
		}
		if t.mayHave(event.ID, event.Seq) {
			ids = append(ids, event.ID)
		}
		for _, id := range event.Embedded {
			if t.mayHave(id, event.Seq) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// withhold takes deleted statuses and reposts of them out of a page of
// history, and cuts them from quotes. Only Redis's word drops a status. It
// gives up the hub's lock while it asks.
func (h *Hub) withhold(ctx context.Context, p *page) error {
	suspects := h.tombstones.suspects(p.events)
	if len(suspects) == 0 {
		return nil
	}
	h.mu.Unlock()
	deleted, err := h.log.Tombstoned(ctx, suspects)
	var state storage.State
	if err == nil {
		// A tombstone that has expired took this page with it, which the state shows.
		state, err = h.log.State(ctx)
	}
	if err == nil {
		p.events = without(p.events, deleted)
	}
	h.mu.Lock()
	if err == nil && state.Epoch != h.state.Epoch {
		return errTailBehind
	}
	h.observe(state)
	return err
}

func without(events []*storage.Event, deleted map[status.ID]bool) []*storage.Event {
	gone := func(id status.ID) bool { return deleted[id] }
	kept := events[:0]
	for _, event := range events {
		switch {
		case event.Kind != status.KindStatus:
		case gone(event.ID):
			continue
		case slices.ContainsFunc(event.Embedded, gone):
			cut, shown := event.Without(gone)
			if !shown {
				continue
			}
			event = &storage.Event{Event: cut, Seq: event.Seq, Cursor: event.Cursor, Time: event.Time}
		}
		kept = append(kept, event)
	}
	return kept
}
