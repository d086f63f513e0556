package display

import (
	"bufio"
	"io"
	"time"

	"firehose/stream/client"
)

const bufferBytes = 256 << 10

// Form is how events are printed.
type Form int

// The forms.
const (
	// JSON is each message as it came, for a program.
	JSON Form = iota
	// SafeJSON is the same for a terminal.
	SafeJSON
	// Readable is Text.
	Readable
)

// Printer writes the entries of the log, and holds none back while the stream is quiet.
type Printer struct {
	out  *bufio.Writer
	form Form
}

// NewPrinter returns a printer, which must be flushed in the end.
func NewPrinter(to io.Writer, form Form) *Printer {
	return &Printer{bufio.NewWriterSize(to, bufferBytes), form}
}

// Print writes an event, unless it is about the stream.
func (p *Printer) Print(event client.Event) error {
	if event.Kind.Logged() {
		text := event.JSON
		switch p.form {
		case Readable:
			text = Text(event, time.Local)
		case SafeJSON:
			text = Safe(text)
		}
		_, _ = p.out.WriteString(text) // An error sticks.
		if err := p.out.WriteByte('\n'); err != nil {
			return err
		}
	}
	if event.More {
		return nil
	}
	return p.Flush()
}

// Flush writes what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }
