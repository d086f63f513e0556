package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// A reply counts every rejected line, and lists this many.
	maxListedErrors = 1000
	// Lines are parsed and stored this many at a time.
	maxPendingEvents = 1000
	// A larger body's buffer is not kept for the next request.
	maxKeptBodyBytes = 8 << 20
	byteOrderMark    = "\ufeff"
)

type ingestReply struct {
	*problem
	Accepted   int            `json:"accepted"`
	Deleted    int            `json:"deleted"`
	Duplicates int            `json:"duplicates"`
	Skipped    int            `json:"skipped"`
	Rejected   int            `json:"rejected"`
	Errors     []rejectedLine `json:"errors"`
	Assigned   []assignedID   `json:"assigned,omitempty"`
	Cursor     string         `json:"cursor"`
}

type rejectedLine struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

type assignedID struct {
	Line int    `json:"line"`
	ID   string `json:"id_str"`
}

// ingestion is one request on its way into the log. Its buffers serve the next one too.
type ingestion struct {
	body   body
	parser status.Parser
	// pending holds the events that are parsed and not yet stored, and
	// unnamed the line of each that was given an id, or zero.
	pending []status.Event
	unnamed []int
	reply   ingestReply
}

var ingestions = sync.Pool{New: func() any { return new(ingestion) }}

func (s *Server) ingest(c echo.Context) error {
	in := ingestions.Get().(*ingestion)
	defer func() {
		if in.body.release(s.bodies); cap(in.body.data) <= maxKeptBodyBytes {
			ingestions.Put(in)
		}
	}()
	if err := s.readBody(c, &in.body); err != nil {
		return err
	}
	now := time.Now()
	in.parser.Limits, in.parser.Now = s.options.Limits.Status, now
	in.reply = ingestReply{Errors: []rejectedLine{}}
	// A publisher that hangs up now must not decide how much of its body is stored.
	err := in.store(context.WithoutCancel(c.Request().Context()), s.log, idempotencyOf(c))
	s.metrics.count(&in.reply)
	if err != nil {
		return err
	}
	s.metrics.ingestSeconds.Observe(time.Since(now).Seconds())

	if in.reply.Rejected == 0 {
		return c.JSON(http.StatusOK, &in.reply)
	}
	first := in.reply.Errors[0]
	in.reply.problem = refuse(http.StatusUnprocessableEntity, "lines_rejected", fmt.Sprintf(
		"%d of the lines were rejected, and the others stored. Line %d: %s", in.reply.Rejected, first.Line, first.Message))
	c.Response().Header().Set(echo.HeaderContentType, problemType)
	return c.JSON(http.StatusUnprocessableEntity, &in.reply)
}

// idempotencyOf returns what makes a request the same as its retry, or "".
func idempotencyOf(c echo.Context) string {
	if key := c.Request().Header.Get("Idempotency-Key"); key != "" {
		return tokenOf(c).Name + "\n" + key
	}
	return ""
}

// repeatableID gives a line the same id each time that its request is sent,
// so that the log knows a retry as it knows any duplicate.
func repeatableID(idempotency string, number int, line []byte) status.ID {
	return status.HashID(fmt.Appendf(nil, "%s\n%d\n%s", idempotency, number, line))
}

// store parses the body's lines and logs the good ones, in order.
func (in *ingestion) store(ctx context.Context, log *storage.Log, idempotency string) (err error) {
	var line []byte
	var number, unnamed int
	in.parser.NewID = func() (id status.ID) {
		if unnamed = number; idempotency != "" {
			return repeatableID(idempotency, number, line)
		}
		id, err = log.NewSpreadID(ctx)
		return id
	}
	in.pending, in.unnamed = in.pending[:0], in.unnamed[:0]

	data := in.body.data
	if in.body.cutOff {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	for text := range bytes.Lines(data) {
		number, unnamed = number+1, 0
		if line = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark))); len(line) == 0 {
			continue
		}
		event, refusal := in.parser.Parse(line)
		switch {
		case err != nil:
			return err
		case errors.Is(refusal, status.ErrSkipped):
			in.reply.Skipped++
		case refusal != nil:
			in.reject(number, refusal.Error())
		default:
			in.pending, in.unnamed = append(in.pending, event), append(in.unnamed, unnamed)
		}
		if len(in.pending) == maxPendingEvents {
			if err := in.flush(ctx, log); err != nil {
				return err
			}
		}
	}
	if in.body.cutOff {
		in.reject(number+1, "the gzip data is cut off here: send the lines from this one on again")
	}
	if len(in.pending) == 0 && in.reply.Cursor != "" {
		return nil
	}
	return in.flush(ctx, log)
}

func (in *ingestion) reject(line int, message string) {
	if in.reply.Rejected++; len(in.reply.Errors) < maxListedErrors {
		in.reply.Errors = append(in.reply.Errors, rejectedLine{line, clip(message)})
	}
}

func (in *ingestion) flush(ctx context.Context, log *storage.Log) error {
	outcomes, cursor, err := log.Append(ctx, in.pending)
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		switch {
		case outcome == storage.Withheld:
			in.reply.Skipped++
			continue
		case outcome == storage.Duplicate:
			in.reply.Duplicates++
		case in.pending[i].Kind.IsRemoval():
			in.reply.Deleted++
		default:
			in.reply.Accepted++
		}
		if in.unnamed[i] != 0 && in.pending[i].Kind == status.KindStatus {
			in.reply.Assigned = append(in.reply.Assigned, assignedID{in.unnamed[i], in.pending[i].ID.String()})
		}
	}
	in.reply.Cursor = cursor.String()
	clear(in.pending)
	in.pending, in.unnamed = in.pending[:0], in.unnamed[:0]
	return nil
}
