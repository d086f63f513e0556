package archive

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"sync"
	"time"

	"firehose/stream/client"
)

const defaultCommitEvery = time.Second

// Collector writes a stream to an archive.
type Collector struct {
	Client *client.Client
	// Stream says what to collect. Its start counts only for a new archive, and
	// its filter must be an existing archive's, or left out.
	Stream   client.Stream
	Dir      string
	Compress bool
	// OnStart, unless nil, hears of the stream as it will be asked for.
	OnStart func(client.Stream)
	// OnEvent, unless nil, hears of each event once it has been taken.
	OnEvent func(client.Event)
	// OnRepair, unless nil, hears of damage that was more than a crash leaves.
	OnRepair func(message string)

	clock       func() time.Time
	commitEvery time.Duration
}

var errGiveWay = errors.New("a scrub wants its turn")

// Collect runs until the stream's range is finished, the stream fails or ctx
// ends. In each case all that it has received is on the disk.
func (c *Collector) Collect(ctx context.Context) error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	lock, err := folder(c.Dir).claim(collectorLock, "collector")
	if err != nil {
		return err
	}
	defer lock.Close()
	for {
		if err := c.takeTurn(ctx); !errors.Is(err, errGiveWay) {
			return err
		}
	}
}

// takeTurn collects for as long as it holds the write lock.
func (c *Collector) takeTurn(ctx context.Context) error {
	f := folder(c.Dir)
	lock, err := f.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	w := &writer{folder: f, compress: c.Compress, lines: newLineWriter(nil, c.Compress), clock: time.Now, due: make(chan struct{}, 1)}
	if c.clock != nil {
		w.clock = c.clock
	}
	var stream client.Stream
	if w.manifest, stream, err = c.open(f); err != nil {
		return err
	}
	if c.OnStart != nil {
		c.OnStart(stream)
	}

	ctx, stop := context.WithCancelCause(ctx)
	var committer sync.WaitGroup
	committer.Go(func() { stop(c.keepCommitting(ctx, w)) })
	err = c.copy(ctx, stream, w)
	stop(nil)
	committer.Wait()
	return cmp.Or(w.close(), err)
}

func (c *Collector) open(f folder) (*Manifest, client.Stream, error) {
	m, err := f.manifest()
	if err == nil {
		err = f.recover(m, orSilence(c.OnRepair))
	}
	if err != nil {
		return nil, client.Stream{}, err
	}
	if server, err := url.Parse(c.Client.URL); err == nil {
		m.Server = server.Redacted()
	}
	stream, err := m.adopt(c.Stream)
	if err == nil && m.Tip.Cursor != "" {
		err = f.save(m) // A tip that recovery has moved back must not outlive the next write.
	}
	return m, stream, err
}

func (c *Collector) copy(ctx context.Context, stream client.Stream, w *writer) error {
	for event, err := range c.Client.Events(ctx, stream) {
		if err == nil {
			err = w.add(event)
		}
		if err != nil {
			return err
		}
		if c.OnEvent != nil {
			c.OnEvent(event)
		}
	}
	return nil
}

func (c *Collector) keepCommitting(ctx context.Context, w *writer) error {
	ticker := time.NewTicker(cmp.Or(c.commitEvery, defaultCommitEvery))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-w.due:
		}
		if err := w.commit(); err != nil {
			return err
		}
		if w.folder.turnIsWanted() {
			return errGiveWay
		}
	}
}

func orSilence(warn func(string)) func(string) {
	if warn == nil {
		return func(string) {}
	}
	return warn
}
