package storage

import (
	"context"
	"encoding/binary"
	"slices"

	"firehose/storage/status"
)

const (
	// One entry holds this much at most, or one larger status. The caps bound
	// the time of a script and the cost of fetching one event.
	maxEntryEvents = 1000
	maxEntryBytes  = 256 << 10

	maxWaitingCommits = 1024
)

// Outcome is what became of an event.
type Outcome uint8

const (
	// Logged events are in the log.
	Logged Outcome = iota
	// Duplicate events name an id that is in the log or has a tombstone.
	Duplicate
	// Withheld events repost a deleted status.
	Withheld
)

// commit is part of one caller's events, small enough for one entry.
type commit struct {
	events   []status.Event
	outcomes []Outcome
	bytes    int

	// Set by the goroutine that commits, before it closes done.
	cursor Cursor
	err    error
	done   chan struct{}
}

// Append logs events in order, and returns once Redis has them, with what
// became of each and a cursor at or after the last. Concurrent calls share
// commits. After an error some events may be logged, and it is safe to append
// them all again.
func (l *Log) Append(ctx context.Context, events []status.Event) ([]Outcome, Cursor, error) {
	if len(events) == 0 {
		state, err := l.State(ctx)
		return nil, state.At(state.Head), err
	}
	if err := l.nameAuthors(ctx, events); err != nil {
		return nil, Cursor{}, err
	}
	outcomes := make([]Outcome, len(events))
	var cursor Cursor
	for start := 0; start < len(events); {
		part := &commit{done: make(chan struct{})}
		end := start
		for ; end < len(events) && fits(end-start, part.bytes, 1, len(events[end].JSON)); end++ {
			part.bytes += len(events[end].JSON)
		}
		part.events, part.outcomes = events[start:end], outcomes[start:end]
		if err := l.await(part); err != nil {
			return nil, Cursor{}, err
		}
		start, cursor = end, part.cursor
	}
	return outcomes, cursor, nil
}

func fits(events, bytes, moreEvents, moreBytes int) bool {
	return events == 0 || events+moreEvents <= maxEntryEvents && bytes+moreBytes <= maxEntryBytes
}

func (l *Log) await(part *commit) error {
	select {
	case l.commits <- part:
	case <-l.stopped:
	}
	select {
	case <-part.done:
		return part.err
	case <-l.stopped:
		return failure(context.Canceled)
	}
}

// commitLoop writes all that is waiting as one entry, so that the slower Redis
// syncs, the more requests share each sync.
func (l *Log) commitLoop(ctx context.Context) {
	var waiting []*commit
	for {
		if len(waiting) == 0 {
			select {
			case part := <-l.commits:
				waiting = append(waiting, part)
			case <-ctx.Done():
				return
			}
		}
		for len(l.commits) > 0 && len(waiting) < maxWaitingCommits {
			waiting = append(waiting, <-l.commits)
		}
		n, events, bytes := 0, 0, 0
		for ; n < len(waiting) && fits(events, bytes, len(waiting[n].events), waiting[n].bytes); n++ {
			events, bytes = events+len(waiting[n].events), bytes+waiting[n].bytes
		}
		err := l.write(ctx, waiting[:n])
		if err != nil && err != ErrFull { //nolint:errorlint // failure returns it bare.
			n = len(waiting) // Each would wait out the same timeout in turn.
		}
		for _, part := range waiting[:n] {
			part.err = err
			close(part.done)
		}
		waiting = slices.Delete(waiting, 0, n)
	}
}

// knowledge is what Redis has said about ids, with what earlier events of the same entry imply.
type knowledge struct {
	logged, deleted map[status.ID]bool
}

var appendScript = newScript("journal.lua", "append.lua", "commit.lua")

// write tries the entry on the guess that Redis knows none of its ids, and
// again without those that it does. An entry so holds only what was accepted.
func (l *Log) write(ctx context.Context, parts []*commit) error {
	var logged, deleted []status.ID
	var cursor Cursor
	for {
		events := sift(parts, logged, deleted)
		if len(events) == 0 {
			for _, part := range parts {
				part.cursor = cursor
			}
			return nil
		}
		answer, err := l.store.run(ctx, appendScript, l.entryArgs(nil, events)...)
		if err != nil {
			return err
		}
		verdict := answer.text()
		cursor = Cursor{answer.number(), answer.number()}
		if verdict == "ok" {
			placeCursors(parts, cursor)
			l.noteWeight(answer.number())
			return nil
		}
		for _, conflict := range answer {
			if id := status.ID(binary.BigEndian.Uint64([]byte(conflict[1:]))); conflict[0] == 'L' {
				logged = append(logged, id)
			} else {
				deleted = append(deleted, id)
			}
		}
	}
}

// sift decides each event's outcome and returns those to log.
func sift(parts []*commit, logged, deleted []status.ID) []Event {
	total := 0
	for _, part := range parts {
		total += len(part.events)
	}
	known := knowledge{setOf(logged, total), setOf(deleted, 0)}
	events := make([]Event, 0, total)
	for _, part := range parts {
		for i, event := range part.events {
			if part.outcomes[i] = known.judge(&event); part.outcomes[i] == Logged {
				events = append(events, Event{Event: event, Seq: uint64(len(events))})
			}
		}
	}
	return events
}

func setOf(ids []status.ID, room int) map[status.ID]bool {
	set := make(map[status.ID]bool, len(ids)+room)
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// judge decides one event, and cuts deleted quotes from it.
func (k knowledge) judge(event *status.Event) Outcome {
	gone := func(id status.ID) bool { return k.deleted[id] }
	switch {
	case gone(event.ID):
		return Duplicate
	case event.Kind == status.KindDelete:
		k.deleted[event.ID] = true
		return Logged
	case k.logged[event.ID]:
		return Duplicate
	case slices.ContainsFunc(event.Embedded, gone):
		var shown bool
		if *event, shown = event.Without(gone); !shown {
			return Withheld
		}
	}
	k.logged[event.ID] = true
	return Logged
}

// placeCursors gives each part the cursor of its last logged event. The entry ends at last.
func placeCursors(parts []*commit, last Cursor) {
	for _, part := range slices.Backward(parts) {
		part.cursor = last
		for _, outcome := range part.outcomes {
			if outcome == Logged {
				last.Seq--
			}
		}
	}
}

func (l *Log) noteWeight(bytes uint64) {
	if bytes > l.retention.Bytes {
		select {
		case l.heavy <- struct{}{}:
		default:
		}
	}
}
