package storage

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Rule is a stored rule. Ids are all of one length, so as text they sort by age.
type Rule struct {
	ID    string `json:"id"`
	Value string `json:"value"`
	Tag   string `json:"tag,omitempty"`
}

// RuleEdit asks for a change of a token's rules. Deletes come before adds.
type RuleEdit struct {
	DeleteAll               bool
	DeleteIDs, DeleteValues []string
	// Add holds rules without ids.
	Add []Rule
	// Limit is how many rules the token may have afterwards.
	Limit  int
	DryRun bool
}

// RuleResult is what an edit did, or would do.
type RuleResult struct {
	Created []Rule
	// Duplicates were not added. Each has the id of the rule that has its value.
	Duplicates []Rule
	Deleted    int
	// Missing holds the id or the value of each rule to delete that is not there.
	Missing []Rule
	// Cursor is where the change stands in the log: every later event sees it.
	Cursor Cursor
}

// Why an edit is refused.
var (
	ErrTooManyRules = errors.New("the token would have too many rules")
	ErrTooManyEdits = errors.New("the token is past the limit of 30,000 edits of its rules and then 2 a second: put many rules in one request")
)

var rulesScript = NewLoggingScript(sources, "rules.lua").Replicated().Changing(rulesPart)

func rulesKey(name, part string) string { return prefix + "rules:" + name + ":" + part }

// rulePlan is an edit laid on one version of a token's rules.
type rulePlan struct {
	RuleResult
	version string
	removed []Rule
}

// EditRules makes an edit, all of it or none.
func (l *Log) EditRules(ctx context.Context, name string, edit RuleEdit) (RuleResult, error) {
	for {
		plan, err := l.planRules(ctx, name, edit)
		if err != nil {
			return RuleResult{}, err
		}
		if edit.DryRun || plan.Deleted+len(plan.Created) == 0 {
			extent, err := l.Extent(ctx)
			if plan.Cursor = extent.Head(); err == nil && !edit.DryRun {
				err = l.store.settle(ctx)
			}
			return plan.RuleResult, err
		}
		answer, err := l.commitRules(ctx, name, edit.DeleteAll, plan)
		if err != nil {
			return RuleResult{}, err
		}
		switch answer.Text() {
		case "too_often":
			return RuleResult{}, ErrTooManyEdits
		case "ok":
			logged := Position{answer.Number(), answer.Number()}
			plan.Cursor, err = l.Repeat(ctx, RuleChange{After: logged}.event())
			plan.Cursor[0] = logged
			return plan.RuleResult, err
		}
		// Another edit came first, so this one is planned again on top of it.
	}
}

func (l *Log) planRules(ctx context.Context, name string, edit RuleEdit) (plan rulePlan, err error) {
	client := l.store.client
	if plan.version, err = client.Get(ctx, rulesKey(name, "version")).Result(); err != nil && !errors.Is(err, redis.Nil) {
		return plan, Failure(err)
	}
	count, err := client.HLen(ctx, rulesKey(name, "records")).Result()
	if err != nil {
		return plan, Failure(err)
	}
	values := slices.Clone(edit.DeleteValues)
	for _, rule := range edit.Add {
		values = append(values, rule.Value)
	}
	idOf, err := l.store.fields(ctx, rulesKey(name, "values"), values)
	if err != nil {
		return plan, err
	}

	if edit.DeleteAll {
		plan.Deleted = int(count)
		clear(idOf)
	} else if err := l.planDeletes(ctx, name, edit, idOf, &plan); err != nil {
		return plan, err
	}
	for _, rule := range edit.Add {
		if rule.ID = idOf[rule.Value]; rule.ID != "" {
			plan.Duplicates = append(plan.Duplicates, rule)
			continue
		}
		id, err := l.NewSpreadID(ctx)
		if err != nil {
			return plan, err
		}
		rule.ID = id.String()
		plan.Created, idOf[rule.Value] = append(plan.Created, rule), rule.ID
	}
	if total := int(count) - plan.Deleted + len(plan.Created); total > edit.Limit && len(plan.Created) > 0 {
		return plan, fmt.Errorf("%w: %d are past the limit of %d. Delete some, or use another token; nothing was changed", ErrTooManyRules, total, edit.Limit)
	}
	return plan, nil
}

// planDeletes finds the rules to delete, and takes them out of idOf.
func (l *Log) planDeletes(ctx context.Context, name string, edit RuleEdit, idOf map[string]string, plan *rulePlan) error {
	byID, err := l.RulesByID(ctx, name, edit.DeleteIDs)
	if err != nil {
		return err
	}
	removed := make(map[string]bool)
	remove := func(rule Rule) {
		if !removed[rule.ID] {
			removed[rule.ID], plan.removed = true, append(plan.removed, rule)
		}
	}
	for _, rule := range byID {
		remove(rule)
	}
	for _, id := range edit.DeleteIDs {
		if !removed[id] {
			plan.Missing = append(plan.Missing, Rule{ID: id})
		}
	}
	for _, value := range edit.DeleteValues {
		if id := idOf[value]; id != "" {
			remove(Rule{ID: id, Value: value})
		} else {
			plan.Missing = append(plan.Missing, Rule{Value: value})
		}
	}
	for _, rule := range plan.removed {
		delete(idOf, rule.Value)
	}
	plan.Deleted = len(plan.removed)
	return nil
}

func (l *Log) commitRules(ctx context.Context, name string, clearAll bool, plan rulePlan) (Reply, error) {
	change := RuleChange{Name: name, Clear: clearAll, Added: plan.Created}
	var args []any
	for _, rule := range plan.removed {
		args, change.Removed = append(args, rule.ID, rule.Value), append(change.Removed, rule.ID)
	}
	for _, rule := range plan.Created {
		record, _ := json.Marshal(rule) // Strings always encode.
		args = append(args, rule.ID, rule.Value, record)
	}
	logged, apart := change.event(), ""
	if len(logged.JSON) > maxLoggedChange || clearAll {
		logged, apart = RuleChange{Name: name, Apart: true}.event(), logged.JSON
	}
	args = append([]any{name, plan.version, rand.Text(), clearAll, len(plan.removed), len(plan.Created), apart}, args...)
	return l.store.Run(ctx, rulesScript, l.EntryArgs(args, logged)...)
}

// RulesByID returns those of a token's rules that have one of the ids, in that order.
func (l *Log) RulesByID(ctx context.Context, name string, ids []string) ([]Rule, error) {
	records, err := l.store.fields(ctx, rulesKey(name, "records"), ids)
	rules := make([]Rule, 0, len(records))
	for _, id := range ids {
		if record, ok := records[id]; ok && err == nil {
			var rule Rule
			rule, err = decodeRecord[Rule](record)
			rules = append(rules, rule)
			delete(records, id)
		}
	}
	return rules, err
}

// Rules returns up to limit of a token's rules that come after an id, oldest
// first, and the id that the next page comes after, or "" if there is none.
func (l *Log) Rules(ctx context.Context, name, after string, limit int) (rules []Rule, next string, err error) {
	ids, err := l.store.client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: rulesKey(name, "order"), ByLex: true, Start: "(" + after, Stop: "+", Count: int64(limit) + 1,
	}).Result()
	if err != nil {
		return nil, "", Failure(err)
	}
	if len(ids) > limit {
		ids, next = ids[:limit], ids[limit-1]
	}
	rules, err = l.RulesByID(ctx, name, ids)
	return rules, next, err
}
