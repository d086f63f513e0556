package storage

import (
	"context"
	"encoding/json"
	"errors"

	"firehose/storage/status"
)

// maxLoggedChange is the size of a change that the log holds itself. A larger
// one would let a token use up every reader's history, so it is kept apart, and briefly.
const maxLoggedChange = 2 << 10

// RuleChange is a change of one token's rules as the log carries it. Applying
// changes again, in order, gives the same rules.
type RuleChange struct {
	// Name is the token's name, which outlives any one token.
	Name    string   `json:"name"`
	Clear   bool     `json:"clear,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Added   []Rule   `json:"added,omitempty"`
	// Apart means that the rest is not in the log: see WholeChange.
	Apart bool `json:"apart,omitempty"`
	// Changes are logged in the first shard. In each other shard stands one that
	// holds only this: the position that a node must reach there before it goes on.
	After Position `json:"after,omitzero"`

	seq uint64
}

// RuleChangeOf reads an event of kind status.KindRules.
func RuleChangeOf(event *Event) (RuleChange, error) {
	change, err := decodeRecord[RuleChange](event.JSON)
	change.seq = event.Seq
	return change, err
}

func (c RuleChange) event() status.Event {
	body, _ := json.Marshal(c) // Strings and integers always encode.
	return status.Event{Kind: status.KindRules, JSON: string(body)}
}

// WholeChange returns all of a change. It fails for a node that is so far behind that the change has gone.
func (l *Log) WholeChange(ctx context.Context, change RuleChange) (RuleChange, error) {
	if !change.Apart {
		return change, nil
	}
	entries, err := l.store.client.XRange(ctx, rulesKey(change.Name, "changes"), entryID(change.seq), entryID(change.seq)).Result()
	if err != nil {
		return RuleChange{}, Failure(err)
	}
	if len(entries) == 0 {
		return RuleChange{}, errors.New("a change of rules is no longer kept")
	}
	text, _ := entries[0].Values["change"].(string)
	return decodeRecord[RuleChange](text)
}
