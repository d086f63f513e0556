// Package stream delivers the log to open streams.
//
// From its start, a stream carries every matching event once and in log order,
// or says that it cannot. A stream is a filter and a position, and owns no copy
// of the data. While it is level with the head it is live: the tail matches
// each page of new events against all filters at once and writes to it. When
// its socket backs up, or it starts in the past, it is behind: the replay reads
// forward from its position until it is level again. Both do so by rounds.
//
// No stream has a goroutine here and no write blocks, so a slow reader slows nobody.
package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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

	// mu guards all below, and every stream and feed. Writes to sinks happen
	// under it, since they never block; reads from Redis never do.
	mu sync.Mutex
	// state is the log as Redis last described it, and skew its clock less ours.
	state storage.State
	skew  time.Duration
	// level is the last event that live streams have had.
	level uint64
	// moved is closed when level or state next changes. It is nil while nobody waits.
	moved      chan struct{}
	away       bool
	draining   bool
	ring       ring
	tombstones tombstones

	streams map[string]*Stream
	// behind holds the streams that are not live, and some that have since left.
	behind []*Stream
	// awaitingLevel is set while a stream that is behind waits for the tail.
	awaitingLevel bool

	feeds      map[feedKey]*feed
	feedSerial uint64
	ruleSets   map[StoredRules]*ruleSet
	index      filters.Index[target]
	// These feeds take every status or every delete, and so need no index to find them.
	everyStatus, everyDelete map[*feed]struct{}

	live, replay round
	couriers     []*courier
	// scratch is where one notice at a time is encoded.
	scratch wire.Buffer
}

// NewHub returns a hub that is level with the log, its tombstones loaded.
func NewHub(ctx context.Context, log *storage.Log, slots *auth.Slots, options Options, registry prometheus.Registerer, logger *slog.Logger) (*Hub, error) {
	state, err := log.State(ctx)
	if err != nil {
		return nil, err
	}
	h := &Hub{
		log: log, slots: slots, options: options, logger: logger,
		wake:     make(chan struct{}, 1),
		surveys:  semaphore.NewWeighted(maxSurveys),
		ruleSets: make(map[StoredRules]*ruleSet),
		state:    state, level: state.Head,
		ring:    ring{maxBytes: options.RingBytes},
		streams: make(map[string]*Stream), feeds: make(map[feedKey]*feed),
		everyStatus: make(map[*feed]struct{}), everyDelete: make(map[*feed]struct{}),
		live: round{lane: liveLane}, replay: round{lane: replayLane},
	}
	h.observe(state)
	if err := h.tombstones.load(ctx, log, state); err != nil {
		return nil, fmt.Errorf("load the tombstones: %w", err)
	}
	h.metrics = newMetrics(h, registry)
	return h, nil
}

// Run delivers until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { h.tailLoop(ctx) })
	running.Go(func() { h.replayLoop(ctx) })
	running.Go(func() { h.sweepLoop(ctx) })
	running.Go(func() { h.slots.Run(ctx, h) })
	running.Wait()
}

// catchUpTimeout is how long a request waits for the tail to reach what Redis has described.
const catchUpTimeout = 2 * time.Second

var errTailBehind = fmt.Errorf("%w: this node has not caught up with the log", storage.ErrUnavailable)

// Ready returns an error unless storage answers and the node keeps up with it.
func (h *Hub) Ready(ctx context.Context) error {
	state, err := h.log.State(ctx)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining {
		return ErrDraining
	}
	return h.await(ctx, state.At(state.Head))
}

// await returns once the tail has reached a cursor or gone past its epoch. It gives up mu meanwhile.
func (h *Hub) await(ctx context.Context, cursor storage.Cursor) error {
	reached := func() bool {
		return h.state.Epoch > cursor.Epoch || h.state.Epoch == cursor.Epoch && h.level >= cursor.Seq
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
		h.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
		h.mu.Lock()
	}
	return nil
}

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

// observe takes in a description of the log, if it is of the tail's epoch and no older than the last.
func (h *Hub) observe(state storage.State) {
	if !state.Follows(h.state) {
		return
	}
	h.state, h.skew = state, time.Until(time.UnixMilli(state.Now))
	h.ring.dropThrough(h.trimmed(storage.Events))
	h.tombstones.dropThrough(h.trimmed(storage.Events))
}

func (h *Hub) trimmed(journal storage.Journal) uint64 { return h.state.Trimmed(journal).Seq }

// head is the last event that the node knows of.
func (h *Hub) head() uint64 { return max(h.state.Head, h.level) }

// age is how long ago, by Redis's clock, a time in Unix milliseconds was.
func (h *Hub) age(unixMilli int64) time.Duration {
	return max(0, time.Since(time.UnixMilli(unixMilli))+h.skew)
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
