package stream

import (
	"slices"
	"sync/atomic"
	"time"

	"firehose/storage/cores"
)

// lane tells the two kinds of round apart, since one may pause for the other.
type lane uint8

const (
	liveLane lane = iota
	replayLane
	laneCount
)

const (
	// A feed keeps a list of hits this long between rounds. Longer ones are rare, and feeds are many.
	maxKeptHits = 64
	// A round matches for this long before it is worth waking other cores.
	matchAlone = 100 * time.Microsecond
)

// round is one page on its way to the streams of a lane.
type round struct {
	lane  lane
	shard *shard
	page  page
	// matched counts the events of the page that are sorted into hits.
	matched int
	// touched holds the feeds that have hits, and members the readers to write to.
	touched []*feed
	members []*reader

	// These served feeds take every status or every delete.
	everyStatus, everyDelete []*feed
	// taken counts the events that matchers have taken, and takers says who took each.
	taken  atomic.Int64
	takers []*matcher
}

func (r *round) reset() {
	for _, feed := range r.touched {
		own := &feed.lanes[r.lane]
		if own.hits = emptied(own.hits); cap(own.hits) > maxKeptHits*len(feed.streams) {
			own.hits = nil
		}
	}
	r.matched, r.touched, r.members = 0, emptied(r.touched), emptied(r.members)
	r.everyStatus, r.everyDelete, r.page.events = emptied(r.everyStatus), emptied(r.everyDelete), emptied(r.page.events)
	clear(r.page.originals)
}

// emptied returns a slice's memory for reuse, with nothing kept alive by it.
func emptied[T any](items []T) []T {
	clear(items)
	return items[:0]
}

// serves reports whether a feed has a stream in this round.
func (r *round) serves(feed *feed) bool { return feed.lanes[r.lane].members > 0 }

// served returns those of feeds that the round serves, in the memory of room.
func (r *round) served(room []*feed, feeds map[*feed]struct{}) []*feed {
	served := emptied(room)
	for feed := range feeds {
		if r.serves(feed) {
			served = append(served, feed)
		}
	}
	return served
}

// match sorts a round's page into the hits of its feeds, on all cores if that takes
// long. It goes on from where it last stopped, until it is done or has taken
// budget, and takes at least one event.
func (h *Hub) match(r *round, budget time.Duration) (done bool) {
	events := len(r.page.events)
	r.everyStatus, r.everyDelete = r.served(r.everyStatus, h.everyStatus), r.served(r.everyDelete, h.everyDelete)
	r.takers = slices.Grow(r.takers[:0], events)[:events]
	r.taken.Store(int64(r.matched))
	for len(h.matchers) < cores.Count() {
		h.matchers = append(h.matchers, &matcher{hub: h})
	}

	started := time.Now()
	h.matchers[0].take(r, started, min(matchAlone, budget))
	if left := events - int(r.taken.Load()); left > 0 && time.Since(started) < budget {
		cores.Each(min(left, len(h.matchers)), func(i int) { h.matchers[i].take(r, started, budget) })
	}

	for taken := min(events, int(r.taken.Load())); r.matched < taken; r.matched++ {
		for _, claim := range r.takers[r.matched].claimsOn(r.page.events[r.matched]) {
			own := &claim.feed.lanes[r.lane]
			if len(own.hits) == 0 {
				r.touched = append(r.touched, claim.feed)
			}
			own.hits = append(own.hits, claim.hit)
		}
	}
	for _, m := range h.matchers {
		h.sentence(&m.audit)
		m.reset()
	}
	return r.matched == events
}
