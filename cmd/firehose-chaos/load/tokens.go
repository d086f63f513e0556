package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

const (
	revokeEvery = 100 * time.Millisecond
	tokensPath  = "/v1/tokens"
	// RulesPath holds a token's stored rules.
	RulesPath = "/2/tweets/search/stream/rules"
)

// Revoke creates and revokes tokens in the background, and records each revocation that is acknowledged.
func (c *Crew) Revoke() {
	dice, count := c.newDice(), 0
	c.write(revokeEvery, func() error {
		count++
		name := fmt.Sprint("passing", count)
		// A conflict, like a token that is not found, means that an earlier try got through.
		created, err := c.insist(dice, Request{
			Method: http.MethodPost, Path: tokensPath, Body: fmt.Appendf(nil, `{"name":%q,"scope":"firehose"}`, name),
		}, http.StatusCreated, http.StatusConflict)
		if err != nil {
			return err
		}
		_, err = c.insist(dice, Request{Method: http.MethodDelete, Path: tokensPath + "/" + name}, http.StatusNoContent, http.StatusNotFound)
		if err == nil && created.Token != "" {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.revoked = append(c.revoked, created.Token)
		}
		return err
	})
}

// Revived tries every token whose revocation was acknowledged, and counts those that work.
func (c *Crew) Revived() (revived, revoked int, err error) {
	c.mu.Lock()
	tokens := slices.Clone(c.revoked)
	c.mu.Unlock()
	for _, token := range tokens {
		works, err := c.Accepts(token)
		if err != nil {
			return 0, 0, err
		}
		if works {
			revived++
		}
	}
	return revived, len(tokens), nil
}

// Accepts reports whether a node takes a token.
func (c *Crew) Accepts(token string) (bool, error) {
	reply, err := c.insist(c.newDice(), Request{Method: http.MethodGet, Path: RulesPath, Token: token}, http.StatusOK, http.StatusUnauthorized)
	return reply.Status == http.StatusOK, err
}

// Churn calls the rest of the API in the background. It stores a rule, opens
// streams with filters that are never used again, and deletes the rule.
func (c *Crew) Churn(every time.Duration) {
	dice := c.newDice()
	c.write(every, func() error { return c.churn(dice) })
}

func (c *Crew) churn(dice *rand.Rand) (err error) {
	word := fmt.Sprint("passing", dice.Uint64())
	for _, request := range []Request{
		{Method: http.MethodPost, Path: RulesPath, Body: fmt.Appendf(nil, `{"add":[{"value":%q}]}`, word)},
		{Method: http.MethodGet, Path: RulesPath},
		{Method: http.MethodGet, Path: "/2/tweets/search/stream?count=20"},
		{Method: http.MethodGet, Path: FilterPath + "?track=" + word + "&start_time=" + time.Now().UTC().Format(time.RFC3339) + "&on_gap=skip"},
		{Method: http.MethodGet, Path: "/1.1/statuses/sample.json?seed=" + word},
		{Method: http.MethodGet, Path: "/1.1/statuses/deletes.json?count=5"},
		{Method: http.MethodGet, Path: "/v1/connections"},
		{Method: http.MethodGet, Path: tokensPath},
		{Method: http.MethodPost, Path: RulesPath, Body: fmt.Appendf(nil, `{"delete":{"values":[%q]}}`, word)},
	} {
		_, failure := c.insist(dice, request, http.StatusOK, http.StatusCreated)
		err = errors.Join(err, failure)
	}
	return err
}
