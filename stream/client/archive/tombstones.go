package archive

import (
	"math"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
	"firehose/stream/client"
)

// tombstones holds what deletes and authors' notices withhold. A notice withholds
// only what stands before it, by any numbering of places that follows the log.
type tombstones struct {
	status.Tombstones
	// fewestDigits is the length of their shortest id.
	fewestDigits int
}

// afterAllNotices is a place at which only deletes withhold.
const afterAllNotices = math.MaxUint64 - 1

func newTombstones() *tombstones {
	return &tombstones{Tombstones: make(status.Tombstones), fewestDigits: math.MaxInt32}
}

func newParser() *status.Parser {
	return &status.Parser{Limits: status.Limits{Bytes: math.MaxInt, Nesting: math.MaxInt}, NewID: func() status.ID { return math.MaxInt64 }}
}

// isAuthorsNotice reports whether an event withholds an author's statuses.
func isAuthorsNotice(event client.Event) bool {
	return event.Kind == client.KindUserDelete || event.Kind == client.KindUserProtect || event.Kind == client.KindScrubGeo
}

// textOf returns a notice without its cursor, which on a sharded log depends on the connection.
func textOf(notice client.Event) string {
	return `{"` + string(notice.Kind) + `":` + gjson.Get(notice.JSON, string(notice.Kind)).Raw + `}`
}

// add takes in an event at a place, if it is a delete or an author's notice.
func (t *tombstones) add(event client.Event, place uint64) {
	var removal status.Event
	switch {
	case event.Kind == client.KindDelete:
		removal.Kind, place = status.KindDelete, math.MaxUint64
		removal.ID, _ = status.ParseID(event.ID)
	case isAuthorsNotice(event):
		removal, _ = newParser().Parse([]byte(textOf(event))) // A damaged one names nobody.
	}
	if tombstone, _ := status.TombstoneOf(&removal); tombstone.ID != 0 {
		t.Tombstones[tombstone] = place
		t.fewestDigits = min(t.fewestDigits, len(tombstone.ID.String()))
	}
}

// noticeOver returns the place of the last notice that could withhold a status, or zero.
func (t *tombstones) noticeOver(s *status.Status) uint64 {
	return t.WithheldBefore(status.Ref{Author: s.Author.ID}, s.Located())
}

// namedIn reports whether a number anywhere in a line is one of the ids. An id is
// always written in plain digits, so any other line is cleared without being parsed.
func (t *tombstones) namedIn(line []byte) bool {
	isDigit := func(i int) bool { return 0 <= i && i < len(line) && line[i]-'0' <= 9 }
	// No id fits between two probes.
	for probe := t.fewestDigits - 1; probe < len(line); probe += t.fewestDigits {
		if !isDigit(probe) {
			continue
		}
		start := probe
		for isDigit(start - 1) {
			start--
		}
		var id status.ID
		for probe = start; isDigit(probe); probe++ {
			id = 10*id + status.ID(line[probe]-'0')
		}
		if probe-start >= t.fewestDigits && t.MayWithhold(status.Ref{ID: id, Author: id}, 0) {
			return true
		}
	}
	return false
}
