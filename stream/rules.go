package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"firehose/filters"
	"firehose/storage"
	"firehose/stream/wire"
)

const (
	// The rules are read, and put in the index, this many at a time.
	rulesEachStep       = 1000
	matchingRulesMember = "matching_rules"
)

// StoredRules names a token's rules, and how they are compiled.
type StoredRules struct {
	Name        string
	FoldAccents bool
	// Unanchored allows rules without a positive term. They outlive the token
	// that added them, and must not widen what a lesser one of that name can read.
	Unanchored bool
}

// ErrNoRules refuses a stream of stored rules when there are none.
var ErrNoRules = errors.New("the token has no stored rules: add some with POST /2/tweets/search/stream/rules")

// ruleSet is a token's rules in the index, for as long as a stream uses them.
// It is loaded once, and then follows the changes in the log, in their place
// among the events.
type ruleSet struct {
	StoredRules
	sampleKey []byte
	// users counts the tickets and feeds that hold the set.
	users int
	feeds []*feed

	// loaded is closed once the set is complete, or err says why it never will be.
	loaded chan struct{}
	err    error
	// backlog holds the changes that pass while the set loads. It is nil afterwards.
	backlog []storage.RuleChange
	// asOf is the last event of the first shard that the set depends on.
	asOf uint64

	rules map[string]*rule
	// refused holds the rules that do not compile for this token.
	refused map[string]error
	// matched holds, for each lane, the rules that the current event matches.
	matched [laneCount][]*rule
}

type rule struct {
	set   *ruleSet
	entry *filters.Entry[target]
	// item is the rule in matching_rules. It starts with the id, so items sort by age.
	item string
}

// holdRules returns a token's rules, current as of extent. The caller must releaseRules.
func (h *Hub) holdRules(ctx context.Context, stored StoredRules, extent storage.Extent) (*ruleSet, error) {
	sampleKey, err := h.log.SampleKey(ctx, extent)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	set, known := h.ruleSets[stored]
	if !known {
		set = &ruleSet{
			StoredRules: stored, sampleKey: sampleKey, loaded: make(chan struct{}), backlog: []storage.RuleChange{},
			rules: make(map[string]*rule), refused: make(map[string]error),
		}
		h.ruleSets[stored] = set
	}
	set.users++
	h.mu.Unlock()
	if !known {
		h.loadRules(context.WithoutCancel(ctx), set) // Others may be waiting for it too.
	}
	<-set.loaded

	h.mu.Lock()
	defer h.mu.Unlock()
	if err = h.await(ctx, extent.Head()[:1]); err == nil {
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
	if s.err == nil && len(s.rules) == 0 {
		return ErrNoRules
	}
	return s.err
}

// loadRules reads a set page by page. A change in between may be half seen,
// so the set then takes every change that the log has had since it began.
func (h *Hub) loadRules(ctx context.Context, set *ruleSet) {
	defer close(set.loaded)
	state, err := h.readRules(ctx, set)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		err = h.await(ctx, storage.Cursor{state.At(state.Head)})
	}
	if err != nil {
		h.dropRules(set, err)
		return
	}
	for _, change := range set.backlog {
		h.changeSet(set, change)
	}
	set.backlog, set.asOf = nil, h.shards[0].level
}

func (h *Hub) readRules(ctx context.Context, set *ruleSet) (storage.State, error) {
	for after, more := "", true; more; more = after != "" {
		page, next, err := h.log.Rules(ctx, set.Name, after, rulesEachStep)
		if err != nil {
			return storage.State{}, err
		}
		compiled := set.compile(page)
		h.mu.Lock()
		h.addRules(set, compiled)
		h.mu.Unlock()
		after = next
	}
	return h.shards[0].State(ctx)
}

type compiledRule struct {
	storage.Rule
	filter filters.Filter
	err    error
}

// compile applies no limits: a rule was held to those of the node that took it.
func (s *ruleSet) compile(rules []storage.Rule) []compiledRule {
	compiled := make([]compiledRule, len(rules))
	for i, stored := range rules {
		compiled[i].Rule = stored
		compiled[i].filter, compiled[i].err = filters.ParseRule(stored.Value, s.FoldAccents,
			filters.Options{SampleKey: s.sampleKey, Unanchored: s.Unanchored})
	}
	return compiled
}

func (h *Hub) addRules(set *ruleSet, rules []compiledRule) {
	for _, compiled := range rules {
		switch {
		case compiled.err != nil:
			set.refused[compiled.ID] = compiled.err
		case set.rules[compiled.ID] == nil:
			added := &rule{set: set, item: wire.MatchingRule(compiled.ID, compiled.Tag)}
			added.entry = h.index.Add(compiled.filter, target{rule: added})
			set.rules[compiled.ID] = added
		}
	}
}

func (h *Hub) removeRule(set *ruleSet, id string) {
	if removed := set.rules[id]; removed != nil {
		h.index.Remove(removed.entry)
	}
	delete(set.rules, id)
	delete(set.refused, id)
}

func (h *Hub) clearRules(set *ruleSet) {
	for id := range set.rules {
		h.removeRule(set, id)
	}
	clear(set.refused)
}

func (h *Hub) changeSet(set *ruleSet, change storage.RuleChange) {
	if change.Clear {
		h.clearRules(set)
	}
	for _, id := range change.Removed {
		h.removeRule(set, id)
	}
	h.addRules(set, set.compile(change.Added))
}

// changeRules applies a change as the live round comes to it.
func (h *Hub) changeRules(event *storage.Event) {
	if len(h.ruleSets) == 0 {
		return
	}
	change, err := storage.RuleChangeOf(event)
	if err != nil {
		h.logger.Error("cannot read a change of rules", "error", err)
		return
	}
	for _, set := range h.ruleSets {
		switch {
		case set.Name != change.Name:
		case set.backlog != nil:
			set.backlog = append(set.backlog, change)
		default:
			h.changeSet(set, change)
			set.asOf = event.Seq
		}
	}
}

func (h *Hub) releaseRules(set *ruleSet) {
	if set.users--; set.users == 0 {
		h.clearRules(set)
		h.dropRules(set, nil)
	}
}

// dropRules keeps new streams from a set, and ends those that use it. They
// reconnect, and so load it again.
func (h *Hub) dropRules(set *ruleSet, cause error) {
	if h.ruleSets[set.StoredRules] != set {
		return
	}
	delete(h.ruleSets, set.StoredRules)
	set.err = cause
	for _, shared := range slices.Clone(set.feeds) {
		for _, s := range slices.Clone(shared.streams) {
			s.disconnect(rulesStale)
		}
	}
}

// matchingRules returns the member that names the rules, which it sorts.
func matchingRules(rules []*rule) string {
	slices.SortFunc(rules, func(a, b *rule) int { return strings.Compare(a.item, b.item) })
	var member strings.Builder
	member.Grow(len(matchingRulesMember) + len(rules)*(len(rules[0].item)+1) + len(`,"":[]`))
	member.WriteString(`,"` + matchingRulesMember + `":[`)
	for i, matched := range rules {
		if i > 0 {
			member.WriteByte(',')
		}
		member.WriteString(matched.item)
	}
	member.WriteByte(']')
	return member.String()
}
