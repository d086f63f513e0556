package system

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"firehose/cmd/firehose-bench/corpus"
)

// rulesPerRequest keeps a request well under the server's limit on a body.
const rulesPerRequest = 5000

type ruleChange struct {
	Add    []newRule `json:"add,omitempty"`
	Delete struct {
		Values []string `json:"values"`
	} `json:"delete,omitzero"`
}

type newRule struct {
	Value string `json:"value"`
}

// SubscribeToRules returns the request for an SSE stream of a token's stored rules.
func (f *FirehoseServer) SubscribeToRules(token Token) Request {
	return f.request(token, FilterTarget+"rules=stored", acceptSSE)
}

// AddRules stores rules for a token.
func (f *FirehoseServer) AddRules(ctx context.Context, token Token, rules []corpus.Rule) error {
	return f.changeRules(ctx, token, rules, func(change *ruleChange, value string) {
		change.Add = append(change.Add, newRule{value})
	})
}

// DeleteRules removes rules from a token.
func (f *FirehoseServer) DeleteRules(ctx context.Context, token Token, rules []corpus.Rule) error {
	return f.changeRules(ctx, token, rules, func(change *ruleChange, value string) {
		change.Delete.Values = append(change.Delete.Values, value)
	})
}

func (f *FirehoseServer) changeRules(ctx context.Context, token Token, rules []corpus.Rule, include func(*ruleChange, string)) error {
	request := f.request(token, "/2/tweets/search/stream/rules", contentJSON)
	for part := range slices.Chunk(rules, rulesPerRequest) {
		var change ruleChange
		for _, rule := range part {
			include(&change, rule.Value)
		}
		body, err := json.Marshal(change)
		if err != nil {
			return err
		}
		reply, err := call(ctx, http.MethodPost, request, body)
		if err != nil {
			return err
		}
		// A refused rule is still a 2xx, so only the summary tells.
		var outcome struct {
			Meta struct {
				Summary struct{ Created, Deleted int }
			}
			Errors json.RawMessage
		}
		if err := json.Unmarshal(reply, &outcome); err != nil {
			return fmt.Errorf("read the reply to a change of rules: %w", err)
		}
		if changed := outcome.Meta.Summary.Created + outcome.Meta.Summary.Deleted; changed != len(part) {
			return unexpected(fmt.Sprintf("%d of %d rules were changed", changed, len(part)), outcome.Errors)
		}
	}
	return nil
}
