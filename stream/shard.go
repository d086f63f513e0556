package stream

import (
	"time"

	"firehose/storage"
)

// shard is what a node knows of one shard of the log. The hub's lock guards it.
type shard struct {
	*storage.Shard
	index int

	// state is the shard as Redis last described it, and skew that server's clock less ours.
	state storage.State
	skew  time.Duration
	// level is the last event that live readers have had.
	level uint64
	away  bool
	ring  ring
}

// observe takes in a description of the shard, if it is of the tail's epoch and no older than the last.
func (s *shard) observe(state storage.State) {
	if state.Follows(s.state) {
		s.state, s.skew = state, time.Until(time.UnixMilli(state.Now))
		s.ring.dropThrough(s.trimmed(storage.Events))
	}
}

func (s *shard) isAway() bool { return s.away }

func (s *shard) trimmed(journal storage.Journal) uint64 { return s.state.Trimmed(journal).Seq }

// head is the last event that the node knows of.
func (s *shard) head() uint64 { return max(s.state.Head, s.level) }

// reached reports whether the tail is at a position, or as near as what survived of its epoch allows.
func (s *shard) reached(position storage.Position) bool {
	if position.Epoch < s.state.Epoch {
		survived, _ := s.state.Survived(position.Epoch)
		return s.level >= min(position.Seq, survived)
	}
	return position.Epoch == s.state.Epoch && s.level >= position.Seq
}

// age is how long ago, by Redis's clock, a time in Unix milliseconds was.
func (s *shard) age(unixMilli int64) time.Duration {
	return max(0, time.Since(time.UnixMilli(unixMilli))+s.skew)
}
