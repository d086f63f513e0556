package filters

import "slices"

// maxScanned is the most alternatives that are quicker tried in turn than looked up.
const maxScanned = 12

// list is the alternatives of one parameter, with an index of their own, so
// that judging a status does not cost more for a longer list.
type list struct {
	anyOf
	index Index[struct{}]
	// needsContent is set if ids say nothing about any alternative.
	needsContent bool
}

func newList(alternatives anyOf) condition {
	if len(alternatives) <= maxScanned {
		return group(alternatives)
	}
	l := &list{anyOf: alternatives, needsContent: !slices.ContainsFunc(alternatives, readsIDs)}
	for _, alternative := range alternatives {
		l.index.add(alternative, struct{}{})
	}
	l.index.planner = planner{}
	return l
}

func (l *list) holds(s *Subject) bool {
	found := false
	l.index.propose(s, func(e *Entry[struct{}]) bool {
		found = e.condition.holds(s)
		return !found
	})
	return found
}
