package filters

// lottery holds the filters that have no key and take a sample. Each seed costs
// a hash for every status, so all that the hash needs lies in one list, and a
// filter is touched only when the status is drawn.
type lottery[T any] []ticket[T]

type ticket[T any] struct {
	draw
	// percent is the most that the sample takes.
	percent float64
	entry   *Entry[T]
	// place is where the ticket stands, for its entry to find it by.
	place *int
}

// sampleIn returns a sample that all matches of c are in, or nil.
func sampleIn(c condition) *sample {
	all, _ := c.(allOf)
	for _, member := range all {
		if m := sampleIn(member); m != nil {
			return m
		}
	}
	m, _ := c.(*sample)
	return m
}

func (l *lottery[T]) add(e *Entry[T], m *sample) (leave func()) {
	place := new(len(*l))
	*l = append(*l, ticket[T]{m.draw, max(m.percent, m.hotPercent), e, place})
	return func() {
		tickets, last := *l, len(*l)-1
		tickets[*place] = tickets[last]
		*tickets[last].place = *place
		tickets[last] = ticket[T]{}
		*l = tickets[:last]
	}
}

func (l lottery[T]) propose(s *Subject, judge func(*Entry[T])) {
	for i := range l {
		// An event that lacks the id is left to the filter.
		if t := &l[i]; s.rank(t.draw) < t.percent || t.idOf(s.event) == 0 {
			judge(t.entry)
		}
	}
}
