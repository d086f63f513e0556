package cores

import (
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachDoesEveryPartOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 1000} {
		calls := make([]int, n)
		Each(n, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d parts were called %v times", n, calls)
		}
	}
}

func TestAYieldLetsInWhatWaitsOnTheNetwork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	defer out.Close()
	var read atomic.Int64
	go func() {
		for one := make([]byte, 1); ; read.Add(1) {
			if _, err := in.Read(one); err != nil {
				return
			}
		}
	}()

	// The reader may be ready in the same look as the caller, and run after it.
	const sent = 100
	for range sent {
		if _, err := out.WriteString("x"); err != nil {
			t.Fatal(err)
		}
		Yield()
		Yield()
	}
	if got := read.Load(); got < sent/2 {
		t.Errorf("the reader has had %d of %d bytes", got, sent)
	}
}
