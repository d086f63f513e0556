package corpus

import "slices"

// Selection is a subset of a corpus: the indexes of its bodies, ascending.
type Selection []int

var everything = func() Selection {
	all := make(Selection, Size)
	for index := range all {
		all[index] = index
	}
	return all
}()

// Everything selects every status. Callers share the result, and must not change it.
func Everything() Selection { return everything }

// Rank returns how many selected statuses come before seq, and whether seq is one.
func (s Selection) Rank(seq int) (rank int, selected bool) {
	if len(s) == Size {
		return seq, true
	}
	rank, selected = slices.BinarySearch(s, seq%Size)
	return seq/Size*len(s) + rank, selected
}

// add takes indexes in ascending order, and ignores a repeat.
func (s *Selection) add(index int) {
	if len(*s) == 0 || (*s)[len(*s)-1] != index {
		*s = append(*s, index)
	}
}

func (s Selection) has(index int) bool {
	_, found := slices.BinarySearch(s, index)
	return found
}

func union(selections ...Selection) Selection {
	all := slices.Concat(selections...)
	slices.Sort(all)
	return slices.Compact(all)
}
