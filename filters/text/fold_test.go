package text

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func TestFold(t *testing.T) {
	for _, c := range []struct{ in, kept, dropped string }{
		{"Hello,  WORLD\r\n\tagain [@Z`]", "hello, world again [@z`]", ""},
		{"STRAẞE Straße ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ", ""},
		{"ｇｏ\u3000 \u00a0ﬁn CO₂", "go fin co2", ""},
		{"ﾊﾟﾝ か\u3099 \u1112\u1161\u11ab", "パン が 한", ""},
		{"don’t", "don't", ""},
		{"👍🏽❤️ 1️⃣", "👍❤ 1⃣", ""},
		{"Acme™anvils ℹ️info 25℃", "acme tm anvils i info 25°c ", ""},
		{"CAFE\u0301 Łódź Việt İz", "café łódź việt i\u0307z", "cafe lodz viet iz"},
		{"й ά कुल", "й ά कुल", ""},
		{"a\xffb", "a\ufffdb", ""},
	} {
		if c.dropped == "" {
			c.dropped = c.kept
		}
		if kept, dropped := Fold(c.in, KeepAccents), Fold(c.in, DropAccents); kept != c.kept || dropped != c.dropped {
			t.Errorf("%q folds to %q and %q, want %q and %q", c.in, kept, dropped, c.kept, c.dropped)
		}
	}
}

func TestEveryCaseOfALetterFoldsAlike(t *testing.T) {
	for _, cased := range unicode.CaseRanges {
		for r := rune(cased.Lo); r <= rune(cased.Hi); r++ {
			if a, b := string(r), string(unicode.SimpleFold(r)); Fold(a, KeepAccents) != Fold(b, KeepAccents) {
				t.Errorf("%q and %q fold differently", a, b)
			}
		}
	}
}

func wordsOf(folded string) (words []string) {
	for _, word := range AppendWords(nil, folded, 0) {
		words = append(words, word.In(folded))
	}
	return words
}

func TestWords(t *testing.T) {
	const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for in, want := range map[string]string{
		"it's c++_2, (ok)": "it s c _2 ok",
		"用redis做サーバー":      "用 redis 做 サ ー バ ー",
		"กรุง कला 서울":      "ก รุ ง कला 서 울",
		"🇦🇺🇸🇪🇺x":           "🇦🇺 🇸🇪 🇺 x",
		"a👨‍👩‍👧🔥‍b":        "a 👨‍👩‍👧 🔥 b",
		"top1⃣2⃣#⃣x":       "top 1⃣ 2⃣ #⃣ x",
		scotland + "go":    scotland + " go",
	} {
		// Padding moves the text through every alignment of the eight-byte steps.
		for pad := range 70 {
			padded := strings.Repeat(".", pad) + in + strings.Repeat(".", pad%9)
			if got := strings.Join(wordsOf(padded), " "); got != want {
				t.Fatalf("%q has the words %q, want %q", padded, got, want)
			}
		}
	}
}

func TestNoMarkIsRuledOutByItsFirstByte(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if unicode.IsMark(r) && !mayOpenMark[string(r)[0]] {
			t.Fatalf("%U is a mark", r)
		}
	}
}

// plainlyFolded reports whether only NFKC, case and spaces bear on s.
func plainlyFolded(s string) bool {
	return !strings.Contains(norm.NFKC.String(s), "\u034f") && !strings.ContainsFunc(s, func(r rune) bool {
		return simplify(r) != r && !unicode.IsSpace(r) || unicode.Is(unicode.Cherokee, r) ||
			r >= utf8.RuneSelf && (unicode.IsSymbol(r) || classify(r) == emoji)
	})
}

func FuzzFold(f *testing.F) {
	for _, seed := range []string{"Plain  ASCII text,\tlong enough for LANES", "e\u0323\u0302 ﾊﾟ ǰ ᾳ", "#東京 @a $b x.com/y", "1️⃣™\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		folded := Fold(s, KeepAccents)
		if !utf8.ValidString(folded) || strings.Contains(folded, "  ") || strings.Contains(folded, "\n") {
			t.Fatalf("%q folds to %q", s, folded)
		}
		if plainlyFolded(s) {
			want := norm.NFKC.String(cases.Fold().String(norm.NFKC.String(s)))
			if strings.Join(strings.Fields(folded), "") != strings.Join(strings.Fields(want), "") {
				t.Fatalf("%+q folds to %+q, want %+q", s, folded, want)
			}
		}
		if isASCII := utf8.RuneCountInString(s) == len(s) && utf8.ValidString(s); isASCII {
			if want := strings.Join(strings.Fields(strings.ToLower("<"+s+">")), " "); "<"+folded+">" != want {
				t.Fatalf("%q folds to %q, want %q", s, folded, want)
			}
		}
		var slowly []string
		for i := 0; i < len(folded); {
			end, isWord := tokenEnd(folded, i)
			if isWord {
				slowly = append(slowly, folded[i:end])
			}
			i = end
		}
		if words := wordsOf(folded); !slices.Equal(words, slowly) {
			t.Fatalf("%q has the words %q, want %q", folded, words, slowly)
		}
		for _, each := range []string{s, Fold(s, DropAccents)} {
			var last int32
			for _, entity := range AppendEntities(nil, each, 0) {
				if entity.Start < last || entity.End <= entity.Start || int(entity.End) > len(each) {
					t.Fatalf("%q has the entity %v after byte %d", each, entity, last)
				}
				last = entity.End
			}
		}
	})
}
