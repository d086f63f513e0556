package status

import "slices"

// members walks the members of a status or a user. It refuses a name that
// comes twice, and keeps the commas right as some members are cut.
type members struct {
	parser *Parser
	// start is where the previous member ended.
	start int
	// edits and embedded are the lengths of the parser's lists before this member.
	edits, embedded int
	seen, kept      int

	// marks has a bit set for each name so far, so that few need comparing.
	marks    [8]uint64
	repeated bool
}

// maxCompared is the most names that are compared as they come. More are sorted at the end.
const maxCompared = 128

func (m *members) next() bool {
	p := m.parser
	if p.in.Trusted() {
		return p.in.Member()
	}
	m.start = p.in.Offset()
	if !p.in.Member() {
		m.refuseRepeats()
		return false
	}
	name := p.in.Name
	mark := markOf(name)
	word, bit := &m.marks[mark/64%uint(len(m.marks))], uint64(1)<<(mark%64)
	if *word&bit != 0 && m.seen < maxCompared && slices.Contains(m.names(), name) {
		m.repeated = true
	}
	*word |= bit
	p.names = append(p.names, name)

	m.edits, m.embedded = len(p.edits), len(p.embedded)
	if m.kept == 0 && m.seen > 0 {
		p.replace(span{m.start, p.in.NameStart}, "")
	}
	m.seen++
	m.kept++
	return true
}

func markOf(name string) uint {
	if name == "" {
		return 0
	}
	return uint(len(name))*37 + uint(name[len(name)/2])*11 + uint(name[len(name)-1])
}

func (m *members) names() []string { return m.parser.names[len(m.parser.names)-m.seen:] }

// refuseRepeats ends an object. Readers disagree about which of two equal names
// counts, so one could hide a protected user or another id from us.
func (m *members) refuseRepeats() {
	p := m.parser
	if m.seen > maxCompared {
		slices.Sort(m.names())
		m.repeated = len(slices.Compact(m.names())) < m.seen
	}
	if m.repeated {
		p.in.FailValue("an object without duplicate names")
	}
	p.names = p.names[:len(p.names)-m.seen]
}

// cut removes the member whose value was just read, and all that was noted inside it.
func (m *members) cut() {
	p := m.parser
	p.edits, p.embedded = p.edits[:m.edits], p.embedded[:m.embedded]
	p.replace(span{m.start, p.in.Offset()}, "")
	m.kept--
}
