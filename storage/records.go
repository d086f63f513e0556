package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"firehose/storage/status"
)

// scanStep is how many items one command reads or writes, so that none keeps Redis long.
const scanStep = 500

// fields returns those of the named fields that a hash has.
func (s *Store) fields(ctx context.Context, key string, names []string) (map[string]string, error) {
	found := make(map[string]string)
	for chunk := range slices.Chunk(names, scanStep) {
		values, err := s.client.HMGet(ctx, key, chunk...).Result()
		if err != nil {
			return nil, Failure(err)
		}
		for i, value := range values {
			if text, ok := value.(string); ok {
				found[chunk[i]] = text
			}
		}
	}
	return found, nil
}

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

// allFields returns a whole hash, read a step at a time.
func (s *Store) allFields(ctx context.Context, key string) (map[string]string, error) {
	scan := s.client.HScan(ctx, key, 0, "", scanStep).Iterator()
	found := make(map[string]string)
	for pair := range slices.Chunk(slices.Collect(scan.Vals(ctx)), 2) {
		found[pair[0]] = pair[1]
	}
	return found, Failure(scan.Err())
}

func decodeRecord[T any](text string) (record T, err error) {
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		return record, fmt.Errorf("%w: a stored %T is corrupt: %w", ErrUnavailable, record, err)
	}
	return record, nil
}
