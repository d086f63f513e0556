// Package scan walks JSON text in one pass, and returns values as slices of it.
//
// It exists for speed: a status has some 200 members, nearly all of them
// skipped, and a general decoder spends several times as long on each. What it
// accepts is what jsontext accepts, which also words its errors.
package scan

import "strings"

// maxNesting bounds the recursion, whatever limit is asked for.
const maxNesting = 10_000

// Scanner reads one JSON value. Its first error sticks and ends every loop, so
// that readers need not check each step.
type Scanner struct {
	// Name is the name that Member last came to, and NameStart the offset of its opening quote.
	Name      string
	NameStart int

	text           string
	at             int
	depth, nesting int
	trusted        bool
	err            error
	unquoted       blocks
}

// Reset starts on a text that must be checked. Its objects and arrays may lie nesting deep.
func (s *Scanner) Reset(text string, nesting int) {
	*s = Scanner{text: text, nesting: min(nesting, maxNesting), unquoted: s.unquoted}
	s.checkUTF8()
}

// Trust starts on a text that is known to be valid, and so is skipped faster.
// Any other text gives wrong values or an error, but no panic.
func (s *Scanner) Trust(text string) {
	*s = Scanner{text: text, nesting: maxNesting, trusted: true, unquoted: s.unquoted}
}

// Trusted reports whether the scanner was started with Trust.
func (s *Scanner) Trusted() bool { return s.trusted }

// Offset returns how many bytes have been read.
func (s *Scanner) Offset() int { return s.at }

// Consumed returns the text that has been read.
func (s *Scanner) Consumed() string { return s.text[:s.at] }

var isSpace = [256]bool{' ': true, '\n': true, '\r': true, '\t': true}

// next returns the first byte from i on that is not white space, and its offset. The byte is 0 at the end.
func next(text string, i int) (byte, int) {
	for ; uint(i) < uint(len(text)); i++ {
		if c := text[i]; !isSpace[c] {
			return c, i
		}
	}
	return 0, i
}

// Peek returns the first byte of the next value.
func (s *Scanner) Peek() byte {
	c, _ := next(s.text, s.at)
	return c
}

// Enter steps into the next value if it opens with a bracket, '{' or '[', and otherwise skips it.
func (s *Scanner) Enter(bracket byte) bool {
	c, i := next(s.text, s.at)
	if c != bracket {
		s.Raw()
		return false
	}
	s.at = i + 1
	if s.depth++; s.depth > s.nesting {
		s.failNesting()
		return false
	}
	return true
}

// Member moves to the value of the open object's next member, or steps out of the object.
func (s *Scanner) Member() bool {
	// The usual member follows another, without white space or escapes.
	if rest := s.text[s.at:]; len(rest) > 2 && rest[:2] == `,"` && s.text[s.at-1] != '{' {
		if end := plainEnd(rest, 2); end+2 <= len(rest) && rest[end:end+2] == `":` {
			s.Name, s.NameStart = rest[2:end], s.at+1
			s.at += end + 2
			return true
		}
	}
	return s.anyMember()
}

func (s *Scanner) anyMember() bool {
	text := s.text
	c, i := next(text, s.at)
	if c == '}' {
		s.at, s.depth = i+1, s.depth-1
		return false
	}
	// No value ends in an opening bracket, so that marks the first member.
	if text[s.at-1] != '{' {
		if c != ',' {
			return s.failSyntax()
		}
		c, i = next(text, i+1)
	}
	if c != '"' {
		return s.failSyntax()
	}
	end, escaped := stringEnd(text, i+1)
	c, colon := next(text, end)
	if end == 0 || c != ':' {
		return s.failSyntax()
	}
	s.Name, s.NameStart, s.at = text[i+1:end-1], i, colon+1
	if escaped {
		s.Name = s.Unquote(text[i:end])
	}
	return true
}

// Element moves to the open array's next element, or steps out of the array.
func (s *Scanner) Element() bool {
	switch c, i := next(s.text, s.at); {
	case c == ']':
		s.at, s.depth = i+1, s.depth-1
		return false
	case c != 0 && s.text[s.at-1] == '[':
		return true
	case c == ',':
		s.at = i + 1
		return true
	}
	return s.failSyntax()
}

// Raw returns the next value as it is written, or "null" after an error.
func (s *Scanner) Raw() string {
	text := s.text
	c, start := next(text, s.at)
	end := 0
	switch c {
	case '"':
		if s.trusted {
			end = trustedStringEnd(text, start+1)
		} else {
			end, _ = stringEnd(text, start+1)
		}
	case 'n':
		end = literalEnd(text, start, "null")
	case 't':
		end = literalEnd(text, start, "true")
	case 'f':
		end = literalEnd(text, start, "false")
	case '{', '[':
		end = s.groupEnd(c)
	default:
		end = numberEnd(text, start)
	}
	if end == 0 {
		s.failSyntax()
		return "null"
	}
	s.at = end
	return text[start:end]
}

// Text returns the next value decoded if it is a string, and otherwise "".
func (s *Scanner) Text() string { return s.Unquote(s.Raw()) }

// groupEnd, like its siblings, returns where a value ends, or 0 if it is malformed.
func (s *Scanner) groupEnd(bracket byte) int {
	s.Enter(bracket)
	for bracket == '{' && s.Member() || bracket == '[' && s.Element() {
		s.Raw()
	}
	if s.err != nil {
		return 0
	}
	return s.at
}

func literalEnd(text string, i int, literal string) int {
	if !strings.HasPrefix(text[i:], literal) {
		return 0
	}
	return i + len(literal)
}

func numberEnd(text string, i int) int {
	if byteAt(text, i) == '-' {
		i++
	}
	if byteAt(text, i) == '0' {
		i++
	} else if i = digitsEnd(text, i); i == 0 {
		return 0
	}
	if byteAt(text, i) == '.' {
		if i = digitsEnd(text, i+1); i == 0 {
			return 0
		}
	}
	if byteAt(text, i)|0x20 != 'e' {
		return i
	}
	if sign := byteAt(text, i+1); sign == '+' || sign == '-' {
		i++
	}
	return digitsEnd(text, i+1)
}

func digitsEnd(text string, start int) int {
	i := start
	// An id has 19 digits.
	for i <= len(text)-8 && allDigits(loadEight(text, i)) {
		i += 8
	}
	for byteAt(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return 0
	}
	return i
}

func allDigits(x uint64) bool { return ((x-'0'*eachByte)|(x+(0x7f-'9')*eachByte))&topBits == 0 }

func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// Leave skips the rest of the open object, and steps out of it.
func (s *Scanner) Leave() {
	if s.trusted {
		// In valid JSON, the quote of `},"a` can only open a string, so the brace
		// is outside one. With no other brace before it, it closes this object.
		flat, after, _ := strings.Cut(s.text[s.at:], "}")
		if strings.HasPrefix(after, `,"`) && byteAt(after, 2)-'a' < 26 && strings.IndexByte(flat, '{') < 0 {
			s.at += len(flat)
		}
	}
	for s.Member() {
		s.Raw()
	}
}
