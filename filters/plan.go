package filters

import (
	"cmp"
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"firehose/storage/status"
)

// plan says where an index files a condition: every status that matches has
// the key of some probe, and passes that probe's guard.
type plan struct {
	probes []probe
	// odds ranks how often the probes will be hit; lower is better.
	odds float64
	// needs are keys that every match has, the rarest first.
	needs []need
	// claims are the keys of the authors named by members that were not chosen.
	claims []probe
	// rest must hold beside the alternative of a probe, if the probes have any.
	rest allOf
}

type probe struct {
	need
	guard guard
	// alternative is the member of a choice that the probe stands for. It is nil
	// if the condition is not filed under a choice.
	alternative condition
	identity    key
}

// identify returns a key that equal terms and boxes share, so that a search judges
// them once. It is 64 bits of a secretly seeded hash, too many to collide.
func identify(c condition) key {
	switch c := c.(type) {
	case *phrase:
		return key(maphash.Comparable(keySeed, c.wording))
	case *tag:
		return key(maphash.Comparable(keySeed, *c))
	case *area:
		return key(maphash.Comparable(keySeed, *c))
	case allOf:
		identity := everyKey
		for _, member := range c {
			identity = join(identity, identify(member))
		}
		return identity
	}
	return freshKey()
}

type need struct {
	key  key
	from source
	odds float64
}

const (
	guardSize = 4
	guardBits = 1 << 14
)

// guard stands for more keys that a match must have, as bits of
// Subject.present. It lies beside the key in the index, so that most near
// misses are turned away without touching their filter.
type guard struct {
	bits    [guardSize]uint16
	sources sourceSet
}

// guardBit is never 0, which marks an unused place.
func guardBit(k key) uint16 { return max(1, uint16(k>>32)%guardBits) }

// add takes a free place, if there is one.
func (g *guard) add(n need) {
	if free := slices.Index(g.bits[:], 0); free >= 0 && !slices.Contains(g.bits[:], guardBit(n.key)) {
		g.bits[free] = guardBit(n.key)
		g.sources |= 1 << n.from
	}
}

// narrow adds to each probe keys that every match has, the rarest first. A probe
// with a more common key changes places with the rarest, so "(the OR zebra) okapi"
// is filed under okapi guarded by the, and under zebra guarded by okapi.
func (p plan) narrow(needs []need) {
	moved := 0
	for i := range p.probes {
		probe := &p.probes[i]
		// A probe for an id stays, since deletes find the filter by it.
		movable := len(needs) > 0 && probe.from != fromAuthorID && probe.from != fromRelatedIDs
		if movable && needs[0].odds*float64(1+moved) < probe.odds {
			probe.guard.add(probe.need)
			probe.need = needs[0]
			moved++
		}
		for _, n := range needs {
			if n.key != probe.key {
				probe.guard.add(n)
			}
		}
	}
}

// guardGain is how strongly a conjunction prefers to be filed under a choice.
const guardGain = 1024

// price ranks the members of a conjunction. A choice has no needs, so it cannot
// guard another member's key. Filed under the choice, the conjunction is guarded
// by all the rest, and narrow still moves its common keys.
func (p plan) price() float64 {
	if len(p.needs) == 0 {
		return p.odds / guardGain
	}
	return p.odds
}

// rarest keeps as many needs as a probe and its guard can use.
func rarest(needs []need) []need {
	slices.SortFunc(needs, func(a, b need) int { return cmp.Or(cmp.Compare(a.odds, b.odds), cmp.Compare(a.key, b.key)) })
	return needs[:min(len(needs), 1+guardSize)]
}

// requireAll plans for a condition whose matches have all of some keys.
func requireAll(needs []need) plan {
	needs = rarest(needs)
	p := requireAny(needs[:1])
	p.needs = needs
	p.narrow(needs)
	return p
}

// requireAny plans for a condition whose matches have one of some keys.
func requireAny(needs []need) plan {
	p := plan{probes: make([]probe, len(needs))}
	for i, n := range needs {
		p.probes[i] = probe{need: n}
		p.odds += n.odds
	}
	if len(needs) == 1 {
		p.needs = needs
	}
	return p
}

