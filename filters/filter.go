// Package filters decides which events a stream carries. It does no I/O.
//
// Stream parameters (Parse) and rules (ParseRule) compile to the same tree of
// conditions, which never changes and may be shared between goroutines. A
// Subject holds one event, read only as far as some condition asks. An Index
// finds the matching filters among many: it proposes, and the filter's own
// conditions decide, so that Index.Match and Filter.Match cannot disagree.
//
// The index keeps a filter in one of three ways: under its keys (plan.go,
// postings.go), in a bank if it has very many (bank.go), or in the lottery if
// it has none and takes a sample (lottery.go).
package filters

import (
	"slices"
	"strings"
)

// Filter selects events.
type Filter interface {
	// Match reports whether a stream with this filter carries the event.
	Match(*Subject) bool
	root() condition
}

// condition is a node of a filter.
type condition interface {
	// holds judges a status. For a delete without its original, see judgeIDs.
	holds(*Subject) bool
	// String spells the condition as in a rule.
	String() string
}

// selector is a condition that picks statuses out by a word, a person, a link
// or a place, and so has keys. Any other leaf only narrows.
type selector interface {
	condition
	plan(*planner) plan
}

type compiled struct{ condition }

func (c compiled) Match(s *Subject) bool { return matches(c.condition, s) }
func (c compiled) root() condition       { return c.condition }

// rootOf returns the conditions of f. A nil filter asks for nothing.
func rootOf(f Filter) condition {
	if f == nil {
		return allOf(nil)
	}
	return f.root()
}

func matches(c condition, s *Subject) bool {
	if s.idsOnly {
		return judgeIDs(c, s) >= presumed
	}
	return c.holds(s)
}

type (
	allOf []condition
	anyOf []condition
	// not wraps only leaves, because negate pushes it through groups.
	not struct{ leaf condition }
)

// group returns the group of members, or its only member.
func group[G interface {
	allOf | anyOf
	condition
}](members G) condition {
	if len(members) == 1 {
		return members[0]
	}
	return members
}

func negate(c condition) condition {
	switch c := c.(type) {
	case allOf:
		return anyOf(negateEach(c))
	case anyOf:
		return allOf(negateEach(c))
	case not:
		return c.leaf
	}
	return not{c}
}

func negateEach(members []condition) []condition {
	negated := make([]condition, len(members))
	for i, member := range members {
		negated[i] = negate(member)
	}
	return negated
}

func (all allOf) holds(s *Subject) bool {
	for _, member := range all {
		if !member.holds(s) {
			return false
		}
	}
	return true
}

func (alternatives anyOf) holds(s *Subject) bool {
	for _, member := range alternatives {
		if member.holds(s) {
			return true
		}
	}
	return false
}

func (n not) holds(s *Subject) bool { return !n.leaf.holds(s) }

func (all allOf) String() string {
	return spell(all, " ", func(member condition) string {
		if _, isChoice := alternativesOf(member); isChoice {
			return "(" + member.String() + ")"
		}
		return member.String()
	})
}

func (alternatives anyOf) String() string { return spell(alternatives, " OR ", condition.String) }
func (n not) String() string              { return "-" + n.leaf.String() }

func spell(members []condition, separator string, spellOne func(condition) string) string {
	var spelled []string
	for _, member := range members[:min(len(members), maxExplained)] {
		spelled = append(spelled, spellOne(member))
	}
	if len(members) > maxExplained {
		spelled = append(spelled, "…")
	}
	return strings.Join(spelled, separator)
}

// anchored reports whether every match of c is a match of some selector in it.
func anchored(c condition) bool {
	switch c := c.(type) {
	case allOf:
		return slices.ContainsFunc(c, anchored)
	case anyOf:
		return !slices.ContainsFunc(c, func(member condition) bool { return !anchored(member) })
	case *list:
		return anchored(c.anyOf)
	}
	_, ok := c.(selector)
	return ok
}
