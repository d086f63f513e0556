package stream

import (
	"crypto/sha256"
	"slices"

	"firehose/filters"
	"firehose/storage"
	"firehose/stream/wire"
)

// Deletes says which deletes a stream carries.
type Deletes uint8

const (
	// MatchingDeletes are those whose original the filter matches.
	MatchingDeletes Deletes = iota
	// AllDeletes are sent whatever the filter.
	AllDeletes
	// NoDeletes leaves statuses alone.
	NoDeletes
	// OnlyDeletes carries no statuses. The filter sees nothing of a delete but its ids.
	OnlyDeletes
)

// Selection says which events a stream carries.
type Selection struct {
	// Filter is nil for every status.
	Filter filters.Filter
	// FilterKey is equal for equal filters, which are then matched and encoded once.
	FilterKey [sha256.Size]byte
	// Stored, unless its name is empty, selects by stored rules. Filter then only narrows.
	Stored  StoredRules
	Deletes Deletes
	Shape   wire.Shape
}

func (s Selection) journal() storage.Journal {
	if s.Deletes == OnlyDeletes {
		return storage.Deletes
	}
	return storage.Events
}

type feedKey struct {
	filter  [sha256.Size]byte
	rules   *ruleSet
	deletes Deletes
	shape   wire.Shape
}

// target is what an entry of the index stands for: a feed's filter, or a stored rule.
type target struct {
	feed *feed
	rule *rule
}

// feed is a selection with all the streams that share it.
type feed struct {
	Selection
	// serial orders feeds.
	serial  uint64
	entry   *filters.Entry[target]
	rules   *ruleSet
	streams []*Stream
	lanes   [laneCount]feedLane
	// strikes and costly are the audit's.
	strikes int
	costly  bool
}

// feedLane is a feed's part in the rounds of one lane.
type feedLane struct {
	// members counts the feed's readers that the lane is serving.
	members int
	hits    []hit
}

// hit is an event as one feed carries it.
type hit struct {
	*storage.Event
	// shaped is its JSON in the feed's shape, and extra the members that follow it.
	shaped, extra string
}

// indexed reports whether the index finds the feed's events.
func (f *feed) indexed() bool { return f.entry != nil || f.rules != nil }

// routesDeletes reports whether the feed must see a delete's original to decide about it.
func (f *feed) routesDeletes() bool { return f.indexed() && f.Deletes == MatchingDeletes }

// laneUse counts the readers of a lane whose feeds need more of a round than its page.
type laneUse struct{ indexed, routesDeletes int }

// enrol adds to the number of a feed's readers that a lane is serving.
func (h *Hub) enrol(f *feed, in lane, readers int) {
	f.lanes[in].members += readers
	if f.indexed() {
		h.uses[in].indexed += readers
	}
	if f.routesDeletes() {
		h.uses[in].routesDeletes += readers
	}
}

// changing reports whether the feed's rules are half way through a change.
func (f *feed) changing() bool { return f.rules != nil && f.rules.busy != nil }

func (f *feed) key() feedKey { return feedKey{f.FilterKey, f.rules, f.Deletes, f.Shape} }

// subscribe puts a stream in the feed of its selection. rules are the selection's stored rules, or nil.
func (h *Hub) subscribe(stream *Stream, selection Selection, rules *ruleSet) {
	fresh := &feed{Selection: selection, rules: rules}
	shared := h.feeds[fresh.key()]
	if shared == nil {
		h.serial++
		shared, fresh.serial = fresh, h.serial
		h.feeds[shared.key()] = shared
		switch {
		case rules != nil:
			rules.users++
			rules.feeds = append(rules.feeds, shared)
		case selection.Deletes == OnlyDeletes:
		case selection.Filter == nil:
			h.everyStatus[shared] = struct{}{}
		default:
			shared.entry = h.index.Add(selection.Filter, target{feed: shared})
		}
		if selection.Deletes == AllDeletes || selection.Deletes == OnlyDeletes {
			h.everyDelete[shared] = struct{}{}
		}
	}
	stream.feed, stream.place = shared, len(shared.streams)
	shared.streams = append(shared.streams, stream)
}

func (h *Hub) unsubscribe(stream *Stream) {
	shared := stream.feed
	last := len(shared.streams) - 1
	shared.streams[stream.place], shared.streams[last].place = shared.streams[last], stream.place
	shared.streams[last] = nil
	if shared.streams = shared.streams[:last]; last > 0 {
		return
	}
	delete(h.feeds, shared.key())
	delete(h.everyStatus, shared)
	delete(h.everyDelete, shared)
	if shared.entry != nil {
		h.index.Remove(shared.entry)
	}
	if rules := shared.rules; rules != nil {
		rules.feeds = slices.DeleteFunc(rules.feeds, func(other *feed) bool { return other == shared })
		h.releaseRules(rules)
	}
}
