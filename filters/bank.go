package filters

import (
	"math/bits"
	"slices"
)

// maxPostings is the most keys that a filter is filed under one by one, which
// stops all matching for about a microsecond each.
const maxPostings = 2048

// large is a filter with more keys than that. They are worked out as it is compiled, for a bank.
type large struct {
	compiled
	// keys are sorted, so that they go through a bank's pages in order.
	keys    []key
	sources sourceSet
}

func newFilter(c condition) Filter {
	probes := new(planner).planFilter(c).probes
	if len(probes) > maxPostings {
		return newLarge(c, probes)
	}
	return compiled{c}
}

func newLarge(c condition, probes []probe) *large {
	f := &large{compiled: compiled{c}, keys: make([]key, len(probes))}
	for i, p := range probes {
		f.keys[i] = p.key
		f.sources |= 1 << p.from
	}
	slices.Sort(f.keys)
	return f
}

const (
	bankSeats = 64
	// A bank has at least this many rows for each key of a filter. With four
	// rows to a key, one look-up in 400 at most then proposes the filter in vain.
	rowsPerKey = 16
	pageRows   = 512
)

// bank holds a Bloom filter for each of 64 large filters, side by side: each
// has one bit of every row. So a key is looked up in all of them at once, and
// adding a filter sets a few bits for each key and moves nothing.
type bank[T any] struct {
	pages   [][pageRows]uint64
	entries [bankSeats]*Entry[T]
	// taken has a bit for each seat in use.
	taken uint64
	// sources holds those of every filter that the bank has had.
	sources sourceSet
}

// rows returns the rows that stand for a key, which lie in one page of memory.
func (b *bank[T]) rows(k key) (_, _, _, _ *uint64) {
	number, _ := bits.Mul64(uint64(k), uint64(len(b.pages)))
	page := &b.pages[number]
	return &page[k%pageRows], &page[k>>9%pageRows], &page[k>>18%pageRows], &page[k>>27%pageRows]
}

// write sets a seat's bit in the rows of some keys to that of value.
func (b *bank[T]) write(keys []key, seat int, value uint64) {
	bit := uint64(1) << seat
	for _, k := range keys {
		w, x, y, z := b.rows(k)
		*w, *x, *y, *z = *w&^bit|value&bit, *x&^bit|value&bit, *y&^bit|value&bit, *z&^bit|value&bit
	}
}

// banks holds the large filters of an index, each with others of about its size.
type banks[T any] []*bank[T]

func (all *banks[T]) add(e *Entry[T], f *large) (leave func()) {
	pages := 1 << bits.Len(uint(len(f.keys)*rowsPerKey/pageRows))
	i := slices.IndexFunc(*all, func(b *bank[T]) bool { return len(b.pages) == pages && ^b.taken != 0 })
	if i < 0 {
		i, *all = len(*all), append(*all, &bank[T]{pages: make([][pageRows]uint64, pages)})
	}
	b := (*all)[i]
	seat := bits.TrailingZeros64(^b.taken)
	b.entries[seat], b.taken, b.sources = e, b.taken|1<<seat, b.sources|f.sources
	b.write(f.keys, seat, b.taken)
	return func() {
		if b.entries[seat], b.taken = nil, b.taken&^(1<<seat); b.taken != 0 {
			b.write(f.keys, seat, b.taken)
		} else {
			*all = slices.DeleteFunc(*all, func(other *bank[T]) bool { return other == b })
		}
	}
}

func (all banks[T]) propose(s *Subject, judge func(*Entry[T])) {
	for _, b := range all {
		var seats uint64
		for from := range b.sources.each {
			for _, k := range s.keysFrom(from) {
				w, x, y, z := b.rows(k)
				seats |= *w & *x & *y & *z
			}
		}
		for ; seats != 0; seats &= seats - 1 {
			judge(b.entries[bits.TrailingZeros64(seats)])
		}
	}
}
