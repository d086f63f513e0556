package scan

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Eight bytes are tested at once as one integer, which leaves the answer for each in its top bit.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

func loadEight(text string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(text[i : i+8])) }

// plainEnd skips to the next quote, backslash or control character, eight
// bytes at a step. It stops early when fewer than eight are left.
func plainEnd(text string, i int) int {
	for ; i <= len(text)-8; i += 8 {
		x := loadEight(text, i)
		// Flipping one bit makes the quote the byte after the control characters.
		if found := (((x ^ 0x02*eachByte) - 0x21*eachByte) | ((x ^ '\\'*eachByte) - eachByte)) &^ x & topBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// stringEnd takes the offset after the opening quote. It also reports whether there are escapes.
func stringEnd(text string, i int) (end int, escaped bool) {
	for {
		i = plainEnd(text, i)
		switch c := byteAt(text, i); {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			for escaped = true; byteAt(text, i) == '\\'; {
				if shortEscapes[byteAt(text, i+1)] != 0 {
					i += 2
				} else if r := hexEscape(text, i); r >= 0 && !utf16.IsSurrogate(r) {
					i += hexEscapeSize
				} else if utf16.DecodeRune(r, hexEscape(text, i+hexEscapeSize)) != utf8.RuneError {
					i += 2 * hexEscapeSize
				} else {
					return 0, true
				}
			}
		case c < ' ':
			return 0, escaped
		default:
			i++
		}
	}
}

// trustedStringEnd finds the first quote that has an even number of backslashes before it.
func trustedStringEnd(text string, i int) int {
	for {
		length := strings.IndexByte(text[i:], '"')
		if length < 0 {
			return 0
		}
		i += length + 1
		before := i - 2
		for text[before] == '\\' {
			before--
		}
		if (i-before)%2 == 0 {
			return i
		}
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const hexEscapeSize = len(`\u0000`)

// hexDigits is -1 for any other byte.
var hexDigits = func() (values [256]int8) {
	for c := range values {
		values[c] = int8(max(strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))))
	}
	return values
}()

// hexEscape returns the value of the \u escape at i. It is negative if there is none.
func hexEscape(text string, i int) rune {
	if i+hexEscapeSize > len(text) || text[i:i+2] != `\u` {
		return -1
	}
	return rune(hexDigits[text[i+2]])<<12 | rune(hexDigits[text[i+3]])<<8 | rune(hexDigits[text[i+4]])<<4 | rune(hexDigits[text[i+5]])
}

// blocks is the memory that decoded strings share, which saves an allocation for each.
type blocks struct {
	// free is the unused end of the latest block.
	free []byte
	// size grows with use, since a string keeps its whole block alive.
	size int
}

const maxBlock = 4 << 10

// Unquote decodes a value that Raw has returned if it is a string, and otherwise returns "".
func (s *Scanner) Unquote(value string) string {
	if value == "" || value[0] != '"' {
		return ""
	}
	value = value[1 : len(value)-1]
	if strings.IndexByte(value, '\\') < 0 {
		return value
	}
	b := &s.unquoted
	if cap(b.free) < len(value) {
		b.size = min(maxBlock, 2*b.size+len(value))
		b.free = make([]byte, 0, max(b.size, len(value)))
	}
	out := appendDecoded(b.free, value)
	b.free = out[len(out):]
	return unsafe.String(unsafe.SliceData(out), len(out))
}

func appendDecoded(out []byte, value string) []byte {
	for i := 0; i < len(value); {
		if value[i] != '\\' {
			plain, _, _ := strings.Cut(value[i:], `\`)
			out, i = append(out, plain...), i+len(plain)
		} else if c := shortEscapes[byteAt(value, i+1)]; c != 0 {
			out, i = append(out, c), i+2
		} else {
			r := hexEscape(value, i)
			if i += hexEscapeSize; utf16.IsSurrogate(r) {
				r, i = utf16.DecodeRune(r, hexEscape(value, i)), i+hexEscapeSize
			}
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
