package workload

import (
	"context"
	"strconv"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
)

const (
	// matchingRules are in every set of rules, and are the only ones that match.
	matchingRules = 1000
	manyRules     = 100_000
	// ruleTokens leaves each token room for the churned rules, under its limit of 25,000.
	ruleTokens = 5

	churnedRules = 1000
	churnPause   = 100 * time.Millisecond
	// steadyRate is in statuses a second.
	steadyRate = 2000
)

func withoutRules(ctx context.Context, t *trial) error {
	if err := t.connect(ctx, t.multilingual(), t.plainStreams(1)); err != nil {
		return err
	}
	return t.drive(ctx, flood(ingestWindow))
}

func floodRules(count int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		before, err := t.firehose.Reading.LiveHeap(ctx)
		if err != nil {
			return err
		}
		if _, err := t.connectRules(ctx, count); err != nil {
			return err
		}
		// A few deliveries show that the rules are in force, and add little to the heap.
		if t.result.Run, err = t.rig.Flood(ctx, load.Window{Batch: 100, InFlight: 100}, 0); err != nil || t.result.Stalled {
			return err
		}
		after, err := t.firehose.Reading.LiveHeap(ctx)
		if err != nil {
			return err
		}
		t.result.BytesEach = (after - before) / float64(count)
		return t.drive(ctx, flood(ingestWindow))
	}
}

func steadyRules(ctx context.Context, t *trial) error {
	if _, err := t.connectRules(ctx, manyRules); err != nil {
		return err
	}
	return t.drive(ctx, pace(steadyRate))
}

// churnRules is steadyRules while a token with an open stream gains and loses rules.
// Those match nothing, so the statuses owed stay the same.
func churnRules(ctx context.Context, t *trial) error {
	tokens, err := t.connectRules(ctx, manyRules)
	if err != nil {
		return err
	}
	return t.drive(ctx, paceDuring(steadyRate, func(ctx context.Context) error { return t.churn(ctx, tokens[0]) }))
}

func (t *trial) churn(ctx context.Context, token system.Token) error {
	rules := t.rules()[manyRules:]
	for start := time.Now(); time.Since(start) < t.duration; {
		if err := t.firehose.AddRules(ctx, token, rules); err != nil {
			return err
		}
		time.Sleep(churnPause)
		if err := t.firehose.DeleteRules(ctx, token, rules); err != nil {
			return err
		}
		time.Sleep(churnPause)
	}
	return nil
}

// connectRules deals the first count rules out among tokens, and opens a stream for each.
func (t *trial) connectRules(ctx context.Context, count int) ([]system.Token, error) {
	// The matching rules go round in turn, so each stream is owed the same at any count.
	// The rest go in blocks, since their shapes come in a cycle.
	hands := make([][]corpus.Rule, ruleTokens)
	for i, rule := range t.rules()[:count] {
		hand := i % ruleTokens
		if i >= matchingRules {
			hand = (i - matchingRules) * ruleTokens / (count - matchingRules)
		}
		hands[hand] = append(hands[hand], rule)
	}
	var tokens []system.Token
	var streams []load.Stream
	for i, hand := range hands {
		token, err := t.firehose.CreateToken(ctx, "rules-"+strconv.Itoa(i), "filter")
		if err != nil {
			return nil, err
		}
		if err := t.firehose.AddRules(ctx, token, hand); err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
		streams = append(streams, load.Stream{Request: t.firehose.SubscribeToRules(token), Owed: corpus.Matches(hand)})
	}
	return tokens, t.connect(ctx, t.multilingual(), streams)
}
