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

// handOver gives up an entry's events to the tail, which may read the entry
// before the script returns. It returns the script's arguments.
func (s *Shard) handOver(packed *entry) []any {
	h := &s.written
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, packed.handedOver)
	h.bytes += packed.bytes
	for h.bytes > maxHandoverBytes || len(h.entries) > maxHandoverEntries {
		h.remove(0)
	}
	return packed.args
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
