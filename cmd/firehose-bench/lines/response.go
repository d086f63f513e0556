// Package lines splits an HTTP/1.1 response into lines. In every system's SSE, as
// in JSON lines, a status is within one line, so a reader needs no more.
//
// The caller pushes bytes in, split anywhere, so one goroutine and one read
// buffer can serve any number of connections. A line that arrives whole is not copied.
package lines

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

// maxHeldBytes caps what is held of an unfinished line, or of the response's head.
const maxHeldBytes = 1 << 20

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
	onLine    func(line []byte)
	// partial is the start of a line whose end has not arrived.
	partial []byte
}

// NewResponse returns a Response that calls onLine with each line of the body that
// is not empty. The line lacks its LF, keeps any CR, and is valid only during the call.
func NewResponse(onLine func(line []byte)) *Response { return &Response{onLine: onLine} }

// NewBody is NewResponse for a body that has already been taken out of HTTP.
func NewBody(onLine func(line []byte)) *Response {
	return &Response{stage: inPlainBody, onLine: onLine}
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
			return r.feedBody(input)
		case inChunk:
			size := min(r.chunkLeft, len(input))
			err = r.feedBody(input[:size])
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

func (r *Response) feedBody(input []byte) error {
	for end := bytes.IndexByte(input, '\n'); end >= 0; end = bytes.IndexByte(input, '\n') {
		line := input[:end]
		if len(r.partial) > 0 {
			line = append(r.partial, line...)
			r.partial = line[:0]
		}
		if len(line) > 0 {
			r.onLine(line)
		}
		// Every event of SSE ends with an empty line, which is not worth a search.
		if input = input[end+1:]; len(input) > 0 && input[0] == '\n' {
			input = input[1:]
		}
	}
	if r.partial = append(r.partial, input...); len(r.partial) > maxHeldBytes {
		return fmt.Errorf("a line is longer than %d bytes", maxHeldBytes)
	}
	return nil
}

// feedFraming consumes at most one line of HTTP's own, and returns the rest.
func (r *Response) feedFraming(input []byte) ([]byte, error) {
	line, rest, complete := bytes.Cut(input, []byte{'\n'})
	r.framing = append(r.framing, line...)
	if len(r.framing) > maxHeldBytes {
		return nil, fmt.Errorf("more than %d bytes of HTTP framing in one place", maxHeldBytes)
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
