package storage

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Cursor is a point in the log: just after the event with sequence number Seq.
// Sequence numbers are dense and start at 1. After Redis loses its latest
// writes they are used again, which is why a cursor also names its epoch.
type Cursor struct {
	Epoch uint64
	Seq   uint64
}

// A cursor's text is base64url of the number of shards, each shard's epoch and
// sequence number as varints, and two bytes of checksum.
const (
	cursorShards   = 1
	cursorSumBytes = 2
	maxCursorBytes = 1 + 2*binary.MaxVarintLen64 + cursorSumBytes
)

// ErrCursorInvalid is text that no firehose wrote as a cursor.
var ErrCursorInvalid = errors.New("the cursor is not one that firehose gave out: send it exactly as it arrived")

// Append appends the cursor's opaque, URL-safe text.
func (c Cursor) Append(text []byte) []byte {
	var buffer [maxCursorBytes]byte
	raw := binary.AppendUvarint(binary.AppendUvarint(append(buffer[:0], cursorShards), c.Epoch), c.Seq)
	var sum uint32
	for _, b := range raw {
		sum = crc32.IEEETable[byte(sum)^b] ^ sum>>8 // crc32.Update would move buffer to the heap.
	}
	return base64.RawURLEncoding.AppendEncode(text, binary.BigEndian.AppendUint16(raw, uint16(sum)))
}

func (c Cursor) String() string { return string(c.Append(nil)) }

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) == 0 {
		return Cursor{}, ErrCursorInvalid
	}
	epoch, n := binary.Uvarint(raw[1:])
	seq, _ := binary.Uvarint(raw[1+max(n, 0):])
	if cursor := (Cursor{epoch, seq}); cursor.String() == text {
		return cursor, nil
	}
	return Cursor{}, ErrCursorInvalid
}
