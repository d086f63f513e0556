package status

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner walks one JSON value in a single validating pass. Its first error
// sticks and ends every loop, so that readers need not check each step.
type scanner struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	// text is the input as a string. Values are slices of it, not copies.
	text     string
	nesting  int
	err      error
	scratch  []byte
	unquoted []byte
}

// span is a range of bytes in the input.
type span struct{ start, end int }

func (s *scanner) reset(data []byte, text string, nesting int) {
	s.input = *bytes.NewBuffer(data)
	// The decoder's search for repeated names is a fifth of all the work. members does it where it matters.
	s.decoder.Reset(&s.input, jsontext.AllowDuplicateNames(true))
	s.text, s.nesting, s.err = text, nesting, nil
}

func (s *scanner) offset() int { return int(s.decoder.InputOffset()) }

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// failValue refuses the value that was just read, naming where it stands.
func (s *scanner) failValue(want string) {
	if s.err == nil {
		path := strings.ReplaceAll(strings.TrimPrefix(string(s.decoder.StackPointer()), "/"), "/", ".")
		s.err = fmt.Errorf("%q must be %s", cmp.Or(path, "the line"), want)
	}
}

func (s *scanner) failSyntax(err error) {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		s.fail(errors.New("the JSON is cut off: send each object whole, on one line"))
	case !utf8.ValidString(s.text):
		s.fail(errors.New("the line is not valid UTF-8: save the data as UTF-8"))
	default:
		s.fail(fmt.Errorf("the line is not valid JSON: %w", err))
	}
}

// finish refuses anything after the value.
func (s *scanner) finish() {
	if s.err == nil && strings.TrimSpace(s.text[s.offset():]) != "" {
		s.fail(fmt.Errorf("the line goes on after its object ends at byte %d: send one object a line", s.offset()))
	}
}

// enter steps into the next value if it opens with delimiter, and otherwise skips it.
func (s *scanner) enter(delimiter jsontext.Kind) bool {
	if s.err != nil || s.decoder.PeekKind() != delimiter {
		s.raw()
		return false
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		s.failSyntax(err)
	}
	s.checkNesting(0)
	return s.err == nil
}

// more reports whether the open object or array goes on, and steps out of it if not.
func (s *scanner) more() bool {
	if s.err != nil {
		return false
	}
	if kind := s.decoder.PeekKind(); kind != '}' && kind != ']' {
		return true
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		s.failSyntax(err)
	}
	return false
}

// raw returns the next value as it is written, or "null" after an error.
func (s *scanner) raw() string {
	if s.err != nil {
		return "null"
	}
	value, err := s.decoder.ReadValue()
	if err != nil {
		s.failSyntax(err)
		return "null"
	}
	if value[0] == '{' || value[0] == '[' {
		// A value cannot be deeper than it has brackets, which are quick to count.
		brackets := bytes.Count(value, []byte("{")) + bytes.Count(value, []byte("["))
		if s.decoder.StackDepth()+brackets > s.nesting {
			s.checkNesting(depthOf(value))
		}
	}
	end := s.offset()
	return s.text[end-len(value) : end]
}

// spanOf locates the value that raw has just returned.
func (s *scanner) spanOf(value string) span {
	return span{s.offset() - len(value), s.offset()}
}

func (s *scanner) checkNesting(below int) {
	if s.decoder.StackDepth()+below > s.nesting {
		s.fail(fmt.Errorf("the JSON is nested past the limit of %d levels", s.nesting))
	}
}

func depthOf(value jsontext.Value) int {
	decoder, deepest := jsontext.NewDecoder(bytes.NewBuffer(value)), 0
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return deepest
		}
		deepest = max(deepest, decoder.StackDepth())
	}
}

// str returns the next value if it is a string, and otherwise "".
func (s *scanner) str() string { return s.unquote(s.raw()) }

func (s *scanner) unquote(value string) string {
	if value[0] != '"' {
		return ""
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	s.unquoted, _ = jsontext.AppendUnquote(s.unquoted[:0], value) // The decoder has validated it.
	return string(s.unquoted)
}

// digits returns the next value without its quotes, for numbers that
// publishers write either way.
func (s *scanner) digits() string { return strings.Trim(s.raw(), `"`) }

// reference reads an id that points elsewhere. A malformed one points nowhere.
func (s *scanner) reference() ID {
	digits := s.digits()
	if digits == "null" {
		return 0
	}
	id, _ := ParseID(digits)
	return id
}

func (s *scanner) float() (float64, bool) {
	number, err := strconv.ParseFloat(s.digits(), 64)
	return number, err == nil
}

// escapes matches an escaped backslash, a whole surrogate pair or half of one.
var escapes = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[dD][89a-fA-F][[:xdigit:]]{2}`)

// mendSurrogates puts U+FFFD where text was cut inside a surrogate pair.
func mendSurrogates(line []byte) []byte {
	const replacement = `\ufffd`
	return escapes.ReplaceAllFunc(line, func(escape []byte) []byte {
		if len(escape) == len(replacement) {
			return []byte(replacement)
		}
		return escape
	})
}
