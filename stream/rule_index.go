package stream

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"firehose/filters"
	"firehose/storage"
	"firehose/stream/wire"
)

const (
	// Rules go in and out of the index this many between yields.
	rulesEachTurn = 100

	matchingRulesMember = "matching_rules"
)

// rule is a stored rule in the index.
type rule struct {
	set   *ruleSet
	entry *filters.Entry[target]
	// item is the rule in matching_rules. It starts with the id, so items sort by age.
	item string
}

type compiledChange struct {
	clear   bool
	removed []string
	added   []compiledRule
}

type compiledRule struct {
	id, item string
	filter   filters.Filter
	err      error
}

// compile applies no limits: a rule was held to those of the node that took it.
func (s *ruleSet) compile(change storage.RuleChange) compiledChange {
	compiled := compiledChange{clear: change.Clear, removed: change.Removed}
	for _, stored := range change.Added {
		filter, err := filters.ParseRule(stored.Value, s.FoldAccents, filters.Options{SampleKey: s.sampleKey, Unanchored: s.Unanchored})
		compiled.added = append(compiled.added, compiledRule{stored.ID, wire.MatchingRule(stored.ID, stored.Tag), filter, err})
	}
	return compiled
}

// applyChange changes a set and the index, and calls between after each turn's worth of rules.
func (h *Hub) applyChange(set *ruleSet, change compiledChange, between func()) {
	if change.clear {
		change.removed = slices.Collect(maps.Keys(set.rules))
		clear(set.refused)
	}
	for turn := range slices.Chunk(change.removed, rulesEachTurn) {
		for _, id := range turn {
			if removed := set.rules[id]; removed != nil {
				h.index.Remove(removed.entry)
			}
			delete(set.rules, id)
			delete(set.refused, id)
		}
		between()
	}
	for turn := range slices.Chunk(change.added, rulesEachTurn) {
		for _, compiled := range turn {
			if compiled.err != nil {
				set.refused[compiled.id] = compiled.err
			} else if set.rules[compiled.id] == nil {
				added := &rule{set: set, item: compiled.item}
				added.entry, set.rules[compiled.id] = h.index.Add(compiled.filter, target{rule: added}), added
			}
		}
		between()
	}
}

// compareRules orders rules by their set, and in it by age.
func compareRules(a, b *rule) int {
	if a.set != b.set {
		return cmp.Compare(a.set.serial, b.set.serial)
	}
	return strings.Compare(a.item, b.item)
}

// matchingRules returns the member that names the rules.
func matchingRules(rules []*rule) string {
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
