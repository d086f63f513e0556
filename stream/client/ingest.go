package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"firehose/stream/client/internal/redial"
)

const (
	ingestPatience = 2 * time.Minute
	// ingestTimeout bounds one try, so that a dead connection is retried.
	ingestTimeout   = 2 * time.Minute
	maxReceiptBytes = 256 << 20
)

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

// Ingest sends JSON lines, and retries while the failure may pass. Rejected
// lines are in the receipt, and are no error.
//
// The idempotency key keeps statuses that have no id from being doubled when
// the same lines are sent again. An empty one covers this call's own retries.
func (c *Client) Ingest(ctx context.Context, lines []byte, idempotencyKey string) (Receipt, error) {
	idempotencyKey = cmp.Or(idempotencyKey, rand.Text())
	loop := redial.Loop{Patience: cmp.Or(c.Patience, ingestPatience), OnRetry: c.OnRetry}
	for {
		receipt, err := c.tryIngest(ctx, lines, idempotencyKey)
		if err == nil {
			return receipt, nil
		}
		if err := loop.Wait(ctx, err); err != nil {
			return Receipt{}, err
		}
	}
}

func (c *Client) tryIngest(ctx context.Context, lines []byte, idempotencyKey string) (receipt Receipt, err error) {
	ctx, cancel := context.WithTimeout(ctx, ingestTimeout)
	defer cancel()
	header := http.Header{"Content-Type": {"application/x-ndjson"}, "Idempotency-Key": {idempotencyKey}}
	response, err := c.post(ctx, "/v1/ingest", header, bytes.NewReader(lines))
	if err != nil {
		return receipt, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusUnprocessableEntity {
		return receipt, readProblem(response)
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReceiptBytes))
	if err != nil {
		return receipt, fmt.Errorf("read the reply of %s: %w", c.URL, err)
	}
	if json.Unmarshal(reply, &receipt) != nil || receipt.Cursor == "" {
		return receipt, c.errNoFirehose()
	}
	return receipt, nil
}
