package main

import (
	"io"
	"iter"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"firehose/stream/client/display"
	"firehose/stream/client/source"
)

// progress is a bar on standard error, if that is a terminal, with notes above it.
// The bar is only for show, so its errors are dropped.
type progress struct {
	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

// start shows a bar for a number of bytes, or -1, and returns the writer that counts them.
func (p *progress) start(name string, size int64) io.Writer {
	p.finish()
	if !isTerminal(os.Stderr) {
		return io.Discard
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bar = progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(display.Safe(name)), progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return p
}

// Write never fails, though a file may grow past its bar.
func (p *progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Add(len(data))
	}
	return len(data), nil
}

// count shows a bar for a live source's records.
func (p *progress) count(name string, records iter.Seq2[source.Record, error]) iter.Seq2[source.Record, error] {
	counter := p.start(name, -1)
	return func(yield func(source.Record, error) bool) {
		records(func(record source.Record, err error) bool {
			_, _ = counter.Write(record.JSON)
			return yield(record, err)
		})
	}
}

func (p *progress) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	note(text)
}

func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
