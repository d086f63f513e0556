package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxWindowBytes admits what zstd --long=31 writes.
const maxWindowBytes = 1 << 31

// Text returns a source unpacked and in UTF-8, with an LF in every line's end. Closing it leaves the source open.
func Text(from io.Reader) (io.ReadCloser, error) {
	data, err := unpack(bufio.NewReaderSize(from, bufferBytes))
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(data, transform.Chain(unicode.BOMOverride(transform.Nop), lineEnds{})), data}, nil
}

func unpack(data *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := data.Peek(4) // A shorter source is plain.
	has := func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) }
	switch {
	case has("\x1f\x8b"):
		return gzip.NewReader(data)
	case has("\x28\xb5\x2f\xfd"), has("\x50\x2a\x4d\x18"):
		decoder, err := zstd.NewReader(data, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case has("BZh"):
		return io.NopCloser(bzip2.NewReader(data)), nil
	case has("PK\x03\x04"):
		return nil, fmt.Errorf("zip is an %w: pipe the file in through `unzip -p`", errors.ErrUnsupported)
	case has("\xfd7zX"):
		return nil, fmt.Errorf("xz is an %w: pipe the file in through `xzcat`", errors.ErrUnsupported)
	default:
		return io.NopCloser(data), nil
	}
}

// lineEnds turns a CR into an LF, unless it belongs to a CRLF, or to the CRCRLF
// that a stream's lines get when they are saved as text on Windows.
type lineEnds struct{ transform.NopResetter }

func (lineEnds) Transform(to, from []byte, atEOF bool) (written, read int, err error) {
	n := copy(to, from)
	for at := 0; ; at++ {
		next := bytes.IndexByte(from[at:n], '\r')
		if next < 0 {
			break
		}
		at += next
		switch rest := bytes.TrimPrefix(from[at+1:], []byte("\r")); {
		case len(rest) == 0 && !atEOF:
			return at, at, transform.ErrShortSrc
		case len(rest) == 0 || rest[0] != '\n':
			to[at] = '\n'
		}
	}
	if n < len(from) {
		err = transform.ErrShortDst
	}
	return n, n, err
}
