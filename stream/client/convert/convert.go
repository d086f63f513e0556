// Package convert turns the records of other networks into the lines that ingest takes.
//
// A conversion depends on its record alone, so that ids are the same in every
// run, and a delete finds its status whichever file each came in.
package convert

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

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

// Items yields the items of a record: at least one, and many for a page. They are
// made one at a time, since posts that share what their page includes can be far larger than it.
func (f Format) Items(record []byte) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		format := f
		if f == Auto || f == "" {
			format = detect(record)
		}
		format.each(record, yield)
	}
}

// each reports whether yield wants more.
func (f Format) each(record []byte, yield func(Item) bool) bool {
	switch f {
	case V2:
		return eachOfV2(record, yield)
	case Bluesky:
		return yield(fromBluesky(record))
	case Mastodon:
		return yield(fromMastodon(record))
	case listFormat:
		return eachOfList(record, yield)
	default:
		return yield(Item{Line: record})
	}
}

// listFormat is an array on a line of its own, or a reply of v1.1's search.
const listFormat Format = "list"

// v1PrefixBytes reaches past created_at, id and id_str, which Twitter writes first.
const v1PrefixBytes = 128

// detect leaves what it does not know to ingest, which says what is wrong with it.
func detect(record []byte) Format {
	if bytes.HasPrefix(record, []byte("[{")) || bytes.HasPrefix(record, []byte("[]")) {
		return listFormat
	}
	// The walk below copies the record, and most v1.1 statuses show themselves sooner.
	if gjson.GetBytes(record[:min(len(record), v1PrefixBytes)], "id_str").Exists() {
		return V1
	}
	var v1, v2, did, unixMicro, account, content, event, payload, statuses bool
	gjson.ParseBytes(record).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "id_str", "delete", "user":
			v1 = true
		case "did":
			did = true
		case "time_us":
			unixMicro = true
		case "account":
			account = true
		case "content":
			content = true
		case "event":
			event = true
		case "payload":
			payload = true
		case "data", "author_id", "edit_history_tweet_ids":
			v2 = true
		case "author", "meta", "errors":
			v2 = v2 || value.Get("id").Exists() || value.Get("result_count").Exists() || value.Get("0.title").Exists()
		case "statuses":
			statuses = value.IsArray()
		}
		return !v1
	})
	switch {
	case v1: // A v1.1 status may have any other member.
		return V1
	case did && unixMicro:
		return Bluesky
	case account && content, event && payload:
		return Mastodon
	case v2:
		return V2
	case statuses:
		return listFormat
	default:
		return V1
	}
}

func eachOfList(record []byte, yield func(Item) bool) bool {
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
		return yield(Item{Err: err})
	}
	for _, element := range list.Statuses {
		format := detect(element)
		if format == listFormat {
			format = V1 // Lists do not nest.
		}
		if !format.each(element, yield) {
			return false
		}
	}
	return len(list.Statuses) > 0 || yield(Item{Skipped: NotAPost})
}
