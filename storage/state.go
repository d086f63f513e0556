package storage

import (
	"context"
	"strings"
)

// Journal names one of the two sequences of entries. They share sequence numbers.
type Journal string

const (
	// Events is the log itself.
	Events Journal = "log"
	// Deletes repeats the log's deletes, and keeps them as long as their tombstones.
	Deletes Journal = "deletes"
)

// State is the extent of one shard at one moment.
type State struct {
	Epoch uint64
	Head  uint64
	// Now is Redis's clock in Unix milliseconds. No later event is older.
	Now int64
	// Bytes is what the shard and its index take in Redis, by estimate.
	Bytes uint64

	log, deletes Mark
	// ends holds the head at which each earlier epoch ended.
	ends map[uint64]uint64
}

// Mark is the last entry that retention has trimmed. It is zero until there is one.
type Mark struct {
	Seq  uint64
	Time int64
}

// Trimmed returns how far a journal is trimmed.
func (s State) Trimmed(journal Journal) Mark {
	if journal == Deletes {
		return s.deletes
	}
	return s.log
}

// At returns the position of a sequence number up to the head.
func (s State) At(seq uint64) Position { return Position{s.Epoch, seq} }

// Survived returns how much of an epoch's history this log has, trimmed or
// not, and false if the epoch is no part of it.
func (s State) Survived(epoch uint64) (uint64, bool) {
	if epoch == s.Epoch {
		return s.Head, true
	}
	end, ok := s.ends[epoch]
	return end, ok
}

// Follows reports whether this state is of the same epoch as another, and no older.
func (s State) Follows(other State) bool {
	return s.Epoch == other.Epoch && s.Head >= other.Head && s.log.Seq >= other.log.Seq && s.deletes.Seq >= other.deletes.Seq
}

// SharedWith returns how much history this log has in common with the one that
// an earlier state described, and false if they are different logs.
func (s State) SharedWith(earlier State) (shared uint64, related bool) {
	if end, ok := s.Survived(earlier.Epoch); ok {
		return end, true
	}
	for epoch, earlierEnd := range earlier.ends {
		if end, ok := s.Survived(epoch); ok {
			shared, related = max(shared, min(end, earlierEnd)), true
		}
	}
	return shared, related
}

var stateScript = NewScript(sources, "journal.lua", "state.lua")

// State asks Redis for the shard's extent.
func (s *Shard) State(ctx context.Context) (State, error) {
	answer, err := s.run(ctx, stateScript)
	return readState(&answer), err
}

func readState(answer *Reply) State {
	state := State{Epoch: answer.Number(), Head: answer.Number(), Now: answer.unixMilli()}
	ends := Reply(strings.FieldsFunc(answer.Text(), func(r rune) bool { return r == ' ' || r == ',' }))
	if len(ends) > 0 {
		state.ends = make(map[uint64]uint64, len(ends)/2)
	}
	for len(ends) > 0 {
		epoch := ends.Number()
		state.ends[epoch] = ends.Number()
	}
	state.log = Mark{answer.Number(), answer.unixMilli()}
	state.Bytes = answer.Number()
	state.deletes = Mark{answer.Number(), answer.unixMilli()}
	return state
}