// First guesses at how often a status has a key, next to a long word's 1.
const (
	oddsPerson   = 0.25
	oddsTag      = 0.5
	oddsCountry  = 32
	oddsLanguage = 256
	// oddsAdjacent scales the product of two words' odds.
	oddsAdjacent = 1.0 / 256
)

// wordOdds takes shorter words to be more common.
func wordOdds(word string) float64 {
	length := float64(min(utf8.RuneCountInString(word), 8))
	return 64 / (length * length)
}

const (
	demandCounters = 1 << 15
	// demandHalfLife is how many keys are counted before all counts are halved.
	demandHalfLife = 1 << 19
)

// planner chooses keys. An index never learns from statuses, since matching
// only reads it. But words that many filters name are common words, so the
// planner counts how often each key is asked for and avoids the busy ones.
type planner struct {
	// demand has a fixed size, so keys share counters. It is nil until learn.
	demand  *[demandCounters]uint16
	counted int
}

// learn makes the planner count from now on.
func (p *planner) learn() {
	if p.demand == nil {
		p.demand = new([demandCounters]uint16)
	}
}

// planFilter returns a plan whose probes are all the keys to file a filter under.
func (p *planner) planFilter(c condition) plan {
	if !anchored(c) {
		return plan{probes: []probe{{need: need{key: everyKey, from: fromNothing}}}}
	}
	chosen := p.plan(c)
	chosen.probes = append(chosen.probes, chosen.claims...)
	return chosen
}

func (p *planner) need(k key, from source, odds float64) need {
	if p.demand == nil {
		return need{k, from, odds}
	}
	count := &p.demand[k%demandCounters]
	*count = max(*count, *count+1)
	if p.counted++; p.counted%demandHalfLife == 0 {
		for i := range p.demand {
			p.demand[i] /= 2
		}
	}
	return need{k, from, odds * float64(1+int(*count))}
}

// plan takes an anchored condition. Its result has no more probes than the
// leaves have keys: a conjunction picks one member and never multiplies them out.
func (p *planner) plan(c condition) plan {
	switch c := c.(type) {
	case allOf:
		return p.planAll(c)
	case *list:
		return p.plan(c.anyOf)
	case anyOf:
		return p.planAny(c)
	}
	return c.(selector).plan(p)
}

func (p *planner) planAny(members anyOf) plan {
	union := plan{probes: make([]probe, 0, len(members))}
	for _, member := range members {
		each := p.plan(member)
		// A choice within a choice keeps its own alternatives.
		if each.probes[0].alternative == nil || len(each.rest) > 0 {
			identity := identify(member)
			for i := range each.probes {
				each.probes[i].alternative, each.probes[i].identity = member, identity
			}
		}
		union.probes = append(union.probes, each.probes...)
		union.claims = append(union.claims, each.claims...)
		union.odds += each.odds
	}
	return union
}

func (p *planner) planAll(members allOf) plan {
	var best plan
	var needs []need
	chosen := -1
	for i, member := range members {
		if languages, ok := member.(languages); ok {
			needs = append(needs, languages.needs(p)...)
		}
		if !anchored(member) {
			continue
		}
		each := p.plan(member)
		needs = append(needs, each.needs...)
		if chosen < 0 || each.price() < best.price() {
			best, chosen = each, i
		}
	}
	for i, member := range members {
		if i != chosen {
			best.claims = appendClaims(best.claims, member)
			if best.probes[0].alternative != nil {
				best.rest = append(best.rest, member)
			}
		}
	}
	best.needs = rarest(needs)
	best.narrow(best.needs)
	return best
}

// appendClaims files a filter under the authors that c names, for deletes alone: a
// delete that is judged by ids has no other key by which to find the filter.
func appendClaims(claims []probe, c condition) []probe {
	var members []condition
	switch c := c.(type) {
	case allOf:
		members = c
	case anyOf:
		members = c
	case *list:
		members = c.anyOf
	case *people:
		if c.relation&byAuthor != 0 {
			for _, id := range c.ids {
				claims = append(claims, probe{need: need{key: claimKey(id), from: fromAuthorID}})
			}
		}
	}
	for _, member := range members {
		claims = appendClaims(claims, member)
	}
	return claims
}

func claimKey(author status.ID) key { return join(saltClaim, key(author)) }
