package filters

import (
	"fmt"
	"math/bits"
	"strconv"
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

// phrase finds pieces of text in order, within one part of a status. A single
// word is a phrase of one piece.
type phrase struct {
	folded string
	pieces []piece
	// slack is how many other words may stand between the pieces, in all.
	slack   int32
	accents text.Accents
	inLink  bool
}

// piece is text that must stand as it is, from the edge of a word to the edge of a word.
type piece struct {
	folded string
	// head and tail are the keys of its first and last 1<<level words.
	head, tail key
	// lead and trail count the bytes of punctuation before and after its words.
	lead, trail int32
	words       int32
	level       uint8
}

// newPhrase cuts folded text at spaces. Punctuation that stands alone has no
// word to be found by, and stays with a neighbor.
func newPhrase(folded string, slack int, accents text.Accents) *phrase {
	p := &phrase{folded: folded, slack: int32(slack), accents: accents}
	words := text.AppendWords(nil, folded, 0)
	start, first := 0, 0
	for i := 1; i < len(words); i++ {
		gap := int(words[i-1].End)
		if space := strings.LastIndexByte(folded[gap:words[i].Start], ' '); space >= 0 {
			p.pieces = append(p.pieces, newPiece(folded, start, gap+space, words[first:i]))
			start, first = gap+space+1, i
		}
	}
	p.pieces = append(p.pieces, newPiece(folded, start, len(folded), words[first:]))
	return p
}

func newPiece(folded string, start, end int, words []text.Span) piece {
	level := min(bits.Len(uint(len(words)))-1, maxRunLevel)
	keys := appendWordKeys(nil, folded, words)
	for l := 1; l <= level; l++ {
		keys = appendDoubled(keys[:0], keys, l)
	}
	return piece{
		folded: folded[start:end], head: keys[0], tail: keys[len(keys)-1],
		lead: words[0].Start - int32(start), trail: int32(end) - words[len(words)-1].End,
		words: int32(len(words)), level: uint8(level),
	}
}

// seek returns the first word, not before from, at which the piece stands, or -1.
func (p *piece) seek(d *document, from int) int {
	runs := d.run(int(p.level))
	toTail := int(p.words) - 1<<p.level
	for {
		at := runs.seek(p.head, from)
		if at < 0 {
			return -1
		}
		tail := runs.seek(p.tail, at+toTail)
		if tail < 0 {
			return -1
		}
		if tail == at+toTail {
			span := p.spanAt(d, at)
			if span.Start >= 0 && int(span.End) <= len(d.buffer) && span.In(d.text()) == p.folded {
				return at
			}
		}
		from = max(at+1, tail-toTail)
	}
}

func (p *piece) spanAt(d *document, at int) text.Span {
	return text.Span{Start: d.words[at].Start - p.lead, End: d.words[at+int(p.words)-1].End + p.trail}
}

func (p *phrase) find(s *Subject) (*document, text.Span, bool) {
	d := s.document(p.accents)
	for from := 0; ; {
		first := p.pieces[0].seek(d, from)
		if first < 0 {
			return d, text.Span{}, false
		}
		span, skipped, ok := p.follow(d, first)
		switch {
		case !ok:
			return d, text.Span{}, false
		case skipped <= int(p.slack) && p.fits(d, span):
			return d, span, true
		}
		// Starting later finds no piece earlier, so only a start this much later can do.
		from = first + max(1, skipped-int(p.slack))
	}
}

// follow takes each piece at its earliest after the first, until too many words
// are skipped. It reports false if a piece does not occur again.
func (p *phrase) follow(d *document, first int) (span text.Span, skipped int, ok bool) {
	span = p.pieces[0].spanAt(d, first)
	next := first + int(p.pieces[0].words)
	for i := 1; i < len(p.pieces) && skipped <= int(p.slack); i++ {
		piece := &p.pieces[i]
		at := piece.seek(d, next)
		if at < 0 {
			return span, 0, false
		}
		span.End = piece.spanAt(d, at).End
		skipped, next = skipped+at-next, at+int(piece.words)
	}
	return span, skipped, true
}

func (p *phrase) fits(d *document, span text.Span) bool {
	if p.inLink {
		return d.entityAround(span) == text.Link
	}
	return len(p.pieces) == 1 || span.End <= d.partAt(span.Start).End
}

func (p *phrase) holds(s *Subject) bool {
	_, _, found := p.find(s)
	return found
}

// plan asks for pairs of adjacent words where it can: two common words, or two
// characters of Chinese, are far rarer together than either is alone.
func (p *phrase) plan(pl *planner) plan {
	stretches := []string{p.folded}
	if p.slack > 0 {
		stretches = nil
		for _, piece := range p.pieces {
			stretches = append(stretches, piece.folded)
		}
	}
	var needs []need
	for _, stretch := range stretches {
		words := text.AppendWords(nil, stretch, 0)
		keys := appendWordKeys(nil, stretch, words)
		if len(words) == 1 {
			needs = append(needs, pl.need(keys[0], fromWords.with(p.accents), wordOdds(words[0].In(stretch))))
		}
		for i, pair := range appendDoubled(nil, keys, 1) {
			odds := wordOdds(words[i].In(stretch)) * wordOdds(words[i+1].In(stretch)) * oddsAdjacent
			needs = append(needs, pl.need(pair, fromPairs.with(p.accents), odds))
		}
	}
	return requireAll(needs)
}

func (p *phrase) String() string {
	switch {
	case p.inLink:
		return "url:" + quoteText(p.folded)
	case p.slack > 0:
		return quoteText(p.folded) + "~" + strconv.Itoa(int(p.slack))
	}
	return spellText(p.folded)
}

// spellText quotes text that a rule would otherwise read as syntax.
func spellText(folded string) string {
	if strings.ContainsAny(folded, ` "():`) || folded[0] == '-' {
		return quoteText(folded)
	}
	return folded
}

var textEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quoteText(folded string) string { return `"` + textEscaper.Replace(folded) + `"` }
