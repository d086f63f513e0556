package filters

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"firehose/filters/text"
)

// term is a condition on the text, which can say where it is met.
type term interface {
	selector
	find(*Subject) (*document, text.Span, bool)
}

// newTerm compiles a word, a tag or a quoted phrase that allows slack words between its own.
func newTerm(raw string, slack int, accents text.Accents) (term, error) {
	folded, err := foldTerm(raw, accents)
	if err != nil {
		return nil, err
	}
	if kind, signed := tagKinds[folded[0]]; signed && !strings.Contains(folded, " ") && !strings.HasPrefix(folded, "#\u20e3") {
		return &tag{folded, textKey(folded), kind, accents}, nil
	}
	return newPhrase(folded, slack, accents), nil
}

func foldTerm(raw string, accents text.Accents) (string, error) {
	folded := strings.Trim(text.Fold(raw, accents), " ")
	switch {
	case !utf8.ValidString(raw):
		return "", fmt.Errorf("the term %s is not UTF-8: encode it as UTF-8 before escaping it", quote(raw))
	case !text.Searchable(folded):
		return "", fmt.Errorf("the term %s has no letter, digit or emoji, so it cannot be searched for: remove it", quote(raw))
	}
	return folded, nil
}

var tagKinds = map[byte]text.Kind{'#': text.Hashtag, '@': text.Mention, '$': text.Cashtag}

// tag finds a whole hashtag, mention or cashtag.
type tag struct {
	folded  string
	key     key
	kind    text.Kind
	accents text.Accents
}

func (t *tag) find(s *Subject) (*document, text.Span, bool) {
	d := s.document(t.accents).extract()
	for i := d.tags.seek(t.key, 0); i >= 0; i = d.tags.seek(t.key, i+1) {
		if entity := d.entities[i]; entity.Kind == t.kind && entity.In(d.text()) == t.folded {
			return d, entity.Span, true
		}
	}
	return d, text.Span{}, false
}

func (t *tag) holds(s *Subject) bool {
	_, _, found := t.find(s)
	return found
}

func (t *tag) plan(p *planner) plan {
	return requireAll([]need{p.need(t.key, fromTags.with(t.accents), oddsTag)})
}

func (t *tag) String() string { return spellText(t.folded) }

// spellText quotes text that a rule would otherwise read as syntax.
func spellText(folded string) string {
	if strings.ContainsAny(folded, ` "():`) || folded[0] == '-' {
		return quoteText(folded)
	}
	return folded
}

var textEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quoteText(folded string) string { return `"` + textEscaper.Replace(folded) + `"` }
