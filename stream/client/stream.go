package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"firehose/stream/client/internal/redial"
)

const (
	// DefaultStallTimeout lets three of a server's default heartbeats go missing.
	DefaultStallTimeout = 35 * time.Second

	readBytes       = 256 << 10
	maxMessageBytes = 64 << 20
)

// Route names a kind of stream.
type Route string

// The routes.
const (
	Firehose Route = "firehose"
	Sample   Route = "sample"
	Filter   Route = "filter"
	Deletes  Route = "deletes"
)

// Oldest is the cursor of the oldest event that is kept.
const Oldest = "oldest"

// ErrStalled is the cause of a reconnect after too long a silence.
var ErrStalled = redial.ErrStalled

// Stream says which events to read.
type Stream struct {
	// Route is Firehose if empty.
	Route Route
	// Params are the server's stream parameters, such as track, language or live.
	Params url.Values
	// Cursor starts the stream just after an event, in place of any start in Params.
	Cursor string
	// Gzip asks for compression, which pays on all but a local network.
	Gzip bool
	// StallTimeout is how long a silence counts as a dead connection. It must be
	// well above the server's heartbeat, and is DefaultStallTimeout if zero.
	StallTimeout time.Duration
}

// Events reads a stream. When the connection breaks or stalls, or the server
// is busy or shutting down, it reconnects and goes on after the last event that
// it yielded.
//
// The sequence ends without an error when the stream's range is finished.
// Otherwise its last item is an error: a [*Problem], a [*Disconnect], the
// cause of ctx's end, or the failure that outlasted the client's patience.
func (c *Client) Events(ctx context.Context, stream Stream) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		r := reading{
			client: c, stream: stream, yield: yield,
			loop:   redial.Loop{Patience: c.Patience, OnRetry: c.OnRetry},
			cursor: cmp.Or(stream.Cursor, stream.Params.Get("cursor")),
		}
		if r.cursor == "" {
			r.notBefore, _ = time.Parse(time.RFC3339, stream.Params.Get("start_time")) // The server refuses a bad one.
		}
		for {
			err := r.connect(ctx)
			if err == nil {
				return
			}
			if err := r.loop.Wait(ctx, err); err != nil {
				yield(Event{}, err)
				return
			}
		}
	}
}

// reading is the state of one iteration, across its connections.
type reading struct {
	client *Client
	stream Stream
	yield  func(Event, error) bool
	loop   redial.Loop
	cursor string
	// notBefore is a start time. Until it comes a checkpoint is no place to
	// resume from, since a cursor would replace it.
	notBefore time.Time
}

// form returns the parameters of the next connection.
func (r *reading) form() string {
	params := url.Values{}
	maps.Copy(params, r.stream.Params)
	params.Set("checkpoints", "true")
	params.Del("delimited")
	if r.cursor != "" {
		if strings.HasPrefix(params.Get("count"), "-") {
			params.Set("live", "false")
		}
		for _, start := range []string{"count", "start_time", "backfill_minutes"} {
			params.Del(start)
		}
		params.Set("cursor", r.cursor)
	}
	return params.Encode()
}

// connect reads one connection. It returns nil if the iteration is over.
func (r *reading) connect(ctx context.Context) error {
	ctx, watch := redial.NewWatch(ctx, cmp.Or(r.stream.StallTimeout, DefaultStallTimeout))
	defer watch.Close()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if !r.stream.Gzip {
		header.Set("Accept-Encoding", "identity") // Left alone, net/http asks for gzip and unpacks it.
	}
	path := "/1.1/statuses/" + string(cmp.Or(r.stream.Route, Firehose)) + ".json"
	response, err := r.client.post(ctx, path, header, strings.NewReader(r.form()))
	if err != nil {
		return watch.Disarm(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return readProblem(response)
	}
	start := response.Header.Get("Firehose-Cursor")
	if start == "" {
		return r.client.errNoFirehose()
	}
	// Any other start may open with a gap, which the header's cursor is already past.
	if r.cursor == "" && r.notBefore.IsZero() && !r.stream.Params.Has("backfill_minutes") {
		r.cursor = start
	}
	return r.read(ctx, watch.Reader(response.Body))
}

func (r *reading) read(ctx context.Context, body io.Reader) error {
	more, first := false, true
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, readBytes), maxMessageBytes)
	// A line that the connection cut off is never a token.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		line, rest, whole := bytes.Cut(data, []byte("\n"))
		if !whole {
			return 0, nil, nil
		}
		more = len(rest) > 0 && rest[0] == '{' && bytes.IndexByte(rest, '\n') >= 0
		return len(line) + 1, line, nil
	})
	for ctx.Err() == nil && lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		event, err := ParseEvent(string(line))
		if err != nil {
			return redial.Final(fmt.Errorf("%s sent %.80q: %w", r.client.URL, line, err))
		}
		if event.Kind == kindDisconnect {
			return r.disconnected(event)
		}
		// Every connection opens with a checkpoint, so that alone does not show it to be sound.
		if !first || event.Kind.Logged() {
			r.loop.Progress()
		}
		if event.More, first = more, false; !r.deliver(event) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return redial.Final(fmt.Errorf("%s sent a message of more than %d bytes", r.client.URL, maxMessageBytes))
	}
	return fmt.Errorf("the stream broke off: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}

// deliver reports whether the consumer wants more.
func (r *reading) deliver(event Event) bool {
	if event.Kind == KindCheckpoint && time.Now().Before(r.notBefore) {
		return true
	}
	r.cursor = event.Cursor
	return r.yield(event, nil)
}

// disconnected hands on the cursor of a stream's last message, and returns what connect should.
func (r *reading) disconnected(event Event) error {
	disconnect := bodyOf[Disconnect](event, kindDisconnect)
	event.Kind = KindCheckpoint
	switch {
	case !r.deliver(event) || disconnect.Code == codeFinished:
		return nil
	case disconnect.Retry:
		return &disconnect
	default:
		return redial.Final(&disconnect)
	}
}
