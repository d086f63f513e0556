// Package load is the traffic of a fault: publishers that record what was
// acknowledged, and readers that record what arrived. Both retry on any node.
package load

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/check"
	"firehose/storage"
)

const (
	retryPause    = 50 * time.Millisecond
	maxReplyBytes = 64 << 20
	maxSurprises  = 8
)

// Crew is the publishers and readers of one run. One goroutine directs it.
type Crew struct {
	Ledger  *check.Ledger
	Readers []*Reader

	hosts  []string
	seed   uint64
	dice   atomic.Uint64
	token  atomic.Pointer[string]
	client *http.Client
	// start is the head before the first event.
	start storage.Cursor

	// Writers end after their next acknowledgement once quiet is set. All end with ctx.
	ctx              context.Context
	cancel           context.CancelFunc
	quiet            atomic.Bool
	writers, readers sync.WaitGroup
	writing          atomic.Int64
	publishers       int

	mu        sync.Mutex
	refusals  map[string]int
	surprises []string
	revoked   []string
}

// NewCrew returns a crew for the nodes at some hosts. The token needs every scope.
func NewCrew(ctx context.Context, hosts []string, token string, seed uint64) (*Crew, error) {
	c := &Crew{
		hosts: hosts, seed: seed, refusals: make(map[string]int),
		client: &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 8}},
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.SetToken(token)
	var err error
	c.start, err = c.Head()
	c.Ledger = check.NewLedger(len(c.start))
	return c, err
}

// Close ends all traffic.
func (c *Crew) Close() {
	c.cancel()
	c.writers.Wait()
	c.readers.Wait()
	c.client.CloseIdleConnections()
}

// Token returns the token that the crew uses.
func (c *Crew) Token() string { return *c.token.Load() }

// SetToken replaces a token that storage has lost.
func (c *Crew) SetToken(token string) { c.token.Store(&token) }

// newDice returns the next source of the seed.
func (c *Crew) newDice() *rand.Rand { return rand.New(rand.NewPCG(c.seed, c.dice.Add(1))) }

// Request is one call to a node.
type Request struct {
	Method, Path string
	// Token is the crew's if empty.
	Token  string
	Header http.Header
	Body   []byte
}

// Reply is an answer, with the members of its JSON that the suite reads.
type Reply struct {
	Status int `json:"-"`
	// Body is empty for a stream.
	Body   []byte `json:"-"`
	Code   string `json:"code"`
	Cursor string `json:"cursor"`
	Token  string `json:"token"`
}

func (c *Crew) send(ctx context.Context, dice *rand.Rand, r Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, "http://"+c.hosts[dice.IntN(len(c.hosts))]+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if r.Header != nil {
		request.Header = r.Header.Clone()
	}
	if r.Token == "" {
		r.Token = c.Token()
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	return c.client.Do(request)
}

// replyOf reads an answer, and counts it if it is a refusal.
func (c *Crew) replyOf(response *http.Response) (reply Reply, err error) {
	if reply.Status = response.StatusCode; response.Header.Get(cursorHeader) != "" {
		return reply, nil
	}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = json.Unmarshal(reply.Body, &reply) // A proxy's page is no JSON.
	if reply.Status == http.StatusInternalServerError || reply.Status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") == "" {
		c.surprise("%s answered %d %.200s", response.Request.URL.Path, reply.Status, reply.Body)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusals[response.Request.URL.Path+" "+reply.Code]++
	return reply, err
}

// Try makes a request once.
func (c *Crew) Try(r Request) (Reply, error) { return c.try(c.newDice(), r) }

func (c *Crew) try(dice *rand.Rand, r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(c.ctx, loopback.Patience)
	defer cancel()
	response, err := c.send(ctx, dice, r)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	return c.replyOf(response)
}

// insist repeats a request until it gets one of some statuses. It fails only when the crew closes or patience ends.
func (c *Crew) insist(dice *rand.Rand, r Request, statuses ...int) (Reply, error) {
	for started := time.Now(); ; {
		reply, err := c.try(dice, r)
		if err == nil && slices.Contains(statuses, reply.Status) {
			return reply, nil
		}
		if time.Since(started) > loopback.Patience || !loopback.Sleep(c.ctx, retryPause) {
			if err == nil {
				err = fmt.Errorf("%d %.200s", reply.Status, reply.Body)
			}
			return reply, fmt.Errorf("%s %s: %w", r.Method, r.Path, err)
		}
	}
}

// Refusals counts the answers of a path that had a problem's code.
func (c *Crew) Refusals(path, code string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusals[path+" "+code]
}

func (c *Crew) surprise(format string, values ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := fmt.Sprintf(format, values...); c.ctx.Err() == nil && len(c.surprises) < maxSurprises && !slices.Contains(c.surprises, text) {
		c.surprises = append(c.surprises, text)
	}
}

// Surprises returns the first answers that no fault excuses.
func (c *Crew) Surprises() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.surprises)
}

// write repeats a step in the background until the crew goes quiet.
func (c *Crew) write(every time.Duration, step func() error) {
	c.writing.Add(1)
	c.writers.Go(func() {
		defer c.writing.Add(-1)
		for !c.quiet.Load() && loopback.Sleep(c.ctx, every) {
			if err := step(); err != nil {
				c.surprise("%v", err)
			}
		}
	})
}

// Quiet stops the writers, once all that they have sent is acknowledged.
func (c *Crew) Quiet() error {
	c.quiet.Store(true)
	return loopback.Await(c.ctx, "all that was sent is acknowledged", func() bool { return c.writing.Load() == 0 })
}

// AwaitLevel waits until some readers have reached the head as it is now.
func (c *Crew) AwaitLevel(readers []*Reader) error {
	head, err := c.Head()
	if err != nil {
		return err
	}
	for _, reader := range readers {
		if err := loopback.Await(c.ctx, reader.Name+" is level", func() bool { return reader.Reached(head) }); err != nil {
			return err
		}
	}
	return nil
}
