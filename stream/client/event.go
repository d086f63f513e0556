package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Kind tells what an event is.
type Kind string

// These kinds are entries of the log.
const (
	KindStatus         Kind = "status"
	KindDelete         Kind = "delete"
	KindUserDelete     Kind = "user_delete"
	KindUserProtect    Kind = "user_protect"
	KindScrubGeo       Kind = "scrub_geo"
	KindStatusWithheld Kind = "status_withheld"
	KindUserWithheld   Kind = "user_withheld"
	// KindUnknown is one that a later server sends and this client does not know.
	KindUnknown Kind = "unknown"
)

// These are what a stream says of itself.
const (
	// KindCheckpoint only moves the cursor. A stream starts with one, and so does a finished range end.
	KindCheckpoint Kind = "checkpoint"
	// KindGap says that history is missing, on a stream with on_gap=skip.
	KindGap Kind = "gap"
	// KindWarning says that the reader is falling behind, on a stream with stall_warnings=true.
	KindWarning Kind = "warning"

	kindDisconnect Kind = "disconnect"
)

// keyedKinds are named by a member of their message. The log's come first, since they pass through with any others.
var keyedKinds = []Kind{
	KindDelete, KindUserDelete, KindUserProtect, KindScrubGeo, KindStatusWithheld, KindUserWithheld,
	KindCheckpoint, KindGap, KindWarning, kindDisconnect,
}

// Logged reports whether events of the kind are entries of the log, which a collector keeps.
func (k Kind) Logged() bool {
	return k != KindCheckpoint && k != KindGap && k != KindWarning && k != kindDisconnect
}

// Event is one message of a stream.
type Event struct {
	Kind Kind
	// ID is the id of a status, or of the status that a delete names.
	ID string
	// Cursor is where to start a stream that goes on after this event.
	Cursor string
	// JSON is the whole message, on one line and without the line's end.
	JSON string
	// More reports that the next event has arrived already. A consumer that
	// buffers its output should flush when it is false.
	More bool
}

// Gap names history that a stream passed over.
type Gap struct {
	// Reason is "trimmed" or "lost".
	Reason string `json:"reason"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// Gap returns the body of an event of KindGap.
func (e Event) Gap() Gap { return bodyOf[Gap](e, KindGap) }

// Warning returns the message of an event of KindWarning.
func (e Event) Warning() string { return gjson.Get(e.JSON, "warning.message").Str }

// Disconnect is the error of a stream that the server has ended.
type Disconnect struct {
	Code   int    `json:"code"`
	Reason string `json:"reason"`
	// Retry says whether reconnecting can work, in which case Events does so.
	Retry bool `json:"retry"`
}

const codeFinished = 9

func (d *Disconnect) Error() string {
	return fmt.Sprintf("the server ended the stream with code %d: %s", d.Code, d.Reason)
}

func bodyOf[T Gap | Disconnect](e Event, kind Kind) (body T) {
	_ = json.Unmarshal([]byte(gjson.Get(e.JSON, string(kind)).Raw), &body) // An event of another kind has a zero body.
	return body
}

var errNoCursor = errors.New("the message is not a JSON object that ends with a cursor")

// ParseEvent reads a message, as a stream sent it or an archive holds it. It
// looks no further into the JSON than it must, and does not validate it.
func ParseEvent(line string) (Event, error) {
	event := Event{Kind: KindUnknown, JSON: line, Cursor: cursorOf(line)}
	if event.Cursor == "" {
		return Event{}, errNoCursor
	}
	if id, ok := plainStatusID(line); ok {
		event.Kind, event.ID = KindStatus, id
		return event, nil
	}
	// A status may have any member, even one named like a notice, and so may a notice. Only a status has text.
	isText := func(path string) bool { return gjson.Get(line, path).Type == gjson.String }
	if id := gjson.Get(line, "id_str"); id.Exists() && (isText("text") || isText("full_text") || isText("extended_tweet.full_text")) {
		event.Kind, event.ID = KindStatus, id.Str
		return event, nil
	}
	for _, kind := range keyedKinds {
		if body := gjson.Get(line, string(kind)); body.IsObject() {
			if event.Kind = kind; kind == KindDelete {
				event.ID = body.Get("status.id_str").Str
			}
			break
		}
	}
	return event, nil
}

// plainStatusID knows most statuses without parsing them: a member that stands before any inner object is the message's own.
func plainStatusID(line string) (id string, ok bool) {
	own, _, _ := strings.Cut(line[1:], "{")
	if _, id, ok = strings.Cut(own, `,"id_str":"`); ok {
		id, _, ok = strings.Cut(id, `"`)
	}
	return id, ok && !strings.Contains(id, `\`) && (strings.Contains(own, `,"text":"`) || strings.Contains(own, `,"full_text":"`))
}

// cursorOf tries the end of the line first, where servers put the cursor.
func cursorOf(line string) string {
	if !strings.HasPrefix(line, "{") || !strings.HasSuffix(line, "}") {
		return ""
	}
	if rest, ok := strings.CutSuffix(line, `"}`); ok {
		if start := strings.LastIndexByte(rest, '"') + 1; strings.HasSuffix(rest[:start], `,"cursor":"`) {
			return rest[start:]
		}
	}
	return gjson.Get(line, "cursor").Str
}
