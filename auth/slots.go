package auth

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"firehose/storage"
)

const (
	// Together these end a revoked or expired token's streams within 2 s, even if Redis hangs.
	beatEvery   = 400 * time.Millisecond
	beatTimeout = time.Second
	// nodeLease is how long a dead node keeps its slots.
	nodeLease       = 15 * time.Second
	beatsEachReport = 3
	// A client that reconnects at its cap may arrive before its old slot is free.
	fullRetryAfter = 100 * time.Millisecond
	// flushRest lets the slots that a crowd frees share a call.
	flushRest = 10 * time.Millisecond
)

// Eviction is why a connection loses its slot.
type Eviction uint8

// The evictions.
const (
	Revoked Eviction = iota + 1
	Expired
	Displaced
	Closed
)

// Holder has the streams that hold the slots.
type Holder interface {
	// Evict ends connections by id. It is told again until it releases them.
	Evict(ctx context.Context, evictions map[string]Eviction)
	// Lags reports the connections that are behind.
	Lags() map[string]storage.Lag
}

// Slots counts this node's connections against their tokens' caps, across
// nodes, and finds those that must end.
type Slots struct {
	store  *storage.Store
	node   *storage.Node
	logger *slog.Logger
	wake   chan struct{}

	mu       sync.Mutex
	held     map[string]*slot
	released []string
	// unsure is set when Redis's records may differ from held.
	unsure bool

	// Owned by Run.
	revision string
}

type slot struct {
	token         *storage.Token
	route, remote string
	since         time.Time
	granted       bool
	eviction      Eviction
}

func (s *slot) connection(id string) storage.Connection {
	return storage.Connection{ID: id, Route: s.route, Remote: s.remote, ConnectedAt: s.since}
}

// NewSlots returns the slots of a new node.
func NewSlots(store *storage.Store, logger *slog.Logger) *Slots {
	return &Slots{store: store, node: store.NewNode(), logger: logger, wake: make(chan struct{}, 1), held: make(map[string]*slot)}
}

// Acquire takes one of a token's slots and returns the connection's id. With
// replace, the token's oldest connection makes room.
func (s *Slots) Acquire(ctx context.Context, token *storage.Token, route, remote string, replace bool) (string, error) {
	id, taken := s.node.NewConnectionID(), &slot{token: token, route: route, remote: remote, since: time.Now().UTC()}
	// Held before Redis is asked, so that a revocation in between finds it.
	s.mu.Lock()
	s.held[id] = taken
	s.mu.Unlock()
	err := s.node.Acquire(ctx, taken.connection(id), *token, replace)
	if errors.Is(err, storage.ErrTooManyConnections) {
		time.Sleep(fullRetryAfter)
		err = s.node.Acquire(ctx, taken.connection(id), *token, replace)
	}
	if err != nil {
		s.Release(id) // Redis may have recorded it and the reply been lost.
		if errors.Is(err, storage.ErrNoToken) {
			err = ErrRevoked
		}
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken.granted = true
	return id, nil
}

// Release frees a slot. It does not wait for Redis.
func (s *Slots) Release(id string) {
	s.mu.Lock()
	delete(s.held, id)
	s.released = append(s.released, id)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run keeps the node's lease until ctx ends.
func (s *Slots) Run(ctx context.Context, holder Holder) {
	tick := time.NewTicker(beatEvery)
	defer tick.Stop()
	s.beat(ctx, holder, false)
	for beats := 0; ; {
		select {
		case <-ctx.Done():
			s.attempt(context.WithoutCancel(ctx), s.leave)
			return
		case <-s.wake:
			s.attempt(ctx, s.flush)
			time.Sleep(flushRest)
		case <-tick.C:
			beats++
			s.beat(ctx, holder, beats%beatsEachReport == 0)
		}
	}
}

// attempt runs one exchange with Redis. If it fails, the next beat puts the records right.
func (s *Slots) attempt(ctx context.Context, exchange func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	if err := exchange(ctx); err != nil {
		s.logger.Debug("connection records wait for storage", "error", err)
		s.mu.Lock()
		s.unsure = true
		s.mu.Unlock()
	}
}

func (s *Slots) flush(ctx context.Context) error {
	s.mu.Lock()
	released := s.released
	s.released = nil
	s.mu.Unlock()
	return s.node.Release(ctx, released)
}

// leave frees what the node has held, and gives up its lease.
func (s *Slots) leave(ctx context.Context) error {
	err := s.flush(ctx)
	if err == nil {
		_, err = s.node.Beat(ctx, -time.Millisecond, nil)
	}
	return err
}

func (s *Slots) beat(ctx context.Context, holder Holder, report bool) {
	var lags map[string]storage.Lag
	if report {
		lags = holder.Lags()
	}
	s.attempt(ctx, func(ctx context.Context) error { return s.renew(ctx, lags) })

	evictions, now := make(map[string]Eviction), time.Now()
	s.mu.Lock()
	for id, held := range s.held {
		if held.eviction != 0 {
			evictions[id] = held.eviction
		} else if !now.Before(held.token.ExpiresAt) {
			evictions[id] = Expired
		}
	}
	s.mu.Unlock()
	if len(evictions) > 0 {
		holder.Evict(ctx, evictions)
	}
}

func (s *Slots) renew(ctx context.Context, lags map[string]storage.Lag) error {
	pulse, err := s.node.Beat(ctx, nodeLease, lags)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.mark(Displaced, pulse.Displaced)
	s.mark(Closed, pulse.Closed)
	unsure := s.unsure || pulse.Lapsed
	s.unsure = false
	s.mu.Unlock()

	if unsure || pulse.Revision != s.revision {
		if err := s.findRevoked(ctx); err != nil {
			return err
		}
		s.revision = pulse.Revision
	}
	if unsure {
		return s.reconcile(ctx)
	}
	for pulse.Reaping && err == nil {
		pulse, err = s.node.Beat(ctx, nodeLease, nil)
	}
	return err
}

func (s *Slots) mark(eviction Eviction, ids []string) {
	for _, id := range ids {
		if held := s.held[id]; held != nil {
			held.eviction = eviction
		}
	}
}

func (s *Slots) snapshot() map[string]slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	slots := make(map[string]slot, len(s.held))
	for id, held := range s.held {
		slots[id] = *held
	}
	return slots
}

func (s *Slots) findRevoked(ctx context.Context) error {
	slots, names := s.snapshot(), make(map[string]bool)
	for _, held := range slots {
		names[held.token.Name] = true
	}
	live, err := s.store.TokenIDs(ctx, slices.Collect(maps.Keys(names)))
	if err != nil {
		return err
	}
	maps.DeleteFunc(slots, func(_ string, held slot) bool { return live[held.token.Name] == held.token.ID })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mark(Revoked, slices.Collect(maps.Keys(slots)))
	return nil
}

// reconcile makes Redis's records of this node agree with the slots that it holds.
func (s *Slots) reconcile(ctx context.Context) error {
	recorded, err := s.node.Recorded(ctx)
	if err != nil {
		return err
	}
	for id, held := range s.snapshot() {
		if held.granted && held.eviction == 0 && recorded[id] == "" {
			if err := s.node.Restore(ctx, held.connection(id), *held.token); err != nil {
				return err
			}
		}
		delete(recorded, id)
	}
	return s.node.Release(ctx, slices.Collect(maps.Keys(recorded)))
}
