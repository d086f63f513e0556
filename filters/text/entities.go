package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind tells what an entity is.
type Kind uint8

// The kinds of entity.
const (
	Hashtag Kind = iota + 1
	Mention
	Cashtag
	Link
)

// Entity is a hashtag, mention, cashtag or link in a text.
type Entity struct {
	Kind Kind
	// Span includes the sign, which may be a full-width one.
	Span
}

// AppendEntities appends the entities of s[from:] in order. They never overlap.
// The text may be folded or as its author wrote it.
//
// The rules are those of Twitter's twitter-text, except that a tag may follow
// text in a script without spaces, a hashtag may follow another directly, and a
// cashtag may follow most punctuation. A link with a scheme may have any top-level
// domain, and one without needs it in ASCII.
func AppendEntities(entities []Entity, s string, from int) []Entity {
	// free is where the last entity ended, or where the search began.
	free := from
	for i := from; i < len(s); {
		if !mayOpen[s[i]] {
			i++
			continue
		}
		sign, size := utf8.DecodeRuneInString(s[i:])
		before, start, end := s[free:i], i, 0
		var kind Kind
		switch sign {
		case '#', '＃':
			kind, end = Hashtag, hashtagEnd(s, before, i+size)
		case '@', '＠':
			kind, end = Mention, mentionEnd(s, s[from:i], i+size)
		case '$', '＄':
			kind, end = Cashtag, cashtagEnd(s, s[from:i], i+size)
		case ':':
			kind = Link
			start, end = schemeLink(s, free, i)
		case '.':
			kind = Link
			start, end = bareLink(s, free, i)
		}
		if end == 0 {
			i += size
			continue
		}
		entities = append(entities, Entity{kind, Span{int32(start), int32(end)}})
		free, i = end, end
	}
	return entities
}

// mayOpen marks the bytes that give an entity away. Full-width signs start with 0xef.
var mayOpen = [256]bool{'#': true, '@': true, '$': true, ':': true, '.': true, 0xef: true}

// endsInWord reports whether a letter after s would continue a word of s, or
// whether s ends in one of the given characters.
func endsInWord(s, orIn string) bool {
	base, size := utf8.DecodeLastRuneInString(strings.TrimRightFunc(s, func(r rune) bool {
		return traitsOf(r).class == mark
	}))
	if size == 0 || strings.HasSuffix(s, string(keycap)) {
		return false
	}
	return traitsOf(base).class == joining || strings.ContainsRune(orIn, base)
}

// hashtagConnectors are punctuation that some language writes inside words.
const hashtagConnectors = "\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\u00b7"

// hashtagEnd, like its siblings, takes the position after the sign and returns
// 0 if no entity starts there.
func hashtagEnd(s, before string, i int) int {
	if first, _ := classAt(s, i); first == mark || endsInWord(before, "&") {
		return 0
	}
	hasLetter, last := false, other
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		class := traitsOf(r).class
		if r == '~' && last == solo {
			// Folding turns the full-width tilde, a connector, into this one.
			if next, _ := classAt(s, i+size); next != solo {
				break
			}
		} else if class != joining && class != solo && class != mark && !strings.ContainsRune(hashtagConnectors, r) {
			break
		}
		hasLetter = hasLetter || unicode.IsLetter(r)
		i, last = i+size, class
	}
	if !hasLetter || strings.HasPrefix(s[i:], "://") {
		return 0
	}
	return i
}

func mentionEnd(s, before string, i int) int {
	if endsInWord(before, "!#$%&*@＠") && !endsInRepostMark(before) {
		return 0
	}
	end := i
	for end < len(s) && asciiJoins[s[end]] {
		end++
	}
	next, _ := utf8.DecodeRuneInString(s[end:])
	continues := unicode.In(next, unicode.Latin, unicode.Mn) && !unicode.Is(unicode.Variation_Selector, next)
	if end == i || continues || next == '@' || next == '＠' || strings.HasPrefix(s[end:], "://") {
		return 0
	}
	return end
}

// endsInRepostMark reports whether s ends in the word RT, as before "@name" in "RT@name".
func endsInRepostMark(s string) bool {
	start := len(s) - len("rt")
	return start >= 0 && strings.EqualFold(s[start:], "rt") && !endsInWord(s[:start], "+~.-")
}

// A cashtag is a ticker and perhaps a class of share, as in $BRK.B.
const (
	maxTicker     = 6
	maxShareClass = 2
)

func cashtagEnd(s, before string, i int) int {
	end := lettersEnd(s, i, maxTicker)
	if end == 0 || endsInWord(before, ".$") {
		return 0
	}
	if end < len(s) && (s[end] == '.' || s[end] == '_') {
		return max(end, lettersEnd(s, end+1, maxShareClass))
	}
	return end
}

// lettersEnd returns the end of 1 to limit ASCII letters that no other letter or digit follows, or 0.
func lettersEnd(s string, i, limit int) int {
	end := i
	for end < len(s) && end-i < limit && isASCIILetter(s[end]) {
		end++
	}
	if next, _ := classAt(s, end); end == i || next == joining && s[end] != '_' {
		return 0
	}
	return end
}

func isASCIILetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
