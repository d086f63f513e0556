package storage

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

var readScript = NewScript(sources, "journal.lua", "read.lua")

// Read returns about maxBytes of the batches that end after a sequence number,
// and the state of the log as it read them. Redis passes over trimmed or lost
// history in silence: the state is what tells.
func (s *Shard) Read(ctx context.Context, journal Journal, after uint64, maxBytes int) ([]*Batch, State, error) {
	answer, err := s.run(ctx, readScript, string(journal), after, maxBytes)
	if err != nil {
		return nil, State{}, err
	}
	state := readState(&answer)
	var entries []storedEntry
	for len(answer) > 0 {
		entries = append(entries, storedEntry{answer.Text(), answer.Text()})
	}
	batches, err := decodeEntries(entries, nil)
	return batches, state, err
}

// SeqBefore returns a point in a journal such that the events after it are
// those that arrived at or after a time, as far as state shows.
func (s *Shard) SeqBefore(ctx context.Context, journal Journal, unixMilli int64, state State) (uint64, error) {
	trimmed := state.Trimmed(journal).Seq
	if unixMilli <= 0 {
		return trimmed, nil
	}
	ledger := s.prefix + string(journal) + ":ledger"
	entries, err := s.store.client.XRevRangeN(ctx, ledger, strconv.FormatInt(unixMilli-1, 10), "-", 1).Result()
	if err != nil || len(entries) == 0 {
		return trimmed, Failure(err)
	}
	id := Reply(strings.Split(entries[0].ID, "-")[1:])
	return min(id.Number(), state.Head), nil
}

var timeScript = NewScript(sources, "time.lua")

// TimeAfter returns when the first event after a sequence number arrived, or zero if there is none.
func (s *Shard) TimeAfter(ctx context.Context, journal Journal, after uint64) (int64, error) {
	own := &timeRead{journal: journal, seq: after + 1}
	err := s.timeReads.do(ctx, own, s.readTimes)
	return own.time, err
}

type timeRead struct {
	journal Journal
	seq     uint64
	time    int64
}

// maxTimeReads share a script, in which each may copy an entry.
const maxTimeReads = 32

func (s *Shard) readTimes(ctx context.Context, waiting []*timeRead) (int, error) {
	waiting = waiting[:min(len(waiting), maxTimeReads)]
	var args []any
	for _, read := range waiting {
		args = append(args, string(read.journal), read.seq)
	}
	answer, err := s.run(ctx, timeScript, args...)
	for _, read := range waiting {
		read.time = answer.unixMilli()
	}
	return len(waiting), err
}

// Tail follows a shard's head. A blocked read cannot be cancelled, so it has a
// client of its own, which Close pulls away from under it.
type Tail struct {
	shard  *Shard
	client redis.UniversalClient
}

// maxTailEntries bounds one read, at maxEntryBytes each.
const maxTailEntries = 64

// tailPatience is how long past its wait a read may take.
const tailPatience = 4 * time.Second

// Tail opens a reader of the head, for one goroutine.
func (s *Shard) Tail() *Tail { return &Tail{s, s.store.target.newClient()} }

// Close interrupts Next and frees the connection.
func (t *Tail) Close() error { return t.client.Close() }

// Next returns the batches after a sequence number, waiting for one no longer
// than wait, and whether more may be ready. The caller must check that they
// follow on: see Read.
func (t *Tail) Next(ctx context.Context, after uint64, wait time.Duration) (batches []*Batch, more bool, err error) {
	if wait < time.Millisecond {
		wait = -1 // The client reads zero as for ever.
	}
	// Left alone, the client would wait ten seconds for a server that hangs, and then try again.
	reading, cancel := context.WithTimeout(ctx, max(wait, 0)+tailPatience)
	defer cancel()
	streams, err := t.client.XRead(reading, &redis.XReadArgs{
		Streams: []string{t.shard.prefix + string(Events), entryID(after)}, Count: maxTailEntries, Block: wait,
	}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, false, nil
	}
	if err != nil {
		relocate(ctx, t.client)
		return nil, false, Failure(err)
	}
	entries := make([]storedEntry, len(streams[0].Messages))
	for i, message := range streams[0].Messages {
		entries[i] = storedEntryOf(message)
	}
	batches, err = decodeEntries(entries, t.shard.written.take)
	return batches, len(batches) == maxTailEntries, err
}

func entryID(last uint64) string { return strconv.FormatUint(last, 10) + "-0" }
