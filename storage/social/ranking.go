package social

import (
	"cmp"
	"iter"
	"slices"
)

// tally is a key of a ranking, and its count.
type tally[K cmp.Ordered] struct {
	key   K
	count uint64
}

func (t tally[K]) compare(other tally[K]) int {
	if t.count != other.count {
		return cmp.Compare(other.count, t.count)
	}
	return cmp.Compare(t.key, other.key)
}

// ranking returns up to length keys by falling count, and equals in their own
// order. It sorts only those that could still be among them.
func ranking[K cmp.Ordered](counts iter.Seq2[K, uint64], length uint64) (best []tally[K]) {
	cut := func() {
		slices.SortFunc(best, tally[K].compare)
		best = best[:min(length, uint64(len(best)))]
	}
	var bar *tally[K]
	for key, count := range counts {
		if each := (tally[K]{key, count}); bar == nil || each.compare(*bar) < 0 {
			best = append(best, each)
		}
		if uint64(len(best)) == 2*length {
			cut()
			bar = new(best[length-1])
		}
	}
	cut()
	return best
}

// window returns up to count items after the first from.
func window[T any](items []T, from uint64, count int) []T {
	rest := items[min(from, uint64(len(items))):]
	return rest[:min(count, len(rest))]
}
