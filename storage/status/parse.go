package status

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
	"unsafe"

	"firehose/storage/status/scan"
)

// Limits bound one line.
type Limits struct {
	Bytes   int
	Nesting int
}

// ErrSkipped marks a sound line that does not belong on a public stream: a
// stream's own notice, a protected user's status, or a repost of one.
var ErrSkipped = errors.New("not a public status")

// Parser turns lines into events. It reuses its buffers, so it serves one
// goroutine at a time.
type Parser struct {
	Limits Limits
	// NewID gives an id to a status that has none.
	NewID func() ID
	// Now is the time of arrival, for events that carry no time of their own.
	Now time.Time
	// Anonymous takes a status without an author, for trying filters on.
	Anonymous bool

	in scan.Scanner
	// names holds the names so far of every status and user that is open.
	names    []string
	edits    []edit
	embedded []Ref
	omit     omissions
}

// omissions are what to cut from a status beyond what is always cut.
type omissions struct {
	// gone reports deleted statuses, to be withheld like protected ones. It may be nil.
	gone func(*Status) bool
	// member names a top-level member, unless it is empty.
	member string
}

// Parse validates and completes one line. The event does not refer to line.
func (p *Parser) Parse(line []byte) (Event, error) {
	if len(line) > p.Limits.Bytes {
		return Event{}, fmt.Errorf("the line is %d bytes, past the limit of %d for a status", len(line), p.Limits.Bytes)
	}
	if len(line) == 0 || line[0] != '{' {
		return Event{}, errNotObject
	}
	text := string(line)
	event, err := p.parse(text)
	if errors.Is(err, scan.ErrSyntax) {
		if mended := mendSurrogates(text); mended != text {
			return p.parse(mended)
		}
	}
	return event, err
}

var errNotObject = errors.New("the line is not a JSON object: send one object a line, in UTF-8")

// escapes matches an escaped backslash, a whole surrogate pair or half of one.
var escapes = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[dD][89a-fA-F][[:xdigit:]]{2}`)

// mendSurrogates puts U+FFFD where text was cut inside a surrogate pair.
func mendSurrogates(line string) string {
	const replacement = `\ufffd`
	return escapes.ReplaceAllStringFunc(line, func(escape string) string {
		if len(escape) == len(replacement) {
			return replacement
		}
		return escape
	})
}

var reparsers = sync.Pool{New: func() any { return &Parser{Limits: Limits{Nesting: math.MaxInt}} }}

// fieldsOf reads a status that Parse has already checked and completed.
func fieldsOf(line string) *Status {
	p := reparsers.Get().(*Parser)
	defer reparsers.Put(p)
	p.omit = omissions{}
	p.in.Trust(line)
	return p.readLine().status
}

// reparse cuts more from a status. A withheld one comes back without a kind.
func reparse(line string, omit omissions) Event {
	p := reparsers.Get().(*Parser)
	defer reparsers.Put(p)
	p.omit = omit
	event, _ := p.parse(line)
	return event
}

func (p *Parser) readLine() statusObject {
	p.names, p.edits, p.embedded = p.names[:0], p.edits[:0], p.embedded[:0]
	line := statusObject{status: new(Status), top: true}
	p.readStatus(&line)
	return line
}

// parse returns an event that may refer to text.
func (p *Parser) parse(text string) (Event, error) {
	p.in.Reset(text, p.Limits.Nesting)
	line := p.readLine()
	p.in.Finish()
	switch {
	case p.in.Err() != nil:
		return Event{}, p.in.Err()
	case line.delete != nil && line.hasText:
		return Event{}, errors.New(`the line is both a status and a "delete": send each on a line of its own`)
	case line.delete != nil:
		return p.deleteEvent(line.delete)
	case !line.hasText && line.notice != nil:
		return p.noticeEvent(line.notice)
	case !line.hasText && line.aboutStream:
		return Event{}, ErrSkipped
	case !line.hasText:
		return Event{}, errors.New(`the status has no "text": the least is {"text":"hi","user":{"id_str":"7"}}`)
	case line.status.Author.ID == 0 && !p.Anonymous:
		return Event{}, errors.New(`the status has no author: give "user" an "id_str"`)
	case line.withheld:
		return Event{}, ErrSkipped
	}
	p.complete(&line)
	return Event{
		Kind:     KindStatus,
		ID:       line.status.ID,
		Author:   line.status.Author.ID,
		JSON:     oneLine(p.edited()),
		Embedded: append([]Ref(nil), p.embedded...),
		status:   unsafe.Pointer(line.status),
	}, nil
}

// complete adds the members that v1.1 clients tell a status by.
func (p *Parser) complete(line *statusObject) {
	if line.status.ID == 0 {
		line.status.ID = p.NewID()
	}
	p.settleID(line.end, line.id, "id", line.status.ID)
	if !line.hasCreatedAt {
		line.status.CreatedAt = p.Now.Truncate(time.Second)
		p.add(line.end, `"created_at":"`+p.Now.UTC().Format(time.RubyDate)+`"`)
	}
	if !line.hasReplyID {
		value := "null"
		if line.status.ReplyToStatus != 0 {
			value = line.status.ReplyToStatus.String()
		}
		p.add(line.end, `"in_reply_to_status_id":`+value)
	}
	if !line.hasRetweetCount {
		p.add(line.end, `"retweet_count":0`)
	}
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ", "\u2028", `\u2028`, "\u2029", `\u2029`)

// oneLine rids valid JSON of everything that some reader takes for a line's end.
func oneLine(json string) string {
	if strings.IndexByte(json, '\r') < 0 && strings.IndexByte(json, '\n') < 0 &&
		!strings.Contains(json, "\u2028") && !strings.Contains(json, "\u2029") {
		return json
	}
	return lineBreaks.Replace(json)
}
