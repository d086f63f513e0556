package stream

import (
	"context"
	"errors"
	"fmt"

	"firehose/storage"
)

// Rules are read this many at a time.
const rulesEachPage = 1000

// StoredRules names a token's rules, and how they are compiled.
type StoredRules struct {
	Name        string
	FoldAccents bool
	// Unanchored allows rules without a positive term. They outlive the token
	// that added them, and must not widen what a lesser one of that name can read.
	Unanchored bool
}

var (
	// ErrNoRules refuses a stream of stored rules when there are none.
	ErrNoRules = errors.New("the token has no stored rules: add some with POST /2/tweets/search/stream/rules")

	errRulesStale = fmt.Errorf("%w: this node must load the stored rules again", storage.ErrUnavailable)
)

// ruleSet is a token's rules in the index, for as long as a stream uses them.
//
// It is loaded once, and then follows the changes in the log. A small change is
// made as the live round comes to it. Loading and large changes are work for a
// goroutine, so that other streams go on; the set's own wait, and then catch up.
type ruleSet struct {
	StoredRules
	serial    uint64
	sampleKey []byte
	// users counts the tickets and feeds that hold the set.
	users int
	feeds []*feed

	// busy is nil unless that goroutine runs, and is closed when it has worked off the backlog.
	busy    chan struct{}
	backlog []storage.RuleChange
	// err says why the set has been dropped.
	err error
	// asOf is the last event of the first shard that the set depends on.
	asOf uint64

	rules map[string]*rule
	// refused holds the rules that do not compile for this token.
	refused map[string]error
}

// holdRules returns a token's rules, current as of extent. The caller must releaseRules.
func (h *Hub) holdRules(ctx context.Context, stored StoredRules, extent storage.Extent) (*ruleSet, error) {
	sampleKey, err := h.log.SampleKey(ctx, extent)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	set := h.ruleSets[stored]
	if set == nil {
		h.serial++
		set = &ruleSet{StoredRules: stored, serial: h.serial, sampleKey: sampleKey, rules: make(map[string]*rule), refused: make(map[string]error)}
		h.ruleSets[stored] = set
		h.workOn(context.WithoutCancel(ctx), set, h.loadRules) // Others may come to wait for it too.
	}
	set.users++
	err = h.await(ctx, extent.Head()[:1])
	if busy := set.busy; busy != nil {
		h.unlocked(func() { <-busy })
	}
	if err == nil {
		err = set.unusable()
	}
	if err != nil {
		h.releaseRules(set)
		return nil, err
	}
	return set, nil
}

func (s *ruleSet) unusable() error {
	for id, refusal := range s.refused {
		return fmt.Errorf("stored rule %s does not suit this token: %w", id, refusal)
	}
	if s.err == nil && s.busy == nil && len(s.rules) == 0 {
		return ErrNoRules
	}
	return s.err
}

func (h *Hub) releaseRules(set *ruleSet) {
	if set.users--; set.users > 0 {
		return
	}
	h.dropRules(set)
	busy := set.busy
	h.workers.Go(func() {
		if busy != nil {
			<-busy
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.applyChange(set, compiledChange{clear: true}, h.yield)
	})
}

// dropRules keeps new streams from a set, and ends those that use it. They
// reconnect, and so load it again.
func (h *Hub) dropRules(set *ruleSet) {
	if set.err != nil {
		return
	}
	delete(h.ruleSets, set.StoredRules)
	set.err = errRulesStale
	for _, s := range set.streams() {
		s.disconnect(rulesStale)
	}
}

func (s *ruleSet) streams() (streams []*Stream) {
	for _, shared := range s.feeds {
		streams = append(streams, shared.streams...)
	}
	return streams
}

// changeRules takes a change that the live round has just come to.
func (h *Hub) changeRules(ctx context.Context, event *storage.Event) {
	change, err := storage.RuleChangeOf(event)
	for _, set := range h.ruleSets {
		switch {
		case err != nil:
			h.dropRules(set)
		case set.Name != change.Name:
		case set.busy == nil && !change.Apart:
			set.asOf = event.Seq
			h.applyChange(set, set.compile(change), func() {})
		default:
			set.asOf, set.backlog = event.Seq, append(set.backlog, change)
			h.workOn(ctx, set, nil)
		}
	}
}

// workOn starts a set's goroutine unless it runs. first, if not nil, comes before the backlog.
func (h *Hub) workOn(ctx context.Context, set *ruleSet, first func(context.Context, *ruleSet) error) {
	if set.busy != nil {
		return
	}
	set.busy = make(chan struct{})
	for _, s := range set.streams() {
		s.leaveLive()
	}
	h.workers.Go(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		var err error
		if first != nil {
			err = first(ctx, set)
		}
		for ; err == nil && set.err == nil && len(set.backlog) > 0; set.backlog = set.backlog[1:] {
			change := set.backlog[0]
			err = h.changeSet(set, func() (storage.RuleChange, error) { return h.log.WholeChange(ctx, change) })
		}
		if err != nil {
			h.logger.Warn("cannot follow a token's rules", "token", set.Name, "error", err)
			h.dropRules(set)
		}
		close(set.busy)
		set.busy, set.backlog = nil, nil
		h.wakeReplay()
	})
}

// loadRules reads a set page by page. A change in between may be half seen, so
// it then waits until every change since it began is in the backlog.
func (h *Hub) loadRules(ctx context.Context, set *ruleSet) (err error) {
	for after, more := "", true; more && err == nil; more = after != "" {
		err = h.changeSet(set, func() (page storage.RuleChange, err error) {
			page.Added, after, err = h.log.Rules(ctx, set.Name, after, rulesEachPage)
			return page, err
		})
	}
	if err != nil {
		return err
	}
	var state storage.State
	if h.unlocked(func() { state, err = h.shards[0].State(ctx) }); err != nil {
		return err
	}
	set.asOf = max(set.asOf, state.Head)
	return h.await(ctx, storage.Cursor{state.At(state.Head)})
}

// changeSet reads and compiles a change without the lock, and applies it in turns.
func (h *Hub) changeSet(set *ruleSet, read func() (storage.RuleChange, error)) (err error) {
	var compiled compiledChange
	h.unlocked(func() {
		var change storage.RuleChange
		change, err = read()
		compiled = set.compile(change)
	})
	h.applyChange(set, compiled, h.yield)
	return err
}
