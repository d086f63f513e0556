package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Events reads a live body of server-sent events. Unlike Records, it drops an
// event that the body's end cuts off, which is no fault of the event.
func Events(body io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		events := eventReader{yield: func(record Record) bool { return yield(record, nil) }}
		if _, err := eachLine(bufio.NewReaderSize(body, bufferBytes), events.take); err != nil {
			yield(Record{}, err)
		}
	}
}

func splitEvents(text *bufio.Reader, yield func(Record) bool) (int, error) {
	events := eventReader{yield: yield}
	line, err := eachLine(text, events.take)
	if err == nil {
		events.dispatch()
	}
	return line, err
}

// eventReader gathers the fields of server-sent events. An unnamed event is its
// data. A named one becomes {"event":NAME,"payload":"DATA"}, as on Mastodon's WebSocket.
type eventReader struct {
	yield func(Record) bool
	id    string
	// These belong to the event in hand. line is zero until it has data.
	name string
	data []byte
	line int
}

var errNoField = errors.New("the line is not a field of a server-sent event, though the source starts as such a stream")

func (e *eventReader) take(line Record) bool {
	if line.Damage != nil {
		return e.yield(line)
	}
	if line.blank() {
		return e.dispatch()
	}
	field, value, _ := bytes.Cut(line.JSON, []byte(":"))
	value = bytes.TrimSpace(value)
	switch string(field) {
	case "", "retry":
	case "id":
		e.id = string(value)
	case "event":
		// A capture that has lost its blank lines still has its events.
		if e.name != "" && !e.dispatch() {
			return false
		}
		e.name = string(value)
	case "data":
		if e.line == 0 {
			e.line = line.Line
		}
		e.data = appendCapped(appendCapped(e.data, value), []byte(" "))
	default:
		return e.yield(Record{Line: line.Line, Damage: errNoField})
	}
	return true
}

func (e *eventReader) dispatch() bool {
	record, name := Record{Line: e.line, JSON: bytes.TrimSpace(e.data), Cursor: e.id}, e.name
	tooLong := len(e.data) > MaxRecordBytes
	e.name, e.data, e.line = "", e.data[:0], 0
	switch {
	case len(record.JSON) == 0:
		return true
	case tooLong:
		record.JSON, record.Damage = nil, errTooLong
	case name != "" && name != "message":
		envelope, _ := jsontext.AppendQuote([]byte(`{"event":`), name) // No format knows a name that is not UTF-8.
		envelope, err := jsontext.AppendQuote(append(envelope, `,"payload":`...), record.JSON)
		envelope = append(envelope, '}')
		if record.JSON = envelope; err != nil {
			record.JSON, record.Damage = nil, errors.New("the event is not valid UTF-8")
		}
	}
	return e.yield(record)
}
