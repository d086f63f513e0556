// Package archive keeps a stream on disk: every event exactly once, whenever
// the process, the server or the machine stops.
//
// An archive is a folder of hourly files of JSON lines, and a manifest. Every
// line carries its cursor, so the last whole line says where to go on from. The
// manifest's tip says how much of the newest file is known to be on the disk,
// and has the cursor of that moment, which a quiet stream's checkpoints move on.
// Lines past the tip are later than its cursor.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	hourLayout       = "2006-01-02T15"
	plainSuffix      = ".jsonl"
	compressedSuffix = ".jsonl.zst"
	lockPoll         = 20 * time.Millisecond
)

// fileName matches the files of events. A number follows the hour if the form changed within it.
var fileName = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d(_\d{3})?\.jsonl(\.zst)?$`)

// folder is an archive's directory.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// files lists the files of events, oldest first.
func (f folder) files() (names []string, _ error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if fileName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return names, err
}

// replace writes a file beside its place and renames it, so that a crash leaves the old one or the new.
func (f folder) replace(name string, write func(io.Writer) error) error {
	scratch := f.path("." + name + ".tmp")
	file, err := os.Create(scratch)
	if err != nil {
		return err
	}
	if old, missing := os.Stat(f.path(name)); missing == nil {
		err = file.Chmod(old.Mode())
	}
	if err = errors.Join(err, write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(scratch, f.path(name))
	}
	if err != nil {
		return errors.Join(err, os.Remove(scratch))
	}
	return f.sync()
}

func (f folder) sync() error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// removeScratch removes the copies of events that a killed scrub has left.
func (f folder) removeScratch() error {
	names, err := fs.Glob(os.DirFS(string(f)), ".*"+plainSuffix+"*.tmp")
	for _, name := range names {
		err = errors.Join(err, os.Remove(f.path(name)))
	}
	return err
}

// The locks. The system drops a lock when its process dies.
const (
	// One collector and one scrub may run at a time.
	collectorLock = ".tail.lock"
	scrubLock     = ".scrub.lock"
	// writeLock guards the manifest and the newest file.
	writeLock = ".write.lock"
	// turnLock is held while waiting for writeLock, which asks its holder to give way.
	turnLock = ".turn.lock"
)

// claim takes a lock that only one process may want.
func (f folder) claim(name, holder string) (io.Closer, error) {
	lock := flock.New(f.path(name))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another %s is at work in %s: stop it first, or use another folder", holder, f)
	}
	return lock, err
}

func (f folder) awaitTurn(ctx context.Context) (io.Closer, error) {
	turn, write := flock.New(f.path(turnLock)), flock.New(f.path(writeLock))
	defer turn.Close()
	_, err := turn.TryLockContext(ctx, lockPoll)
	if err == nil {
		_, err = write.TryLockContext(ctx, lockPoll)
	}
	return write, err
}

func (f folder) turnIsWanted() bool {
	turn := flock.New(f.path(turnLock))
	defer turn.Close()
	free, err := turn.TryLock()
	return err == nil && !free
}
