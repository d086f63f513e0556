package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// eachLine visits the lines of a text, trimmed, blank ones too. It keeps the contract of a splitter.
func eachLine(text *bufio.Reader, visit func(Record) bool) (int, error) {
	var long []byte
	for number := 1; ; number++ {
		line, err := text.ReadSlice('\n')
		for long = long[:0]; errors.Is(err, bufio.ErrBufferFull); {
			long = appendCapped(long, line)
			line, err = text.ReadSlice('\n')
		}
		if len(long) > 0 {
			long = appendCapped(long, line)
			line = long
		}
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return number, err
		}
		// Files that were joined end to end have a byte-order mark at each seam.
		record := Record{Line: number, JSON: bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))}
		if len(line) > MaxRecordBytes {
			record = Record{Line: number, Damage: errTooLong}
		}
		if len(line) == 0 || !visit(record) || last {
			return number, nil
		}
	}
}

// appendCapped stops growing a record once it is too long.
func appendCapped(record, more []byte) []byte {
	if len(record) > MaxRecordBytes {
		return record
	}
	return append(record, more...)
}

func (r Record) blank() bool { return len(r.JSON) == 0 && r.Damage == nil }

func splitLines(text *bufio.Reader, yield func(Record) bool) (int, error) {
	return eachLine(text, func(line Record) bool {
		// Lines that were cut out of an array keep their commas.
		if bytes.HasSuffix(line.JSON, []byte("},")) {
			line.JSON = line.JSON[:len(line.JSON)-1]
		}
		if bytes.HasPrefix(line.JSON, []byte("{")) && looksUntidy(line.JSON) && !gjson.ValidBytes(line.JSON) {
			return splitUntidy(line, yield)
		}
		return line.blank() || yield(line)
	})
}

// looksUntidy finds a trailing comma, or objects written end to end, far more quickly than a parser. It also finds them in strings.
func looksUntidy(line []byte) bool {
	for _, closer := range []byte("}]") {
		for rest := line; ; {
			at := bytes.IndexByte(rest, closer)
			if at < 0 {
				break
			}
			before := bytes.TrimRight(rest[:at], " ")
			rest = bytes.TrimLeft(rest[at+1:], " ")
			if bytes.HasSuffix(before, []byte(",")) || bytes.HasPrefix(rest, []byte("{")) {
				return true
			}
		}
	}
	return false
}

// splitUntidy yields a line's objects up to the first that is damaged. What follows that one could be a status embedded in it.
func splitUntidy(line Record, yield func(Record) bool) (more bool) {
	v := valueReader{line: line.Line, yield: func(value Record) bool {
		more = yield(value)
		return more && bytes.HasPrefix(value.JSON, []byte("{")) && gjson.ValidBytes(value.JSON)
	}}
	if v.feed(line.JSON) {
		v.end()
	}
	return more
}
