package archive

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"firehose/stream/client"
)

// maxUnsyncedBytes keeps the disk at work during a fast replay, instead of leaving it all for the end.
const maxUnsyncedBytes = 8 << 20

// writer adds events to an archive. One goroutine adds while another commits, so that syncing holds nothing up.
type writer struct {
	folder   folder
	compress bool
	clock    func() time.Time
	// due asks for a commit before its time.
	due chan struct{}

	// committing is held through a commit, and keeps the file open. It guards saved, and is taken before mu.
	committing sync.Mutex
	saved      Tip

	mu       sync.Mutex
	manifest *Manifest
	file     *os.File
	lines    *lineWriter
	// broken is the first failure. Nothing is written after it, since the file may end in half a line.
	broken error

	// These belong to the goroutine that adds.
	hourEnds time.Time
	midGroup bool
}

func (w *writer) add(event client.Event) error {
	// The clock is read once for all the events that arrived together.
	if event.Kind.Logged() && (w.file == nil || !w.midGroup) {
		if at := w.clock(); !at.Before(w.hourEnds) {
			if err := w.rotate(at); err != nil {
				return err
			}
		}
	}
	w.midGroup = event.More && event.Kind.Logged()
	urgent, err := w.note(event)
	if err == nil && urgent {
		err = w.commit()
	}
	return err
}

// note reports whether the event leaves something that only the manifest can
// hold, which must be on the disk before any later line is.
func (w *writer) note(event client.Event) (urgent bool, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := w.manifest
	urgent = m.Tip.Cursor == ""
	if urgent {
		m.Start = event.Cursor
	}
	if event.Kind == client.KindGap {
		m.Gaps, urgent = append(m.Gaps, Gap{event.Gap(), m.Tip.Time, now()}), true
	}
	if w.broken == nil && event.Kind.Logged() {
		w.broken = addLine(w.lines, event.JSON)
	}
	if w.lines.written-m.Tip.Bytes >= maxUnsyncedBytes {
		select {
		case w.due <- struct{}{}:
		default:
		}
	}
	// Small frames pack badly, so compressed lines wait for the next commit.
	if w.broken == nil && !event.More && !w.compress {
		w.broken = w.lines.flush()
	}
	if m.Tip.Cursor = event.Cursor; !event.More || urgent {
		m.Tip.Time = now()
	}
	return urgent, w.broken
}

// commit puts all that has been added on the disk, and then the manifest that says so.
func (w *writer) commit() error {
	w.committing.Lock()
	defer w.committing.Unlock()
	w.mu.Lock()
	if w.broken == nil && w.file != nil {
		w.broken = w.lines.flush()
		w.manifest.Tip.Bytes = w.lines.written
	}
	snapshot, file, err := *w.manifest, w.file, w.broken
	w.mu.Unlock()
	if err != nil || snapshot.Tip == w.saved {
		return err
	}
	if file != nil {
		err = file.Sync()
	}
	if err == nil {
		err = w.folder.save(&snapshot)
	}
	if w.saved = snapshot.Tip; err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.broken = cmp.Or(w.broken, err) // After a failed sync, a later one may succeed without the data.
	}
	return err
}

// rotate finishes the open file, and opens the one for a time.
func (w *writer) rotate(at time.Time) error {
	if err := w.close(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	tip := &w.manifest.Tip
	_, missing := os.Stat(w.folder.path(tip.File))
	name := nextName(tip.File, at, w.compress, missing == nil)
	file, err := os.OpenFile(w.folder.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	if name != tip.File {
		tip.File, tip.Bytes = name, 0
	}
	w.file, w.hourEnds = file, at.Truncate(time.Hour).Add(time.Hour)
	w.lines.to, w.lines.written = file, tip.Bytes
	// A tip whose file a crash had taken would pass for one whose file was moved away.
	return w.folder.sync()
}

// nextName returns the file to write at a time. Names never go back, even if
// the clock does, and that of a file that has been moved away is not used again.
func nextName(last string, at time.Time, compress, lastExists bool) string {
	hour, suffix := at.UTC().Format(hourLayout), plainSuffix
	if compress {
		suffix = compressedSuffix
	}
	stem, _, _ := strings.Cut(last, ".")
	lastHour, part, _ := strings.Cut(stem, "_")
	switch {
	case hour > lastHour:
		return hour + suffix
	case lastExists && last == stem+suffix:
		return last
	default:
		number, _ := strconv.Atoi(part) // The first file of an hour has none.
		return fmt.Sprintf("%s_%03d%s", lastHour, max(number, 1)+1, suffix)
	}
}

// close commits, and closes the open file.
func (w *writer) close() error {
	err := w.commit()
	w.committing.Lock()
	defer w.committing.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil {
		err, w.file = errors.Join(err, w.file.Close()), nil
	}
	return err
}
