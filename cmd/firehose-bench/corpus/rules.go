package corpus

import (
	"fmt"
	"slices"
	"strings"
)

// Rule is a rule in X's syntax, with the statuses that it matches.
type Rule struct {
	Value   string
	Matches Selection
}

// Matches returns the statuses that any of the rules matches.
func Matches(rules []Rule) Selection {
	selections := make([]Selection, len(rules))
	for i, rule := range rules {
		selections[i] = rule.Matches
	}
	return union(selections...)
}

// A matching rule takes about one status in 1,000, so that 1,000 of them deliver
// about as many statuses as a plain stream does.
const (
	fewestMatches = Size / 1400
	mostMatches   = Size / 300
)

// Rules returns distinct rules: first some that match statuses, then quiet ones that
// match none. Adding quiet rules therefore adds no deliveries. Both kinds are drawn
// alike, so quiet rules are full of common words, busy authors and busy places.
func (c *Corpus) Rules(matching, quiet int) []Rule {
	writer := newRuleWriter(c)
	shapes := writer.shapes()
	rules := make([]Rule, 0, matching+quiet)
	taken := map[string]bool{}
	try := func(shape shape, fewest, most int) {
		terms := shape(writer.language(c.languages))
		matches := matchAll(terms, most+1)
		if len(matches) < fewest || len(matches) > most {
			return
		}
		if value := join(terms); !taken[value] {
			taken[value] = true
			rules = append(rules, Rule{value, matches})
		}
	}
	for len(rules) < matching {
		try(shapes[writer.IntN(len(shapes))], fewestMatches, mostMatches)
	}
	for len(rules) < matching+quiet {
		// A shape is retried until it yields, which keeps the mix even.
		try(shapes[len(rules)%len(shapes)], 0, 0)
	}
	return rules
}

// term is one condition of a rule.
type term struct {
	text    string
	holders Selection
	negated bool
}

func not(positive term) term { return term{"-" + positive.text, positive.holders, true} }

func either(left, right term) term {
	return term{text: "(" + left.text + " OR " + right.text + ")", holders: union(left.holders, right.holders)}
}

func join(terms []term) string {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.text
	}
	return strings.Join(texts, " ")
}

// matchAll returns up to limit statuses that meet every term. The first term is positive.
func matchAll(terms []term, limit int) Selection {
	rarest := terms[0].holders
	for _, term := range terms {
		if !term.negated && len(term.holders) < len(rarest) {
			rarest = term.holders
		}
	}
	var matches Selection
	for _, index := range rarest {
		if !slices.ContainsFunc(terms, func(t term) bool { return t.holders.has(index) == t.negated }) {
			if matches = append(matches, index); len(matches) == limit {
				break
			}
		}
	}
	return matches
}

// ruleWriter draws terms, and looks up the statuses that hold them.
type ruleWriter struct {
	dice
	corpus *Corpus
	// holders is keyed by a term's text.
	holders map[string]Selection
	located Selection
}

func newRuleWriter(corpus *Corpus) *ruleWriter {
	w := &ruleWriter{dice: newDice(corpus.seed, 1), corpus: corpus, holders: map[string]Selection{}}
	for index, body := range corpus.bodies {
		hold := func(text string) {
			holders := w.holders[text]
			holders.add(index)
			w.holders[text] = holders
		}
		hold(w.fromText(body.user))
		hold(langText(body.language))
		for i, word := range body.words {
			hold(word)
			if i > 0 {
				hold(phraseText(body.language, body.words[i-1], word))
			}
		}
		if body.point != nil {
			w.located.add(index)
		}
	}
	return w
}

type shape func(*language) []term

func (w *ruleWriter) shapes() []shape {
	return []shape{
		func(l *language) []term { return []term{w.subject(l)} },
		func(l *language) []term { return []term{w.common(l), w.subject(l)} },
		func(l *language) []term { return []term{w.subject(l), w.common(l), w.common(l)} },
		func(l *language) []term { return []term{w.phrase(l)} },
		func(l *language) []term { return []term{w.subject(l), w.common(l), not(w.common(l))} },
		func(l *language) []term {
			return []term{either(w.subject(l), w.subject(l)), w.common(l), w.term(langText(l)), not(w.term("is:retweet"))}
		},
		func(*language) []term { return []term{w.author()} },
		func(l *language) []term { return []term{w.common(l), w.author()} },
		func(*language) []term { return []term{w.box()} },
		func(l *language) []term { return []term{w.subject(l), w.box()} },
	}
}

// commonWords of a language make up about half of its text.
const commonWords = 300

func (w *ruleWriter) term(text string) term { return term{text: text, holders: w.holders[text]} }

func (w *ruleWriter) common(l *language) term { return w.term(w.pick(l.words[:commonWords])) }

func (w *ruleWriter) subject(l *language) term {
	return w.term(l.words[w.zipf(commonWords, len(l.words))])
}

func (w *ruleWriter) phrase(l *language) term {
	return w.term(phraseText(l, w.pick(l.words), w.pick(l.words)))
}

func (w *ruleWriter) author() term { return w.term(w.fromText(w.zipf(0, userCount))) }

// box is 2 to 50 km wide. Its edges have a fifth decimal, so no point lies on one.
func (w *ruleWriter) box() term {
	corner, side := w.nearCity(), float64(w.zipf(2, 50))/100
	west, south := corner.longitude+0.00005, corner.latitude+0.00005
	east, north := west+side, south+side
	box := term{text: fmt.Sprintf("bounding_box:[%.5f %.5f %.5f %.5f]", west, south, east, north)}
	for _, index := range w.located {
		if at := w.corpus.bodies[index].point; west < at.longitude && at.longitude < east && south < at.latitude && at.latitude < north {
			box.holders.add(index)
		}
	}
	return box
}

func (w *ruleWriter) fromText(user int) string { return "from:" + w.corpus.screenName(user) }

func langText(l *language) string { return "lang:" + l.code }

func phraseText(l *language, first, second string) string {
	return `"` + first + l.space + second + `"`
}
