package storage

import (
	"context"
	"errors"
	"slices"

	"firehose/storage/cores"
	"firehose/storage/status"
)

// One entry holds this much at most, or one larger status. The caps bound the
// time of a script and the cost of fetching one event.
const (
	maxEntryEvents = 1000
	maxEntryBytes  = 256 << 10
)

// commit is part of one caller's events, small enough for one entry.
type commit struct {
	events   []status.Event
	outcomes []Outcome
	load
	// packed is set if the commit is an entry by itself. Its caller has then
	// packed it, so that the queue waits only for Redis.
	packed *entry
	// last is the position of its last logged event, once it is written.
	last Position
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
	parts := divide(events, outcomes)
	cores.Each(len(parts), func(i int) {
		if part := parts[i]; part.large() {
			part.packed = s.pack(sift(parts[i:i+1], nil))
		}
	})
	for _, part := range parts {
		err := s.commits.do(ctx, part, s.commit)
		// A full Redis takes removals, but not in one entry with statuses.
		if errors.Is(err, ErrFull) && !slices.ContainsFunc(part.events, isStatus) {
			err = s.write(ctx, []*commit{part}, nil)
		}
		if err != nil {
			return Position{}, err
		}
	}
	return parts[len(parts)-1].last, nil
}

func isStatus(event status.Event) bool { return event.Kind == status.KindStatus }

func divide(events []status.Event, outcomes []Outcome) (parts []*commit) {
	for len(events) > 0 {
		part, n := new(commit), 0
		for n < len(events) && part.take(loadOf(&events[n])) {
			n++
		}
		part.events, part.outcomes = events[:n], outcomes[:n]
		parts, events, outcomes = append(parts, part), events[n:], outcomes[n:]
	}
	return parts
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

// large reports whether there is too little to gain from sharing an entry.
func (l *load) large() bool { return l.bytes > maxEntryBytes/2 || l.count > maxEntryEvents/2 }

// take adds more if there is room for it.
func (l *load) take(more load) bool {
	sum := load{l.count + more.count, l.bytes + more.bytes, l.embedded + more.embedded, more.notices}
	if l.count > 0 && (max(sum.count, sum.embedded) > maxEntryEvents || sum.bytes > maxEntryBytes || l.notices != more.notices) {
		return false
	}
	*l = sum
	return true
}

// commit writes as many of the waiting commits as make one entry.
func (s *Shard) commit(ctx context.Context, waiting []*commit) (int, error) {
	if packed := waiting[0].packed; packed != nil {
		return 1, s.write(ctx, waiting[:1], packed)
	}
	var shared load
	n := 0
	for n < len(waiting) && waiting[n].packed == nil && shared.take(waiting[n].load) {
		n++
	}
	return n, s.write(ctx, waiting[:n], nil)
}

var appendScript = NewLoggingScript(sources, "commit.lua").Replicated()

// write tries the entry on the guess that Redis knows none of its ids, and
// again without those that it does. An entry so holds only what was accepted.
// packed, unless nil, is that first guess.
func (s *Shard) write(ctx context.Context, parts []*commit, packed *entry) error {
	var conflicts []string
	var last Position
	if packed == nil {
		packed = s.pack(sift(parts, nil))
	}
	for ; len(packed.events) > 0; packed = s.pack(sift(parts, conflicts)) {
		s.written.put(packed.handedOver)
		answer, err := s.run(ctx, appendScript, packed.args...)
		if err != nil {
			return err
		}
		verdict := answer.Text()
		if last = (Position{answer.Number(), answer.Number()}); verdict == "ok" {
			s.noteWeight(answer.Number())
			break
		}
		s.written.take(packed.nonce)
		conflicts = append(conflicts, answer...)
	}
	place(parts, last)
	return nil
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
