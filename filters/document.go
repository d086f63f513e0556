package filters

import (
	"slices"
	"sort"

	"firehose/filters/text"
	"firehose/storage/status"
)

// maxKeptText is the largest text whose buffers a Subject keeps once texts are short again.
const maxKeptText = 64 << 10

// seam stands between parts. Folding leaves no line break, so no term has one.
const seam = '\n'

// document is all the searched text of a status, folded, in one buffer.
type document struct {
	current bool
	buffer  []byte
	parts   []part
	words   []text.Span
	// runs[n] has a key for each run of 1<<n words, by its first word. The first runLevels are current.
	runs      [maxRunLevel + 1]sequence
	runLevels int

	// The entities are extracted apart, since most filters need none.
	extracted bool
	entities  []text.Entity
	// tags has a key for each entity, links included, so that positions agree.
	tags sequence
	// kinds has a bit for each text.Kind among the entities.
	kinds uint8
}

// part is a stretch of a document that no term or phrase may leave.
type part struct {
	text.Span
	// kind is 0 for the text itself, or else the entity that the part consists of.
	kind  text.Kind
	owner owner
}

// owner tells whose text a part is.
type owner uint8

const (
	ownStatus owner = iota
	repostedStatus
	quotedStatus
)

func (d *document) text() string { return borrow(d.buffer) }

func (d *document) oversized() bool {
	return cap(d.buffer) > maxKeptText && (!d.current || len(d.buffer) < cap(d.buffer)/8)
}

func (d *document) read(s *Subject, accents text.Accents) {
	d.buffer, d.parts, d.words = d.buffer[:0], d.parts[:0], d.words[:0]
	d.current, d.extracted, d.runLevels = true, false, 0
	writer := documentWriter{d, s, accents}
	writer.addStatus(s.status(), ownStatus)
}

type documentWriter struct {
	*document
	subject *Subject
	accents text.Accents
}

func (w documentWriter) addStatus(st *status.Status, whose owner) {
	start := len(w.buffer)
	for i, stretch := range w.subject.unlinker.split(st.Text, st.Entities.Links) {
		if i > 0 {
			// An empty word holds the link's place, so that its neighbors are not adjacent.
			w.words = append(w.words, text.Span{Start: int32(len(w.buffer)), End: int32(len(w.buffer))})
			w.buffer = append(w.buffer, seam)
		}
		w.addText("", w.subject.unlinker.unescape(stretch))
	}
	w.endPart(start, 0, whose)

	for _, link := range st.Entities.Links {
		if link.Expanded != "" {
			w.addEntity(text.Link, "", link.Expanded, whose)
		} else if link.Short != "" {
			w.addEntity(text.Link, "", link.Short, whose)
		}
	}
	for _, name := range st.Entities.Hashtags {
		w.addEntity(text.Hashtag, "#", name, whose)
	}
	for _, name := range st.Entities.Mentions {
		w.addEntity(text.Mention, "@", name, whose)
	}
	for _, name := range st.Entities.Cashtags {
		w.addEntity(text.Cashtag, "$", name, whose)
	}
	if st.Reposted != nil {
		w.addStatus(st.Reposted, max(whose, repostedStatus))
	}
	if st.Quoted != nil {
		w.addStatus(st.Quoted, quotedStatus)
	}
}

func (w documentWriter) addEntity(kind text.Kind, sign, name string, whose owner) {
	start := len(w.buffer)
	w.addText(sign, name)
	w.endPart(start, kind, whose)
}

func (w documentWriter) addText(sign, raw string) {
	start := len(w.buffer)
	w.buffer = w.subject.folder.Append(append(w.buffer, sign...), raw, w.accents)
	w.words = text.AppendWords(w.words, w.text(), start)
}

func (w documentWriter) endPart(start int, kind text.Kind, whose owner) {
	w.parts = append(w.parts, part{text.Span{Start: int32(start), End: int32(len(w.buffer))}, kind, whose})
	w.buffer = append(w.buffer, seam)
}

// partAt returns the part that holds a byte.
func (d *document) partAt(offset int32) part {
	return d.parts[sort.Search(len(d.parts), func(i int) bool { return d.parts[i].End >= offset })]
}

// run returns the keys of all runs of 1<<level words.
func (d *document) run(level int) *sequence {
	for ; d.runLevels <= level; d.runLevels++ {
		keys := d.runs[d.runLevels].keys[:0]
		if d.runLevels == 0 {
			keys = appendWordKeys(keys, d.text(), d.words)
		} else {
			keys = appendDoubled(keys, d.runs[d.runLevels-1].keys, d.runLevels)
		}
		d.runs[d.runLevels].reset(keys)
	}
	return &d.runs[level]
}

// extract finds the entities: those that the publisher listed and those in the text.
func (d *document) extract() *document {
	if d.extracted {
		return d
	}
	d.extracted, d.entities, d.kinds = true, d.entities[:0], 0
	for _, p := range d.parts {
		if p.kind == 0 {
			d.entities = text.AppendEntities(d.entities, d.text()[:p.End], int(p.Start))
		} else {
			d.entities = append(d.entities, text.Entity{Kind: p.kind, Span: p.Span})
		}
	}
	keys := slices.Grow(d.tags.keys[:0], len(d.entities))
	for _, entity := range d.entities {
		keys = append(keys, textKey(entity.In(d.text())))
		d.kinds |= 1 << entity.Kind
	}
	d.tags.reset(keys)
	return d
}

// entityAround returns the kind of the entity that holds all of a span, or 0.
func (d *document) entityAround(span text.Span) text.Kind {
	entities := d.extract().entities
	i := sort.Search(len(entities), func(i int) bool { return entities[i].End >= span.End })
	if i == len(entities) || entities[i].Start > span.Start {
		return 0
	}
	return entities[i].Kind
}

func (d *document) keys(from source) []key {
	switch from {
	case fromWords:
		return d.run(0).keys
	case fromPairs:
		return d.run(1).keys
	}
	return d.extract().tags.keys
}
