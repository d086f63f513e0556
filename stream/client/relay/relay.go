// Package relay reads another network's live stream: a WebSocket such as
// Bluesky's Jetstream, or server-sent events such as Mastodon's.
package relay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"firehose/stream/client/internal/redial"
	"firehose/stream/client/source"
)

// defaultStallTimeout lets four of Mastodon's heartbeats go missing.
const defaultStallTimeout = time.Minute

// Source is a live stream. Its URL may hold a token, so no error shows more of it than the host.
type Source struct {
	// URL starts with ws or wss for a WebSocket, and http or https for server-sent events.
	URL *url.URL
	// Token, unless empty, is the source's own bearer token.
	Token string
	// Cursor, unless empty, is that of the record to go on after.
	Cursor string
	// StallTimeout is how long a silence counts as a dead connection. It is a minute if zero.
	StallTimeout time.Duration
	// OnRetry, unless nil, hears of each failure that is about to be retried.
	OnRetry func(cause error, wait time.Duration)
}

// ParseURL reads a source's address.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || !isSocket(address) && address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("a source's URL is wss://HOST/subscribe for a Jetstream, or https://HOST/api/v1/streaming/public for Mastodon")
	}
	return address, nil
}

func isSocket(address *url.URL) bool { return address.Scheme == "ws" || address.Scheme == "wss" }

// Records reads until ctx ends or the source refuses for good, and reconnects
// with the source's cursor if it has one. A record's Line counts the messages so far.
func (s Source) Records(ctx context.Context) iter.Seq2[source.Record, error] {
	return func(yield func(source.Record, error) bool) {
		r := reading{Source: s, loop: redial.Loop{OnRetry: s.OnRetry}, yield: yield}
		read := r.readEvents
		if isSocket(s.URL) {
			read = r.readSocket
		}
		for {
			watched, watch := redial.NewWatch(ctx, cmp.Or(s.StallTimeout, defaultStallTimeout))
			err := read(watched, watch)
			if watch.Close(); err == nil {
				return
			}
			if quoting, ok := errors.AsType[*url.Error](err); ok {
				err = quoting.Err
			}
			if err := r.loop.Wait(ctx, fmt.Errorf("%s: %w", s.URL.Host, err)); err != nil {
				yield(source.Record{}, err)
				return
			}
		}
	}
}

// reading is the state of one iteration. Its read methods return nil when the consumer wants no more.
type reading struct {
	Source
	loop     redial.Loop
	yield    func(source.Record, error) bool
	messages int
}

func (r *reading) deliver(record source.Record) bool {
	// A source may open with the record at the cursor, which is no progress.
	if record.Cursor == "" || record.Cursor != r.Cursor {
		r.loop.Progress()
	}
	r.messages++
	r.Cursor = cmp.Or(record.Cursor, r.Cursor)
	record.Line, record.Cursor = r.messages, r.Cursor
	return r.yield(record, nil)
}

func (r *reading) header() http.Header {
	header := http.Header{"User-Agent": {"firehose"}}
	if token := strings.TrimSpace(r.Token); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}

func (r *reading) readSocket(ctx context.Context, watch *redial.Watch) error {
	address, query := *r.URL, r.URL.Query()
	if r.Cursor != "" {
		query.Set("cursor", r.Cursor)
	}
	// Most of a Jetstream is likes and follows. Account events come whatever is wanted.
	if strings.HasSuffix(address.Path, "/subscribe") && !query.Has("wantedCollections") {
		query.Set("wantedCollections", "app.bsky.feed.post")
	}
	query.Del("compress") // It needs a dictionary that only Jetstream's own client has.
	address.RawQuery = query.Encode()
	socket, response, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPHeader:     r.header(),
		OnPingReceived: func(context.Context, []byte) bool { watch.Arm(); return true },
	})
	if err != nil && response != nil {
		return refusalOf(response)
	} else if err != nil {
		return watch.Disarm(err)
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(source.MaxRecordBytes)
	for {
		watch.Arm()
		_, message, err := socket.Read(ctx)
		if err := watch.Disarm(err); err != nil {
			return err
		}
		// Outside its strings, where they cannot be, line breaks mean nothing to JSON.
		message = bytes.ReplaceAll(bytes.TrimSpace(message), []byte("\n"), []byte("\r"))
		if len(message) > 0 && !r.deliver(source.Record{JSON: message, Cursor: gjson.GetBytes(message, "time_us").String()}) {
			return nil
		}
	}
}

func (r *reading) readEvents(ctx context.Context, watch *redial.Watch) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL.String(), nil)
	if err != nil {
		return redial.Final(err)
	}
	request.Header = r.header()
	request.Header.Set("Accept", "text/event-stream")
	if r.Cursor != "" {
		request.Header.Set("Last-Event-ID", r.Cursor)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return watch.Disarm(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusalOf(response)
	}
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != "text/event-stream" {
		return redial.Final(fmt.Errorf("the source sends %q, not server-sent events: Mastodon's are at /api/v1/streaming/public", kind))
	}
	for record, err := range source.Events(watch.Reader(response.Body)) {
		if err != nil {
			return err
		}
		if !r.deliver(record) {
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}

type refusal struct {
	status     int
	retryAfter time.Duration
}

func refusalOf(response *http.Response) error {
	return refusal{response.StatusCode, redial.RetryAfter(response.Header)}
}

func (r refusal) Reply() (int, time.Duration) { return r.status, r.retryAfter }

func (r refusal) Error() string {
	text := fmt.Sprintf("the source answered %d %s", r.status, http.StatusText(r.status))
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		text += ": it needs a valid token of its own"
	}
	return text
}
