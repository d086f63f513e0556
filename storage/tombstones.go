package storage

import (
	"context"
	"math"
	"slices"

	"firehose/storage/status"
)

// Reach says what a tombstone withholds. The values are stored.
type Reach byte

const (
	// OnStatus withholds one status for as long as it lasts.
	OnStatus Reach = 's'
	// OnAuthor withholds an author's statuses that were logged before it.
	OnAuthor Reach = 'u'
	// OnLocated withholds those of them that say where they were written.
	OnLocated Reach = 'g'
)

// Tombstone names a tombstone, whether or not it exists. ID is a status's or an author's.
type Tombstone struct {
	Reach Reach
	ID    status.ID
}

// TombstoneOf returns the tombstone that an event leaves, if it leaves one.
func TombstoneOf(event *status.Event) (Tombstone, bool) {
	switch event.Kind {
	case status.KindDelete:
		return Tombstone{OnStatus, event.ID}, true
	case status.KindUserDelete, status.KindUserProtect:
		return Tombstone{OnAuthor, event.Author}, true
	case status.KindScrubGeo:
		return Tombstone{OnLocated, event.Author}, true
	default:
		return Tombstone{}, false
	}
}

// TombstonesOver returns the tombstones that could withhold a status.
func TombstonesOver(ref status.Ref) [3]Tombstone {
	return [...]Tombstone{{OnStatus, ref.ID}, {OnAuthor, ref.Author}, {OnLocated, ref.Author}}
}

func (t Tombstone) packed() string { return string(packedID([]byte{byte(t.Reach)}, t.ID)) }

// Tombstones holds tombstones that exist, each with the sequence number before which it withholds.
type Tombstones map[Tombstone]uint64

// MayWithhold reports whether ids alone leave it possible that a status, logged
// or embedded at a sequence number, is withheld.
func (t Tombstones) MayWithhold(ref status.Ref, seq uint64) bool {
	over := TombstonesOver(ref)
	return t[over[0]] > seq || t[over[1]] > seq || t[over[2]] > seq
}

// Withholds reports whether a status, logged or embedded at a sequence number, is withheld.
func (t Tombstones) Withholds(s *status.Status, seq uint64) bool {
	over := TombstonesOver(status.Ref{ID: s.ID, Author: s.Author.ID})
	return t[over[0]] > seq || t[over[1]] > seq || t[over[2]] > seq && s.Located()
}

// Tombstones returns those of some tombstones that exist: those of statuses
// wherever they are, and those of authors as they stand among this shard's events.
func (s *Shard) Tombstones(ctx context.Context, asked []Tombstone) (Tombstones, error) {
	statuses := make(map[*Shard][]status.ID)
	var authors []Tombstone
	for _, tombstone := range asked {
		if tombstone.Reach == OnStatus {
			home := s.log.shardOf(tombstone.ID)
			statuses[home] = append(statuses[home], tombstone.ID)
		} else {
			authors = append(authors, tombstone)
		}
	}
	found := make(Tombstones)
	for chunk := range slices.Chunk(authors, scanStep) {
		members := make([]string, len(chunk))
		for i, tombstone := range chunk {
			members[i] = tombstone.packed()
		}
		seqs, err := s.store.client.ZMScore(ctx, s.prefix+"authors", members...).Result()
		if err != nil {
			return nil, Failure(err)
		}
		for i, seq := range seqs {
			if seq > 0 {
				found[chunk[i]] = uint64(seq)
			}
		}
	}
	for home, ids := range statuses {
		if err := home.lookUp(ctx, Deletes, ids, func(id status.ID, _ uint64) { found[Tombstone{OnStatus, id}] = math.MaxUint64 }); err != nil {
			return nil, err
		}
	}
	return found, nil
}
