package status

import (
	"cmp"
	"errors"
	"strings"
)

// deleteObject is the body of a delete line.
type deleteObject struct {
	id, author idPair
	unixMilli  int64
}

func (p *Parser) readDelete() *deleteObject {
	if !p.in.Enter('{') {
		return nil
	}
	object := new(deleteObject)
	for p.in.Member() {
		switch p.in.Name {
		case "status":
			p.readDeleted(object)
		case "timestamp_ms":
			object.unixMilli = int64(p.reference())
		default:
			p.in.Raw()
		}
	}
	return object
}

func (p *Parser) readDeleted(object *deleteObject) {
	if !p.in.Enter('{') {
		return
	}
	for p.in.Member() {
		p.readIDs(&object.id, &object.author)
	}
}

func (p *Parser) deleteEvent(object *deleteObject) (Event, error) {
	id := p.resolveID(object.id, "delete.status.id")
	var author ID
	// Streams write 0 for an author that nobody named.
	if strings.Trim(cmp.Or(object.author.text.value, object.author.number.value), `"`) != "0" {
		author = p.resolveID(object.author, "delete.status.user_id")
	}
	if id == 0 {
		p.in.Fail(errors.New(`the delete names no status: write {"delete":{"status":{"id_str":"1","user_id_str":"7"}}}`))
	}
	if p.in.Err() != nil {
		return Event{}, p.in.Err()
	}
	return NewDelete(id, author, cmp.Or(object.unixMilli, p.Now.UnixMilli())), nil
}
