package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"

	"firehose/stream/client"
)

const (
	// groupBytes is how many lines are gathered for one write, or one zstd frame.
	groupBytes = 1 << 20
	// maxLineBytes is twice what a stream may send in one message.
	maxLineBytes = 128 << 20
	readBytes    = 256 << 10
)

func isCompressed(name string) bool { return strings.HasSuffix(name, compressedSuffix) }

// lineWriter writes whole lines in groups. Each compressed group is a frame of
// its own, so a file is sound wherever a write ends, and can be added to.
type lineWriter struct {
	to io.Writer
	// encoder is nil for a plain file.
	encoder *zstd.Encoder
	// written counts the bytes of whole groups.
	written      int64
	lines, frame []byte
}

func newLineWriter(to io.Writer, compressed bool) *lineWriter {
	w := &lineWriter{to: to}
	if compressed {
		w.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // The options are valid.
	}
	return w
}

func addLine[Text string | []byte](w *lineWriter, line Text) error {
	if w.lines = append(append(w.lines, line...), '\n'); len(w.lines) < groupBytes {
		return nil
	}
	return w.flush()
}

func (w *lineWriter) flush() error {
	if len(w.lines) == 0 {
		return nil
	}
	group := w.lines
	if w.encoder != nil {
		w.frame = w.encoder.EncodeAll(group, w.frame[:0])
		group = w.frame
	}
	if _, err := w.to.Write(group); err != nil {
		return err
	}
	w.written, w.lines = w.written+int64(len(group)), w.lines[:0]
	return nil
}

// eachLine visits lines without their LF, each of which lasts until the next. Its error is io.ErrUnexpectedEOF if the last has none.
func eachLine(from io.Reader, compressed bool, visit func(line []byte) error) error {
	if compressed {
		decoder, err := zstd.NewReader(from)
		if err != nil {
			return err
		}
		defer decoder.Close()
		from = decoder
	}
	lines := bufio.NewScanner(from)
	lines.Buffer(make([]byte, readBytes), maxLineBytes)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end], nil
		} else if atEOF && len(data) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

// eventOf reads a line, even one that has been saved again on Windows.
func eventOf(line []byte) (client.Event, error) {
	return client.ParseEvent(string(bytes.Trim(line, "\ufeff\r ")))
}

func (f folder) eachLine(name string, visit func(line []byte) error) error {
	file, err := os.Open(f.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	switch err := eachLine(file, isCompressed(name), visit); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut off: end it after a whole line, or move it away: %w", file.Name(), err)
	case err != nil:
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// frameEnd finds where the zstd frame at an offset ends, which the decoder does not tell. See RFC 8878, 3.1.1.
func frameEnd(file io.ReaderAt, offset, size int64) (int64, error) {
	const blockHeaderBytes, checksumBytes, repeatedByteBlock = 3, 4, 1
	var header zstd.Header
	start := make([]byte, min(zstd.HeaderMaxSize, size-offset))
	if _, err := file.ReadAt(start, offset); err != nil {
		return 0, err
	}
	if err := header.Decode(start); err != nil {
		return 0, err
	}
	offset += int64(header.HeaderSize) + int64(header.SkippableSize)
	for last := header.Skippable; !last; {
		var block [blockHeaderBytes]byte
		if offset+blockHeaderBytes > size {
			return 0, io.ErrUnexpectedEOF
		}
		if _, err := file.ReadAt(block[:], offset); err != nil {
			return 0, err
		}
		bits := int64(block[0]) | int64(block[1])<<8 | int64(block[2])<<16
		length := bits >> 3
		if bits>>1&3 == repeatedByteBlock {
			length = 1
		}
		offset, last = offset+blockHeaderBytes+length, bits&1 == 1
	}
	if header.HasCheckSum {
		offset += checksumBytes
	}
	if offset > size {
		return 0, io.ErrUnexpectedEOF
	}
	return offset, nil
}
