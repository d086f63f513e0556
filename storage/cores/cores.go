// Package cores shares the machine's cores: among the parts of one job, and
// between background work and live delivery. It imports nothing of ours.
package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Count is how many goroutines can run at once.
func Count() int { return runtime.GOMAXPROCS(0) }

// Each calls work with every number below n, on as many cores as that can use,
// and returns when all calls have. The caller's goroutine does its share.
func Each(n int, work func(i int)) {
	if n == 1 {
		work(0)
		return
	}
	var next atomic.Int64
	share := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, Count()) - 1 {
		others.Go(share)
	}
	share()
	others.Wait()
}
