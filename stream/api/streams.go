package api

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/storage"
	"firehose/stream"
	"firehose/stream/sink"
	"firehose/stream/wire"
)

const (
	cursorHeader  = "Firehose-Cursor"
	ignoredHeader = "Firehose-Ignored"

	maxOpenings    = 64
	maxOpeningTurn = 50 * time.Millisecond
)

// streamRoute is what sets one kind of stream apart from the others.
type streamRoute struct {
	paths []string
	// Any of scopes opens the route.
	scopes []auth.Scope
	// selects makes the route read track, follow, locations and rule, and need one of them.
	selects bool
	// percent is the size of a sample route's default sample.
	percent     float64
	onlyDeletes bool
	// stored makes the route select by the token's stored rules.
	stored bool
	shape  wire.Shape
	// partitions is how many a v2 route has when the request names only one of them.
	partitions int
}

func v1Paths(name string) []string {
	return []string{"/1.1/statuses/" + name + ".json", "/statuses/" + name + ".json"}
}

var streamRoutes = []streamRoute{
	{paths: v1Paths("firehose"), scopes: []auth.Scope{auth.Firehose}},
	{paths: v1Paths("sample"), scopes: []auth.Scope{auth.Sample}, percent: 1},
	{paths: v1Paths("filter"), scopes: []auth.Scope{auth.Filter}, selects: true},
	{paths: v1Paths("deletes"), scopes: []auth.Scope{auth.Sample, auth.Filter}, onlyDeletes: true},

	{paths: []string{"/2/tweets/firehose/stream"}, scopes: []auth.Scope{auth.Firehose}, shape: wire.V2, partitions: 20},
	{paths: []string{"/2/tweets/sample/stream"}, scopes: []auth.Scope{auth.Sample}, shape: wire.V2, percent: 1},
	{paths: []string{"/2/tweets/sample10/stream"}, scopes: []auth.Scope{auth.Sample}, shape: wire.V2, percent: 10, partitions: 2},
	{paths: []string{"/2/tweets/search/stream"}, scopes: []auth.Scope{auth.Filter}, shape: wire.V2, stored: true},
	{paths: []string{"/2/tweets/compliance/stream"}, scopes: []auth.Scope{auth.Sample, auth.Filter}, shape: wire.Compliance, onlyDeletes: true, partitions: 4},
}

func (s *Server) streamHandler(route streamRoute) echo.HandlerFunc {
	return func(c echo.Context) error {
		p, endTurn := newParams(), s.takeTurn()
		ticket, form, err := s.admit(c, route, p)
		endTurn()
		switch {
		case errors.Is(err, stream.ErrFinished):
			return c.NoContent(http.StatusNoContent)
		case err != nil && wantsSSE(c.Request()) && problemOf(err).Status == http.StatusServiceUnavailable:
			return s.deferSSE(c, route, p, err)
		case err != nil:
			return err
		}
		header := streamHeader(c, form)
		header.Set(cursorHeader, ticket.Start().String())
		p.nameIgnored(header)
		if request := c.Request(); sink.Direct && request.TLS == nil && request.ProtoMajor == 1 {
			return s.attachSocket(c, ticket, form)
		}
		c.Response().WriteHeader(http.StatusOK)
		// echo's own Flush swallows errors, so the sink gets the writer beneath it.
		response := sink.NewResponse(c.Response().Writer, c.Request())
		ticket.Attach(response, form, nil)
		response.Serve(c.Request().Context())
		return nil
	}
}

// takeTurn waits until few other streams are opening. After a deploy thousands come at once, and
// live delivery would wait behind them all. A turn ends by itself, so that slow clients hold up nobody.
func (s *Server) takeTurn() (end func()) {
	s.openings <- struct{}{}
	free := func() { <-s.openings }
	lease := time.AfterFunc(maxOpeningTurn, free)
	return func() {
		if lease.Stop() {
			free()
		}
	}
}

