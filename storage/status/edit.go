package status

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// edit replaces a span of the input. Edits never overlap.
type edit struct {
	span
	text string
	// member marks text as a new last member of an object that has others.
	member bool
}

// members walks an object's members and keeps its commas right as some are cut.
type members struct {
	parser *Parser
	name   string
	// start is where the previous member ended, and nameStart where this one's name begins.
	start, nameStart int
	// edits and embedded are the lengths of the parser's lists before this member.
	edits, embedded int
	seen, kept      int
}

func (m *members) next() bool {
	p := m.parser
	m.start = p.offset()
	if !p.more() {
		m.refuseRepeats()
		return false
	}
	name := p.raw()
	m.name, m.nameStart = p.unquote(name), p.spanOf(name).start
	p.names = append(p.names, maphash.String(nameSeed, m.name))
	m.edits, m.embedded = len(p.edits), len(p.embedded)
	if m.kept == 0 && m.seen > 0 {
		p.replace(span{m.start, m.nameStart}, "")
	}
	m.seen++
	m.kept++
	return p.err == nil
}

var nameSeed = maphash.MakeSeed()

// refuseRepeats ends an object. Readers disagree about which of two equal names
// counts, so one could hide a protected user or another id from us.
func (m *members) refuseRepeats() {
	p := m.parser
	if p.err != nil {
		return
	}
	own := p.names[len(p.names)-m.seen:]
	p.names = p.names[:len(p.names)-m.seen]
	// Most objects are cleared by their hashes' low bits, without a sort.
	var taken [256]uint64
	for _, hash := range own {
		word, bit := &taken[uint8(hash)], uint64(1)<<(hash>>8%64)
		if *word&bit == 0 {
			*word |= bit
			continue
		}
		if slices.Sort(own); len(slices.Compact(own)) < m.seen {
			p.failValue("an object without duplicate names")
		}
		return
	}
}

// cut removes the member whose value was just read, and all that was noted inside it.
func (m *members) cut() {
	p := m.parser
	p.edits, p.embedded = p.edits[:m.edits], p.embedded[:m.embedded]
	p.replace(span{m.start, p.offset()}, "")
	m.kept--
}

func (p *Parser) replace(at span, text string) {
	p.edits = append(p.edits, edit{span: at, text: text})
}

// add appends a member to the object whose closing brace stands at end.
func (p *Parser) add(end int, member string) {
	p.edits = append(p.edits, edit{span: span{end, end}, text: member, member: true})
}

// edited returns the input with the edits made.
func (p *Parser) edited() string {
	text := p.text[:p.offset()]
	if len(p.edits) == 0 {
		return text
	}
	slices.SortStableFunc(p.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	size := len(text)
	for _, e := range p.edits {
		size += len(",") + len(e.text) - (e.end - e.start)
	}
	var out strings.Builder
	out.Grow(size)
	done := 0
	for _, e := range p.edits {
		out.WriteString(text[done:e.start])
		if e.member {
			out.WriteByte(',')
		}
		out.WriteString(e.text)
		done = e.end
	}
	out.WriteString(text[done:])
	return out.String()
}
