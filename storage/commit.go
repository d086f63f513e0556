package storage

import (
	"context"
	"errors"
	"runtime"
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

// commit is part of one caller's events, small enough for one entry.
type commit struct {
	events   []status.Event
	outcomes []Outcome
	load

	// Set by the goroutine that commits, before it closes done.
	last Position
	err  error
	done chan struct{}
}

// append logs the shard's part of an Append, sets outcomes, and returns a position at or after it.
func (s *Shard) append(ctx context.Context, events []status.Event, outcomes []Outcome) (Position, error) {
	if len(events) == 0 {
		state, err := s.State(ctx)
		return state.At(state.Head), err
	}
	if err := s.nameAuthors(ctx, events); err != nil {
		return Position{}, err
	}
	var last Position
	for start := 0; start < len(events); {
		part := &commit{done: make(chan struct{})}
		end := start
		for end < len(events) && part.take(loadOf(&events[end])) {
			end++
		}
		part.events, part.outcomes = events[start:end], outcomes[start:end]
		if err := s.await(part); err != nil {
			return Position{}, err
		}
		start, last = end, part.last
	}
	return last, nil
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

func (s *Shard) await(part *commit) error {
	select {
	case s.commits <- part:
	case <-s.log.stopped:
	}
	select {
	case <-part.done:
		return part.err
	case <-s.log.stopped:
		return Failure(context.Canceled)
	}
}

// commitLoop writes all that is waiting as one entry, so that the slower Redis
// syncs, the more requests share each sync.
func (s *Shard) commitLoop(ctx context.Context) {
	var waiting []*commit
	for {
		if len(waiting) == 0 {
			select {
			case part := <-s.commits:
				waiting = append(waiting, part)
			case <-ctx.Done():
				return
			}
		}
		// On a busy core, requests that have arrived are still waiting for their turn to be parsed.
		if waiting[0].bytes < maxEntryBytes/2 {
			runtime.Gosched()
		}
		for len(s.commits) > 0 && len(waiting) < maxWaitingCommits {
			waiting = append(waiting, <-s.commits)
		}
		n := 0
		var entry load
		for n < len(waiting) && entry.take(waiting[n].load) {
			n++
		}
		err := s.write(ctx, waiting[:n])
		if errors.Is(err, ErrUnavailable) {
			n = len(waiting) // Each would wait out the same timeout in turn.
		}
		for _, part := range waiting[:n] {
			// A full Redis takes removals, but not in one entry with statuses.
			if part.err = err; n > 1 && errors.Is(err, ErrFull) && !slices.ContainsFunc(part.events, isStatus) {
				part.err = s.write(ctx, []*commit{part})
			}
			close(part.done)
		}
		waiting = slices.Delete(waiting, 0, n)
	}
}

func isStatus(event status.Event) bool { return event.Kind == status.KindStatus }

var appendScript = NewLoggingScript(sources, "commit.lua").Replicated()

// write tries the entry on the guess that Redis knows none of its ids, and
// again without those that it does. An entry so holds only what was accepted.
func (s *Shard) write(ctx context.Context, parts []*commit) error {
	var conflicts []string
	var last Position
	for {
		if events := sift(parts, conflicts); len(events) > 0 {
			answer, err := s.run(ctx, appendScript, s.entryArgs(nil, events)...)
			if err != nil {
				return err
			}
			verdict := answer.Text()
			if last = (Position{answer.Number(), answer.Number()}); verdict != "ok" {
				conflicts = append(conflicts, answer...)
				continue
			}
			s.noteWeight(answer.Number())
		}
		place(parts, last)
		return nil
	}
}

// place gives each part the position of its last logged event. The entry ends at last.
func place(parts []*commit, last Position) {
	for _, part := range slices.Backward(parts) {
		part.last = last
		for _, outcome := range part.outcomes {
			if outcome == Logged {
				last.Seq--
			}
		}
	}
}
