package corpus

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// piece is a word, an emoji or an entity, with the space that follows it.
type piece struct {
	text string
	// list names the list of entities that the piece is in, if any, and members describe it there.
	list, members string
}

type text []piece

// String returns the inside of a JSON string.
func (t text) String() string {
	var whole strings.Builder
	for _, piece := range t {
		whole.WriteString(piece.text)
	}
	return escape(whole.String())
}

func (t text) length() (characters int) {
	for _, piece := range t {
		characters += utf8.RuneCountInString(piece.text)
	}
	return characters
}

func (t text) repostOf(author piece) text {
	return slices.Concat(text{{text: "RT "}, author}, t[:min(len(t), shortWords)])
}

func (t text) entities() string {
	var lists []string
	for _, list := range []string{"hashtags", "urls", "user_mentions", "symbols", "media"} {
		var items []string
		for i, piece := range t {
			if piece.list == list {
				items = append(items, fmt.Sprintf(`{%s,"indices":[%d,%d]}`, piece.members, t[:i].length()+1, t[:i+1].length()-1))
			}
		}
		if len(items) > 0 || list != "media" {
			lists = append(lists, `"`+list+`":[`+strings.Join(items, ",")+"]")
		}
	}
	return "{" + strings.Join(lists, ",") + "}"
}

// escape writes text as Twitter does: in ASCII, with surrogate pairs and escaped slashes.
func escape(plain string) string {
	const hex = "0123456789abcdef"
	escaped := make([]byte, 0, 2*len(plain))
	for _, unit := range utf16.Encode([]rune(plain)) {
		switch {
		case unit == '/':
			escaped = append(escaped, `\/`...)
		case unit == '\n':
			escaped = append(escaped, `\n`...)
		case unit < utf8.RuneSelf:
			escaped = append(escaped, byte(unit))
		default:
			escaped = append(escaped, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
		}
	}
	return string(escaped)
}

var marks = strings.Split("😂|. |, |❤️|! |🔥|\n|😭| &amp; |🙏🏽|… |🇯🇵|👍|✨|👩‍💻", "|")

// linkWords are what a filter can find in a text besides the words that were drawn for it.
var linkWords = strings.Fields("rt amp http https t co example org twitter com pic status photo")

// text draws a text, and adds its words to the draft.
func (w *realWriter) text() text {
	var drawn text
	spoken := w.draft.language
	for range 6 + w.IntN(30) {
		switch roll, word := w.IntN(40), w.pick(spoken.words); {
		case roll == 0:
			drawn = append(drawn, w.mention(w.someone()))
		case roll < 5:
			drawn = append(drawn, piece{text: w.pick(marks)})
		case roll == 5:
			drawn = append(drawn, piece{" #" + word + " ", "hashtags", `"text":"` + escape(word) + `"`})
			w.draft.words = append(w.draft.words, word)
		default:
			drawn = append(drawn, piece{text: word + spoken.space})
			w.draft.words = append(w.draft.words, word)
		}
	}
	switch short := "https://t.co/" + w.token(10); w.IntN(5) {
	case 0, 1:
		drawn = append(drawn, piece{" " + short + " ", "urls", fmt.Sprintf(
			`"url":"%s","expanded_url":"https:\/\/example.org\/%s","display_url":"example.org\/%.12[2]s\u2026"`, escape(short), w.token(80))})
	case 2:
		drawn = append(drawn, piece{" " + short + " ", "media", fmt.Sprintf(
			`"id":%[1]d,"id_str":"%[1]d","media_url":"http:\/\/pbs.twimg.com\/media\/%[2]s.jpg","media_url_https":"https:\/\/pbs.twimg.com\/media\/%[2]s.jpg",`+
				`"url":"%[3]s","expanded_url":"https:\/\/twitter.com\/status\/%[1]d\/photo\/1","type":"photo","sizes":{"thumb":{"w":150,"h":150,"resize":"crop"},`+
				`"small":{"w":680,"h":%[4]d,"resize":"fit"},"medium":{"w":1200,"h":%[5]d,"resize":"fit"},"large":{"w":2048,"h":%[6]d,"resize":"fit"}}`,
			w.foreignID(), w.token(15), escape(short), w.IntN(680), w.IntN(1200), w.IntN(2048))})
	}
	return drawn
}

func (w *realWriter) mention(user int) piece {
	name := w.corpus.screenName(user)
	return piece{" @" + name + " ", "user_mentions", fmt.Sprintf(
		`"screen_name":"%s","name":"%s","id":%d,"id_str":"%[3]d"`, name, w.prose(w.draft.language, 2), userID(user))}
}

// prose returns escaped words for a member that filters do not search.
func (d dice) prose(spoken *language, count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = d.pick(spoken.words)
	}
	return escape(strings.Join(words, spoken.space))
}

// token returns random letters after a digit, so that they are no word of a vocabulary.
func (d dice) token(size int) string {
	const digits, alphabet = 10, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	token := []byte{alphabet[d.IntN(digits)]}
	for len(token) < size {
		token = append(token, alphabet[d.IntN(len(alphabet))])
	}
	return string(token)
}
