// Package client talks to a firehose over HTTP.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	defaultPatience = 2 * time.Minute
	// requestTimeout bounds one try, so that a dead connection is retried.
	requestTimeout  = 2 * time.Minute
	maxProblemBytes = 1 << 20
)

// Client is one token's way to one firehose.
type Client struct {
	// URL is the server's address, such as http://127.0.0.1:8080.
	URL   string
	Token string
	// HTTP is http.DefaultClient if nil.
	HTTP *http.Client
	// Patience is how long a request is retried. It is two minutes if zero.
	Patience time.Duration
	// OnRetry, unless nil, hears of each failure that is about to be retried.
	OnRetry func(cause error, wait time.Duration)
}

// Problem is a server's refusal.
type Problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("the server answered %d: %s", p.Status, p.Detail)
}

// passing reports whether the same request may succeed later.
func (p *Problem) passing() bool {
	return p.Status >= http.StatusInternalServerError || p.Status == http.StatusTooManyRequests || p.Status == http.StatusRequestTimeout
}

// Receipt says what became of the lines sent to ingest.
type Receipt struct {
	Accepted   int         `json:"accepted"`
	Deleted    int         `json:"deleted"`
	Duplicates int         `json:"duplicates"`
	Skipped    int         `json:"skipped"`
	Rejected   int         `json:"rejected"`
	Errors     []LineError `json:"errors"`
	Cursor     string      `json:"cursor"`
}

// LineError is why a line was rejected. Lines count from 1.
type LineError struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Ingest sends JSON lines, and retries while the failure may pass. The
// idempotency key keeps a retry from doubling statuses that have no id.
// Rejected lines are in the receipt, and are no error.
func (c *Client) Ingest(ctx context.Context, lines []byte, idempotencyKey string) (Receipt, error) {
	patience := c.Patience
	if patience == 0 {
		patience = defaultPatience
	}
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.MaxInterval = 100*time.Millisecond, 5*time.Second
	return backoff.Retry(ctx, func() (Receipt, error) {
		receipt, err := c.tryIngest(ctx, lines, idempotencyKey)
		if err != nil && !passing(err) {
			err = backoff.Permanent(err)
		}
		return receipt, err
	}, backoff.WithBackOff(policy), backoff.WithMaxElapsedTime(patience), backoff.WithNotify(c.OnRetry))
}

// passing tells the failures of a network or a busy server from those of the request.
func passing(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.passing()
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}

func (c *Client) tryIngest(ctx context.Context, lines []byte, idempotencyKey string) (receipt Receipt, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.URL, "/")+"/v1/ingest", bytes.NewReader(lines))
	if err != nil {
		return receipt, err
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	request.Header.Set("Idempotency-Key", idempotencyKey)
	response, err := c.do(request)
	if err != nil {
		return receipt, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusUnprocessableEntity {
		return receipt, readProblem(response)
	}
	if err := json.NewDecoder(response.Body).Decode(&receipt); err != nil {
		return receipt, fmt.Errorf("read the reply of %s: %w", c.URL, err)
	}
	if receipt.Cursor == "" {
		return receipt, fmt.Errorf("%s did not answer as a firehose does", c.URL)
	}
	return receipt, nil
}

func (c *Client) do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	if c.HTTP != nil {
		return c.HTTP.Do(request)
	}
	return http.DefaultClient.Do(request)
}

func readProblem(response *http.Response) *Problem {
	problem := &Problem{Detail: http.StatusText(response.StatusCode)}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(problem) // A proxy's page is no problem document.
	problem.Status = response.StatusCode
	return problem
}
