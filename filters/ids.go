package filters

import "slices"

// verdict is what ids alone say about a condition, for a delete whose original
// is unknown. The delete is carried from presumed up. Of alternatives, the
// highest verdict counts.
type verdict uint8

const (
	// failed: the ids rule the status out.
	failed verdict = iota
	// unknown: a selector needs the content.
	unknown
	// presumed: a narrowing condition needs the content, and counts as met.
	presumed
	// passed: the ids meet a narrowing condition.
	passed
	// claimed: the filter asks for this author. All that stands beside that only narrows.
	claimed
)

// idReader is a leaf that ids may decide.
type idReader interface {
	judgeIDs(*Subject) verdict
}

func judgeIDs(c condition, s *Subject) verdict {
	switch c := c.(type) {
	case allOf:
		lowest, highest := passed, failed
		for _, member := range c {
			v := judgeIDs(member, s)
			lowest, highest = min(lowest, v), max(highest, v)
		}
		if lowest != failed && highest == claimed {
			return claimed
		}
		return lowest
	case anyOf:
		highest := failed
		for _, member := range c {
			highest = max(highest, judgeIDs(member, s))
		}
		return highest
	case *list:
		if c.needsContent {
			return unknown
		}
		return judgeIDs(c.anyOf, s)
	case not:
		if judgeIDs(c.leaf, s) >= passed {
			return failed
		}
		return presumed
	case idReader:
		return c.judgeIDs(s)
	case selector:
		return unknown
	}
	return presumed
}

// readsIDs reports whether judgeIDs might say anything but unknown.
func readsIDs(c condition) bool {
	switch c := c.(type) {
	case allOf:
		return slices.ContainsFunc(c, readsIDs)
	case idReader:
		return true
	case selector:
		return false
	}
	return true
}

func verdictOf(met bool) verdict {
	if met {
		return passed
	}
	return failed
}
