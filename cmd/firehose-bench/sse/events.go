package sse

import (
	"bytes"
	"fmt"
)

// maxEventBytes caps what is held of an unfinished event.
const maxEventBytes = 1 << 20

// events splits a response's body into events.
type events struct {
	onMessage func(data []byte)
	// lines makes each line a message, with any CR left on it.
	lines bool

	// partial is the start of a line whose end has not arrived.
	partial []byte
	// afterCR is set when the last byte was a CR, so that an LF ends no second line.
	afterCR bool

	named, hasData bool
	// data points into the caller's input, or into kept once that input is gone.
	data, kept []byte
}

func (e *events) feed(input []byte) error {
	if !e.lines && (e.afterCR || bytes.IndexByte(input, '\r') >= 0) {
		input = e.withPlainLineEnds(input)
	}
	for len(input) > 0 {
		if input[0] == '\n' && len(e.partial) == 0 {
			e.dispatch()
			input = input[1:]
			continue
		}
		end := bytes.IndexByte(input, '\n')
		if end < 0 {
			e.partial = append(e.partial, input...)
			break
		}
		if len(e.partial) == 0 {
			e.readField(input[:end])
		} else {
			e.readField(append(e.partial, input[:end]...))
			e.keepData()
			e.partial = e.partial[:0]
		}
		input = input[end+1:]
	}
	e.keepData()
	if len(e.partial)+len(e.data) > maxEventBytes {
		return fmt.Errorf("an event is longer than %d bytes", maxEventBytes)
	}
	return nil
}

// withPlainLineEnds copies input with LF for each CR or CRLF. Servers seldom
// send those, so the common path looks for LF alone.
func (e *events) withPlainLineEnds(input []byte) []byte {
	plain := make([]byte, 0, len(input))
	for _, char := range input {
		switch {
		case char == '\r':
			plain = append(plain, '\n')
		case char != '\n' || !e.afterCR:
			plain = append(plain, char)
		}
		e.afterCR = char == '\r'
	}
	return plain
}

func (e *events) readField(line []byte) {
	if e.lines {
		e.onMessage(line)
	} else if value, ok := fieldValue(line, "data"); ok {
		if e.hasData {
			e.keepData()
			e.kept = append(append(e.kept, '\n'), value...)
			value = e.kept
		}
		e.data, e.hasData = value, true
	} else if value, ok := fieldValue(line, "event"); ok {
		e.named = len(value) > 0 && string(value) != "message"
	}
}

func fieldValue(line []byte, name string) ([]byte, bool) {
	if len(line) < len(name) || string(line[:len(name)]) != name {
		return nil, false
	}
	value := line[len(name):]
	switch {
	case len(value) == 0:
		return nil, true
	case len(value) > 1 && value[1] == ' ':
		return value[2:], value[0] == ':'
	}
	return value[1:], value[0] == ':'
}

func (e *events) keepData() {
	e.kept = append(e.kept[:0], e.data...)
	e.data = e.kept
}

func (e *events) dispatch() {
	if e.hasData && !e.named {
		e.onMessage(e.data)
	}
	e.data, e.hasData, e.named = nil, false, false
}
