// Package check decides whether the promise held. It compares what publishers
// had acknowledged, what each reader got, and what the log holds at the end. It does no I/O.
package check

import (
	"math/bits"
	"sync"
	"time"

	"firehose/storage"
)

// ID numbers events from 1, as they are made. A status has it as its id.
type ID int

// Event is a status or a delete that a publisher has made.
type Event struct {
	Publisher, Topic int
	// Target is the status that a delete names, and DeletedBy a status's delete.
	Target, DeletedBy ID
	Made              time.Time

	shard int
	// ackEpoch is the epoch of its shard that acknowledged it, or zero.
	ackEpoch uint64
}

// Ledger holds every event of a run. It is safe for concurrent use.
type Ledger struct {
	shards int

	mu           sync.Mutex
	events       []Event
	acknowledged int
}

// NewLedger returns an empty ledger for a log with so many shards.
func NewLedger(shards int) *Ledger { return &Ledger{shards: shards, events: make([]Event, 1)} }

// Add records an event before it is first sent.
func (l *Ledger) Add(event Event) ID {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := ID(len(l.events))
	event.Made, event.shard = time.Now(), shardOf(id, l.shards)
	if event.Target != 0 {
		target := &l.events[event.Target]
		target.DeletedBy, event.shard = id, target.shard
	}
	l.events = append(l.events, event)
	return id
}

// shardOf restates the stored format's rule, so that a change to it fails the suite.
func shardOf(id ID, shards int) int {
	mixed := uint64(id)
	for _, factor := range []uint64{0xff51afd7ed558ccd, 0xc4ceb9fe1a85ec53, 1} {
		mixed = (mixed ^ mixed>>33) * factor
	}
	shard, _ := bits.Mul64(mixed, uint64(shards))
	return int(shard)
}

// Acknowledge records ingest's reply to some events.
func (l *Ledger) Acknowledge(ids []ID, at storage.Cursor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.events[id].ackEpoch = at[l.events[id].shard].Epoch
	}
	l.acknowledged += len(ids)
}

// Acknowledged counts the events that ingest has acknowledged.
func (l *Ledger) Acknowledged() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.acknowledged
}

// Arrival returns the step for a status, or its delete, that has just come with
// a cursor. It returns false if no publisher made it.
func (l *Ledger) Arrival(id ID, isDelete bool, at storage.Cursor) (Step, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if id < 1 || int(id) >= len(l.events) || l.events[id].Target != 0 || len(at) != l.shards {
		return Step{}, false
	}
	if isDelete {
		id = l.events[id].DeletedBy
	}
	event := &l.events[id]
	return Step{Event: id, Seq: at[event.shard].Seq, Made: event.Made, Delay: time.Since(event.Made)}, id != 0
}
