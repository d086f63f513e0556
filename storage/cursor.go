package storage

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Position is a point in one shard: just after the event with sequence number
// Seq. Sequence numbers are dense and start at 1. After Redis loses its latest
// writes they are used again, which is why a position also names its epoch.
type Position struct {
	Epoch uint64 `json:"epoch"`
	Seq   uint64 `json:"seq"`
}

// Cursor is a point in the log: a position in each shard.
//
// Its text is base64url of the number of shards, each shard's epoch and
// sequence number as varints, and two bytes of checksum.
type Cursor []Position

// A cursor of a few shards is built in this many bytes of stack.
const cursorRoom = 96

// ErrCursorInvalid is text that this firehose did not write as a cursor.
var ErrCursorInvalid = errors.New("the cursor is not one that this firehose gave out: send it exactly as it arrived")

// Append appends the cursor's opaque, URL-safe text.
func (c Cursor) Append(text []byte) []byte {
	raw := append(make([]byte, 0, cursorRoom), byte(len(c)))
	for _, position := range c {
		raw = binary.AppendUvarint(binary.AppendUvarint(raw, position.Epoch), position.Seq)
	}
	var sum uint32
	for _, b := range raw {
		sum = crc32.IEEETable[byte(sum)^b] ^ sum>>8 // crc32.Update would move raw to the heap.
	}
	return base64.RawURLEncoding.AppendEncode(text, binary.BigEndian.AppendUint16(raw, uint16(sum)))
}

func (c Cursor) String() string { return string(c.Append(make([]byte, 0, cursorRoom))) }

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) == 0 || raw[0] == 0 {
		return nil, ErrCursorInvalid
	}
	cursor, in := make(Cursor, raw[0]), records{data: raw[1:]}
	for i := range cursor {
		cursor[i] = Position{in.number(), in.number()}
	}
	if cursor.String() != text {
		return nil, ErrCursorInvalid
	}
	return cursor, nil
}
