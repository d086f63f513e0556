package wire

import (
	"bytes"
	"hash/maphash"
	"time"

	"github.com/klauspost/compress/flate"
)

const (
	// A deflater remembers this much of its output, for segments from this size up.
	rememberedBytes = 8 << 20
	rememberFrom    = 2 << 10
	// It starts afresh this often, or a quiet node would fill it with what no stream comes back for.
	rememberFor = 10 * time.Second
)

var hashSeed = maphash.MakeSeed()

// endsGzipSegment picks the messages after which a segment ends, one in every
// segmentBytes or so. It goes by the message alone, so that streams which are
// served from different starts soon cut the same segments, which are packed once.
func endsGzipSegment(message Message) bool {
	return maphash.String(hashSeed, message.Cursor)%segmentBytes < uint64(len(message.JSON))
}

// deflater packs segments, and remembers the latest by their text's hash.
type deflater struct {
	writer *flate.Writer
	packed bytes.Buffer
	known  map[uint64][2]int
	since  time.Time
}

// append appends blocks that refer to nothing before them and end on a byte.
func (d *deflater) append(out, text []byte) []byte {
	if d.writer == nil {
		d.writer, _ = flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
		d.known = make(map[uint64][2]int)
	}
	key := maphash.Bytes(hashSeed, text)
	if at, ok := d.known[key]; ok {
		return append(out, d.packed.Bytes()[at[0]:at[1]]...)
	}
	if d.packed.Len() > rememberedBytes || time.Since(d.since) > rememberFor {
		d.packed.Reset()
		d.since = time.Now()
		clear(d.known)
	}
	start := d.packed.Len()
	// The only errors could be those of the buffer, which has none.
	d.writer.Reset(&d.packed)
	_, _ = d.writer.Write(text)
	_ = d.writer.Flush()
	out = append(out, d.packed.Bytes()[start:]...)
	if len(text) >= rememberFrom {
		d.known[key] = [2]int{start, d.packed.Len()}
	} else {
		d.packed.Truncate(start)
	}
	return out
}
