package stream

import (
	"slices"
	"time"

	"firehose/filters"
	"firehose/storage"
	"firehose/storage/status"
	"firehose/stream/wire"
)

// matcher finds the feeds that carry each event. It only reads the hub, whose
// lock its round holds, so several can work at once.
type matcher struct {
	hub   *Hub
	round *round
	audit audit
	// claims are in the order of their events. The round has had the first collected.
	claims    []claim
	collected int

	// What it knows of the event that it is matching.
	event   *storage.Event
	subject filters.Subject
	shaped  [wire.Compliance + 1]string
	rules   []*rule
}

// claim is a hit on its way to a feed.
type claim struct {
	feed *feed
	hit
}

// take matches the events of a round that no other matcher has taken, until budget has passed since started.
func (m *matcher) take(r *round, started time.Time, budget time.Duration) {
	m.round = r
	for spent := time.Since(started); ; {
		i := int(r.taken.Add(1)) - 1
		if i >= len(r.page.events) {
			return
		}
		r.takers[i] = m
		size := m.match(r.page.events[i])
		now := time.Since(started)
		m.audit.finish(now-spent, size)
		if spent = now; spent >= budget {
			return
		}
	}
}

// claimsOn returns the claims on the next of the events that the matcher has taken.
func (m *matcher) claimsOn(event *storage.Event) []claim {
	from := m.collected
	for m.collected < len(m.claims) && m.claims[m.collected].Event == event {
		m.collected++
	}
	return m.claims[from:m.collected]
}

func (m *matcher) reset() {
	m.claims, m.collected, m.round, m.event = emptied(m.claims), 0, nil, nil
}

// match claims an event for its feeds, and returns the size of what their filters had to read.
func (m *matcher) match(event *storage.Event) (size int) {
	r, subject := m.round, &event.Event
	if event.Kind == status.KindRules || r.shard.IsCopy(subject) {
		return 0
	}
	m.event, m.shaped = event, [len(m.shaped)]string{}
	use := m.hub.uses[r.lane]
	filtered := use.indexed > 0
	if event.Kind.IsRemoval() {
		m.matchEveryDelete()
		if filtered = use.routesDeletes > 0; filtered {
			if subject = r.routeOf(event); subject == nil {
				m.claimForAll()
				return 0
			}
		}
	}
	for _, feed := range r.everyStatus {
		if m.wants(feed) {
			m.claim(feed, "")
		}
	}
	if filtered {
		m.subject.Reset(subject)
		m.hub.index.Match(&m.subject, m.wanted, m.found)
		m.claimForRules()
	}
	return len(subject.JSON)
}

// wants reports whether a feed's filter decides about the current event.
func (m *matcher) wants(feed *feed) bool {
	return m.round.serves(feed) && (m.event.Kind == status.KindStatus || feed.Deletes == MatchingDeletes)
}

// passes applies a filter that only narrows, and so is not in the index.
func (m *matcher) passes(feed *feed) bool { return feed.Filter == nil || feed.Filter.Match(&m.subject) }

func (m *matcher) wanted(t target) bool {
	if m.audit.active {
		m.audit.judge(t)
	}
	if t.rule == nil {
		return m.wants(t.feed)
	}
	return slices.ContainsFunc(t.rule.set.feeds, m.wants)
}

func (m *matcher) found(t target) {
	if m.audit.active {
		m.audit.judge(target{}) // Shaping the event is no cost of this filter's.
	}
	if t.rule == nil {
		m.claim(t.feed, "")
	} else {
		m.rules = append(m.rules, t.rule)
	}
}

// claim gives the current event to a feed, with the stored rules that it matches.
func (m *matcher) claim(feed *feed, rules string) {
	m.claims = append(m.claims, claim{feed, hit{m.event, m.shape(feed.Shape, rules != ""), rules}})
}

// shape returns the current event's JSON for a feed, made once for all of them.
func (m *matcher) shape(shape wire.Shape, namesRules bool) string {
	if shape == wire.V1 && !namesRules {
		return m.event.JSON
	}
	switch shaped := &m.shaped[shape]; {
	case *shaped != "":
	case shape == wire.V1:
		*shaped = m.event.JSONWithout(matchingRulesMember) // Archives have one of their own.
	default:
		*shaped = shape.Of(&m.event.Event, m.event.Time)
	}
	return m.shaped[shape]
}

// claimForRules gives the current event, once, to the feeds of each set in which rules have matched.
func (m *matcher) claimForRules() {
	slices.SortFunc(m.rules, compareRules)
	for rest := m.rules; len(rest) > 0; {
		set, n := rest[0].set, 1
		for n < len(rest) && rest[n].set == set {
			n++
		}
		var named string
		if m.event.Kind == status.KindStatus {
			named = matchingRules(rest[:n])
		}
		for _, feed := range set.feeds {
			if m.wants(feed) && m.passes(feed) {
				m.claim(feed, named)
			}
		}
		rest = rest[n:]
	}
	m.rules = emptied(m.rules)
}

func (m *matcher) matchEveryDelete() {
	m.subject.Reset(&m.event.Event)
	for _, feed := range m.round.everyDelete {
		if feed.Deletes == AllDeletes || m.passes(feed) {
			m.claim(feed, "")
		}
	}
}

func (m *matcher) claimForAll() {
	for _, feed := range m.hub.feeds {
		if m.wants(feed) {
			m.claim(feed, "")
		}
	}
}
