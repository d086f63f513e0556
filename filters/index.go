package filters

// Index finds the filters that match an event, at a cost that follows the
// matches and not the number of filters. The zero value is empty.
//
// It has no lock. Any number of goroutines may call Match, each with its own
// Subject, while none calls Add or Remove.
type Index[T any] struct {
	// Each entry is in one of these three.
	postings postings[T]
	banks    banks[T]
	lottery  lottery[T]

	planner planner
}

// Entry is a filter's membership of an Index.
type Entry[T any] struct {
	value     T
	condition condition
	// id tells entries apart within one search.
	id key
	// rest is what must hold beside the alternative of one of the places.
	rest   allOf
	places []place
	// leave takes the entry out, if it is not among the postings.
	leave func()
}

// Add puts a filter in the index. A nil filter matches everything.
func (x *Index[T]) Add(f Filter, value T) *Entry[T] {
	c := rootOf(f)
	e := &Entry[T]{value: value, condition: c}
	if f, ok := f.(*large); ok {
		e.leave = x.banks.add(e, f)
	} else if m := sampleIn(c); m != nil && !anchored(c) {
		e.leave = x.lottery.add(e, m)
	} else {
		x.planner.learn()
		x.postings.add(e, x.planner.planFilter(c))
	}
	return e
}

// Remove takes an entry out. Removing it again does nothing.
func (x *Index[T]) Remove(e *Entry[T]) {
	if e.leave != nil {
		e.leave()
		e.leave = nil
	}
	if x.postings.remove(e); x.postings.sources == 0 {
		x.postings, x.planner = postings[T]{}, planner{}
	}
}

// Match calls visit once for each entry whose filter matches, in no set order.
// If wanted is not nil, it is asked each time before some of an entry's filter
// is run, and an entry that it turns down is skipped. Neither function may change the index.
func (x *Index[T]) Match(s *Subject, wanted func(T) bool, visit func(T)) {
	if wanted == nil {
		wanted = func(T) bool { return true }
	}
	judge := func(e *Entry[T]) {
		if wanted(e.value) && matches(e.condition, s) {
			visit(e.value)
		}
	}
	x.lottery.propose(s, judge)
	x.banks.propose(s, judge)
	x.postings.search(s, wanted, func(value T) bool {
		visit(value)
		return true
	})
}
