package status

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// idPair is an id as an object writes it: as a number, a string, or both.
type idPair struct {
	number, text idMember
}

// idMember is one of the two. Its value is empty when the member is missing.
type idMember struct {
	value string
	at    span
}

// isIDText reports whether a member's name is that of an id's string form.
func isIDText(name string) bool { return strings.HasSuffix(name, "_str") }

// readID reads one form of an id, as the member's name says.
func (p *Parser) readID(pair *idPair) {
	form := &pair.number
	if isIDText(p.in.Name) {
		form = &pair.text
	}
	form.value = p.in.Raw()
	form.at = p.spanOf(form.value)
}

// readIDs reads a member of an object that names something by id, and its author by user_id.
func (p *Parser) readIDs(id, user *idPair) {
	switch p.in.Name {
	case "id", "id_str":
		p.readID(id)
	case "user_id", "user_id_str":
		p.readID(user)
	default:
		p.in.Raw()
	}
}

// resolveID returns the id, or zero if there is none. The string wins, since
// numbers are often rounded on their way here. path names the number in errors.
func (p *Parser) resolveID(pair idPair, path string) ID {
	value, suffix := pair.text.value, "_str"
	if value == "" || value == "null" {
		value, suffix = pair.number.value, ""
	}
	if value == "" || value == "null" {
		return 0
	}
	id, _ := ParseID(strings.Trim(value, `"`))
	if id == 0 {
		p.in.Fail(fmt.Errorf("%q must be a decimal integer from 1 to %d, not %.40s", path+suffix, math.MaxInt64, value))
	}
	return id
}

// settleID makes the object that closes at end carry id in both forms.
func (p *Parser) settleID(end int, pair idPair, name string, id ID) {
	number, text := pair.number.value, pair.text.value
	if len(text) == len(number)+2 && number != "" && number[0] >= '1' && number[0] <= '9' && text[0] == '"' && text[1:len(text)-1] == number {
		return
	}
	digits := id.String()
	p.settleIDMember(end, pair.number, name, digits)
	p.settleIDMember(end, pair.text, name+"_str", `"`+digits+`"`)
}

func (p *Parser) settleIDMember(end int, member idMember, name, value string) {
	switch member.value {
	case value:
	case "":
		p.add(end, `"`+name+`":`+value)
	default:
		p.replace(member.at, value)
	}
}

// readReference reads one form of an id that points elsewhere, the string winning.
func (p *Parser) readReference(into *ID) {
	if isIDText(p.in.Name) {
		*into = cmp.Or(p.reference(), *into)
	} else {
		*into = cmp.Or(*into, p.reference())
	}
}

// reference reads an id that points elsewhere. A malformed one points nowhere.
func (p *Parser) reference() ID {
	id, _ := ParseID(p.digits())
	return id
}

// digits returns the next value without its quotes, for numbers that
// publishers write either way.
func (p *Parser) digits() string { return strings.Trim(p.in.Raw(), `"`) }
