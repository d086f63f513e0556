package text

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Span is a stretch of text, in bytes.
type Span struct {
	Start, End int32
}

// In returns the text that the span covers.
func (s Span) In(text string) string { return text[s.Start:s.End] }

var asciiJoins = func() (joins [256]bool) {
	for c := range rune(utf8.RuneSelf) {
		joins[c] = classify(c) == joining
	}
	return joins
}()

// AppendWords appends the words of folded[from:] to words.
//
// A word is a run of letters, digits, marks and _. In scripts written without
// spaces each character, with its marks, is a word, and so is each emoji or flag.
func AppendWords(words []Span, folded string, from int) []Span {
	for i := from; i < len(folded); {
		if folded[i] < utf8.RuneSelf {
			before := i
			if words, i = appendASCIIWords(words, folded, i); i > before {
				continue
			}
		}
		end, isWord := tokenEnd(folded, i)
		if isWord {
			words = append(words, Span{int32(i), int32(end)})
		}
		i = end
	}
	return words
}

// appendASCIIWords appends the words among the next 64 bytes of ASCII, and
// returns where to go on. It leaves a word that might continue. The edges of
// words are read from a bit mask, because a branch for each would be mispredicted.
func appendASCIIWords(words []Span, s string, from int) ([]Span, int) {
	var joins uint64
	size := 0
	// The zeros after the text end its last word.
	for ; size < 64 && from+size <= len(s); size += laneCount {
		var x lanes
		if from+size+laneCount <= len(s) {
			x = loadLanes(s[from+size:])
		} else {
			x = loadTail(s, from+size)
		}
		joins |= x.joins() << (size % 64)
		if x&topBits != 0 {
			size += x.unmarked()
			joins &= 1<<size - 1
			break
		}
	}
	starts, lasts := joins&^(joins<<1), joins&^(joins>>1)
	for ; starts != 0; starts, lasts = starts&(starts-1), lasts&(lasts-1) {
		start, end := bits.TrailingZeros64(starts), bits.TrailingZeros64(lasts)+1
		if end == size {
			return words, from + start
		}
		words = append(words, Span{int32(from + start), int32(from + end)})
	}
	// The last byte may be the key of a keycap.
	return words, from + max(size-1, 0)
}

// tokenEnd returns the end of the word at i, or else of the one character there.
func tokenEnd(s string, i int) (end int, isWord bool) {
	if isKey(s[i]) && strings.HasPrefix(s[i+1:], string(keycap)) {
		return skipMarks(s, i+1), true
	}
	class, size := classAt(s, i)
	switch class {
	case other:
		return i + size, false
	case joining, mark:
		return runEnd(s, i+size), true
	case emoji:
		return emojiEnd(s, i+size), true
	case flagHalf:
		if next, nextSize := classAt(s, i+size); next == flagHalf {
			size += nextSize
		}
	}
	return skipMarks(s, i+size), true
}

// isKey reports whether c makes an emoji when a keycap follows it.
func isKey(c byte) bool { return c == '#' || c == '*' || '0' <= c && c <= '9' }

func runEnd(s string, i int) int {
	for i < len(s) {
		if asciiJoins[s[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if class := traitsOf(r).class; class != joining && class != mark {
			break
		}
		if r == keycap && isKey(s[i-1]) {
			return i - 1
		}
		i += size
	}
	return i
}

// mayOpenMark rules out the first bytes of ASCII and of most Han and Hangul, which saves decoding them twice.
var mayOpenMark = func() (opens [256]bool) {
	for c := range opens {
		opens[c] = c >= 0xcc && (c < 0xe4 || c > 0xe9) && c != 0xeb && c != 0xec
	}
	return opens
}()

func skipMarks(s string, i int) int {
	for i < len(s) && mayOpenMark[s[i]] {
		class, size := classAt(s, i)
		if class != mark {
			break
		}
		i += size
	}
	return i
}

func emojiEnd(s string, i int) int {
	for {
		i = skipMarks(s, i)
		if !strings.HasPrefix(s[i:], zeroWidthJoiner) {
			return i
		}
		class, size := classAt(s, i+len(zeroWidthJoiner))
		if class != emoji {
			return i
		}
		i += len(zeroWidthJoiner) + size
	}
}

// Searchable reports whether folded text has a letter, a digit or an emoji.
func Searchable(folded string) bool {
	return strings.ContainsFunc(folded, func(r rune) bool {
		class := traitsOf(r).class
		return r == keycap || r != '_' && class != other && class != mark
	})
}
