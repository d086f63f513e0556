package stream

import (
	"sort"

	"firehose/storage"
	"firehose/storage/status"
)

// page is the stretch of a journal that one round delivers: all its events
// after after, up to and including last.
type page struct {
	after, last uint64
	events      []*storage.Event
	// originals holds those of the page's deletes, if any filter needs them.
	originals map[status.ID]*status.Event
}

// fill takes the events of batches from after up to through, or as many as the caps allow.
func (p *page) fill(batches run, after, through uint64, maxEvents, maxBytes int) {
	p.after, p.last, p.events = after, through, p.events[:0]
	bytes := 0
	for _, batch := range batches.from(after) {
		events := batch.Events
		for i := sort.Search(len(events), func(i int) bool { return events[i].Seq > after }); i < len(events); i++ {
			event := &events[i]
			if event.Seq > through {
				return
			}
			if len(p.events) >= maxEvents || bytes >= maxBytes {
				p.last = event.Seq - 1
				return
			}
			p.events, bytes = append(p.events, event), bytes+len(event.JSON)
		}
	}
}

// keep ends the page after its first n events, of which there must be one unless that is all.
func (p *page) keep(n int) {
	if n < len(p.events) {
		clear(p.events[n:])
		p.events, p.last = p.events[:n], p.events[n-1].Seq
	}
}

// countThrough returns how many of the events are at or before a sequence number.
func (p *page) countThrough(seq uint64) int {
	return sort.Search(len(p.events), func(i int) bool { return p.events[i].Seq > seq })
}
