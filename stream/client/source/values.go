package source

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// valueReader cuts arrays and indented objects into records, each on one line.
// It only follows brackets and strings. A JSON decoder would stop for good at
// the first fault, and would refuse text that ingest mends.
type valueReader struct {
	yield        func(Record) bool
	line, column int
	// arrays counts the open arrays around records.
	arrays int

	// These belong to the record in hand.
	record                 []byte
	startLine, startColumn int
	// open holds its open brackets.
	open                      []byte
	inString, escaped, spaced bool
}

const punctuation = `{}[]:,"`

var errOpenArray = errors.New("the file ends before its array does: it is cut off")

func splitValues(text *bufio.Reader, yield func(Record) bool) (int, error) {
	v := valueReader{yield: yield, line: 1}
	for chunk := make([]byte, bufferBytes); ; {
		n, err := text.Read(chunk)
		switch {
		case !v.feed(chunk[:n]):
			return v.line, nil
		case errors.Is(err, io.EOF):
			v.end()
			return v.line, nil
		case err != nil:
			return v.line, err
		}
	}
}

// feed reads some of the text, and reports whether more is wanted.
func (v *valueReader) feed(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if v.inString && !v.escaped {
			start := i
			for i < len(text)-1 && text[i] != '"' && text[i] != '\\' && text[i] != '\n' {
				i++
			}
			v.record, v.column = appendCapped(v.record, text[start:i]), v.column+i-start
		}
		if !v.take(text[i]) {
			return false
		}
		if v.column++; text[i] == '\n' {
			v.line, v.column = v.line+1, 0
		}
	}
	return true
}

// end yields what the text leaves unfinished.
func (v *valueReader) end() {
	if len(v.record) > 0 {
		v.emit()
	} else if v.arrays > 0 {
		v.yield(Record{Line: v.line, Damage: errOpenArray})
	}
}

// take reads one byte, and reports whether more are wanted.
func (v *valueReader) take(c byte) bool {
	switch {
	case v.inString && c != '\n':
		v.add(c)
		v.inString, v.escaped = v.escaped || c != '"', !v.escaped && c == '\\'
		return true
	case v.inString:
		// No string holds a line break. A control character keeps the record invalid.
		v.add(0)
		v.inString, v.escaped = false, false
		return len(v.open) > 0 || v.emit()
	case len(v.open) == 0:
		return v.takeOutside(c)
	case c == ' ' || c == '\n' || c == '\t' || c == '\r':
		v.spaced = true
		return true
	case c == '{' && v.column == v.startColumn && v.open[len(v.open)-1] == '{' && v.record[len(v.record)-1] != ':':
		// No object can open here, and this is where records start: the last one is cut off.
		return v.emit() && v.takeOutside(c)
	case (c == '}' || c == ']') && v.record[len(v.record)-1] == ',':
		v.record = v.record[:len(v.record)-1]
	}
	// Dropping the space between two numbers or words would make one of them.
	if v.spaced && strings.IndexByte(punctuation, c) < 0 && strings.IndexByte(punctuation, v.record[len(v.record)-1]) < 0 {
		v.add(' ')
	}
	v.add(c)
	v.spaced, v.inString = false, c == '"'
	switch {
	case (c == '{' || c == '[') && len(v.open) < MaxRecordBytes:
		v.open = append(v.open, c)
	case c == '}' || c == ']':
		v.open = v.open[:len(v.open)-1]
	}
	return len(v.open) > 0 || v.emit()
}

// takeOutside reads a byte that is in no object. Whatever stands between
// objects is a record too, so that it is rejected and not lost in silence.
func (v *valueReader) takeOutside(c byte) bool {
	ends := strings.IndexByte("{[],\n", c) >= 0
	if ends && len(v.record) > 0 && !v.emit() {
		return false
	}
	switch {
	case c == '[':
		v.arrays++
	case c == ']':
		v.arrays = max(0, v.arrays-1)
	case c == '{' || !ends && (len(v.record) > 0 || c != ' ' && c != '\t' && c != '\r'):
		if len(v.record) == 0 {
			v.startLine, v.startColumn = v.line, v.column
		}
		v.add(c)
		if v.inString = c == '"'; c == '{' {
			v.open = append(v.open, c)
		}
	}
	return true
}

func (v *valueReader) add(c byte) {
	if len(v.record) <= MaxRecordBytes {
		v.record = append(v.record, c)
	}
}

func (v *valueReader) emit() bool {
	record := Record{Line: v.startLine, JSON: v.record}
	v.record, v.open, v.spaced = v.record[:0], v.open[:0], false
	if len(record.JSON) > MaxRecordBytes {
		record.JSON, record.Damage = nil, errTooLong
	}
	return string(record.JSON) == byteOrderMark || v.yield(record)
}
