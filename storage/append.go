package storage

import (
	"context"
	"errors"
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
	load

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
		for end < len(events) && part.take(loadOf(&events[end])) {
			end++
		}
		part.events, part.outcomes = events[start:end], outcomes[start:end]
		if err := l.await(part); err != nil {
			return nil, Cursor{}, err
		}
		start, cursor = end, part.cursor
	}
	return outcomes, cursor, nil
}

// load is how much of an entry some events take.
type load struct {
	count, bytes, embedded int
	// An author's tombstone has the sequence number of its entry, so notices
	// share theirs with no status.
	notices bool
}

func loadOf(event *status.Event) load {
	return load{1, len(event.JSON), len(event.Embedded), event.Kind.IsNotice()}
}

// take adds more if there is room for it.
func (l *load) take(more load) bool {
	sum := load{l.count + more.count, l.bytes + more.bytes, l.embedded + more.embedded, more.notices}
	if l.count > 0 && (max(sum.count, sum.embedded) > maxEntryEvents || sum.bytes > maxEntryBytes || l.notices != more.notices) {
		return false
	}
	*l = sum
	return true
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
		return Failure(context.Canceled)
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
		n := 0
		var entry load
		for n < len(waiting) && entry.take(waiting[n].load) {
			n++
		}
		err := l.write(ctx, waiting[:n])
		if errors.Is(err, ErrUnavailable) {
			n = len(waiting) // Each would wait out the same timeout in turn.
		}
		for _, part := range waiting[:n] {
			part.err = err
			close(part.done)
		}
		waiting = slices.Delete(waiting, 0, n)
	}
}

var appendScript = NewLoggingScript(sources, "commit.lua")

// write tries the entry on the guess that Redis knows none of its ids, and
// again without those that it does. An entry so holds only what was accepted.
func (l *Log) write(ctx context.Context, parts []*commit) error {
	var conflicts []string
	var cursor Cursor
	for {
		if events := sift(parts, conflicts); len(events) > 0 {
			answer, err := l.store.Run(ctx, appendScript, l.entryArgs(nil, events)...)
			if err != nil {
				return err
			}
			verdict := answer.Text()
			if cursor = (Cursor{answer.Number(), answer.Number()}); verdict != "ok" {
				conflicts = append(conflicts, answer...)
				continue
			}
			l.noteWeight(answer.Number())
		}
		placeCursors(parts, cursor)
		return nil
	}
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
