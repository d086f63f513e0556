package filters

import (
	"math/bits"
	"slices"
)

// Index finds the filters that match an event, at a cost that follows the
// matches and not the number of filters. The zero value is empty.
//
// It has no lock. Any number of goroutines may call Match, each with its own
// Subject, while none calls Add or Remove.
type Index[T any] struct {
	postings table[posting[T]]
	// uses counts the postings of each source, so that Match asks a Subject for no other keys.
	uses    [sourceCount]int
	sources sourceSet
	planner planner
	added   key
}

// Entry is a filter's membership of an Index.
type Entry[T any] struct {
	condition condition
	value     T
	places    []place
	// id tells entries apart within one search.
	id key
}

// posting files an entry under one key. It and its place point at each other,
// so that it can be removed without a search.
type posting[T any] struct {
	entry *Entry[T]
	place int32
	guard guard
}

type place struct {
	key     key
	posting int32
	from    source
}

// Add puts a filter in the index, at the cost of its own keys. A nil filter matches everything.
func (x *Index[T]) Add(f Filter, value T) *Entry[T] { return x.add(rootOf(f), value) }

func (x *Index[T]) add(c condition, value T) *Entry[T] {
	probes := x.planner.probesFor(c)
	x.added++
	e := &Entry[T]{condition: c, value: value, places: make([]place, len(probes)), id: join(everyKey, x.added)}
	for i, p := range probes {
		at := x.postings.push(p.key, posting[T]{e, int32(i), p.guard})
		e.places[i] = place{p.key, int32(at), p.from}
		x.uses[p.from]++
		x.sources |= 1 << p.from
	}
	return e
}

// Remove takes an entry out, at the cost of its own keys. Removing it again does nothing.
func (x *Index[T]) Remove(e *Entry[T]) {
	for i := range e.places {
		x.unfile(e.places[i])
	}
	e.places = nil
	if x.sources == 0 {
		*x = Index[T]{}
	}
}

func (x *Index[T]) unfile(p place) {
	filed := x.postings.get(p.key)
	moved := filed[len(filed)-1]
	filed[p.posting] = moved
	moved.entry.places[moved.place].posting = p.posting
	x.postings.pop(p.key)
	if x.uses[p.from]--; x.uses[p.from] == 0 {
		x.sources &^= 1 << p.from
	}
}

// Match calls visit once for each entry whose filter matches, in no set order.
// If wanted is not nil, an entry that it turns down is skipped without being
// judged. Neither function may change the index.
func (x *Index[T]) Match(s *Subject, wanted func(T) bool, visit func(T)) {
	x.propose(s, func(e *Entry[T]) bool {
		if (wanted == nil || wanted(e.value)) && matches(e.condition, s) {
			visit(e.value)
		}
		return true
	})
}

// propose yields each entry that may match, once, until yield returns false.
func (x *Index[T]) propose(s *Subject, yield func(*Entry[T]) bool) {
	seen := s.beginSearch()
	defer s.endSearch()
	var room [lookAhead]slot[posting[T]]
	for sources := x.sources; sources != 0; sources &= sources - 1 {
		for keys := range slices.Chunk(s.keysFrom(source(bits.TrailingZeros16(uint16(sources)))), lookAhead) {
			hits := x.postings.lookUp(keys, &room)
			// Reading both ends of every list first lets their cache misses overlap.
			var guarded sourceSet
			for _, hit := range hits {
				guarded |= hit.list[0].guard.sources | hit.list[len(hit.list)-1].guard.sources
			}
			s.mark(guarded)
			for _, hit := range hits {
				if seen.add(hit.key) && !proposeEach(hit.list, s, seen, yield) {
					return
				}
			}
		}
	}
}

func proposeEach[T any](filed []posting[T], s *Subject, seen *keySet, yield func(*Entry[T]) bool) bool {
	for i := range filed {
		p := &filed[i]
		if s.passes(&p.guard) && (len(p.entry.places) == 1 || seen.add(p.entry.id)) && !yield(p.entry) {
			return false
		}
	}
	return true
}
