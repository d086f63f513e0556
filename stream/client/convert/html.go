package convert

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// breaks says how many line breaks set an element off from its neighbors.
var breaks = map[atom.Atom]int{
	atom.P: 2, atom.Blockquote: 2, atom.Pre: 2, atom.Ul: 2, atom.Ol: 2, atom.Div: 1, atom.Li: 1,
	atom.H1: 2, atom.H2: 2, atom.H3: 2, atom.H4: 2, atom.H5: 2, atom.H6: 2,
}

// htmlWriter turns a status's HTML into text and entities. A hashtag or a link
// is split across spans, so an anchor is judged once all of its text is known.
type htmlWriter struct {
	*composer
	// accounts has the mentioned accounts by their URL, and by @name in lower case.
	accounts map[string]mastodonAccount
	// owed counts the line breaks that go before any more text.
	owed    int
	started bool

	inAnchor bool
	target   string
	shown    strings.Builder
}

func writeHTML(text *composer, markup string, mentioned []mastodonAccount) {
	w := htmlWriter{composer: text, accounts: make(map[string]mastodonAccount)}
	for _, account := range mentioned {
		for _, key := range []string{account.URL, "@" + strings.ToLower(account.Username), "@" + strings.ToLower(account.Address)} {
			w.accounts[key] = account
		}
	}
	delete(w.accounts, "")
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for hidden := false; ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break
		}
		name, _ := tokens.TagName()
		switch element := atom.Lookup(name); {
		case kind == html.TextToken && hidden:
		case kind == html.TextToken && w.inAnchor:
			w.shown.Write(tokens.Text())
		case kind == html.TextToken:
			w.put(string(tokens.Text()))
		case element == atom.Script || element == atom.Style:
			hidden = kind == html.StartTagToken
		case element == atom.A:
			w.endAnchor()
			w.inAnchor, w.target = kind == html.StartTagToken, href(tokens)
		case element == atom.Br && w.inAnchor:
			w.shown.WriteByte('\n')
		case element == atom.Br:
			w.owed++
		default:
			w.owed = max(w.owed, breaks[element])
		}
	}
	w.endAnchor()
}

func plainText(markup string) string {
	var text composer
	writeHTML(&text, markup, nil)
	return html.UnescapeString(text.text.String())
}

func href(tokens *html.Tokenizer) string {
	for more := true; more; {
		var name, value []byte
		if name, value, more = tokens.TagAttr(); string(name) == "href" {
			return string(value)
		}
	}
	return ""
}

func (w *htmlWriter) put(text string) span {
	if (w.owed > 0 || !w.started) && strings.TrimSpace(text) == "" {
		return w.end()
	}
	if w.started {
		w.write(strings.Repeat("\n", w.owed))
	}
	w.owed, w.started = 0, true
	return w.write(text)
}

func (w *htmlWriter) endAnchor() {
	if !w.inAnchor {
		return
	}
	shown := w.shown.String()
	w.shown.Reset()
	at, oneWord := w.put(shown), len(shown) > 1 && !strings.ContainsFunc(shown, unicode.IsSpace)
	switch {
	case oneWord && shown[0] == '#':
		w.Hashtags = append(w.Hashtags, tag{shown[1:], at})
	case oneWord && shown[0] == '@':
		account := cmp.Or(w.accounts[w.target], w.accounts[strings.ToLower(shown)])
		w.Mentions = append(w.Mentions, mention{account.ID.identity(), cmp.Or(account.screenName(), shown[1:]), at})
	case w.target != "":
		w.Links = append(w.Links, linkTo(w.target, shown, at))
	}
}
