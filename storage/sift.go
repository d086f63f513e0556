package storage

import (
	"encoding/binary"
	"slices"

	"firehose/storage/status"
)

// knowledge is what Redis has said about ids, with what earlier events of the same entry imply.
type knowledge struct {
	logged, deleted map[status.ID]bool
	// covered holds the statuses that their author's tombstone withholds.
	covered map[status.Ref]bool
}

// sift decides each event's outcome, given append.lua's conflicts so far, and returns those to log.
func sift(parts []*commit, conflicts []string) []Event {
	total := 0
	for _, part := range parts {
		total += len(part.events)
	}
	known := knowledge{make(map[status.ID]bool, total), make(map[status.ID]bool), make(map[status.Ref]bool)}
	for _, conflict := range conflicts {
		switch id := unpackID(conflict[1:]); conflict[0] {
		case 'L':
			known.logged[id] = true
		case 'T':
			known.deleted[id] = true
		default:
			known.covered[status.Ref{ID: id, Author: unpackID(conflict[1+idBytes:])}] = true
		}
	}
	events := make([]Event, 0, total)
	for _, part := range parts {
		for i := range part.events {
			events = append(events, Event{Event: part.events[i], Seq: uint64(len(events))})
			if part.outcomes[i] = known.judge(&events[len(events)-1].Event); part.outcomes[i] != Logged {
				events = events[:len(events)-1]
			}
		}
	}
	return events
}

func unpackID(packed string) status.ID { return status.ID(binary.BigEndian.Uint64([]byte(packed))) }

func (k knowledge) gone(ref status.Ref) bool { return k.deleted[ref.ID] || k.covered[ref] }

// judge decides one event.
func (k knowledge) judge(event *status.Event) Outcome {
	id := event.ID
	if event.Kind.IsNotice() {
		id = event.Identity
	}
	switch {
	case event.Kind == status.KindRules:
	case k.deleted[id]:
		return Duplicate
	case event.Kind == status.KindDelete:
		k.deleted[id] = true
	case k.logged[id]:
		return Duplicate
	case k.covered[status.Ref{ID: id, Author: event.Author}] || !k.withhold(event):
		return Withheld
	default:
		k.logged[id] = true
	}
	return Logged
}

// withhold cuts deleted quotes from an event, and reports false if it reposts a deleted status.
func (k knowledge) withhold(event *status.Event) (shown bool) {
	if !slices.ContainsFunc(event.Embedded, k.gone) {
		return true
	}
	cut, shown := event.Without(func(s *status.Status) bool {
		return k.gone(status.Ref{ID: s.ID, Author: s.Author.ID})
	})
	if shown {
		*event = cut
	}
	return shown
}
