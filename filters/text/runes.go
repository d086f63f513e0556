// Package text reads the text of a status the way filters do: it folds away
// differences that a reader ignores, splits what is left into words, and finds
// hashtags, mentions, cashtags and links.
package text

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// class is the part that a character plays in a word.
type class uint8

const (
	other    class = iota // spaces, punctuation and symbols: never in a word
	joining               // letters, digits and _ that run together
	mark                  // belongs to the character before it
	solo                  // a word by itself, in a script written without spaces
	emoji                 // a word by itself, or several joined by zeroWidthJoiner
	flagHalf              // a regional indicator; two make a flag
)

const (
	zeroWidthJoiner = "\u200d"
	keycap          = '\u20e3'
)

// traits is all that folding and splitting ask about one character.
type traits struct {
	class class
	// attaches is set if normalizing may merge it with the character before.
	attaches bool
	// stable is set if it folds to itself, with or without accents.
	stable bool
}

const blockSize = 128

// block describes neighboring characters. The Unicode tables are too slow to
// ask for each character of each status, and too large to copy at start-up, so
// a block is filled when text first uses it.
type block struct {
	traits [blockSize]traits
	// folded is nil if every character is stable.
	folded *[blockSize][2]string
}

var blocks [(unicode.MaxRune + 1) / blockSize]atomic.Pointer[block]

func blockOf(r rune) *block {
	if b := blocks[uint32(r)/blockSize].Load(); b != nil {
		return b
	}
	return fillBlock(r)
}

func traitsOf(r rune) traits { return blockOf(r).traits[uint32(r)%blockSize] }

// fillBlock may run twice for one block; both runs give the same result.
func fillBlock(member rune) *block {
	b := new(block)
	for i := range rune(blockSize) {
		r := member - member%blockSize + i
		char := string(r)
		folded := [2]string{foldCluster(char, KeepAccents), foldCluster(char, DropAccents)}
		b.traits[i] = traits{
			class:    classify(r),
			attaches: !norm.NFKC.PropertiesString(norm.NFKD.String(char)).BoundaryBefore(),
			stable:   folded == [2]string{char, char},
		}
		if !b.traits[i].stable {
			if b.folded == nil {
				b.folded = new([blockSize][2]string)
			}
			b.folded[i] = folded
		}
	}
	blocks[member/blockSize].Store(b)
	return b
}

// classAt returns the class and size of the character at s[i:]; the size is 0 at the end.
func classAt(s string, i int) (class, int) {
	r, size := wideRune(s[i:])
	if size == 0 {
		r, size = utf8.DecodeRuneInString(s[i:])
	}
	return traitsOf(r).class, size
}

// wideRune decodes a character from U+1000 to U+CFFF, which holds kana, Han and
// most Hangul, without the call that utf8 makes. For any other the size is 0.
func wideRune(s string) (r rune, size int) {
	if len(s) < 3 || s[0]-0xe1 > 0xec-0xe1 || (s[1]^0x80)|(s[2]^0x80) > 0x3f {
		return 0, 0
	}
	return rune(s[0]&0xf)<<12 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f), 3
}

func classify(r rune) class {
	switch {
	case unicode.Is(unicode.Regional_Indicator, r):
		return flagHalf
	case unicode.Is(pictographs, r):
		return emoji
	case unicode.IsMark(r), unicode.Is(flagTags, r):
		return mark
	case unicode.Is(unspacedExtras, r):
		return solo
	case r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return other
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return solo
	}
	return joining
}

// unspacedExtras are letters that Japanese uses but Unicode gives to no script,
// and the planes set aside for Han, which fill faster than Go's tables follow.
var unspacedExtras = table([][2]rune{
	{0x3006, 0x3006}, {0x3031, 0x3035}, {0x303c, 0x303c}, {0x30fc, 0x30fc},
	{0xff70, 0xff70}, {0xff9e, 0xff9f}, {0x20000, 0x3fffd},
})

// flagTags spell out the region after a black flag, as in Scotland's.
var flagTags = table([][2]rune{{0xe0020, 0xe007f}})

// pictographs is Unicode's Extended_Pictographic, which Go does not carry. It
// includes the ranges reserved for emoji to come.
var pictographs = table([][2]rune{
	{0xa9, 0xa9}, {0xae, 0xae}, {0x203c, 0x203c}, {0x2049, 0x2049}, {0x2122, 0x2122}, {0x2139, 0x2139},
	{0x2194, 0x2199}, {0x21a9, 0x21aa}, {0x231a, 0x231b}, {0x2328, 0x2328}, {0x2388, 0x2388}, {0x23cf, 0x23cf},
	{0x23e9, 0x23f3}, {0x23f8, 0x23fa}, {0x24c2, 0x24c2}, {0x25aa, 0x25ab}, {0x25b6, 0x25b6}, {0x25c0, 0x25c0},
	{0x25fb, 0x25fe}, {0x2600, 0x2605}, {0x2607, 0x2612}, {0x2614, 0x2685}, {0x2690, 0x2705}, {0x2708, 0x2712},
	{0x2714, 0x2714}, {0x2716, 0x2716}, {0x271d, 0x271d}, {0x2721, 0x2721}, {0x2728, 0x2728}, {0x2733, 0x2734},
	{0x2744, 0x2744}, {0x2747, 0x2747}, {0x274c, 0x274c}, {0x274e, 0x274e}, {0x2753, 0x2755}, {0x2757, 0x2757},
	{0x2763, 0x2767}, {0x2795, 0x2797}, {0x27a1, 0x27a1}, {0x27b0, 0x27b0}, {0x27bf, 0x27bf}, {0x2934, 0x2935},
	{0x2b05, 0x2b07}, {0x2b1b, 0x2b1c}, {0x2b50, 0x2b50}, {0x2b55, 0x2b55}, {0x3030, 0x3030}, {0x303d, 0x303d},
	{0x3297, 0x3297}, {0x3299, 0x3299}, {0x1f000, 0x1f0ff}, {0x1f10d, 0x1f10f}, {0x1f12f, 0x1f12f},
	{0x1f16c, 0x1f171}, {0x1f17e, 0x1f17f}, {0x1f18e, 0x1f18e}, {0x1f191, 0x1f19a}, {0x1f1ad, 0x1f1e5},
	{0x1f201, 0x1f20f}, {0x1f21a, 0x1f21a}, {0x1f22f, 0x1f22f}, {0x1f232, 0x1f23a}, {0x1f23c, 0x1f23f},
	{0x1f249, 0x1f3fa}, {0x1f400, 0x1f53d}, {0x1f546, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f774, 0x1f77f},
	{0x1f7d5, 0x1f7ff}, {0x1f80c, 0x1f80f}, {0x1f848, 0x1f84f}, {0x1f85a, 0x1f85f}, {0x1f888, 0x1f88f},
	{0x1f8ae, 0x1f8ff}, {0x1f90c, 0x1f93a}, {0x1f93c, 0x1f945}, {0x1f947, 0x1faff}, {0x1fc00, 0x1fffd},
})

func table(ranges [][2]rune) *unicode.RangeTable {
	t := new(unicode.RangeTable)
	for _, r := range ranges {
		t.R32 = append(t.R32, unicode.Range32{Lo: uint32(r[0]), Hi: uint32(r[1]), Stride: 1})
	}
	return t
}
