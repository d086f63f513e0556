package storage

import (
	"slices"
	"sync"
)

const (
	maxHandoverBytes   = 8 << 20
	maxHandoverEntries = 256
)

// handover passes the events that this node commits to its own tail, which
// then need not unpack and parse them again. Redis still says whether and
// where they were logged, so losing one costs only time.
type handover struct {
	mu      sync.Mutex
	entries []handedOver
	bytes   int
}

type handedOver struct {
	nonce  string
	events []Event
	bytes  int
}

// put gives up an entry's events. It comes before the script runs, since the tail may read the entry before that returns.
func (h *handover) put(entry handedOver) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, entry)
	h.bytes += entry.bytes
	for h.bytes > maxHandoverBytes || len(h.entries) > maxHandoverEntries {
		h.remove(0)
	}
}

// take returns the events of an entry, or nil.
func (h *handover) take(nonce string) []Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.entries, func(e handedOver) bool { return e.nonce == nonce }); i >= 0 {
		return h.remove(i)
	}
	return nil
}

func (h *handover) remove(i int) []Event {
	removed := h.entries[i]
	h.entries, h.bytes = slices.Delete(h.entries, i, i+1), h.bytes-removed.bytes
	return removed.events
}
