package status

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of bytes in the input.
type span struct{ start, end int }

// edit replaces a span of the input. Edits never overlap.
type edit struct {
	span
	text string
	// member marks text as a new last member of an object that has others.
	member bool
}

// spanOf locates the value that has just been read.
func (p *Parser) spanOf(value string) span { return span{p.in.Offset() - len(value), p.in.Offset()} }

func (p *Parser) replace(at span, text string) {
	p.edits = append(p.edits, edit{span: at, text: text})
}

// add appends a member to the object whose closing brace stands at end.
func (p *Parser) add(end int, member string) {
	p.edits = append(p.edits, edit{span: span{end, end}, text: member, member: true})
}

// edited returns the input with the edits made.
func (p *Parser) edited() string {
	text := p.in.Consumed()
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
