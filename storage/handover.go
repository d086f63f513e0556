package storage

import (
	"slices"
	"sync"
)

const (
	maxHandoverBytes   = 8 << 20
	maxHandoverCommits = 256
)

// handover passes the events that this node commits to its own tail, which
// then need not unpack and parse them again. Redis still says whether and
// where they were logged, so losing one costs only time.
type handover struct {
	mu      sync.Mutex
	commits []handedOver
	bytes   int
}

type handedOver struct {
	nonce  string
	events []Event
	bytes  int
}

// put gives up events: the caller must not touch them again.
func (h *handover) put(nonce string, events []Event, bytes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commits = append(h.commits, handedOver{nonce, events, bytes})
	h.bytes += bytes
	for h.bytes > maxHandoverBytes || len(h.commits) > maxHandoverCommits {
		h.drop(1)
	}
}

// take returns the events of a commit, or nil. Those before it were never logged.
func (h *handover) take(nonce string) []Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.commits, func(c handedOver) bool { return c.nonce == nonce })
	if i < 0 {
		return nil
	}
	events := h.commits[i].events
	h.drop(i + 1)
	return events
}

func (h *handover) drop(n int) {
	for _, commit := range h.commits[:n] {
		h.bytes -= commit.bytes
	}
	h.commits = slices.Delete(h.commits, 0, n)
}
