package status

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
)

var removalKeys = [...]string{
	KindDelete: "delete", KindUserDelete: "user_delete", KindUserProtect: "user_protect", KindScrubGeo: "scrub_geo",
	KindStatusWithheld: "status_withheld", KindUserWithheld: "user_withheld",
}

// Key returns the member that holds the body of a delete or a notice.
func (k Kind) Key() string { return removalKeys[k] }

// noticeKind returns the kind of notice that has a key, or 0.
func noticeKind(key string) Kind {
	return Kind(max(0, slices.Index(removalKeys[:], key)))
}

// noticeObject is the body of a compliance notice.
type noticeObject struct {
	name     string
	id, user idPair
	// end is where its closing brace stands.
	end int
	// unixMilli is its own time, or zero.
	unixMilli int64
}

// NewUserNotice returns the user_delete or user_protect event for a user. identity tells it from any other.
func NewUserNotice(kind Kind, user, identity ID, unixMilli int64) Event {
	return Event{
		Kind: kind, Author: user, Identity: identity, DeletedAt: unixMilli,
		JSON: `{"` + kind.Key() + `":{"id":` + user.String() + `,"id_str":"` + user.String() +
			`","timestamp_ms":"` + strconv.FormatInt(unixMilli, 10) + `"}}`,
	}
}

func (p *Parser) readNotice(name string) *noticeObject {
	if !p.in.Enter('{') {
		return nil
	}
	notice := &noticeObject{name: name}
	for p.in.Member() {
		if p.in.Name == "timestamp_ms" {
			notice.unixMilli = int64(p.reference())
		} else {
			p.readIDs(&notice.id, &notice.user)
		}
	}
	notice.end = p.in.Offset() - 1
	return notice
}

// noticeEvent passes a notice on as it came, with its ids in both forms.
func (p *Parser) noticeEvent(notice *noticeObject) (Event, error) {
	event := Event{Kind: noticeKind(notice.name)}
	id, user := p.resolveID(notice.id, notice.name+".id"), p.resolveID(notice.user, notice.name+".user_id")
	switch event.Kind {
	case KindStatusWithheld:
		event.ID, event.Author = id, user
	case KindScrubGeo:
		event.Author = cmp.Or(user, id)
	default:
		event.Author = cmp.Or(id, user)
	}
	if event.ID == 0 && event.Author == 0 {
		p.in.Fail(fmt.Errorf(`the %s names nobody: give it an "id_str" or a "user_id_str"`, notice.name))
	}
	if p.in.Err() != nil {
		return Event{}, p.in.Err()
	}
	if id != 0 {
		p.settleID(notice.end, notice.id, "id", id)
	}
	if user != 0 {
		p.settleID(notice.end, notice.user, "user_id", user)
	}
	event.JSON, event.DeletedAt = oneLine(p.edited()), notice.unixMilli
	if event.Kind == KindUserDelete {
		event.DeletedAt = cmp.Or(notice.unixMilli, p.Now.UnixMilli()) // Nothing of the account can be from after it.
	}
	// Without a time, a notice that looks like an earlier one may still be news.
	if notice.unixMilli != 0 {
		event.Identity = HashID([]byte(event.JSON))
	} else {
		event.Identity = p.NewID()
	}
	return event, nil
}

// HashID returns an id that depends on data alone.
func HashID(data []byte) ID {
	sum := sha256.Sum256(data)
	return ID(max(1, binary.BigEndian.Uint64(sum[:])>>1))
}
