package storage

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"firehose/storage/cores"
	"firehose/storage/status"
)

const maxFetchedEntries = 32

// Origins lists statuses by the Last of the batch that holds them.
type Origins map[uint64][]status.ID

// Original returns a status of the batch, or nil.
func (b *Batch) Original(id status.ID) *status.Event {
	for i := range b.Events {
		if event := &b.Events[i]; event.ID == id && event.Kind == status.KindStatus {
			return &event.Event
		}
	}
	return nil
}

// unpackBuffers hold an entry for as long as it takes to copy an original out of it.
var unpackBuffers = sync.Pool{New: func() any { return new([2 * maxEntryBytes]byte) }}

// FetchOriginals adds the wanted statuses to found, but for those that are
// trimmed. Each batch costs as much as reading all of it.
func (s *Shard) FetchOriginals(ctx context.Context, wanted Origins, found map[status.ID]*status.Event) error {
	for chunk := range slices.Chunk(slices.Collect(maps.Keys(wanted)), maxFetchedEntries) {
		pipeline := s.store.client.Pipeline()
		reads := make([]*redis.XMessageSliceCmd, len(chunk))
		for i, last := range chunk {
			reads[i] = pipeline.XRange(ctx, s.prefix+string(Events), entryID(last), entryID(last))
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return Failure(err)
		}
		copies, errs := make([][]*status.Event, len(chunk)), make([]error, len(chunk))
		cores.Each(len(chunk), func(i int) {
			for _, message := range reads[i].Val() {
				copies[i], errs[i] = copyOriginals(storedEntryOf(message), wanted[chunk[i]])
			}
		})
		for i, originals := range copies {
			if errs[i] != nil {
				return corruptEntry(chunk[i], errs[i])
			}
			for _, original := range originals {
				found[original.ID] = original
			}
		}
	}
	return nil
}

func copyOriginals(stored storedEntry, ids []status.ID) (copies []*status.Event, err error) {
	room := unpackBuffers.Get().(*[2 * maxEntryBytes]byte)
	defer unpackBuffers.Put(room)
	var batch Batch
	batch.Events, err = decodePayload(stored.payload, room[:0])
	for _, id := range ids {
		if original := batch.Original(id); original != nil {
			copies = append(copies, &status.Event{Kind: original.Kind, ID: id, Author: original.Author, JSON: strings.Clone(original.JSON)})
		}
	}
	return copies, err
}

// nameAuthors completes the deletes that came without a user id, from their originals.
func (s *Shard) nameAuthors(ctx context.Context, events []status.Event) error {
	nameless := func(event status.Event) bool { return event.Kind == status.KindDelete && event.Author == 0 }
	if !slices.ContainsFunc(events, nameless) {
		return nil
	}
	originals := make(map[status.ID]*status.Event)
	var unknown []status.ID
	for i, event := range events {
		if event.Kind == status.KindStatus {
			originals[event.ID] = &events[i]
		} else if nameless(event) && originals[event.ID] == nil {
			unknown = append(unknown, event.ID)
		}
	}
	wanted := make(Origins)
	err := s.lookUp(ctx, Events, unknown, func(id status.ID, last uint64) { wanted[last] = append(wanted[last], id) })
	if err == nil {
		err = s.FetchOriginals(ctx, wanted, originals)
	}
	for i, event := range events {
		if original := originals[event.ID]; nameless(event) && original != nil {
			events[i] = status.NewDelete(event.ID, original.Author, event.DeletedAt)
		}
	}
	return err
}
