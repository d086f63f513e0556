// Package convert turns the records of other networks into the lines that ingest takes.
//
// A conversion depends on its record alone, so that ids are the same in every
// run, and a delete finds its status whichever file each came in.
package convert

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Format names a kind of record.
type Format string

// The formats.
const (
	// Auto judges each record by its members.
	Auto     Format = "auto"
	V1       Format = "v1"
	V2       Format = "v2"
	Bluesky  Format = "bluesky"
	Mastodon Format = "mastodon"
)

var formatNames = map[string]Format{
	"auto": Auto, "v1": V1, "v1.1": V1, "twitter": V1, "v2": V2, "x": V2, "twarc2": V2, "twarc": V2,
	"bluesky": Bluesky, "jetstream": Bluesky, "mastodon": Mastodon,
}

// UnmarshalText reads a format's name, or another that it goes by.
func (f *Format) UnmarshalText(name []byte) error {
	format, known := formatNames[strings.ToLower(string(name))]
	if !known {
		return fmt.Errorf("%q is not a format: use auto, v1, v2, bluesky or mastodon", name)
	}
	*f = format
	return nil
}

// Item is what becomes of one post or event. One of its fields is set.
type Item struct {
	// Line is for ingest. It may share the record's bytes.
	Line    []byte
	Skipped Reason
	Err     error
}

// Reason is why a sound record is left out.
type Reason string

// The reasons.
const (
	NotPublic Reason = "not public"
	NotAPost  Reason = "neither a post nor a delete"
	// BareRepost is a Bluesky repost, which names a post and does not carry it.
	BareRepost Reason = "a repost without the post"
)

// Append appends the items of a record: at least one, and many for a page.
func (f Format) Append(items []Item, record []byte) []Item {
	format := f
	if f == Auto || f == "" {
		format = detect(record)
	}
	switch format {
	case V2:
		return appendV2(items, record)
	case Bluesky:
		return append(items, fromBluesky(record))
	case Mastodon:
		return append(items, fromMastodon(record))
	case listFormat:
		return f.appendList(items, record)
	default:
		return append(items, Item{Line: record})
	}
}

// listFormat is an array on a line of its own, or a reply of v1.1's search.
const listFormat Format = "list"

// detect leaves what it does not know to ingest, which says what is wrong with it.
func detect(record []byte) Format {
	get := func(path string) gjson.Result { return gjson.GetBytes(record, path) }
	switch {
	case len(record) > 1 && record[0] == '[' && (record[1] == '{' || record[1] == ']'):
		return listFormat
	case len(record) == 0 || record[0] != '{':
		return V1
	// A v1.1 status may have any other member, so it is asked for first. That is also the path that must be quick.
	case get("id_str").Exists() || get("delete").Exists() || get("user").Exists():
		return V1
	case get("did").Exists() && get("time_us").Exists():
		return Bluesky
	case get("account").Exists() && get("content").Exists(), get("event").Exists() && get("payload").Exists():
		return Mastodon
	case get("data").Exists(), get("author_id").Exists(), get("author.id").Exists(), get("edit_history_tweet_ids").Exists(),
		get("meta.result_count").Exists(), get("errors.0.title").Exists():
		return V2
	case get("statuses").IsArray():
		return listFormat
	default:
		return V1
	}
}

func (f Format) appendList(items []Item, record []byte) []Item {
	var list struct {
		Statuses []jsontext.Value `json:"statuses"`
	}
	var err error
	if record[0] == '[' {
		err = decode(record, &list.Statuses, "a list")
	} else {
		err = decode(record, &list, "a list")
	}
	if err != nil {
		return append(items, Item{Err: err})
	}
	if len(list.Statuses) == 0 {
		return append(items, Item{Skipped: NotAPost})
	}
	for _, element := range list.Statuses {
		format := detect(element)
		if format == listFormat {
			format = V1 // Lists do not nest.
		}
		items = format.Append(items, element)
	}
	return items
}

// lenient puts U+FFFD where text was cut inside a surrogate pair, as ingest does.
var lenient = jsontext.AllowInvalidUTF8(true)

func decode[T any](record []byte, into *T, what string) error {
	if !utf8.Valid(record) {
		return errors.New("the record is not valid UTF-8: save the data as UTF-8")
	}
	err := json.Unmarshal(record, into, lenient)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the record is not %s: the value at %q is of the wrong kind", what, wrong.JSONPointer)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut off")
	default:
		return fmt.Errorf("the record is not valid JSON: %w", err)
	}
}

func encode[T *post | removal](message T) Item {
	line, err := json.Marshal(message, lenient)
	return Item{Line: line, Err: err}
}
