package stream

import (
	"slices"
	"time"

	"firehose/filters"
	"firehose/storage"
	"firehose/storage/status"
	"firehose/stream/wire"
)

// lane tells the two kinds of round apart, since one may pause for the other.
type lane uint8

const (
	liveLane lane = iota
	replayLane
	laneCount
)

// A feed keeps a list of hits this long between rounds. Longer ones are rare, and feeds are many.
const maxKeptHits = 64

// round is one page on its way to the streams of a lane.
type round struct {
	lane  lane
	shard *shard
	page  page
	// touched holds the feeds that have hits, and members the readers to write to.
	touched []*feed
	members []*reader
	// costly holds the feeds that audit has found in this round.
	costly []*feed
	audit  audit

	// What the round knows of the event that it is matching.
	event       *storage.Event
	subject     filters.Subject
	shaped      [wire.Compliance + 1]string
	matchedSets []*ruleSet
}

func (r *round) reset() {
	for _, feed := range r.touched {
		own := &feed.lanes[r.lane]
		clear(own.hits)
		if own.hits = own.hits[:0]; cap(own.hits) > maxKeptHits*len(feed.streams) {
			own.hits = nil
		}
	}
	clear(r.touched)
	clear(r.members)
	clear(r.page.events)
	r.touched, r.members, r.costly, r.event = r.touched[:0], r.members[:0], nil, nil
}

// serves reports whether a feed has a stream in this round.
func (r *round) serves(feed *feed) bool { return feed.lanes[r.lane].members > 0 }

// wants reports whether a feed's filter decides about the current event.
func (r *round) wants(feed *feed) bool {
	return r.serves(feed) && (r.event.Kind == status.KindStatus || feed.Deletes == MatchingDeletes)
}

// hit gives the current event to a feed, with the stored rules that it matches.
func (r *round) hit(feed *feed, rules string) {
	own := &feed.lanes[r.lane]
	if len(own.hits) == 0 {
		r.touched = append(r.touched, feed)
	}
	own.hits = append(own.hits, hit{r.event, r.shape(feed.Shape, rules != ""), rules})
}

// shape returns the current event's JSON for a feed, made once for all of them.
func (r *round) shape(shape wire.Shape, namesRules bool) string {
	if shape == wire.V1 && !namesRules {
		return r.event.JSON
	}
	switch shaped := &r.shaped[shape]; {
	case *shaped != "":
	case shape == wire.V1:
		*shaped = r.event.JSONWithout(matchingRulesMember) // Archives have one of their own.
	default:
		*shaped = shape.Of(&r.event.Event, r.event.Time)
	}
	return r.shaped[shape]
}

// match sorts a round's page into the hits of its feeds. It cuts the page short
// once it has taken budget, and in the live lane after a change of rules, which it returns.
func (h *Hub) match(r *round, budget time.Duration) (change *storage.Event) {
	everyStatus, everyDelete := r.served(h.everyStatus), r.served(h.everyDelete)
	indexed := len(h.feeds) > len(h.everyStatus) && (r.lane == liveLane || r.hasIndexedMember())
	wanted, found := r.wanted, r.found
	started := time.Now()
	var spent time.Duration
	for i, event := range r.page.events {
		if spent > budget {
			r.page.cutAfter(i - 1)
			break
		}
		r.event, r.shaped = event, [len(r.shaped)]string{}
		subject := &event.Event
		switch {
		case event.Kind == status.KindRules && r.lane == liveLane && r.shard.index == 0:
			r.page.cutAfter(i)
			return event
		case event.Kind == status.KindRules || r.shard.IsCopy(subject):
			continue
		case event.Kind.IsRemoval():
			r.matchEveryDelete(everyDelete)
			if subject = r.shard.routeOf(event); subject == nil {
				r.hitAll(h.feeds)
				continue
			}
		}
		for _, feed := range everyStatus {
			if r.wants(feed) {
				r.hit(feed, "")
			}
		}
		if indexed {
			r.subject.Reset(subject)
			h.index.Match(&r.subject, wanted, found)
			now := time.Since(started)
			r.costly, spent = append(r.costly, r.audit.finish(now-spent, len(subject.JSON))...), now
			r.hitRuleFeeds()
		}
	}
	return nil
}

func (r *round) wanted(t target) bool {
	if r.audit.active {
		r.audit.judge(t)
	}
	if t.rule == nil {
		return r.wants(t.feed)
	}
	return slices.ContainsFunc(t.rule.set.feeds, r.wants)
}

func (r *round) found(t target) {
	if r.audit.active {
		r.audit.judge(target{}) // Shaping the event is no cost of this filter's.
	}
	if t.rule == nil {
		r.hit(t.feed, "")
		return
	}
	matched := &t.rule.set.matched[r.lane]
	if len(*matched) == 0 {
		r.matchedSets = append(r.matchedSets, t.rule.set)
	}
	*matched = append(*matched, t.rule)
}

// hitRuleFeeds gives the current event, once, to the feeds of each set in which rules have matched.
func (r *round) hitRuleFeeds() {
	for _, set := range r.matchedSets {
		matched, rules := set.matched[r.lane], ""
		if r.event.Kind == status.KindStatus {
			rules = matchingRules(matched)
		}
		for _, feed := range set.feeds {
			if r.wants(feed) && r.passes(feed) {
				r.hit(feed, rules)
			}
		}
		clear(matched)
		set.matched[r.lane] = matched[:0]
	}
	clear(r.matchedSets)
	r.matchedSets = r.matchedSets[:0]
}

// passes applies a filter that only narrows, and so is not in the index.
func (r *round) passes(feed *feed) bool { return feed.Filter == nil || feed.Filter.Match(&r.subject) }

// routeOf returns what filters judge a delete by: its original, or else its
// own ids. It is nil if the original has been trimmed since, when nobody can
// tell which streams had it.
func (s *shard) routeOf(event *storage.Event) *status.Event {
	switch {
	case event.Origin == 0:
		return &event.Event
	case event.Origin <= s.trimmed(storage.Events):
		return nil
	default:
		return event.Original
	}
}

func (r *round) matchEveryDelete(feeds []*feed) {
	r.subject.Reset(&r.event.Event)
	for _, feed := range feeds {
		if feed.Deletes == AllDeletes || r.passes(feed) {
			r.hit(feed, "")
		}
	}
}

func (r *round) hitAll(feeds map[feedKey]*feed) {
	for _, feed := range feeds {
		if r.wants(feed) {
			r.hit(feed, "")
		}
	}
}

func (r *round) served(feeds map[*feed]struct{}) (served []*feed) {
	for feed := range feeds {
		if r.serves(feed) {
			served = append(served, feed)
		}
	}
	return served
}

// hasIndexedMember spares a replay of everything the parsing that other streams' filters would need.
func (r *round) hasIndexedMember() bool {
	for _, member := range r.members {
		if feed := member.stream.feed; feed.entry != nil || feed.rules != nil {
			return true
		}
	}
	return false
}