// admit makes every check that can refuse a stream.
func (s *Server) admit(c echo.Context, route streamRoute, p *params) (*stream.Ticket, wire.Form, error) {
	request, ctx := c.Request(), c.Request().Context()
	badQuery := parseParams(request.URL.RawQuery, p.values)
	token, err := s.authorize(request, p.text("access_token"), route.scopes...)
	if err == nil {
		err = badQuery
	}
	if err == nil {
		err = readForm(c, s.options.Limits.FilterBytes, p.values)
	}
	if err != nil {
		return nil, wire.Form{}, err
	}

	form := readWireForm(request, p)
	asked := stream.Request{
		Token: token, Route: c.Path(), Remote: request.RemoteAddr,
		Replace:     p.boolean("replace", false),
		Checkpoints: p.boolean("checkpoints", false) || form.SSE,
		Warnings:    p.boolean("stall_warnings", false) || form.SSE,
		// EventSource comes back after every 200, and stops at a 204.
		RefuseFinished: form.SSE && request.Header.Get(lastEventIDHeader) != "",
	}
	extent, err := s.log.SharedExtent(ctx)
	if err != nil {
		return nil, form, err
	}
	if asked.Range, err = readRange(request, p, time.UnixMilli(extent[0].Now)); err != nil {
		return nil, form, err
	}
	if asked.Selection, err = s.readSelection(ctx, route, token, p, extent); err != nil {
		return nil, form, err
	}
	if p.err != nil {
		return nil, form, p.err
	}
	if form.SSE && asked.Range.EndAtHead && strings.HasPrefix(request.Header.Get(lastEventIDHeader), stream.FinishedMark) {
		return nil, form, stream.ErrFinished
	}
	ticket, err := s.hub.Admit(ctx, asked, extent)
	return ticket, form, err
}

func streamHeader(c echo.Context, form wire.Form) http.Header {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	if form.SSE {
		header.Set(echo.HeaderContentType, "text/event-stream")
	}
	if form.Gzip {
		header.Set(echo.HeaderContentEncoding, "gzip")
	}
	header.Set(echo.HeaderCacheControl, "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	header.Set(echo.HeaderXContentTypeOptions, "nosniff")
	return header
}

// attachSocket takes the connection away from net/http, whose goroutine and buffers then go.
func (s *Server) attachSocket(c echo.Context, ticket *stream.Ticket, form wire.Form) error {
	conn, _, err := http.NewResponseController(c.Response().Writer).Hijack()
	var socket sink.Sink
	if err == nil {
		c.Response().Committed = true
		socket, err = s.poller.Adopt(conn)
	}
	if err != nil {
		ticket.Cancel()
		return err
	}
	header := c.Response().Header()
	header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	header.Set(echo.HeaderConnection, "close")
	// nginx speaks HTTP/1.0 to its upstreams by default, which has no chunks.
	if form.Chunked = c.Request().ProtoAtLeast(1, 1); form.Chunked {
		header.Set("Transfer-Encoding", "chunked")
	}
	head := bytes.NewBufferString("HTTP/1.1 200 OK\r\n")
	_ = header.Write(head) // A buffer takes everything.
	head.WriteString("\r\n")
	ticket.Attach(socket, form, head.Bytes())
	return nil
}

// deferSSE turns a passing refusal into a stream that ends at once, since
// EventSource gives up for good on any status but 200. The client keeps its place.
func (s *Server) deferSSE(c echo.Context, route streamRoute, p *params, cause error) error {
	form := wire.Form{SSE: true}
	cursor := givenCursor(c.Request(), p)
	if _, err := storage.ParseCursor(cursor); err != nil {
		cursor = ""
	}
	var buffer wire.Buffer
	buffer.Reset(form)
	buffer.AddRetry(stream.RetryMillis)
	buffer.AddDisconnect(wire.Disconnect{Code: 1, Reason: s.note(cause, c).Detail, Retry: true}, route.shape, cursor)
	buffer.Seal()
	return c.Blob(http.StatusOK, streamHeader(c, form).Get(echo.HeaderContentType), buffer.Bytes)
}
