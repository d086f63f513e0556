package storage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestCallersWhoWaitShareTheNextCall(t *testing.T) {
	for name, test := range map[string]struct {
		first    error
		calls    [][]int
		failures int
	}{
		"after an answer":    {nil, [][]int{{0}, {1, 2}, {3}}, 0},
		"after a refusal":    {ErrFull, [][]int{{0}, {1, 2}, {3}}, 1},
		"after a time limit": {ErrUnavailable, [][]int{{0}}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var line queue[int]
				var calls [][]int
				answer := make(chan error)
				serve := func(_ context.Context, waiting []int) (int, error) {
					served := min(2, len(waiting))
					calls = append(calls, slices.Clone(waiting[:served]))
					return served, <-answer
				}
				var callers sync.WaitGroup
				errs := make([]error, 4)
				for i := range errs {
					callers.Go(func() { errs[i] = line.do(t.Context(), i, serve) })
					synctest.Wait()
				}
				answer <- test.first
				close(answer)
				callers.Wait()
				failed := slices.DeleteFunc(errs, func(err error) bool { return err == nil || !errors.Is(err, test.first) })
				if !slices.EqualFunc(calls, test.calls, slices.Equal) || len(failed) != test.failures {
					t.Errorf("the calls were %v, and %d callers failed", calls, len(failed))
				}
			})
		})
	}
}
