package convert

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxLineBytes bounds a converted post. One that repeats a long text in many entities would otherwise grow with the square of its record.
const maxLineBytes = 16 << 20

var errTooLong = fmt.Errorf("the post converts to more than %d bytes", maxLineBytes)

// lenient puts U+FFFD where text was cut inside a surrogate pair, as ingest does. It
// saves the search for repeated names, since ingest sees only the value that was taken.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func decode[T any](record []byte, into *T, what string) error {
	if !utf8.Valid(record) {
		return errors.New("the record is not valid UTF-8: save the data as UTF-8")
	}
	err := json.Unmarshal(record, into, lenient)
	wrong, unfit := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errRoundedID):
		return fmt.Errorf("the id at %q %w", wrong.JSONPointer, errRoundedID)
	case unfit:
		return fmt.Errorf("the record is not %s: the value at %q is of the wrong kind", what, wrong.JSONPointer)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut off")
	default:
		return fmt.Errorf("the record is not valid JSON: %w", err)
	}
}

func encode[T *post | removal](message T) Item {
	var line cappedLine
	switch err := json.MarshalWrite(&line, message, lenient); {
	case errors.Is(err, errTooLong):
		return Item{Err: errTooLong}
	case err != nil:
		return Item{Err: err}
	}
	return Item{Line: line}
}

type cappedLine []byte

func (l *cappedLine) Write(more []byte) (int, error) {
	if len(*l)+len(more) > maxLineBytes {
		return 0, errTooLong
	}
	*l = append(*l, more...)
	return len(more), nil
}
