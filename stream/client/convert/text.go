package convert

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// escaper writes text as v1.1 has it, which filters and clients decode.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// composer builds a post's text and entities together, so that their spans agree.
type composer struct {
	entities
	text  strings.Builder
	runes int
}

func (c *composer) write(plain string) span {
	escaped, start := escaper.Replace(plain), c.runes
	c.text.WriteString(escaped)
	c.runes += utf8.RuneCountInString(escaped)
	return span{start, c.runes}
}

// end is the span of an entity that is not in the text.
func (c *composer) end() span { return span{c.runes, c.runes} }

func linkTo(target, shown string, at span) link {
	return link{URL: target, Expanded: target, Display: shown, Span: at}
}

// addCard adds the link of a preview card, unless the text has it too.
func (c *composer) addCard(target string) {
	if target != "" && !slices.ContainsFunc(c.Links, func(l link) bool { return l.Expanded == target }) {
		c.Links = append(c.Links, linkTo(target, target, c.end()))
	}
}

// addTags adds hashtags that are listed beside the text, unless it has them too.
func (c *composer) addTags(names []string) {
	known := make(map[string]bool)
	for _, tag := range c.Hashtags {
		known[strings.ToLower(tag.Text)] = true
	}
	for _, name := range names {
		if name != "" && !known[strings.ToLower(name)] {
			c.Hashtags = append(c.Hashtags, tag{name, c.end()})
		}
	}
}
