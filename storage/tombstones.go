package storage

import (
	"context"
	"math"
	"slices"

	"firehose/storage/status"
)

func packedTombstone(t status.Tombstone) string { return string(packedID([]byte{byte(t.Reach)}, t.ID)) }

// Tombstones returns those of some tombstones that exist: those of statuses
// wherever they are, and those of authors as they stand among this shard's events.
func (s *Shard) Tombstones(ctx context.Context, asked []status.Tombstone) (status.Tombstones, error) {
	statuses := make(map[*Shard][]status.ID)
	var authors []status.Tombstone
	for _, tombstone := range asked {
		if tombstone.Reach == status.OnStatus {
			home := s.log.shardOf(tombstone.ID)
			statuses[home] = append(statuses[home], tombstone.ID)
		} else {
			authors = append(authors, tombstone)
		}
	}
	found := make(status.Tombstones)
	for chunk := range slices.Chunk(authors, scanStep) {
		members := make([]string, len(chunk))
		for i, tombstone := range chunk {
			members[i] = packedTombstone(tombstone)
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
	note := func(id status.ID, _ uint64) { found[status.Tombstone{Reach: status.OnStatus, ID: id}] = math.MaxUint64 }
	for home, ids := range statuses {
		if err := home.lookUp(ctx, Deletes, ids, note); err != nil {
			return nil, err
		}
	}
	return found, nil
}
