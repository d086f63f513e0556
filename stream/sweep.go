package stream

import (
	"context"
	"maps"
	"slices"
	"time"

	"firehose/auth"
	"firehose/storage"
)

const (
	sweepsEachHeartbeat = 20
	// Goodbyes are spread over at most maxDrain, so that the readers do not all reconnect at once.
	maxDrain        = 3 * time.Second
	drainEachStream = time.Millisecond
	drainSteps      = 30
)

// sweepLoop does for all streams what is due by the clock.
func (h *Hub) sweepLoop(ctx context.Context) {
	every := min(h.options.Heartbeat, h.options.StallTimeout) / sweepsEachHeartbeat
	tick := time.NewTicker(every)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			h.sweep(h.options.Heartbeat - every)
		}
	}
}

func (h *Hub) sweep(quiet time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, writes := time.Now(), 0
	for _, s := range h.streams {
		switch {
		case s.blocked():
			// The kernel reports room only once there is much of it, and a slow reader makes little.
			if s.flush(now); s.blocked() && now.Sub(s.wrote) >= h.options.StallTimeout {
				s.disconnect(stalled)
			}
		case s.checkpoints && now.Sub(s.checkpointed) >= quiet:
			s.checkpoint(now)
		case now.Sub(s.wrote) >= quiet:
			s.keepAlive()
		default:
			continue
		}
		if writes++; writes%writesEachTurn == 0 {
			h.yield()
			now = time.Now()
		}
	}
}

// Evict implements auth.Holder.
func (h *Hub) Evict(ctx context.Context, evictions map[string]auth.Eviction) {
	if slices.Contains(slices.Collect(maps.Values(evictions)), auth.Revoked) {
		// If the tokens went with the whole of storage, the tail has the truer word for it.
		ctx, cancel := context.WithTimeout(ctx, 2*stateEvery)
		defer cancel()
		if extent, err := h.log.Extent(ctx); err == nil {
			_ = h.agreeWith(ctx, extent) // The streams end either way.
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, eviction := range evictions {
		if s := h.streams[id]; s != nil {
			s.disconnect(evicted[eviction])
		}
	}
}

// Lags implements auth.Holder.
func (h *Hub) Lags() map[string]storage.Lag {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lags()
}

func (h *Hub) lags() map[string]storage.Lag {
	lags := make(map[string]storage.Lag)
	for _, r := range h.behind {
		if !r.stream.closed && r.lag().Events > 0 {
			lags[r.stream.id] = r.stream.lag()
		}
	}
	return lags
}

// Drain refuses new streams, and says goodbye to the open ones.
func (h *Hub) Drain() {
	h.mu.Lock()
	h.draining = true
	streams := slices.Collect(maps.Values(h.streams))
	h.mu.Unlock()

	step := min(time.Duration(len(streams))*drainEachStream, maxDrain) / drainSteps
	for group := range slices.Chunk(streams, len(streams)/drainSteps+1) {
		time.Sleep(step)
		h.mu.Lock()
		for _, s := range group {
			s.disconnect(shutDown)
		}
		h.mu.Unlock()
	}
}
