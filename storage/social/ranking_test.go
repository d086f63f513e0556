package social

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestARankingIsTheStartOfAFullSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.MapOfN(rapid.Int(), rapid.Uint64Range(1, 4), 0, 200).Draw(t, "counts")
		length := rapid.IntRange(1, 20).Draw(t, "length")
		want := slices.Sorted(maps.Keys(counts))
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
		got := ranking(maps.All(counts), uint64(length))
		if !slices.EqualFunc(got, window(want, 0, length), func(g tally[int], key int) bool { return g == tally[int]{key, counts[key]} }) {
			t.Fatalf("got %v, want the first %d of %v", got, length, want)
		}
	})
}
