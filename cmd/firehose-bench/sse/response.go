// Package sse decodes an HTTP/1.1 response that carries server-sent events, or JSON lines.
//
// The caller pushes bytes in, split anywhere, so one goroutine and one read
// buffer can serve any number of connections. An event that arrives whole is
// not copied.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// ErrEnded reports the last chunk of the response.
var ErrEnded = errors.New("the server ended the stream")

// maxFramingBytes caps the response's head, and the line that gives a chunk's size.
const maxFramingBytes = 64 << 10

type stage int

const (
	inHead stage = iota
	inPlainBody
	inChunkSize
	inChunk
	inChunkEnd
)

// Response is the state of one response.
type Response struct {
	stage stage
	// framing holds the head, or a chunk's size line, until it is complete.
	framing   []byte
	chunkLeft int
	events    events
}

// NewResponse returns a Response that calls onMessage with the data of each
// unnamed event. The data is valid only during the call.
func NewResponse(onMessage func(data []byte)) *Response {
	return &Response{events: events{onMessage: onMessage}}
}

// NewLines returns a Response that calls onMessage with each line instead.
func NewLines(onMessage func(line []byte)) *Response {
	return &Response{events: events{onMessage: onMessage, lines: true}}
}

// NewBody is NewResponse for events that have already been taken out of HTTP.
func NewBody(onMessage func(data []byte)) *Response {
	return &Response{stage: inPlainBody, events: events{onMessage: onMessage}}
}

// Open reports whether the head has arrived, with status 200.
func (r *Response) Open() bool { return r.stage != inHead }

// Feed takes the next bytes of the connection, and does not keep the slice.
// After an error the Response is of no further use.
func (r *Response) Feed(input []byte) error {
	for len(input) > 0 {
		var err error
		switch r.stage {
		case inPlainBody:
			return r.events.feed(input)
		case inChunk:
			size := min(r.chunkLeft, len(input))
			err = r.events.feed(input[:size])
			input = input[size:]
			if r.chunkLeft -= size; r.chunkLeft == 0 {
				r.stage = inChunkEnd
			}
		default:
			input, err = r.feedFraming(input)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// feedFraming consumes at most one line of HTTP's own, and returns the rest.
func (r *Response) feedFraming(input []byte) ([]byte, error) {
	line, rest, complete := bytes.Cut(input, []byte{'\n'})
	r.framing = append(r.framing, line...)
	if len(r.framing) > maxFramingBytes {
		return nil, fmt.Errorf("more than %d bytes of HTTP framing in one place", maxFramingBytes)
	}
	if !complete {
		return nil, nil
	}
	if r.stage == inHead {
		r.framing = append(r.framing, '\n')
		if !bytes.HasSuffix(r.framing, []byte("\r\n\r\n")) {
			return rest, nil
		}
		return rest, r.readHead()
	}
	line, r.framing = bytes.TrimSpace(r.framing), r.framing[:0]
	if r.stage == inChunkSize {
		return rest, r.readChunkSize(line)
	}
	if len(line) > 0 {
		return nil, errors.New("a chunk is longer than its size says")
	}
	r.stage = inChunkSize
	return rest, nil
}

func (r *Response) readHead() error {
	head, err := http.ReadResponse(bufio.NewReaderSize(bytes.NewReader(r.framing), len(r.framing)), nil)
	if err != nil {
		return fmt.Errorf("read the response's head: %w", err)
	}
	defer head.Body.Close()
	if head.StatusCode != http.StatusOK {
		return fmt.Errorf("the stream was refused: %s", head.Status)
	}
	r.stage, r.framing = inPlainBody, nil
	if slices.Contains(head.TransferEncoding, "chunked") {
		r.stage = inChunkSize
	}
	return nil
}

func (r *Response) readChunkSize(line []byte) error {
	digits, _, _ := bytes.Cut(line, []byte{';'})
	size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 31)
	if err != nil {
		return fmt.Errorf("read a chunk's size: %w", err)
	}
	if size == 0 {
		return ErrEnded
	}
	r.stage, r.chunkLeft = inChunk, int(size)
	return nil
}
