package filters

import (
	"strconv"
	"strings"

	"firehose/filters/text"
)

// phrase finds pieces of text in order, within one part of a status. A single
// word is a phrase of one piece.
type phrase struct {
	wording
	pieces []piece
	// whole is all the words of several pieces that must be adjacent, and nil otherwise.
	whole *run
}

// wording is all that tells one phrase from another.
type wording struct {
	folded string
	// slack is how many other words may stand between the pieces, in all.
	slack   int32
	accents text.Accents
	inLink  bool
}

// piece is text that must stand as it is, from the edge of a word to the edge of a word.
type piece struct {
	folded string
	run    run
	// lead and trail count the bytes of punctuation before and after its words.
	lead, trail int32
}

// newPhrase cuts folded text at spaces. Punctuation that stands alone has no
// word to be found by, and stays with a neighbor.
func newPhrase(folded string, slack int, accents text.Accents) *phrase {
	p := &phrase{wording: wording{folded: folded, slack: int32(slack), accents: accents}}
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
	if slack == 0 && len(p.pieces) > 1 {
		p.whole = new(newRun(folded, words))
	}
	return p
}

func newPiece(folded string, start, end int, words []text.Span) piece {
	return piece{folded[start:end], newRun(folded, words), words[0].Start - int32(start), int32(end) - words[len(words)-1].End}
}

// seek returns the first word, not before from, at which the piece stands, or -1.
func (p *piece) seek(d *document, from int) int {
	for at := p.run.seek(d, from); at >= 0; at = p.run.seek(d, at+1) {
		if span := p.spanAt(d, at); span.Start >= 0 && int(span.End) <= len(d.buffer) && span.In(d.text()) == p.folded {
			return at
		}
	}
	return -1
}

func (p *piece) spanAt(d *document, at int) text.Span {
	return text.Span{Start: d.words[at].Start - p.lead, End: d.words[at+int(p.run.words)-1].End + p.trail}
}

func (p *phrase) find(s *Subject) (*document, text.Span, bool) {
	d := s.document(p.accents)
	for from := 0; ; {
		if p.whole != nil {
			if from = p.whole.seek(d, from); from < 0 {
				return d, text.Span{}, false
			}
		}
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
	next := first + int(p.pieces[0].run.words)
	for i := 1; i < len(p.pieces) && skipped <= int(p.slack); i++ {
		piece := &p.pieces[i]
		at := piece.seek(d, next)
		if at < 0 {
			return span, 0, false
		}
		span.End = piece.spanAt(d, at).End
		skipped, next = skipped+at-next, at+int(piece.run.words)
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
