package status

import (
	"cmp"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"
)

// Kind tells what an event is. The values are stored in the log.
type Kind uint8

// The kinds of event.
const (
	KindStatus Kind = 1
	KindDelete Kind = 2
	// KindRules is a change of stored rules. It is for nodes, and no stream carries it.
	KindRules Kind = 3

	// These notices leave a tombstone on their author, which withholds all
	// earlier statuses, or for KindScrubGeo the located ones.
	KindUserDelete  Kind = 4
	KindUserProtect Kind = 5
	KindScrubGeo    Kind = 6
	// These are only passed on.
	KindStatusWithheld Kind = 7
	KindUserWithheld   Kind = 8
)

// IsNotice reports whether the kind is a compliance notice other than a delete.
func (k Kind) IsNotice() bool { return k >= KindUserDelete }

// IsRemoval reports whether the kind goes wherever deletes do.
func (k Kind) IsRemoval() bool { return k == KindDelete || k.IsNotice() }

// Ref names a status and its author. Either may be zero.
type Ref struct {
	ID, Author ID
}

// Event is one item of the log.
type Event struct {
	Kind Kind
	// ID and Author name the status, or what a delete or a notice is about.
	ID     ID
	Author ID
	// JSON is the message as streams carry it, less its cursor: one object on one line.
	JSON string
	// Embedded lists the statuses that a status reposts or quotes, at any depth.
	Embedded []Ref
	// DeletedAt is the time of a delete in Unix milliseconds. A notice has one, which
	// is not stored, if it is known when it took effect.
	DeletedAt int64
	// Identity is to a notice what ID is to a status: the log takes it once. It is not stored.
	Identity ID

	// status is a *Status, or nil until it is parsed. An atomic.Pointer would forbid copying events.
	status unsafe.Pointer
}

// NewDelete returns the event that deletes a status.
func NewDelete(id, author ID, unixMilli int64) Event {
	statusID, userID := id.String(), author.String()
	return Event{
		Kind: KindDelete, ID: id, Author: author, DeletedAt: unixMilli,
		JSON: `{"deleted":true,"delete":{"status":{"id":` + statusID + `,"id_str":"` + statusID +
			`","user_id":` + userID + `,"user_id_str":"` + userID +
			`"},"timestamp_ms":"` + strconv.FormatInt(unixMilli, 10) + `"}}`,
	}
}

// Status returns the fields of a status event. They are parsed on first use,
// so that a stream that needs only ids never pays for them. Several goroutines
// may ask at once, and get the same value, but none may copy the event meanwhile.
func (e *Event) Status() *Status {
	if atomic.LoadPointer(&e.status) == nil {
		atomic.CompareAndSwapPointer(&e.status, nil, unsafe.Pointer(fieldsOf(e.JSON)))
	}
	return (*Status)(atomic.LoadPointer(&e.status))
}

// Without returns a status event as it may be shown once the statuses for
// which gone is true are deleted: quotes of them are cut at any depth. It
// reports false if the status itself, or what it reposts, is gone.
func (e *Event) Without(gone func(*Status) bool) (Event, bool) {
	kept := reparse(e.JSON, omissions{gone: gone})
	return kept, kept.Kind == KindStatus
}

// JSONWithout returns a status's JSON without one of the top-level members that no filter reads.
func (e *Event) JSONWithout(member string) string {
	if !strings.Contains(e.JSON, member) {
		return e.JSON
	}
	return cmp.Or(reparse(e.JSON, omissions{member: member}).JSON, e.JSON)
}
