package text

import (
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
		start := i
		for i < len(folded) && asciiJoins[folded[i]] {
			i++
		}
		if i < len(folded) && folded[i] >= utf8.RuneSelf {
			if start, i = unicodeWord(folded, start, i, from); start == i {
				_, size := utf8.DecodeRuneInString(folded[i:])
				i += size
				continue
			}
		}
		if start == i {
			i++
			continue
		}
		words = append(words, Span{int32(start), int32(i)})
	}
	return words
}

// unicodeWord finishes the word that has ASCII from start to i, perhaps none.
// The word is empty if there is none at i.
func unicodeWord(s string, start, i, from int) (int, int) {
	r, size := utf8.DecodeRuneInString(s[i:])
	if r == keycap && i > from && isKey(s[i-1]) && i-start <= 1 {
		return i - 1, skipMarks(s, i+size)
	}
	switch class := traitsOf(r).class; {
	case start < i, class == joining, class == mark:
		return start, runEnd(s, start, i)
	case class == solo:
		return start, skipMarks(s, i+size)
	case class == emoji:
		return start, emojiEnd(s, i+size)
	case class == flagHalf:
		if next, nextSize := classAt(s, i+size); next == flagHalf {
			size += nextSize
		}
		return start, skipMarks(s, i+size)
	}
	return i, i
}

// isKey reports whether c makes an emoji when a keycap follows it.
func isKey(c byte) bool { return c == '#' || c == '*' || '0' <= c && c <= '9' }

func runEnd(s string, start, i int) int {
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if class := traitsOf(r).class; class != joining && class != mark {
			break
		}
		if r == keycap && i-start > 1 && isKey(s[i-1]) {
			return i - 1
		}
		i += size
	}
	return i
}

func skipMarks(s string, i int) int {
	for {
		class, size := classAt(s, i)
		if class != mark {
			return i
		}
		i += size
	}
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
