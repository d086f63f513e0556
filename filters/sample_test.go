package filters

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"firehose/storage/status"
)

// drawn returns which of count ids a query takes. Like real ids, they have constant low bits.
func drawn(t *testing.T, query string, count int) (taken []int) {
	f := mustQuery(t, query).Filter
	var s Subject
	for i := 1; i <= count; i++ {
		s.Reset(&status.Event{Kind: status.KindStatus, ID: status.ID(i) << 22, Author: status.ID(1 + i%10)})
		if f.Match(&s) {
			taken = append(taken, i)
		}
	}
	return taken
}

const population = 100_000

func shared(a, b []int) int {
	return len(a) + len(b) - len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))))
}

func expectShare(t *testing.T, what string, got int, share float64) {
	t.Helper()
	if want := share * population; math.Abs(float64(got)-want) > 4*math.Sqrt(want) {
		t.Errorf("%s has %d of %d, want about %.0f", what, got, population, want)
	}
}

func TestSamplesAreUniformNestedAndIndependent(t *testing.T) {
	small, large, seeded := drawn(t, "percent=0.5", population), drawn(t, "percent=20", population), drawn(t, "percent=20&seed=a", population)
	expectShare(t, "the small sample", len(small), 0.005)
	expectShare(t, "the large sample", len(large), 0.2)
	expectShare(t, "the overlap of two seeds", shared(large, seeded), 0.04)
	if shared(small, large) != len(small) || !slices.Equal(large, drawn(t, "?rule=sample:20", population)) {
		t.Error("the samples without a seed are not one nested family")
	}
}

func TestPartitionsSplitEvenly(t *testing.T) {
	var all []int
	for number := 1; number <= 4; number++ {
		taken := drawn(t, fmt.Sprintf("partition=%d&partitions=4", number), population)
		expectShare(t, "a partition", len(taken), 0.25)
		all = append(all, taken...)
	}
	if len(all) != population || shared(all, nil) != 0 {
		t.Error("the partitions overlap or leave a gap")
	}
}

func TestDrawsNeverChange(t *testing.T) {
	for query, want := range map[string]string{
		"percent=25":                  "[2 3 5 10 12 14 21 25 29]",
		"percent=25&seed=a":           "[2 4 5 8 17 24 30]",
		"percent=25&sample_by=author": "[7 17 27]",
		"partition=2&partitions=4":    "[3 4 5 6 12 21 29]",
	} {
		if got := fmt.Sprint(drawn(t, query, 30)); got != want {
			t.Errorf("%s takes %s, want %s", query, got, want)
		}
	}
}

func TestTheSampleDependsOnTheSecret(t *testing.T) {
	if newDraw([]byte("one"), "", false) == newDraw([]byte("two"), "", false) {
		t.Error("two secrets give one key")
	}
}

func TestPopularStatusesHaveTheirOwnRate(t *testing.T) {
	f := mustQuery(t, "percent=0.001&hot_percent=100&hot_followers=50").Filter
	for line, want := range map[string]bool{
		`{"text":"","user":{"id":7,"followers_count":49}}`:                               false,
		`{"text":"","user":{"id":7,"followers_count":50}}`:                               true,
		`{"text":"","user":{"id":7},"retweeted_status":{"user":{"followers_count":50}}}`: true,
		`{"text":"","user":{"id":7},"quoted_status":{"user":{"followers_count":50}}}`:    false,
	} {
		if judge(t, f, parseEvent(t, line)) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
