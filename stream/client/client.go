// Package client talks to a firehose over HTTP.
//
// [Client.Events] reads a stream: every event once and in order, across
// reconnects, or an error that says why not. [Client.Ingest] publishes lines.
// Both retry, with growing and jittered waits, whatever failure may pass.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"firehose/stream/client/internal/redial"
)

const maxProblemBytes = 1 << 20

// Forever is a Patience without end.
const Forever time.Duration = -1

// Client is one token's way to one firehose. It is safe for concurrent use.
type Client struct {
	// URL is the server's address, such as http://127.0.0.1:8080.
	URL   string
	Token string
	// HTTP is http.DefaultClient if nil. Its Timeout would cut streams, so leave that zero.
	HTTP *http.Client
	// Patience is how long tries may fail in a row. If it is zero, that is two
	// minutes for Ingest and for ever for Events.
	Patience time.Duration
	// OnRetry, unless nil, hears of each failure that is about to be retried.
	OnRetry func(cause error, wait time.Duration)
}

// Problem is a server's refusal.
type Problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Oldest is the oldest cursor that is kept, if Code is cursor_expired.
	Oldest string `json:"oldest"`

	retryAfter time.Duration
}

func (p *Problem) Error() string {
	return fmt.Sprintf("the server answered %d: %s", p.Status, p.Detail)
}

// Reply returns the status code, and how long the server asked to be left alone.
func (p *Problem) Reply() (status int, retryAfter time.Duration) { return p.Status, p.retryAfter }

func readProblem(response *http.Response) *Problem {
	problem := &Problem{Detail: http.StatusText(response.StatusCode), retryAfter: redial.RetryAfter(response.Header)}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(problem) // A proxy's page is no problem document.
	problem.Status = response.StatusCode
	return problem
}

func (c *Client) post(ctx context.Context, path string, header http.Header, body io.Reader) (*http.Response, error) {
	base, err := url.Parse(c.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, redial.Final(fmt.Errorf("%q is not a server's URL: write it like http://127.0.0.1:8080", c.URL))
	}
	token := strings.TrimSpace(c.Token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, redial.Final(fmt.Errorf("the token for %s has a line break or a control character in it", base.Redacted()))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath(path).String(), body)
	if err != nil {
		return nil, redial.Final(err)
	}
	request.Header = header
	header.Set("Authorization", "Bearer "+token)
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	// A 301 or 302 is followed without the body, which has the cursor and the filter.
	if err == nil && response.Request != nil && response.Request.Method != http.MethodPost {
		_ = response.Body.Close() // It was never read.
		return nil, redial.Final(fmt.Errorf("%s redirects to %s: use that server's URL", base.Redacted(), response.Request.URL.Redacted()))
	}
	return response, err
}

func (c *Client) errNoFirehose() error {
	return redial.Final(fmt.Errorf("%s did not answer as a firehose does", c.URL))
}
