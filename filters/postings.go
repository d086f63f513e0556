package filters

import "slices"

// postings files entries under their keys. Adding or removing one costs its own keys.
type postings[T any] struct {
	table table[posting[T]]
	// uses counts the postings of each source, so that a search asks a Subject for no other keys.
	uses    [sourceCount]int
	sources sourceSet
}

// posting files an entry under one key. It and its place point at each other,
// so that it can be removed without a search.
type posting[T any] struct {
	entry *Entry[T]
	// alternative is the identity of the place's alternative, or 0.
	alternative key
	place       int32
	guard       guard
}

type place struct {
	key         key
	alternative condition
	posting     int32
	from        source
}

func (x *postings[T]) add(e *Entry[T], chosen plan) {
	e.id = freshKey()
	e.rest, e.places = chosen.rest, make([]place, len(chosen.probes))
	for i, p := range chosen.probes {
		at := x.table.push(p.key, posting[T]{e, p.identity, int32(i), p.guard})
		e.places[i] = place{p.key, p.alternative, int32(at), p.from}
		x.uses[p.from]++
		x.sources |= 1 << p.from
	}
}

func (x *postings[T]) remove(e *Entry[T]) {
	for i := range e.places {
		p := e.places[i]
		filed := x.table.get(p.key)
		moved := filed[len(filed)-1]
		filed[p.posting] = moved
		moved.entry.places[moved.place].posting = p.posting
		x.table.pop(p.key)
		if x.uses[p.from]--; x.uses[p.from] == 0 {
			x.sources &^= 1 << p.from
		}
	}
	e.places = nil
}

// search yields the value of each wanted entry that matches, once, until yield returns false.
func (x *postings[T]) search(s *Subject, wanted, yield func(T) bool) {
	notes := s.beginSearch()
	defer s.endSearch()
	var room [lookAhead]slot[posting[T]]
	for from := range x.sources.each {
		for keys := range slices.Chunk(s.keysFrom(from), lookAhead) {
			hits := x.table.lookUp(keys, &room)
			// Reading both ends of every list first lets their cache misses overlap.
			var guarded sourceSet
			for _, hit := range hits {
				guarded |= hit.list[0].guard.sources | hit.list[len(hit.list)-1].guard.sources
			}
			s.mark(guarded)
			for _, hit := range hits {
				if notes.add(hit.key) && !searchList(hit.list, s, notes, wanted, yield) {
					return
				}
			}
		}
	}
}

func searchList[T any](filed []posting[T], s *Subject, notes *notes, wanted, yield func(T) bool) bool {
	for i := range filed {
		if p := &filed[i]; s.passes(&p.guard) && p.judge(s, notes, wanted) && !yield(p.entry.value) {
			return false
		}
	}
	return true
}

// judge reports whether the posting is the first to show that its entry matches.
// Of a choice it runs one alternative, and that only once for all the filters that have it.
func (p *posting[T]) judge(s *Subject, notes *notes, wanted func(T) bool) bool {
	e := p.entry
	if p.alternative == 0 || s.idsOnly {
		return (len(e.places) == 1 || notes.add(e.id)) && wanted(e.value) && matches(e.condition, s)
	}
	note := notes.on(p.alternative)
	if *note == refuted || !wanted(e.value) {
		return false
	}
	if *note == blank {
		if *note = refuted; !e.places[p.place].alternative.holds(s) {
			return false
		}
		*note = noted
	}
	return notes.add(e.id) && e.rest.holds(s)
}
