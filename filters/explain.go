package filters

import (
	"fmt"
	"strings"

	"firehose/filters/text"
)

// maxExplained caps how many members of one group an explanation shows.
const maxExplained = 100

// Explanation is the verdict on one condition of a filter, and on those it consists of.
type Explanation struct {
	// Condition is in rule syntax, with terms folded and negation moved inside groups.
	Condition string `json:"condition"`
	Matched   bool   `json:"matched"`
	// FoundIn says where a term stands: text, link, hashtag, mention or cashtag,
	// after "reposted" or "quoted" if it is in such a status. For a negated term
	// it says why that failed.
	FoundIn string `json:"found_in,omitempty"`
	// Note adds what rule syntax cannot say about a stream parameter.
	Note string `json:"note,omitempty"`
	// All must each match; of Any, one must.
	All []Explanation `json:"all,omitempty"`
	Any []Explanation `json:"any,omitempty"`
	// Omitted counts the members left out of a long group. Those that settle its verdict are kept.
	Omitted int `json:"omitted,omitempty"`
}

// Explain says whether and why a filter matches.
func Explain(f Filter, s *Subject) Explanation {
	if f == nil {
		return Explanation{Matched: true, Note: "there is no filter, so every status matches"}
	}
	return explain(f.root(), s)
}

func explain(c condition, s *Subject) Explanation {
	e := Explanation{Condition: c.String(), Matched: matches(c, s), Note: noteOn(c)}
	if alternatives, ok := alternativesOf(c); ok {
		e.Any, e.Omitted = explainMembers(alternatives, s, true)
	} else if all, ok := c.(allOf); ok {
		e.All, e.Omitted = explainMembers(all, s, false)
	}
	if negation, ok := c.(not); ok {
		c = negation.leaf
	}
	if t, ok := c.(term); ok && !s.idsOnly {
		e.FoundIn = foundIn(t, s)
	}
	return e
}

// explainMembers shows, of a long group, only members whose verdict is the one that settles it.
func explainMembers(members []condition, s *Subject, settling bool) (shown []Explanation, omitted int) {
	for _, member := range members {
		if len(members) <= maxExplained || len(shown) < maxExplained && matches(member, s) == settling {
			shown = append(shown, explain(member, s))
		}
	}
	return shown, len(members) - len(shown)
}

// alternativesOf returns the members of a condition that a rule would write with OR.
func alternativesOf(c condition) (anyOf, bool) {
	switch c := c.(type) {
	case anyOf:
		return c, true
	case *list:
		return c.anyOf, true
	case *people:
		if c.relation == byFollowing {
			return c.spelledOut(), true
		}
	case languages:
		return c.spelledOut(), len(c) > 1
	}
	return nil, false
}

var (
	ownerNames = [...]string{repostedStatus: "reposted ", quotedStatus: "quoted "}
	kindNames  = [...]string{0: "text", text.Hashtag: "hashtag", text.Mention: "mention", text.Cashtag: "cashtag", text.Link: "link"}
)

func foundIn(t term, s *Subject) string {
	d, span, found := t.find(s)
	if !found {
		return ""
	}
	return ownerNames[d.partAt(span.Start).owner] + kindNames[d.entityAround(span)]
}

func noteOn(c condition) string {
	var notes []string
	switch c := c.(type) {
	case *area:
		return [...]string{placeOverlaps: "a place counts if it overlaps", placeWithin: "", placeIgnored: "places do not count"}[c.places]
	case *sample:
		if c.byAuthor {
			notes = append(notes, "drawn by author")
		}
		if c.hotPercent != c.percent {
			notes = append(notes, fmt.Sprintf("%g%% from %d followers up", c.hotPercent, c.hotFollowers))
		}
	}
	return strings.Join(notes, "; ")
}
