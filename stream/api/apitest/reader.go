package apitest

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/storage/redistest"
)

// SSE and Gzip are headers to open a stream with.
var (
	SSE  = []string{"Accept", "text/event-stream"}
	Gzip = []string{"Accept-Encoding", "gzip"}
)

// Message is one message of a stream.
type Message struct {
	// Event is the SSE event name, if there is one.
	Event string
	JSON  string
}

// Get returns a value by its gjson path.
func (m Message) Get(path string) gjson.Result { return gjson.Get(m.JSON, path) }

// Cursor returns the message's cursor.
func (m Message) Cursor() string { return m.Get("cursor").Str }

// Label names a message in short: "12" for status 12, "-12" for its delete,
// "disconnect 9", and for all else its first key.
func (m Message) Label() string {
	for _, form := range [...]struct{ prefix, path string }{
		{"", "id_str"}, {"", "data.id"}, {"-", "delete.status.id_str"}, {"-", "data.delete.tweet.id"}, {"disconnect ", "disconnect.code"},
	} {
		if value := m.Get(form.path); value.Exists() {
			return form.prefix + value.String()
		}
	}
	return m.Get("@keys.0").Str
}

// Reader reads a stream in any form, and checks its framing as it goes.
type Reader struct {
	Response *http.Response
	// KeepAlives counts the blank lines so far.
	KeepAlives int

	t     testing.TB
	lines *bufio.Reader
}

// Open opens a stream that must be granted.
func (c Caller) Open(path string, headers ...string) *Reader {
	c.T.Helper()
	reader, err := c.TryOpen(path, headers...)
	must(c.T, err)
	return reader
}

// TryOpen is Open for goroutines, which cannot end a test.
func (c Caller) TryOpen(path string, headers ...string) (*Reader, error) {
	response, err := c.Send(http.MethodGet, path, "", headers...) //nolint:bodyclose // The reader does.
	if err != nil {
		return nil, err
	}
	reader := &Reader{Response: response, t: c.T}
	c.T.Cleanup(reader.Close)
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s answered %d: %s", path, response.StatusCode, body)
	}
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	reader.lines = bufio.NewReader(body)
	return reader, nil
}

// Close hangs up.
func (r *Reader) Close() { _ = r.Response.Body.Close() }

// Read returns the next message, or io.EOF after a clean end.
func (r *Reader) Read() (message Message, err error) {
	defer time.AfterFunc(redistest.Patience, r.Close).Stop()
	if r.Response.Header.Get("Content-Type") == "text/event-stream" {
		message, err = r.readEvent()
	} else {
		message, err = r.readLine()
	}
	if err == nil && (!json.Valid([]byte(message.JSON)) || !message.Get("cursor").Exists()) {
		err = fmt.Errorf("not JSON with a cursor: %.200q", message.JSON)
	}
	return message, err
}

func (r *Reader) line() (string, error) {
	line, err := r.lines.ReadString('\n')
	if errors.Is(err, io.EOF) && line != "" {
		err = io.ErrUnexpectedEOF
	}
	return line, err
}

func (r *Reader) readLine() (Message, error) {
	for size := 0; ; {
		line, err := r.line()
		if err != nil {
			return Message{}, err
		}
		text, framed := strings.CutSuffix(line, "\r\n")
		switch {
		case !framed || size != 0 && size != len(line):
			return Message{}, fmt.Errorf("badly framed after length %d: %.200q", size, line)
		case text == "":
			r.KeepAlives++
		case text[0] == '{':
			return Message{JSON: text}, nil
		default:
			if size, err = strconv.Atoi(text); err != nil {
				return Message{}, err
			}
		}
	}
}

func (r *Reader) readEvent() (message Message, _ error) {
	id := ""
	for {
		line, err := r.line()
		if err != nil {
			return Message{}, err
		}
		switch field, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ": "); {
		case field == "event":
			message.Event = value
		case field == "id":
			id = value
		case field == "data":
			message.JSON = value
		case field == "" && message.JSON != "" && id != message.Cursor():
			return Message{}, fmt.Errorf("id %q is not the cursor of %.200q", id, message.JSON)
		case field == "" && message.JSON != "":
			return message, nil
		}
	}
}

// Next returns the next message, which must come.
func (r *Reader) Next() Message {
	r.t.Helper()
	message, err := r.Read()
	must(r.t, err)
	return message
}

// Expect checks the labels of the next messages, checkpoints and warnings aside, and returns those messages.
func (r *Reader) Expect(labels ...string) []Message {
	r.t.Helper()
	var messages []Message
	for len(messages) < len(labels) {
		if message := r.Next(); !isAside(message) {
			messages = append(messages, message)
			if got := Labels(messages); !slices.Equal(got, labels[:len(got)]) {
				r.t.Fatalf("got %v, want %v; the last is %.300s", got, labels, message.JSON)
			}
		}
	}
	return messages
}

// Rest reads to the stream's clean end, and returns all but checkpoints and warnings.
func (r *Reader) Rest() (messages []Message) {
	r.t.Helper()
	for {
		message, err := r.Read()
		if errors.Is(err, io.EOF) {
			return messages
		}
		if must(r.t, err); !isAside(message) {
			messages = append(messages, message)
		}
	}
}

// ExpectRest checks the labels of all that is left.
func (r *Reader) ExpectRest(labels ...string) []Message {
	r.t.Helper()
	messages := r.Rest()
	if got := Labels(messages); !slices.Equal(got, labels) {
		r.t.Fatalf("got %v, want %v", got, labels)
	}
	return messages
}

func isAside(message Message) bool {
	label := message.Label()
	return label == "checkpoint" || label == "warning"
}

// Labels returns each message's label.
func Labels(messages []Message) (labels []string) {
	for _, message := range messages {
		labels = append(labels, message.Label())
	}
	return labels
}

// Replay returns the events that a stream carries from the oldest kept to the head. path may have a query.
func (c Caller) Replay(path string, headers ...string) []Message {
	c.T.Helper()
	if !strings.Contains(path, "?") {
		path += "?"
	}
	messages := c.Open(path+"&cursor=oldest&live=false", headers...).Rest()
	last := len(messages) - 1
	if last < 0 || messages[last].Label() != "disconnect 9" {
		c.T.Fatalf("the replay did not finish: %v", Labels(messages))
	}
	return messages[:last]
}
