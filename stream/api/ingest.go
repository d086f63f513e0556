package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

// A larger body's buffer is not kept for the next request.
const maxKeptBodyBytes = 8 << 20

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
	in.log, in.idempotency = s.log, idempotencyOf(c)
	in.parser.Limits, in.parser.Now = s.options.Limits.Status, now
	in.reply = ingestReply{Errors: []rejectedLine{}}
	// A publisher that hangs up now must not decide how much of its body is stored.
	err := in.store(context.WithoutCancel(c.Request().Context()))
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
