package filters

import "slices"

// maxScanned is the most alternatives that are quicker tried in turn than looked up.
const maxScanned = 12

// list is the alternatives of one parameter, with an index of their own, so
// that judging a status does not cost more for a longer list.
type list struct {
	anyOf
	postings postings[struct{}]
	// needsContent is set if ids say nothing about any alternative.
	needsContent bool
}

func newList(alternatives anyOf) condition {
	if len(alternatives) <= maxScanned {
		return group(alternatives)
	}
	l := &list{anyOf: alternatives, needsContent: !slices.ContainsFunc(alternatives, readsIDs)}
	var p planner
	p.learn()
	for _, alternative := range alternatives {
		l.postings.add(&Entry[struct{}]{condition: alternative}, p.planFilter(alternative))
	}
	return l
}

func (l *list) holds(s *Subject) bool {
	found := false
	l.postings.search(s, func(struct{}) bool { return true }, func(struct{}) bool {
		found = true
		return false
	})
	return found
}
