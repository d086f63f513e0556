package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/dghubble/go-twitter/twitter" //nolint:staticcheck // It is no longer developed, and still in use.

	"firehose/storage"
	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

// firehoseTransport sends one stream's requests to base, with the token and the last cursor.
type firehoseTransport struct {
	base          *url.URL
	token, cursor string
}

func (f *firehoseTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host = f.base.Scheme, f.base.Host, ""
	request.Header.Set("Authorization", "Bearer "+f.token)
	request.Header.Set("Last-Event-ID", f.cursor)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil { // go-twitter gives up on an error, and tries again after a 503.
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil //nolint:nilerr
	}
	f.cursor = cmp.Or(f.cursor, response.Header.Get("Firehose-Cursor"))
	response.Body = &cursorReader{Closer: response.Body, lines: bufio.NewReader(response.Body), cursor: &f.cursor}
	return response, nil
}

// cursorReader passes on whole lines, and notes the cursor of each.
type cursorReader struct {
	io.Closer
	lines  *bufio.Reader
	line   []byte
	cursor *string
}

func (r *cursorReader) Read(p []byte) (int, error) {
	if len(r.line) == 0 {
		line, err := r.lines.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		var message struct{ Cursor string }
		_ = json.Unmarshal(line, &message) // A keep-alive is a blank line.
		r.line, *r.cursor = line, cmp.Or(message.Cursor, *r.cursor)
	}
	n := copy(p, r.line)
	r.line = r.line[n:]
	return n, nil
}

func openGoTwitter(base *url.URL, token string) (*twitter.Stream, error) {
	client := twitter.NewClient(&http.Client{Transport: &firehoseTransport{base: base, token: token}})
	return client.Streams.Filter(&twitter.StreamFilterParams{Track: []string{"coffee"}, Follow: []string{"8"}})
}

func TestGoTwitterResumes(t *testing.T) {
	s := serveClients(t)
	base, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	stream, err := openGoTwitter(base, s.Token)
	if err != nil {
		t.Fatal(err)
	}
	client := transcript{process: &process{t: t, exited: make(chan struct{})}}
	demux := twitter.NewSwitchDemux()
	demux.Tweet = func(status *twitter.Tweet) {
		_, err := status.CreatedAtTime()
		fmt.Fprintln(&client.stdout, status.ID, status.User.ID, status.Text, err)
	}
	demux.StatusDeletion = func(deletion *twitter.StatusDeletion) { fmt.Fprintln(&client.stdout, "delete", deletion.ID) }
	go func() {
		defer close(client.exited)
		demux.HandleChan(stream.Messages)
	}()

	redistest.Eventually(t, "go-twitter connects", func() bool { return len(s.connections()) == 1 })
	s.Ingest(apitest.StatusBy(8, 9, "followed"))
	client.expect("9 8 followed <nil>")
	s.checkResumes(resumer{client.expect, prints("ID 7 coffee <nil>"), prints("delete ID")})
	// Stream.Stop races with the library's own goroutine, so a 401 ends the stream instead.
	s.Do(http.MethodDelete, "/v1/tokens/test", "")
	redistest.Eventually(t, "go-twitter gives up", client.done)
}

func (s *server) connections() []storage.Connection {
	s.t.Helper()
	return apitest.Decode[struct{ Data []storage.Connection }](s.t, s.Do(http.MethodGet, "/v1/connections", "").Body).Data
}
