// Package source cuts a file or a pipe into JSON records, in bounded memory.
//
// It goes by content, never by name. The data may be plain, gzip, zstd or
// bzip2, and laid out as JSON lines, as arrays or indented objects, or as
// server-sent events. Damage costs the record that it is in and no other,
// except in compressed data, which cannot be read past it.
package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
)

const (
	// MaxRecordBytes is several times the largest page that X's API returns.
	MaxRecordBytes = 16 << 20
	bufferBytes    = 256 << 10
	// maxLookahead bounds the blank space that is searched for the first record.
	maxLookahead  = 4 << 10
	byteOrderMark = "\ufeff"
)

// Record is one value of a source. It is not validated.
type Record struct {
	// Line is where the record starts, counted from 1.
	Line int
	// JSON is on one line, and lasts until the next record is read.
	JSON []byte
	// Cursor is where a live source can be asked to go on after this record, if it has such a thing.
	Cursor string
	// Damage, unless nil, is why there is no JSON.
	Damage error
}

var errTooLong = fmt.Errorf("the record is longer than %d bytes: write one status a line, as `jq -c` does", MaxRecordBytes)

// splitter yields records until the text ends or yield returns false. It
// returns the line that it has reached, and the error that ended the text early.
type splitter func(text *bufio.Reader, yield func(Record) bool) (line int, err error)

// Records reads a source to its end. An error is the last item, and means that
// the source could not be read; what is wrong with its content is a record's Damage.
func Records(from io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		raw := &faultReader{from: from}
		plain, err := Text(raw)
		line := 1
		if err == nil {
			defer plain.Close()
			text := bufio.NewReaderSize(plain, bufferBytes)
			line, err = layoutOf(text)(text, func(record Record) bool { return yield(record, nil) })
		}
		switch {
		case err == nil:
		case raw.fault != nil || errors.Is(err, errors.ErrUnsupported):
			yield(Record{}, err)
		default:
			yield(Record{Line: line, Damage: fmt.Errorf("the compressed data is cut off or damaged here, and nothing after it can be read: %w", err)}, nil)
		}
	}
}

// faultReader tells a failure to read from a failure to unpack. Its fault sticks, since a Peek swallows one.
type faultReader struct {
	from  io.Reader
	fault error
}

func (r *faultReader) Read(into []byte) (int, error) {
	if r.fault != nil {
		return 0, r.fault
	}
	n, err := r.from.Read(into)
	if !errors.Is(err, io.EOF) {
		r.fault = err
	}
	return n, err
}

var (
	opensValues = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{[ \t]*\r?\n\s*")`)
	opensEvents = regexp.MustCompile(`^\s*(event|data|id|retry)?:`)
	undecided   = regexp.MustCompile(`^\s*([\[{]\s*|[a-z]{0,5})$`)
)

// layoutOf reads no further than it must, since a pipe's next line may be long in coming.
func layoutOf(text *bufio.Reader) splitter {
	for size := 1; ; size++ {
		start, err := text.Peek(size)
		switch {
		case opensValues.Match(start):
			return splitValues
		case opensEvents.Match(start):
			return splitEvents
		case err != nil || size == maxLookahead || !undecided.Match(start):
			return splitLines
		}
	}
}
