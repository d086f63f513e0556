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
	if !p.in.Enter('{') {
		return false
	}
	status := object.status
	var text, fullText string
	var extended extendedText
	hasMedia := false
	member := members{parser: p}
	for member.next() {
		switch p.in.Name {
		case "id", "id_str":
			p.readID(&object.id)
		case "text":
			text = p.readText(object)
		case "full_text":
			fullText = p.readText(object)
		case "extended_tweet":
			extended = p.readExtended(object)
		case "entities":
			if extended.hasEntities {
				p.in.Raw()
			} else {
				status.Entities = p.readEntities()
			}
		case "extended_entities":
			hasMedia = p.readEntities().HasMedia
		case "lang":
			status.Lang = p.in.Text()
		case "user":
			p.readUser(object, &member)
		case "created_at":
			status.CreatedAt, object.hasCreatedAt = p.readDate(&member)
		case "in_reply_to_status_id", "in_reply_to_status_id_str":
			object.hasReplyID = object.hasReplyID || !isIDText(p.in.Name)
			p.readReference(&status.ReplyToStatus)
		case "in_reply_to_user_id", "in_reply_to_user_id_str":
			p.readReference(&status.ReplyToUser)
		case "in_reply_to_screen_name":
			status.ReplyToName = p.in.Text()
		case "is_quote_status":
			status.IsQuote = p.in.Raw() == "true" || status.IsQuote
		case "coordinates":
			status.Point = p.readPoint()
		case "geo":
			status.HasGeo = p.in.Raw() != "null"
		case "place":
			status.Place = p.readPlace()
		case "retweeted_status":
			var withheld bool
			status.Reposted, withheld = p.readEmbedded(&member)
			object.withheld = object.withheld || withheld
		case "quoted_status":
			status.Quoted, _ = p.readEmbedded(&member)
			status.IsQuote = status.IsQuote || status.Quoted != nil
		case "source":
			if p.in.Raw() == "null" {
				member.cut()
			}
		default:
			if object.top {
				p.readOwn(object, &member)
			} else {
				p.in.Raw()
			}
		}
	}
	object.end = p.in.Offset() - 1
	status.Text = p.in.Unquote(cmp.Or(extended.text, fullText, text))
	if extended.hasEntities {
		status.Entities = extended.entities
	}
	status.Entities.HasMedia = status.Entities.HasMedia || hasMedia
	status.ID = p.resolveID(object.id, "id")
	object.withheld = object.withheld || status.Author.Protected || p.omit.gone != nil && p.omit.gone(status)
	return true
}

// readOwn reads a member of the line's own object that no filter looks at.
func (p *Parser) readOwn(object *statusObject, member *members) {
	switch name := p.in.Name; name {
	case "delete":
		object.delete = p.readDelete()
	case "cursor", cmp.Or(p.omit.member, "cursor"):
		p.in.Raw()
		member.cut()
	case "retweet_count":
		p.in.Raw()
		object.hasRetweetCount = true
	case "limit", "checkpoint", "warning", "gap", "disconnect", "control", "event", "friends", "friends_str":
		p.in.Raw()
		object.aboutStream = true
	default:
		if noticeKind(name) != 0 {
			object.notice = p.readNotice(name)
		} else {
			p.in.Raw()
		}
	}
}

// readText returns a text still in its quotes, since only the fullest is worth decoding, or "" if it is empty.
func (p *Parser) readText(object *statusObject) string {
	value := p.in.Raw()
	if value[0] == '"' {
		object.hasText = true
	} else if value != "null" {
		p.in.FailValue("a string")
	}
	if value == "null" || value == `""` {
		return ""
	}
	return value
}

// readEmbedded reads a reposted or quoted status, and cuts it if it is null or withheld.
func (p *Parser) readEmbedded(member *members) (status *Status, withheld bool) {
	if p.in.Peek() != '{' {
		if p.in.Raw() != "null" {
			p.in.FailValue("a status or null")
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

// userFields counts the members from which readUser fills a User.
const userFields = 6

func (p *Parser) readUser(object *statusObject, outer *members) {
	if p.in.Peek() == 'n' {
		p.in.Raw()
		outer.cut()
		return
	}
	if !p.in.Enter('{') {
		p.in.FailValue("an object")
		return
	}
	user := &object.status.Author
	var id idPair
	hasProtected, unread := false, userFields
	member := members{parser: p}
	for member.next() {
		switch p.in.Name {
		case "id", "id_str":
			p.readID(&id)
		case "screen_name":
			user.ScreenName = p.in.Text()
		case "followers_count":
			user.Followers, _ = strconv.ParseInt(p.digits(), 10, 64)
		case "verified":
			user.Verified = p.in.Raw() == "true"
		case "protected":
			user.Protected, hasProtected = p.readProtected(), true
		case "created_at":
			p.readDate(&member)
			continue
		default:
			p.in.Raw()
			continue
		}
		// Most of a profile comes after the fields, and in a stored status needs no repair.
		if unread--; unread == 0 && p.in.Trusted() {
			p.in.Leave()
			break
		}
	}
	user.ID = p.resolveID(id, "user.id")
	if end := p.in.Offset() - 1; object.top && user.ID != 0 {
		p.settleID(end, id, "id", user.ID)
		if !hasProtected {
			p.add(end, `"protected":false`)
		}
	}
}

// readProtected takes nothing but a boolean, since a guess could publish a private status.
func (p *Parser) readProtected() bool {
	value := p.in.Raw()
	if value != "true" && value != "false" && value != "null" {
		p.in.FailValue("true or false")
	}
	return value == "true"
}

// readDate leaves a created_at in the v1.1 form, and cuts one that is null.
func (p *Parser) readDate(member *members) (_ time.Time, kept bool) {
	value := p.in.Raw()
	if value == "null" {
		member.cut()
		return time.Time{}, false
	}
	date := p.in.Unquote(value)
	if parsed, ok := ParseDate(date); ok {
		return parsed, true
	}
	parsed, err := time.Parse(time.RFC3339, date)
	// An offset can carry a time into a year that the v1.1 form cannot write.
	if year := parsed.UTC().Year(); err != nil || year < 0 || year > 9999 {
		p.in.FailValue(`a time like "Mon Jan 02 15:04:05 -0700 2006" or "2006-01-02T15:04:05Z"`)
	}
	p.replace(p.spanOf(value), `"`+parsed.UTC().Format(time.RubyDate)+`"`)
	return parsed, true
}
