// Package publish sends a source's records to ingest: converted, in order, in
// bounded memory, and reading ahead while a request is in flight.
package publish

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"firehose/stream/client"
	"firehose/stream/client/convert"
	"firehose/stream/client/source"
)

// lastRequestGrace lets what has been read reach the server after an interrupt, so that the summary is exact.
const lastRequestGrace = 2 * time.Second

// Publisher sends one source.
type Publisher struct {
	Client *client.Client
	Format convert.Format
	// Key names the source. A status without an id gets one from the key, its
	// place in the source and its content, so sending a source again under the
	// same key adds no duplicates while the log has its statuses.
	Key string
	// Skip is how many items to pass over: the Items of an earlier Position.
	Skip int
	// Pace, unless nil, holds each line back until it is due.
	Pace Pace
	// Summary is added to as the server answers.
	Summary *Summary
	// OnOmit, unless nil, hears in order of each item that was rejected, or left out before it was sent.
	OnOmit func(Omission)
}

// Omission is an item that is not in the log.
type Omission struct {
	Line int
	// Skipped is empty if the item was rejected, and then Message says why.
	Skipped convert.Reason
	Message string
}

// Position is how far into a source the server has answered. An item is a
// status, a delete or anything else that stands in their place; a page has many.
type Position struct {
	Items, Line int
	// Cursor is the live source's own, if it has one.
	Cursor string
}

// Publish sends records until they end or ctx does, and returns where to go on from.
func (p *Publisher) Publish(ctx context.Context, records iter.Seq2[source.Record, error]) (Position, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	requests, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(nil)
	queue := newQueue(p.Skip)
	context.AfterFunc(ctx, func() {
		queue.finish(context.Cause(ctx))
		time.AfterFunc(lastRequestGrace, func() { abandon(context.Cause(ctx)) })
	})
	// A read from a pipe cannot be interrupted, so this goroutine is not waited for.
	go func() { queue.finish(p.read(ctx, records, queue)) }()

	key, done := fmt.Sprintf("%x", sha256.Sum256([]byte(p.Key))), Position{Items: p.Skip}
	for {
		b, err := queue.take()
		if b == nil {
			return done, err
		}
		if err := p.send(requests, fmt.Sprintf("%s-%d", key, b.first/windowItems), b, 0, len(b.items), &done); err != nil {
			return done, err
		}
	}
}

func (p *Publisher) read(ctx context.Context, records iter.Seq2[source.Record, error], queue *queue) error {
	skip := p.Skip
	for record, err := range records {
		if err != nil {
			return err
		}
		items := p.Format.Items(record.JSON)
		if record.Damage != nil {
			items = slices.Values([]convert.Item{{Err: record.Damage}})
		}
		for item := range items {
			if skip > 0 {
				skip--
				continue
			}
			if p.Pace != nil && item.Line != nil {
				if err := p.Pace(ctx, item.Line); err != nil {
					return err
				}
			}
			if err := queue.add(item, record); err != nil {
				return err
			}
		}
	}
	if skip > 0 {
		return fmt.Errorf("there are only %d items, and %d were to be skipped", p.Skip-skip, p.Skip)
	}
	return nil
}

// send ingests the items of a batch from start up to end, and moves done past them.
func (p *Publisher) send(ctx context.Context, key string, b *batch, start, end int, done *Position) error {
	receipt, err := p.Client.Ingest(ctx, b.body(start, end), key)
	problem, refused := errors.AsType[*client.Problem](err)
	switch {
	case err == nil:
	case !refused || problem.Status != http.StatusRequestEntityTooLarge:
		return err
	case end-start == 1:
		receipt = client.Receipt{Rejected: 1, Errors: []client.LineError{{Line: b.lineOf(start), Message: problem.Detail}}}
	default: // The server, or a proxy before it, takes less than a batch.
		middle := (start + end) / 2
		if err := p.send(ctx, key, b, start, middle, done); err != nil {
			return err
		}
		return p.send(ctx, key, b, middle, end, done)
	}

	p.Summary.add(receipt)
	for i := start; i < end; i++ {
		item := &b.items[i]
		omission := Omission{Line: item.line, Skipped: item.skipped}
		switch {
		case len(receipt.Errors) > 0 && receipt.Errors[0].Line == b.lineOf(i):
			omission.Message, receipt.Errors = receipt.Errors[0].Message, receipt.Errors[1:]
		case item.err != nil:
			omission.Message = item.err.Error()
			p.Summary.Rejected++
		case item.skipped != "":
			p.Summary.skip(item.skipped)
		default:
			continue
		}
		if p.OnOmit != nil {
			p.OnOmit(omission)
		}
	}
	*done = Position{Items: b.first + end, Line: b.items[end-1].line, Cursor: b.items[end-1].cursor}
	return nil
}

// body returns a request with each of some items on its line of the window.
func (b *batch) body(start, end int) []byte {
	if start == 0 {
		return b.text[:b.items[end-1].end]
	}
	return slices.Concat(bytes.Repeat([]byte("\n"), b.lineOf(start)-1), b.text[b.items[start-1].end:b.items[end-1].end])
}
