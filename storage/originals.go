package storage

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"firehose/storage/status"
)

const maxFetchedEntries = 32

// lookUp visits those of ids that a journal's index has, with the Last of their batch.
func (s *Shard) lookUp(ctx context.Context, journal Journal, ids []status.ID, visit func(status.ID, uint64)) error {
	packed := make([]string, len(ids))
	for i, id := range ids {
		packed[i] = string(packedID(nil, id))
	}
	found, err := s.store.fields(ctx, s.prefix+string(journal)+":ids", packed)
	for i, id := range ids {
		if digits, ok := found[packed[i]]; ok {
			last, _ := strconv.ParseUint(digits, 10, 64)
			visit(id, last)
		}
	}
	return err
}

// LinkOriginals sets Original on the deletes in batches, which nothing else
// may be using yet. It stays nil where the original is trimmed. held returns
// the batch that ends at a sequence number if the caller has it, or nil.
func (s *Shard) LinkOriginals(ctx context.Context, batches []*Batch, held func(last uint64) *Batch) error {
	wanted := make(wantedOriginals)
	for _, batch := range batches {
		for i := range batch.Events {
			if event := &batch.Events[i]; event.Origin != 0 {
				wanted.add(event.Origin, event.ID, func(original *Event) {
					// A copy, so that a delete does not keep its original's whole batch in memory.
					event.Original = &status.Event{
						Kind: original.Kind, ID: original.ID, Author: original.Author, JSON: strings.Clone(original.JSON),
					}
					batch.Size += len(original.JSON) + eventOverhead
				})
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	for _, batch := range batches {
		wanted.find(batch)
	}
	for last := range wanted {
		if batch := held(last); batch != nil {
			wanted.find(batch)
		}
	}
	return s.fetchOriginals(ctx, wanted)
}

// wantedOriginals holds what to do with each wanted status, by the Last of its batch.
type wantedOriginals map[uint64]map[status.ID]func(*Event)

func (w wantedOriginals) add(last uint64, id status.ID, found func(*Event)) {
	if w[last] == nil {
		w[last] = make(map[status.ID]func(*Event))
	}
	w[last][id] = found
}

func (w wantedOriginals) find(batch *Batch) {
	ids := w[batch.Last]
	for i := 0; i < len(batch.Events) && len(ids) > 0; i++ {
		if event := &batch.Events[i]; event.Kind == status.KindStatus && ids[event.ID] != nil {
			ids[event.ID](event)
		}
	}
	delete(w, batch.Last)
}

func (s *Shard) fetchOriginals(ctx context.Context, wanted wantedOriginals) error {
	for chunk := range slices.Chunk(slices.Collect(maps.Keys(wanted)), maxFetchedEntries) {
		pipeline := s.store.client.Pipeline()
		reads := make([]*redis.XMessageSliceCmd, len(chunk))
		for i, last := range chunk {
			reads[i] = pipeline.XRange(ctx, s.prefix+string(Events), entryID(last), entryID(last))
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return Failure(err)
		}
		for _, read := range reads {
			for _, entry := range read.Val() {
				batch, err := decodeMessage(entry, nil)
				if err != nil {
					return err
				}
				wanted.find(batch)
			}
		}
	}
	return nil
}

// nameAuthors completes the deletes that came without a user id, from their originals.
func (s *Shard) nameAuthors(ctx context.Context, events []status.Event) error {
	nameless := func(event status.Event) bool { return event.Kind == status.KindDelete && event.Author == 0 }
	if !slices.ContainsFunc(events, nameless) {
		return nil
	}
	authors := make(map[status.ID]status.ID)
	var unknown []status.ID
	for _, event := range events {
		if event.Kind == status.KindStatus {
			authors[event.ID] = event.Author
		} else if nameless(event) && authors[event.ID] == 0 {
			unknown = append(unknown, event.ID)
		}
	}
	wanted := make(wantedOriginals)
	err := s.lookUp(ctx, Events, unknown, func(id status.ID, last uint64) {
		wanted.add(last, id, func(original *Event) { authors[id] = original.Author })
	})
	if err == nil {
		err = s.fetchOriginals(ctx, wanted)
	}
	for i, event := range events {
		if nameless(event) {
			events[i] = status.NewDelete(event.ID, authors[event.ID], event.DeletedAt)
		}
	}
	return err
}
