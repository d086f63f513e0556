package storage

import (
	"context"
	"errors"
	"math"
	"time"
)

const (
	trimEvery = time.Second
	// trimSlack is the part of the byte budget that trimming frees beyond
	// need, so that a full log is not trimmed after every entry.
	trimSlack = 64
)

// Retention bounds what ingest adds to Redis. Each shard gets an equal part of Bytes and Deletes.
type Retention struct {
	Age   time.Duration
	Bytes uint64
	// DeleteAge and Deletes bound tombstones, but none goes while the log may hold what it hides.
	DeleteAge time.Duration
	Deletes   uint64
}

var trimScript = NewScript(sources, "journal.lua", "trim.lua").Changing(retentionPart)

func (s *Shard) maxBytes() uint64 { return s.log.retention.Bytes / uint64(len(s.log.shards)) }

// noteWeight starts trimming at once if the shard has outgrown its bytes.
func (s *Shard) noteWeight(bytes uint64) {
	if bytes > s.maxBytes() {
		select {
		case s.heavy <- struct{}{}:
		default:
		}
	}
}

func (s *Shard) trimLoop(ctx context.Context) {
	tick := time.NewTicker(trimEvery)
	defer tick.Stop()
	// Other shards may hold reposts of this one's statuses. With none, its own mark is enough.
	horizon := int64(math.MaxInt64)
	if len(s.log.shards) > 1 {
		horizon = 0
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.heavy:
		case <-tick.C:
			s.keepShardCount(ctx)
			if len(s.log.shards) > 1 {
				if extent, err := s.log.Extent(ctx); err == nil {
					horizon = extent.Horizon()
				}
			}
		}
		if err := s.trim(ctx, horizon); err != nil {
			s.log.logger.Debug("retention waits for storage", "shard", s.index, "error", err)
		}
	}
}

// keepShardCount records the number of shards again after Redis has been emptied.
func (s *Shard) keepShardCount(ctx context.Context) {
	if s.index > 0 {
		return
	}
	if err := s.log.claimShards(ctx); err != nil && !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrFull) {
		s.log.logger.Error("nodes disagree about the number of shards", "error", err)
	}
}

// trim removes all that is past retention, but no tombstone from horizon on.
func (s *Shard) trim(ctx context.Context, horizon int64) error {
	r := s.log.retention
	for {
		answer, err := s.run(ctx, trimScript, r.Age.Milliseconds(), s.maxBytes()-s.maxBytes()/trimSlack,
			r.DeleteAge.Milliseconds(), r.Deletes/uint64(len(s.log.shards)), horizon)
		if err != nil || answer.Text() != "more" {
			return err
		}
	}
}
