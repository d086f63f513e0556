package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"
	"github.com/redis/go-redis/v9"

	"firehose/storage/cores"
	"firehose/storage/status"
)

// Batch is one entry of a journal: the events of one commit.
type Batch struct {
	// The commit took the sequence numbers after After, up to and including Last.
	After, Last uint64
	Epoch       uint64
	Events      []Event
	// Size is about what the batch takes in memory.
	Size int
}

// Bytes is the length of the batch's JSON.
func (b *Batch) Bytes() int { return b.Size - len(b.Events)*eventOverhead }

// Event is an event in its place in the log.
type Event struct {
	status.Event
	Seq uint64
	// Cursor is the text of its cursor, if the log has no other shard.
	Cursor string
	// Time is when Redis took the event, in Unix milliseconds.
	Time int64
	// Origin is the Last of the batch that held a delete's original when the
	// delete was logged, or zero if the log did not have it.
	Origin uint64
}

// An entry has two fields. The header is text, for scripts to read:
//
//	epoch after last time size nonce [origin of each delete...]
//
// The payload is a codec byte and then records, each made of varints:
//
//	kind offset id author, then for a delete:  time
//	                       for any other kind: n, id and author of n embedded statuses, length, JSON
const (
	codecPlain = 0
	codecZstd  = 1

	// Smaller payloads gain too little for the time that packing takes.
	packFrom = 2 << 10
	// eventOverhead is about what an event and its parsed fields take beside their JSON.
	eventOverhead = 512
)

var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(maxEntryBytes))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))

	errCorrupt = errors.New("the entry is corrupt")
)

// entryEncoder builds payloads in buffers that it reuses.
type entryEncoder struct {
	plain, packed []byte
}

var encoders = sync.Pool{New: func() any { return new(entryEncoder) }}

// encode returns the payload for those events that keep accepts, and its unpacked size.
func (e *entryEncoder) encode(events []Event, keep func(*Event) bool) (payload string, size int) {
	e.plain = append(e.plain[:0], codecPlain)
	out := e.plain
	for offset := range events {
		event := &events[offset]
		if !keep(event) {
			continue
		}
		out = appendNumbers(out, uint64(event.Kind), uint64(offset), uint64(event.ID), uint64(event.Author))
		if event.Kind == status.KindDelete {
			out = appendNumbers(out, uint64(event.DeletedAt))
			continue
		}
		out = appendNumbers(out, uint64(len(event.Embedded)))
		for _, ref := range event.Embedded {
			out = appendNumbers(out, uint64(ref.ID), uint64(ref.Author))
		}
		out = append(appendNumbers(out, uint64(len(event.JSON))), event.JSON...)
	}
	e.plain = out
	if len(out) < packFrom {
		return string(out), len(out)
	}
	e.packed = packer.EncodeAll(out[1:], append(e.packed[:0], codecZstd))
	return string(e.packed), len(out)
}

func appendNumbers(out []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, n)
	}
	return out
}

// storedEntry is an entry as Redis gives it back.
type storedEntry struct{ header, payload string }

func storedEntryOf(message redis.XMessage) (stored storedEntry) {
	stored.header, _ = message.Values["h"].(string)
	stored.payload, _ = message.Values["p"].(string)
	return stored
}

func corruptEntry(last uint64, cause error) error {
	return fmt.Errorf("%w: log entry %d: %w", ErrUnavailable, last, cause)
}

// decodeEntries reads entries on all cores. known, unless nil, may return the
// events of an entry by its nonce, to save unpacking and parsing them again.
func decodeEntries(entries []storedEntry, known func(nonce string) []Event) ([]*Batch, error) {
	batches, errs := make([]*Batch, len(entries)), make([]error, len(entries))
	cores.Each(len(entries), func(i int) { batches[i], errs[i] = entries[i].decode(known) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return batches, nil
}

func (stored storedEntry) decode(known func(nonce string) []Event) (*Batch, error) {
	fields := Reply(strings.Fields(stored.header))
	batch := &Batch{Epoch: fields.Number(), After: fields.Number(), Last: fields.Number()}
	arrival := fields.unixMilli()
	fields.Number() // The size is for scripts.
	if nonce := fields.Text(); known != nil {
		batch.Events = known(nonce)
	}
	if batch.Events == nil {
		var err error
		if batch.Events, err = decodePayload(stored.payload, nil); err != nil {
			return nil, corruptEntry(batch.Last, err)
		}
	}
	var cursors strings.Builder
	var cursor [cursorRoom]byte
	cursors.Grow(len(batch.Events) * len(Cursor{{batch.Epoch, batch.Last}}.Append(cursor[:0])))
	for i := range batch.Events {
		event := &batch.Events[i]
		event.Seq, event.Time = batch.After+1+event.Seq, arrival
		start := cursors.Len()
		cursors.Write(Cursor{{batch.Epoch, event.Seq}}.Append(cursor[:0]))
		event.Cursor = cursors.String()[start:]
		if event.Kind == status.KindDelete {
			event.Origin = fields.Number()
		}
		batch.Size += len(event.JSON) + eventOverhead
	}
	return batch, nil
}

// decodePayload returns events whose Seq is still their offset in the commit.
// Their text is in room if the payload is packed and fits there.
func decodePayload(payload string, room []byte) ([]Event, error) {
	if payload == "" {
		return nil, errCorrupt
	}
	in := records{data: unsafe.Slice(unsafe.StringData(payload), len(payload))[1:]}
	switch payload[0] {
	case codecPlain:
	case codecZstd:
		var err error
		if in.data, err = unpacker.DecodeAll(in.data, room); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("codec %d is newer than this release: upgrade firehose", payload[0])
	}
	var events []Event
	for len(in.data) > 0 && !in.corrupt {
		kind, offset, id, author := status.Kind(in.number()), in.number(), status.ID(in.number()), status.ID(in.number())
		event := status.Event{Kind: kind, ID: id, Author: author}
		if kind == status.KindDelete {
			event = status.NewDelete(id, author, int64(in.number()))
		} else {
			for n := in.number(); n > 0 && !in.corrupt; n-- {
				event.Embedded = append(event.Embedded, status.Ref{ID: status.ID(in.number()), Author: status.ID(in.number())})
			}
			event.JSON = in.text()
		}
		events = append(events, Event{Event: event, Seq: offset})
	}
	if in.corrupt {
		return nil, errCorrupt
	}
	return events, nil
}

// records reads from bytes that nothing writes to, so text need not copy them.
type records struct {
	data    []byte
	corrupt bool
}

func (r *records) number() uint64 {
	n, size := binary.Uvarint(r.data)
	r.corrupt = r.corrupt || size <= 0
	r.data = r.data[max(size, 0):]
	return n
}

func (r *records) text() string {
	size := r.number()
	if size > uint64(len(r.data)) {
		r.corrupt = true
		return ""
	}
	text := unsafe.String(unsafe.SliceData(r.data), size)
	r.data = r.data[size:]
	return text
}
