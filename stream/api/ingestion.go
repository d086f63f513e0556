package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// Lines are stored a lot at a time, while the next lot is parsed.
	maxLotEvents = 1000
	maxLotBytes  = 1 << 20
	// A reply counts every rejected line, and lists this many.
	maxListedErrors = 1000
	byteOrderMark   = "\ufeff"
)

// ingestion is one request's lines on their way into the log. Its buffers serve the next request too.
type ingestion struct {
	log *storage.Log
	// idempotency is what makes the request the same as its retry, or "".
	idempotency string
	body        body
	parser      status.Parser

	// While storer runs, it owns storing and the reply's counts of what is logged.
	parsing, storing lot
	storer           errgroup.Group
	reply            ingestReply
}

// lot is events that are parsed and not yet stored.
type lot struct {
	events []status.Event
	// unnamed has the line of each event that was given an id, or zero.
	unnamed []int
	bytes   int
}

// store parses the body's lines and logs the good ones, in order.
func (in *ingestion) store(ctx context.Context) error {
	in.parsing.reset()
	in.storer = errgroup.Group{}
	skipped, err := in.parseLines(ctx)
	if err = cmp.Or(in.storer.Wait(), err); err == nil {
		err = in.append(ctx, &in.parsing)
	}
	in.reply.Skipped += skipped
	return err
}

// parseLines stores all but the last lot, which is empty only if the body has no event.
func (in *ingestion) parseLines(ctx context.Context) (skipped int, err error) {
	var line []byte
	var number, unnamed int
	in.parser.NewID = func() (id status.ID) {
		unnamed = number
		id, err = in.newID(ctx, number, line)
		return id
	}
	for text := range bytes.Lines(in.body.wholeLines()) {
		number, unnamed = number+1, 0
		if line = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark))); len(line) == 0 {
			continue
		}
		event, refusal := in.parser.Parse(line)
		switch {
		case err != nil:
		case errors.Is(refusal, status.ErrSkipped):
			skipped++
		case refusal != nil:
			in.reject(number, refusal.Error())
		default:
			err = in.add(ctx, event, unnamed)
		}
		if err != nil {
			return skipped, err
		}
	}
	if in.body.cutOff {
		in.reject(number+1, "the gzip data is cut off here: send the lines from this one on again")
	}
	return skipped, nil
}

// newID names a status that came without an id. A request that may be retried
// gets the same ids each time, so that the log knows a retry as it knows any duplicate.
func (in *ingestion) newID(ctx context.Context, number int, line []byte) (status.ID, error) {
	if in.idempotency != "" {
		return status.HashID(fmt.Appendf(nil, "%s\n%d\n%s", in.idempotency, number, line)), nil
	}
	return in.log.NewSpreadID(ctx)
}

func (in *ingestion) reject(line int, message string) {
	if in.reply.Rejected++; len(in.reply.Errors) < maxListedErrors {
		in.reply.Errors = append(in.reply.Errors, rejectedLine{line, clip(message)})
	}
}

// add puts an event in the lot. If that is full, it starts to store it, once the one before is stored.
func (in *ingestion) add(ctx context.Context, event status.Event, unnamed int) error {
	l := &in.parsing
	if len(l.events) == maxLotEvents || l.bytes+len(event.JSON) > maxLotBytes && l.bytes > 0 {
		if err := in.storer.Wait(); err != nil {
			return err
		}
		in.parsing, in.storing = in.storing, in.parsing
		in.storer.Go(func() error { return in.append(ctx, &in.storing) })
	}
	l.events, l.unnamed, l.bytes = append(l.events, event), append(l.unnamed, unnamed), l.bytes+len(event.JSON)
	return nil
}

// append logs a lot, counts it in the reply and empties it.
func (in *ingestion) append(ctx context.Context, l *lot) error {
	defer l.reset()
	outcomes, cursor, err := in.log.Append(ctx, l.events)
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		event := &l.events[i]
		switch {
		case outcome == storage.Withheld:
			in.reply.Skipped++
			continue
		case outcome == storage.Duplicate:
			in.reply.Duplicates++
		case event.Kind.IsRemoval():
			in.reply.Deleted++
		default:
			in.reply.Accepted++
		}
		if l.unnamed[i] != 0 && event.Kind == status.KindStatus {
			in.reply.Assigned = append(in.reply.Assigned, assignedID{l.unnamed[i], event.ID.String()})
		}
	}
	in.reply.Cursor = cursor.String()
	return nil
}

func (l *lot) reset() {
	clear(l.events)
	*l = lot{events: l.events[:0], unnamed: l.unnamed[:0]}
}
