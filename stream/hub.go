// Package stream delivers the log to open streams.
//
// From its start, a stream carries every matching event once and in log order,
// or says that it cannot. A stream is a filter and a position, and owns no copy
// of the data. Its position in each shard is a reader. While a reader is level
// with the head it is live: the shard's tail matches each page of new events
// against all filters at once and writes to it. When its socket backs up, or it
// starts in the past, it is behind: the replay reads forward from its position
// until it is level again. Both do so by rounds.
//
// No stream has a goroutine here and no write blocks, so a slow reader slows nobody.
package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/stream/wire"
)

// Options are a hub's settings.
type Options struct {
	// Heartbeat is the time between checkpoints, and the longest silence on a stream.
	Heartbeat time.Duration
	// StallTimeout is how long a socket may take nothing before its stream is cut.
	StallTimeout time.Duration
	// RingBytes is how much recent history the node keeps in memory.
	RingBytes int
}

// ErrDraining refuses new streams on a node that is shutting down.
var ErrDraining = errors.New("this node is shutting down")

// Hub holds one node's streams.
type Hub struct {
	log     *storage.Log
	slots   *auth.Slots
	options Options
	logger  *slog.Logger
	metrics *metrics
	// wake tells the replay that a stream may be ready for it.
	wake    chan struct{}
	surveys *semaphore.Weighted
	// workers holds all of the hub's goroutines.
	workers sync.WaitGroup

	// mu guards all below, and every stream and feed. Writes to sinks happen
	// under it, since they never block; reads from Redis never do.
	mu     sync.Mutex
	shards []*shard
	// moved is closed when a shard's level or state next changes. It is nil while nobody waits.
	moved      chan struct{}
	draining   bool
	tombstones tombstones

	streams map[string]*Stream
	// behind holds the readers that are not live, and some that have since left.
	behind []*reader
	// awaitingLevel is set while a reader that is behind waits for a tail.
	awaitingLevel bool

	feeds map[feedKey]*feed
	// serial numbers feeds and rule sets.
	serial   uint64
	ruleSets map[StoredRules]*ruleSet
	index    filters.Index[target]
	// These feeds take every status or every delete, and so need no index to find them.
	everyStatus, everyDelete map[*feed]struct{}

	uses     [laneCount]laneUse
	matchers []*matcher
	couriers []*courier
	// scratch is where one notice at a time is encoded.
	scratch wire.Buffer
}

// NewHub returns a hub that is level with the log, its tombstones loaded.
func NewHub(ctx context.Context, log *storage.Log, slots *auth.Slots, options Options, registry prometheus.Registerer, logger *slog.Logger) (*Hub, error) {
	extent, err := log.Extent(ctx)
	if err != nil {
		return nil, err
	}
	h := &Hub{
		log: log, slots: slots, options: options, logger: logger,
		wake:     make(chan struct{}, 1),
		surveys:  semaphore.NewWeighted(maxSurveys),
		ruleSets: make(map[StoredRules]*ruleSet),
		streams:  make(map[string]*Stream), feeds: make(map[feedKey]*feed),
		everyStatus: make(map[*feed]struct{}), everyDelete: make(map[*feed]struct{}),
	}
	for i, stored := range log.Shards() {
		state := extent[i]
		own := &shard{Shard: stored, index: i, state: state, level: state.Head, ring: ring{maxBytes: options.RingBytes / len(extent)}}
		own.observe(state)
		h.shards = append(h.shards, own)
		after, err := stored.SeqBefore(ctx, storage.Deletes, extent.Horizon(), state)
		if err == nil {
			err = h.loadTombstones(ctx, own, after, state.Head)
		}
		if err != nil {
			return nil, fmt.Errorf("load the tombstones: %w", err)
		}
	}
	h.metrics = newMetrics(h, registry)
	return h, nil
}

// Run delivers until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	for _, shard := range h.shards {
		h.workers.Go(func() { h.tailLoop(ctx, shard) })
	}
	h.workers.Go(func() { h.replayLoop(ctx) })
	h.workers.Go(func() { h.sweepLoop(ctx) })
	h.workers.Go(func() { h.slots.Run(ctx, h) })
	h.workers.Wait()
}

// catchUpTimeout is how long a request waits for the tail to reach what Redis has described.
const catchUpTimeout = 2 * time.Second

var (
	errTailBehind   = fmt.Errorf("%w: this node has not caught up with the log", storage.ErrUnavailable)
	errEpochChanged = fmt.Errorf("%w: it has restarted or failed over since this node last looked", storage.ErrUnavailable)
)

// Ready returns an error unless storage answers and the node keeps up with it.
func (h *Hub) Ready(ctx context.Context) error {
	extent, err := h.log.Extent(ctx)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return ErrDraining
	}
	return h.await(ctx, extent.Head())
}

// await returns once the tails have reached a cursor. It gives up mu meanwhile.
func (h *Hub) await(ctx context.Context, cursor storage.Cursor) error {
	reached := func() bool {
		for i, position := range cursor {
			if !h.shards[i].reached(position) {
				return false
			}
		}
		return true
	}
	if reached() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	for !reached() {
		if ctx.Err() != nil {
			return errTailBehind
		}
		if h.moved == nil {
			h.moved = make(chan struct{})
		}
		moved := h.moved
		h.unlocked(func() {
			select {
			case <-moved:
			case <-ctx.Done():
			}
		})
	}
	return nil
}

// unlocked gives up mu while work runs. Whatever mu guards may have changed when it returns.
func (h *Hub) unlocked(work func()) {
	h.mu.Unlock()
	defer h.mu.Lock()
	work()
}

// ask gives up mu while call goes to some shards' Redis. It calls none that is
// away: one that hangs would hold up all the readers that need nothing of it.
func (h *Hub) ask(call func() error, of ...*shard) (err error) {
	if slices.ContainsFunc(of, (*shard).isAway) {
		return storage.ErrUnavailable
	}
	h.unlocked(func() { err = call() })
	return err
}

// yield lets others have the hub in the middle of long work.
func (h *Hub) yield() { h.unlocked(runtime.Gosched) }

// announce wakes all who wait for the level or the state to change.
func (h *Hub) announce() {
	if h.moved != nil {
		close(h.moved)
		h.moved = nil
	}
	if h.awaitingLevel {
		h.awaitingLevel = false
		h.wakeReplay()
	}
}

func (h *Hub) wakeReplay() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// extent is the log as the node knows it.
func (h *Hub) extent() storage.Extent {
	extent := make(storage.Extent, len(h.shards))
	for i, shard := range h.shards {
		extent[i] = shard.state
	}
	return extent
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
