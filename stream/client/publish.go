package client

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// A request holds no more lines than a reply lists errors.
	batchLines = 1000
	batchBytes = 1 << 20
	readAhead  = 8
	// A longer line is past what a server takes, and not worth holding in memory.
	maxLineBytes = 16 << 20
)

// Publisher sends a source of JSON lines to ingest, in order and in bounded memory.
type Publisher struct {
	Client *Client
	// File names a source that can be read again. Publishing it twice adds no
	// duplicates while the log has its statuses, even those without ids. If it
	// is empty the source is a pipe: its lines are new, and go out as they come.
	File string
	// OnReceipt hears of each request, with line numbers that count from the source's start.
	OnReceipt func(Receipt)
}

// batch is whole lines, or stands for one that is too long to send.
type batch struct {
	text    []byte
	lines   int
	tooLong bool
}

// Publish sends all of a source. It returns how many lines the server has
// answered for, which after an error is where to go on from.
func (p *Publisher) Publish(ctx context.Context, source io.Reader) (done int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan batch, readAhead)
	var readErr error
	// A read from a pipe cannot be interrupted, so this goroutine is not waited for.
	go func() {
		defer close(batches)
		readErr = p.split(ctx, transform.NewReader(source, unicode.BOMOverride(transform.Nop)), batches)
	}()

	sending := &sending{Publisher: p, key: fmt.Sprintf("%x", sha256.Sum256([]byte(p.File)))}
	if p.File == "" {
		sending.key = rand.Text()
	}
	for {
		select {
		case <-ctx.Done():
			return sending.done, ctx.Err()
		case next, open := <-batches:
			if !open {
				return sending.done, readErr
			}
			if err := sending.send(ctx, next); err != nil {
				return sending.done, err
			}
		}
	}
}

// split cuts a file into the same batches each time, which its idempotency keys rely on.
func (p *Publisher) split(ctx context.Context, source io.Reader, batches chan<- batch) error {
	reader := bufio.NewReaderSize(source, batchBytes)
	var next batch
	emit := func() {
		if next.lines > 0 {
			select {
			case batches <- next:
			case <-ctx.Done():
			}
		}
		next = batch{}
	}
	for ctx.Err() == nil {
		start := len(next.text)
		text, tooLong, err := appendLine(next.text, reader)
		if err != nil && !errors.Is(err, io.EOF) {
			emit()
			return err
		}
		if tooLong {
			emit()
			next = batch{lines: 1, tooLong: true}
		} else if next.text = text; len(text) > start {
			next.lines++
		}
		if tooLong || err != nil || next.lines == batchLines || len(next.text) >= batchBytes || p.File == "" && !hasLine(reader) {
			emit()
		}
		if err != nil {
			return nil
		}
	}
	return ctx.Err()
}

func appendLine(text []byte, reader *bufio.Reader) (_ []byte, tooLong bool, _ error) {
	for start := len(text); ; {
		part, err := reader.ReadSlice('\n')
		if tooLong = tooLong || len(text)-start+len(part) > maxLineBytes; !tooLong {
			text = append(text, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, tooLong, err
		}
	}
}

// hasLine reports whether another line can be read without waiting.
func hasLine(reader *bufio.Reader) bool {
	ready, _ := reader.Peek(reader.Buffered()) // What is buffered is always there.
	return bytes.IndexByte(ready, '\n') >= 0
}

// sending is the progress of one Publish.
type sending struct {
	*Publisher
	key  string
	done int
}

func (s *sending) send(ctx context.Context, b batch) error {
	if b.tooLong {
		s.report(rejection(fmt.Sprintf("the line is longer than %d bytes: send one status a line", maxLineBytes)), 1)
		return nil
	}
	receipt, err := s.Client.Ingest(ctx, b.text, fmt.Sprintf("%s-%d", s.key, s.done))
	problem, refused := errors.AsType[*Problem](err)
	switch {
	case err == nil:
		s.report(receipt, b.lines)
	case !refused || problem.Status != http.StatusRequestEntityTooLarge:
		return err
	case b.lines == 1:
		s.report(rejection(problem.Detail), 1)
	default: // The server, or a proxy before it, takes less than a batch.
		first, second := b.halves()
		if err := s.send(ctx, first); err != nil {
			return err
		}
		return s.send(ctx, second)
	}
	return nil
}

func (b batch) halves() (first, second batch) {
	rest := b.text
	for range b.lines / 2 {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return batch{text: b.text[:len(b.text)-len(rest)], lines: b.lines / 2}, batch{text: rest, lines: b.lines - b.lines/2}
}

func rejection(message string) Receipt {
	return Receipt{Rejected: 1, Errors: []LineError{{Line: 1, Message: message}}}
}

func (s *sending) report(receipt Receipt, lines int) {
	for i := range receipt.Errors {
		receipt.Errors[i].Line += s.done
	}
	s.done += lines
	s.OnReceipt(receipt)
}
