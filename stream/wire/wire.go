// Package wire turns messages into the bytes of a response body: JSON lines or
// server-sent events, plain or gzip, with or without HTTP/1.1 chunks.
//
// Messages are encoded into segments. A segment is whole at every layer (whole
// messages, one independent run of deflate blocks, one chunk), so the same
// bytes serve any number of connections, and a connection can stop after any
// segment and go on later from the log.
package wire

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// Form is how a connection wants its messages.
type Form struct {
	SSE bool
	// Delimited puts each line's length before it. SSE has no use for it.
	Delimited bool
	Gzip      bool
	// Chunked adds HTTP/1.1 chunks, for a socket that is written directly.
	Chunked bool
}

// Message is a JSON object to send.
type Message struct {
	// Name is the SSE event name. Statuses and deletes have none.
	Name string
	// JSON has at least one member, and no cursor.
	JSON string
	// Extra holds more members, each after a comma.
	Extra string
	// Cursor is empty only on a refusal, which has no place in the log.
	Cursor string
}

// Segment marks where a segment ends in a Buffer.
type Segment struct {
	// End is an offset in Bytes, and Messages counts all messages before it.
	End, Messages int
	// For gzip, these are the length and the checksum of all the text before it.
	plainEnd int
	plainSum checksum
}

const (
	// segmentBytes is about what a backed-up connection may have to keep, beside
	// one message. It is also deflate's window, so larger ones pack no better.
	segmentBytes = 32 << 10
	// A chunk's size has a fixed width, to be filled in once it is known.
	chunkHeader = "00000000\r\n"
	crlf        = "\r\n"
)

// Buffer encodes a run of messages in one form. Reset reuses its memory.
type Buffer struct {
	Bytes    []byte
	Segments []Segment

	form Form
	// plain holds the text of a gzip form, and sum is that of its sealed segments.
	plain    []byte
	sum      checksum
	messages int
	open     bool
	start    Segment
	deflater deflater
}

// Reset empties the buffer and sets its form.
func (b *Buffer) Reset(form Form) {
	*b = Buffer{Bytes: b.Bytes[:0], Segments: b.Segments[:0], plain: b.plain[:0], sum: noText, form: form, deflater: b.deflater}
}

// Add appends a message.
func (b *Buffer) Add(message Message) {
	text := b.begin()
	out := *text
	switch {
	case b.form.SSE:
		if message.Name != "" {
			out = append(append(append(out, "event: "...), message.Name...), '\n')
		}
		if message.Cursor != "" {
			out = append(append(append(out, "id: "...), message.Cursor...), '\n')
		}
		out = append(appendObject(append(out, "data: "...), message), "\n\n"...)
	case b.form.Delimited:
		size := len(message.JSON) + len(message.Extra) + len(`,"cursor":""`) + len(message.Cursor) + len(crlf)
		out = append(strconv.AppendInt(out, int64(size), 10), crlf...)
		fallthrough
	default:
		out = append(appendObject(out, message), crlf...)
	}
	*text = out
	b.messages++
	if b.form.Gzip && (endsGzipSegment(message) || len(b.plain)-b.start.plainEnd >= 3*segmentBytes) || len(b.Bytes)-b.start.End >= segmentBytes {
		b.Seal()
	}
}

func appendObject(out []byte, message Message) []byte {
	out = append(append(out, message.JSON[:len(message.JSON)-1]...), message.Extra...)
	return append(append(append(out, `,"cursor":"`...), message.Cursor...), `"}`...)
}

// AddKeepAlive appends the blank line that shows a quiet stream to be alive.
func (b *Buffer) AddKeepAlive() { b.addText(crlf) }

// AddRetry tells an SSE client how many milliseconds to wait before it reconnects.
func (b *Buffer) AddRetry(millis int) { b.addText("retry: " + strconv.Itoa(millis) + "\n") }

func (b *Buffer) addText(more string) {
	text := b.begin()
	*text = append(*text, more...)
}

// begin opens a segment if none is open, and returns where its text goes.
func (b *Buffer) begin() *[]byte {
	if !b.open {
		b.open, b.start = true, Segment{End: len(b.Bytes), plainEnd: len(b.plain)}
		if b.form.Chunked {
			b.Bytes = append(b.Bytes, chunkHeader...)
		}
	}
	if b.form.Gzip {
		return &b.plain
	}
	return &b.Bytes
}

// Seal ends the open segment. Bytes and Segments are complete only after it.
func (b *Buffer) Seal() {
	if !b.open {
		return
	}
	if text := b.plain[b.start.plainEnd:]; len(text) > 0 {
		b.Bytes, b.sum = b.deflater.append(b.Bytes, text), b.sum.extend(text)
	}
	if b.form.Chunked {
		var size [4]byte
		binary.BigEndian.PutUint32(size[:], uint32(len(b.Bytes)-b.start.End-len(chunkHeader)))
		hex.Encode(b.Bytes[b.start.End:], size[:])
		b.Bytes = append(b.Bytes, crlf...)
	}
	b.open = false
	b.Segments = append(b.Segments, Segment{End: len(b.Bytes), Messages: b.messages, plainEnd: len(b.plain), plainSum: b.sum})
}

// Body is the little that one connection's response has of its own.
type Body struct {
	Form Form
	// The checksum and size of all the text so far, which end a gzip body.
	sum, size uint32
}

const (
	gzipHeader     = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	lastEmptyBlock = "\x03\x00"
	lastChunk      = "0\r\n\r\n"
)

// Start appends what comes before the first segment.
func (b *Body) Start(out []byte) []byte {
	if b.Form.Gzip {
		return b.appendChunk(out, []byte(gzipHeader))
	}
	return out
}

// Sent notes that the connection takes a buffer up to and including a segment.
func (b *Body) Sent(through Segment) {
	if b.Form.Gzip {
		b.sum = through.plainSum.after(b.sum)
		b.size += uint32(through.plainEnd)
	}
}

// End appends what comes after the last segment.
func (b *Body) End(out []byte) []byte {
	if b.Form.Gzip {
		trailer := binary.LittleEndian.AppendUint32([]byte(lastEmptyBlock), b.sum)
		out = b.appendChunk(out, binary.LittleEndian.AppendUint32(trailer, b.size))
	}
	if b.Form.Chunked {
		out = append(out, lastChunk...)
	}
	return out
}

func (b *Body) appendChunk(out, data []byte) []byte {
	if !b.Form.Chunked {
		return append(out, data...)
	}
	out = append(strconv.AppendInt(out, int64(len(data)), 16), crlf...)
	return append(append(out, data...), crlf...)
}
