package status

import (
	"cmp"
	"strconv"
	"time"
)

// statusObject is what one walk over a status learns beyond its fields.
type statusObject struct {
	status *Status
	// top marks the line's own object. Only that one is completed; embedded
	// statuses are only repaired.
	top bool
	// end is where the closing brace stands.
	end int
	id  idPair
	// withheld marks a status that is protected or deleted, or reposts such a status.
	withheld bool

	hasText, hasCreatedAt, hasReplyID, hasRetweetCount bool

	delete *deleteObject
	notice *noticeObject
	// aboutStream marks what a stream says of itself.
	aboutStream bool
}

// readStatus reads a status and reports whether the value was an object.
func (p *Parser) readStatus(object *statusObject) bool {
	if !p.enter('{') {
		return false
	}
	status := object.status
	var text, fullText string
	var extended extendedText
	hasMedia := false
	for member := (members{parser: p}); member.next(); {
		switch member.name {
		case "id":
			object.id.number = p.readIDMember()
		case "id_str":
			object.id.text = p.readIDMember()
		case "text":
			text = p.readText(object)
		case "full_text":
			fullText = p.readText(object)
		case "extended_tweet":
			extended = p.readExtended(object)
		case "entities":
			status.Entities = p.readEntities()
		case "extended_entities":
			hasMedia = p.readEntities().HasMedia
		case "lang":
			status.Lang = p.str()
		case "user":
			p.readUser(object, &member)
		case "created_at":
			status.CreatedAt, object.hasCreatedAt = p.readDate(&member)
		case "in_reply_to_status_id", "in_reply_to_status_id_str":
			object.hasReplyID = object.hasReplyID || member.name == "in_reply_to_status_id"
			p.readReference(&status.ReplyToStatus, member.name)
		case "in_reply_to_user_id", "in_reply_to_user_id_str":
			p.readReference(&status.ReplyToUser, member.name)
		case "in_reply_to_screen_name":
			status.ReplyToName = p.str()
		case "is_quote_status":
			status.IsQuote = p.raw() == "true" || status.IsQuote
		case "coordinates":
			status.Point = p.readPoint()
		case "geo":
			status.HasGeo = p.raw() != "null"
		case "place":
			status.Place = p.readPlace()
		case "retweeted_status":
			var withheld bool
			status.Reposted, withheld = p.readEmbedded(&member)
			object.withheld = object.withheld || withheld
		case "quoted_status":
			status.Quoted, _ = p.readEmbedded(&member)
			status.IsQuote = status.IsQuote || status.Quoted != nil
		default:
			p.readOther(object, &member)
		}
	}
	object.end = p.offset() - 1
	status.Text = cmp.Or(extended.text, fullText, text)
	if extended.hasEntities {
		status.Entities = extended.entities
	}
	status.Entities.HasMedia = status.Entities.HasMedia || hasMedia
	status.ID = p.resolveID(object.id, "id")
	object.withheld = object.withheld || status.Author.Protected || p.omit.gone != nil && p.omit.gone(status)
	return true
}

// readOther reads a member that no filter looks at.
func (p *Parser) readOther(object *statusObject, member *members) {
	if object.top && member.name == "delete" {
		object.delete = p.readDelete()
		return
	}
	if object.top && noticeKinds[member.name] != 0 {
		object.notice = p.readNotice(member.name)
		return
	}
	value := p.raw()
	switch member.name {
	case "source":
		if value == "null" {
			member.cut()
		}
	case "cursor", cmp.Or(p.omit.member, "cursor"):
		if object.top {
			member.cut()
		}
	case "retweet_count":
		object.hasRetweetCount = true
	case "limit", "checkpoint", "warning", "gap", "disconnect", "control", "event", "friends", "friends_str":
		object.aboutStream = true
	}
}

func (p *Parser) readText(object *statusObject) string {
	value := p.raw()
	if value[0] == '"' {
		object.hasText = true
	} else if value != "null" {
		p.failValue("a string")
	}
	return p.unquote(value)
}

// readEmbedded reads a reposted or quoted status, and cuts it if it is null or withheld.
func (p *Parser) readEmbedded(member *members) (status *Status, withheld bool) {
	if p.decoder.PeekKind() != '{' {
		if p.raw() != "null" {
			p.failValue("a status or null")
		}
		member.cut()
		return nil, false
	}
	object := statusObject{status: new(Status)}
	if !p.readStatus(&object) || object.withheld {
		member.cut()
		return nil, true
	}
	p.embedded = append(p.embedded, Ref{object.status.ID, object.status.Author.ID})
	return object.status, false
}

func (p *Parser) readUser(object *statusObject, outer *members) {
	if p.decoder.PeekKind() == 'n' {
		p.raw()
		outer.cut()
		return
	}
	if !p.enter('{') {
		p.failValue("an object")
		return
	}
	user := &object.status.Author
	var id idPair
	hasProtected := false
	for member := (members{parser: p}); member.next(); {
		switch member.name {
		case "id":
			id.number = p.readIDMember()
		case "id_str":
			id.text = p.readIDMember()
		case "screen_name":
			user.ScreenName = p.str()
		case "followers_count":
			user.Followers, _ = strconv.ParseInt(p.digits(), 10, 64)
		case "verified":
			user.Verified = p.raw() == "true"
		case "protected":
			user.Protected, hasProtected = p.readProtected(), true
		case "created_at":
			p.readDate(&member)
		default:
			p.raw()
		}
	}
	user.ID = p.resolveID(id, "user.id")
	if end := p.offset() - 1; object.top && user.ID != 0 {
		p.settleID(end, id, "id", user.ID)
		if !hasProtected {
			p.add(end, `"protected":false`)
		}
	}
}

// readProtected takes nothing but a boolean, since a guess could publish a private status.
func (p *Parser) readProtected() bool {
	value := p.raw()
	if value != "true" && value != "false" && value != "null" {
		p.failValue("true or false")
	}
	return value == "true"
}

// readDate leaves a created_at in the v1.1 form, and cuts one that is null.
func (p *Parser) readDate(member *members) (_ time.Time, kept bool) {
	value := p.raw()
	if value == "null" {
		member.cut()
		return time.Time{}, false
	}
	date := p.unquote(value)
	if parsed, err := time.Parse(time.RubyDate, date); err == nil {
		return parsed, true
	}
	parsed, err := time.Parse(time.RFC3339, date)
	// An offset can carry a time into a year that the v1.1 form cannot write.
	if year := parsed.UTC().Year(); err != nil || year < 0 || year > 9999 {
		p.failValue(`a time like "Mon Jan 02 15:04:05 -0700 2006" or "2006-01-02T15:04:05Z"`)
	}
	p.replace(p.spanOf(value), `"`+parsed.UTC().Format(time.RubyDate)+`"`)
	return parsed, true
}
