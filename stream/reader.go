package stream

import (
	"math"
	"sort"
	"time"

	"firehose/storage"
)

// noEnd is the end of a reader that goes on for ever, or until a time that has not come.
const noEnd = math.MaxUint64

// reader is a stream's place in one shard. The hub's lock guards it.
type reader struct {
	stream *Stream
	shard  *shard

	// pos is the last event that the reader has had or passed over. A live
	// reader's moves only when it is written to: see position.
	pos uint64
	// opened is the head on connecting. Up to there it reads history, from
	// which deleted statuses are withheld.
	opened uint64
	end    uint64
	// skipFirstGap goes on past trimmed history until the first page. It is for
	// a start at the oldest event, which retention may take at any moment.
	skipFirstGap bool

	live bool
	// listed is set while the hub's list of readers behind has this one.
	listed bool
	// nextTime is about when the next event of a reader that is behind arrived.
	nextTime  int64
	restUntil time.Time
	// window is how many events the reader is likely to take in one round, and served its last round.
	window int
	served uint64
}

// position is the last event that the reader has had or passed over.
func (r *reader) position() uint64 {
	if r.live {
		return max(r.pos, r.shard.level)
	}
	return r.pos
}

func (r *reader) journal() storage.Journal { return r.stream.feed.journal() }

func (r *reader) inHistory() bool { return r.pos < r.opened }

// mayGoLive reports whether the reader is level. One with an end never goes
// live, so that only the replay has to look for ends.
func (r *reader) mayGoLive() bool {
	s := r.stream
	return r.pos >= r.shard.level && !r.inHistory() && r.end == noEnd && s.endTime == 0 && !s.feed.costly && !s.feed.changing()
}

// done reports whether the reader has had all of its range.
func (r *reader) done() bool {
	state := &r.shard.state
	return r.pos >= r.end || r.stream.endTime != 0 && state.Now >= r.stream.endTime && r.pos >= state.Head
}

// awaitsTail reports whether the reader can take nothing until the level rises.
// History waits for the tail to pass the stream's opening in every shard, so
// that the node knows each tombstone from before it.
func (r *reader) awaitsTail() bool {
	if !r.inHistory() {
		return r.pos >= r.shard.level
	}
	for i := range r.stream.readers {
		if other := &r.stream.readers[i]; other.opened > other.shard.level {
			return true
		}
	}
	return false
}

// ready reports whether the reader can take a page of the replay now.
func (r *reader) ready(now time.Time) bool {
	return !r.stream.closed && !r.live && !r.stream.blocked() && !now.Before(r.restUntil) &&
		r.pos < r.end && r.pos >= r.shard.trimmed(r.journal()) && !r.awaitsTail() && !r.stream.feed.changing()
}

// limit returns the last event of a page that the reader may have.
func (r *reader) limit(p *page) uint64 {
	if endTime := r.stream.endTime; endTime != 0 {
		if i := sort.Search(len(p.events), func(i int) bool { return p.events[i].Time >= endTime }); i < len(p.events) {
			r.end = min(r.end, p.events[i].Seq-1)
		}
	}
	if r.inHistory() {
		return min(p.last, r.end, r.opened)
	}
	return min(p.last, r.end)
}

func (r *reader) setLive(live bool) {
	switch s := r.stream; {
	case live && !r.live:
		s.hub.enrol(s.feed, liveLane, 1)
		s.slow = false
	case !live && r.live:
		s.hub.enrol(s.feed, liveLane, -1)
	}
	r.live = live
}

// fallBehind hands a reader that has had everything through pos to the replay.
func (r *reader) fallBehind(pos uint64) {
	h := r.stream.hub
	r.pos = pos
	r.setLive(false)
	if !r.listed {
		r.listed = true
		h.behind = append(h.behind, r)
	}
	h.wakeReplay()
}

// lag is how far the reader is behind the head.
func (r *reader) lag() storage.Lag {
	if r.live || r.pos >= r.shard.head() {
		return storage.Lag{}
	}
	return storage.Lag{Events: r.shard.head() - r.pos, Millis: r.shard.age(r.nextTime).Milliseconds()}
}
