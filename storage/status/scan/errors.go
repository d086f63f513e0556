package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax marks a text that breaks JSON's grammar, or has half of a surrogate pair.
var ErrSyntax = errors.New("the line is not valid JSON")

// Err returns the first error.
func (s *Scanner) Err() error { return s.err }

// Fail stops the scanner, unless an earlier error has.
func (s *Scanner) Fail(err error) {
	if s.err == nil {
		s.err, s.at = err, len(s.text)
	}
}

// FailValue refuses the value that was just read, naming where it stands.
func (s *Scanner) FailValue(want string) {
	if s.err != nil {
		return
	}
	decoder := newDecoder(s.Consumed())
	for err := error(nil); err == nil && int(decoder.InputOffset()) < s.at; {
		_, err = decoder.ReadToken()
	}
	path := strings.ReplaceAll(strings.TrimPrefix(string(decoder.StackPointer()), "/"), "/", ".")
	s.Fail(fmt.Errorf("%q must be %s", cmp.Or(path, "the line"), want))
}

// Finish refuses anything after the value.
func (s *Scanner) Finish() {
	if strings.TrimSpace(s.text[s.at:]) != "" {
		s.Fail(fmt.Errorf("the line goes on after its object ends at byte %d: send one object a line", s.at))
	}
}

func (s *Scanner) checkUTF8() {
	if !utf8.ValidString(s.text) {
		s.Fail(errors.New("the line is not valid UTF-8: save the data as UTF-8"))
	}
}

func (s *Scanner) failNesting() {
	s.Fail(fmt.Errorf("the JSON is nested past the limit of %d levels", s.nesting))
}

// failSyntax returns false, for the loop that it ends.
func (s *Scanner) failSyntax() bool {
	if s.err != nil {
		return false
	}
	if _, cause := newDecoder(s.text).ReadValue(); errors.Is(cause, io.ErrUnexpectedEOF) {
		s.Fail(errors.New("the JSON is cut off: send each object whole, on one line"))
	} else {
		s.Fail(fmt.Errorf("%w: %w", ErrSyntax, cause))
	}
	return false
}

func newDecoder(text string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
}
