package load

import (
	"slices"
	"testing"
	"time"
)

func TestP99LeavesOutOneSampleInAHundred(t *testing.T) {
	for count, want := range map[int]time.Duration{0: 0, 1: 1, 99: 99, 100: 99, 1000: 990} {
		var samples []time.Duration
		for i := range count {
			samples = append(samples, time.Duration(i+1))
		}
		slices.Reverse(samples)
		if got := p99(samples); got != want {
			t.Errorf("p99 of 1 to %d is %d, want %d", count, got, want)
		}
	}
}
