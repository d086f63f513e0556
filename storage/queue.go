package storage

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"firehose/storage/cores"
)

// maxLooks bounds how often a call waits for the network to bring more callers.
const maxLooks = 3

// queue makes one call to Redis for all the callers that came while the last
// was under way. So the busier or slower Redis is, the more share each call,
// and nobody gets an answer from before they asked.
//
// It has no goroutine: the first caller in line does the work, and wakes the next.
type queue[Call any] struct {
	mu    sync.Mutex
	calls []Call
	turns []*turn
	// crowded is set if the last call was shared.
	crowded bool
}

// turn is a caller's place in line. Unless served is set when wake closes, the caller is first.
type turn struct {
	wake   chan struct{}
	served bool
	err    error
}

// server answers some of the waiting calls, from the first on, and says how many.
type server[Call any] func(ctx context.Context, waiting []Call) (served int, err error)

// do returns once a server, the caller's own or another's, has answered call.
// It does not end with ctx, since others may depend on it: serve must bound its own time.
func (q *queue[Call]) do(ctx context.Context, call Call, serve server[Call]) (err error) {
	own := &turn{wake: make(chan struct{})}
	q.mu.Lock()
	q.calls, q.turns = append(q.calls, call), append(q.turns, own)
	first := len(q.turns) == 1
	q.mu.Unlock()
	if !first {
		if <-own.wake; own.served {
			return own.err
		}
	}

	waiting := q.gather()
	served := 1
	defer func() { q.pass(served, err) }() // A panic must not stop the line.
	served, err = serve(context.WithoutCancel(ctx), waiting)
	return err
}

// gather returns the waiting calls, once those have joined whose requests have
// arrived. A lone caller waits only for goroutines that can run already.
func (q *queue[Call]) gather() (waiting []Call) {
	for looks := 0; ; looks++ {
		runtime.Gosched()
		q.mu.Lock()
		before, crowded := len(waiting), q.crowded
		waiting = q.calls
		q.mu.Unlock()
		if !crowded || len(waiting) == before || looks == maxLooks {
			return waiting
		}
		cores.Yield()
	}
}

// pass lets those go that have been served, and wakes the next.
func (q *queue[Call]) pass(served int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if errors.Is(err, ErrUnavailable) {
		served = len(q.turns) // Each would wait out the same timeout in turn.
	}
	q.crowded = served > 1
	for _, other := range q.turns[1:served] {
		other.served, other.err = true, err
		close(other.wake)
	}
	q.calls, q.turns = slices.Delete(q.calls, 0, served), slices.Delete(q.turns, 0, served)
	if len(q.turns) > 0 {
		close(q.turns[0].wake)
	}
}
