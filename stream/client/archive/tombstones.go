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
	deleted map[status.ID]struct{}
	authors map[status.ID]reach
	// fewestDigits is the length of the shortest id in either.
	fewestDigits int
}

// reach gives the places before which an author's statuses are withheld: all of them, and the located ones.
type reach struct{ all, located uint64 }

func newTombstones() *tombstones {
	return &tombstones{deleted: make(map[status.ID]struct{}), authors: make(map[status.ID]reach), fewestDigits: math.MaxInt32}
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
	var id status.ID
	switch {
	case event.Kind == client.KindDelete:
		if id, _ = status.ParseID(event.ID); id != 0 {
			t.deleted[id] = struct{}{}
		}
	case isAuthorsNotice(event):
		notice, _ := newParser().Parse([]byte(textOf(event))) // A damaged one names nobody.
		if id = notice.Author; id != 0 && event.Kind == client.KindScrubGeo {
			t.authors[id] = reach{t.authors[id].all, place}
		} else if id != 0 {
			t.authors[id] = reach{place, place}
		}
	}
	if id != 0 {
		t.fewestDigits = min(t.fewestDigits, len(id.String()))
	}
}

// noticeOver returns the place of the last notice that could withhold a status, or zero.
func (t *tombstones) noticeOver(s *status.Status) uint64 {
	if s.Located() {
		return t.authors[s.Author.ID].located
	}
	return t.authors[s.Author.ID].all
}

func (t *tombstones) withholds(s *status.Status, place uint64) bool {
	_, deleted := t.deleted[s.ID]
	return deleted || place < t.noticeOver(s)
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
		if probe-start < t.fewestDigits {
			continue
		}
		if _, deleted := t.deleted[id]; deleted || t.authors[id] != (reach{}) {
			return true
		}
	}
	return false
}
