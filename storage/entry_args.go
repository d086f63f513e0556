package storage

import (
	"encoding/binary"
	"slices"
	"strconv"

	"firehose/storage/status"
)

const (
	idBytes = 8
	// What Redis spends on an entry and on an indexed id, beside the payload.
	entryOverhead = 160
	idOverhead    = 72
)

// packedID is an id as the indexes hold it: eight bytes take less room than its digits.
func packedID(out []byte, id status.ID) []byte { return binary.BigEndian.AppendUint64(out, uint64(id)) }

// EntryArgs appends to a script's arguments an entry for its call of append,
// which logs it in the first shard.
// Notices cannot share an entry with other kinds.
func (l *Log) EntryArgs(args []any, events ...status.Event) []any {
	placed := make([]Event, len(events))
	for i, event := range events {
		placed[i] = Event{Event: event, Seq: uint64(i)}
	}
	first := l.shards[0]
	packed := first.pack(placed)
	first.written.put(packed.handedOver)
	return append(args, packed.args...)
}

// entry is events that are ready for append.lua, which takes args.
type entry struct {
	handedOver
	args []any
}

// pack makes an entry of events, whose Seq must be their offsets.
func (s *Shard) pack(events []Event) *entry {
	var ids entryIDs
	for i := range events {
		ids.add(&events[i].Event)
	}
	encoder := encoders.Get().(*entryEncoder)
	defer encoders.Put(encoder)
	payload, size := encoder.encode(events, func(*Event) bool { return true })
	removalsPayload, removalsSize := encoder.encode(events, func(e *Event) bool { return e.Kind.IsRemoval() })
	weight := len(payload) + entryOverhead + len(ids.indexed)/idBytes*idOverhead + len(ids.deleted)

	nonce := s.log.writer + strconv.FormatUint(s.log.entries.Add(1), 36)
	packed := string(slices.Concat(ids.indexed, ids.deleted, ids.embedded))
	args := append(make([]any, 0, 12+len(packed)/idBytes+len(ids.authors)),
		nonce, len(events), size, weight, payload, ids.removals, removalsSize, removalsPayload,
		len(ids.indexed)/idBytes, len(ids.deleted)/idBytes, len(ids.embedded)/idBytes, ids.details)
	for ; packed != ""; packed = packed[idBytes:] {
		args = append(args, packed[:idBytes])
	}
	return &entry{handedOver{nonce, events, size}, append(args, ids.authors...)}
}

// entryIDs is what append.lua checks and indexes of an entry's events.
type entryIDs struct {
	indexed, deleted, embedded []byte
	// details holds what authors' tombstones judge each status by, embedded ones too.
	details []byte
	// authors holds the authors' tombstones to set, each followed by its time.
	authors  []any
	removals int
}

func (ids *entryIDs) add(event *status.Event) {
	if event.Kind.IsRemoval() {
		ids.removals++
	}
	switch {
	case event.Kind == status.KindDelete:
		ids.deleted = packedID(ids.deleted, event.ID)
	case event.Kind.IsNotice():
		ids.indexed = packedID(ids.indexed, event.Identity)
		if tombstone, ok := status.TombstoneOf(event); ok {
			ids.authors = append(ids.authors, packedTombstone(tombstone)+strconv.FormatInt(event.DeletedAt, 10))
		}
	case event.Kind == status.KindStatus:
		ids.indexed = packedID(ids.indexed, event.ID)
		ids.addDetail(event.Status(), 't')
		event.Status().EachEmbedded(func(embedded *status.Status) {
			ids.embedded = packedID(ids.embedded, embedded.ID)
			ids.addDetail(embedded, 'e')
		})
	}
}

// addDetail writes the id, the author, whether the status is at the top or
// embedded, whether it is located, and its time in seconds with a comma after it.
func (ids *entryIDs) addDetail(s *status.Status, place byte) {
	located := byte('-')
	if s.Located() {
		located = byte(status.OnLocated)
	}
	ids.details = append(packedID(packedID(ids.details, s.ID), s.Author.ID), place, located)
	ids.details = append(strconv.AppendInt(ids.details, max(0, s.CreatedAt.Unix()), 10), ',')
}
