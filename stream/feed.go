package stream

import (
	"crypto/sha256"

	"firehose/filters"
	"firehose/storage"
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
	Deletes   Deletes
}

func (s Selection) journal() storage.Journal {
	if s.Deletes == OnlyDeletes {
		return storage.Deletes
	}
	return storage.Events
}

type feedKey struct {
	filter  [sha256.Size]byte
	deletes Deletes
}

// feed is a selection with all the streams that share it.
type feed struct {
	Selection
	// serial orders feeds.
	serial  uint64
	entry   *filters.Entry[*feed]
	streams []*Stream
	lanes   [laneCount]feedLane
}

// feedLane is a feed's part in the rounds of one lane.
type feedLane struct {
	// members counts the feed's streams that the lane is serving.
	members int
	hits    []*storage.Event
}

func (s Selection) key() feedKey { return feedKey{s.FilterKey, s.Deletes} }

// subscribe puts a stream in the feed of its selection.
func (h *Hub) subscribe(stream *Stream, selection Selection) {
	shared := h.feeds[selection.key()]
	if shared == nil {
		h.feedSerial++
		shared = &feed{Selection: selection, serial: h.feedSerial}
		h.feeds[selection.key()] = shared
		switch {
		case selection.Deletes == OnlyDeletes:
		case selection.Filter == nil:
			h.everyStatus[shared] = struct{}{}
		default:
			shared.entry = h.index.Add(selection.Filter, shared)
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
}
