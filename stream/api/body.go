package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"
)

const (
	// A body may take readTimeout, and a second more for each of these bytes.
	minBytesEachSecond = 16 << 10
	bodyStep           = 1 << 20
	minBodyBudget      = 64 << 20
)

// body is an ingest request's lines. It is read whole before any is stored,
// so that a request past the limit changes nothing.
type body struct {
	data []byte
	// cutOff marks a gzip stream that ends early. Its whole lines are sound.
	cutOff bool
	// taken is how much of the server's budget the body holds.
	taken int64
}

func (b *body) release(budget *semaphore.Weighted) {
	budget.Release(b.taken)
	*b = body{data: b.data[:0]}
}

// wholeLines leaves out the line at which the body is cut off.
func (b *body) wholeLines() []byte {
	if b.cutOff {
		return b.data[:bytes.LastIndexByte(b.data, '\n')+1]
	}
	return b.data
}

func (s *Server) readBody(c echo.Context, b *body) error {
	request, limit := c.Request(), s.options.Limits.IngestBytes
	errTooLarge := func() error {
		return tooLarge("the body", limit, "split it over several requests; none of it was stored")
	}
	if request.ContentLength > limit {
		return errTooLarge()
	}
	arriving := &pacedBody{body: request.Body, writer: c.Response().Writer, started: time.Now()}
	lines, err := unpack(arriving, request.Header.Get(echo.HeaderContentEncoding))
	for err == nil {
		if len(b.data) == cap(b.data) {
			b.data = slices.Grow(b.data, max(len(b.data), int(min(request.ContentLength, bodyStep)))+1)
		}
		var n int
		n, err = lines.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
		if int64(len(b.data)) > limit || arriving.bytes > limit {
			return errTooLarge()
		}
		if !s.bodies.TryAcquire(int64(n)) {
			return refuse(http.StatusServiceUnavailable, "busy", "the node is holding too many large bodies: try again shortly; none of this one was stored")
		}
		b.taken += int64(n)
	}
	switch {
	case arriving.err != nil:
		return refuse(http.StatusBadRequest, "bad_body", "the body did not arrive whole: send it again; none of it was stored")
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		b.cutOff = true
		return nil
	case errors.As(err, new(*problem)):
		return err
	default:
		return refuse(http.StatusBadRequest, "bad_body", "the body is not valid gzip, though Content-Encoding says so; none of it was stored: "+err.Error())
	}
}

func unpack(packed io.Reader, encoding string) (io.Reader, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return packed, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(packed)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "bad_body", "the only Content-Encoding that ingest takes is gzip")
	}
}

// pacedBody gives a large body more time as it arrives, and tells a failed
// connection from bad content.
type pacedBody struct {
	body    io.Reader
	writer  http.ResponseWriter
	started time.Time
	// paid is how many of the bytes so far have earned their time.
	bytes, paid int64
	err         error
}

func (p *pacedBody) Read(into []byte) (int, error) {
	n, err := p.body.Read(into)
	if p.bytes += int64(n); err == nil && p.bytes-p.paid >= 16*minBytesEachSecond {
		p.paid = p.bytes
		earned := time.Duration(p.bytes/minBytesEachSecond) * time.Second
		err = http.NewResponseController(p.writer).SetReadDeadline(p.started.Add(readTimeout + earned))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		p.err = err
	}
	return n, err
}
