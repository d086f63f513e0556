package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"firehose/stream/client"
)

// ScrubRecord is what one scrub did.
type ScrubRecord struct {
	Time time.Time `json:"time"`
	// Cursor is how far deletes.json had come.
	Cursor string `json:"cursor"`
	// Removed counts statuses, Cut those that lost a quoted status, and Files the files rewritten.
	Removed int `json:"removed"`
	Cut     int `json:"cut"`
	Files   int `json:"files"`
	// Unread counts the lines that may hold a withheld status and were left, since they are not events.
	Unread int `json:"unread,omitempty"`
	// Incomplete says that deletes.json no longer reached back to the scrub before, or to the archive's start.
	Incomplete bool `json:"incomplete"`
}

// Scrubber takes what has been deleted out of an archive.
type Scrubber struct {
	Client *client.Client
	Dir    string
	// OnWarning, unless nil, hears of what could not be scrubbed, and of repairs.
	OnWarning func(message string)
}

// Scrub rewrites the archive as the server would replay it: without deleted
// statuses and reposts of them, without their copies in quotes, and without what
// their authors' notices withhold. The deletes themselves stay.
//
// Each file is replaced whole, so a scrub may be killed and run again. A
// collector may go on meanwhile, and pauses while its newest file is scrubbed.
func (s *Scrubber) Scrub(ctx context.Context) (ScrubRecord, error) {
	f, warn := folder(s.Dir), orSilence(s.OnWarning)
	names, err := f.files()
	if err != nil {
		return ScrubRecord{}, err
	}
	if _, err := ReadManifest(s.Dir); errors.Is(err, fs.ErrNotExist) && len(names) == 0 {
		return ScrubRecord{}, fmt.Errorf("%s is not an archive: it has no %s, and no hourly files", s.Dir, manifestName)
	}
	lock, err := f.claim(scrubLock, "scrub")
	if err != nil {
		return ScrubRecord{}, err
	}
	defer lock.Close()
	m, err := f.manifest()
	if err != nil {
		return ScrubRecord{}, err
	}
	sieve, err := s.prepare(ctx, m)
	if err == nil {
		err = f.removeScratch()
	}
	if err != nil {
		return ScrubRecord{}, err
	}

	// The files before the tip's are finished, and no collector touches them.
	finished := slices.DeleteFunc(names, func(name string) bool { return name >= m.Tip.File })
	if err := sieve.sift(ctx, finished); err != nil {
		return sieve.record, err
	}
	if err := s.finish(ctx, sieve, finished); err != nil {
		return sieve.record, err
	}
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if name := entry.Name(); !fileName.MatchString(name) && strings.Contains(name, plainSuffix) {
			warn(name + " is not one of the archive's hourly files, and was not scrubbed")
		}
	}
	return sieve.record, err
}

// prepare fetches the removals, and learns whether any are missing.
func (s *Scrubber) prepare(ctx context.Context, m *Manifest) (*sieve, error) {
	removals, err := fetchRemovals(ctx, s.Client)
	if err != nil {
		return nil, err
	}
	sieve := newSieve(folder(s.Dir), removals, orSilence(s.OnWarning))
	since := m.Start
	if len(m.Scrubs) > 0 {
		since = m.Scrubs[len(m.Scrubs)-1].Cursor
	}
	if since == "" {
		if since, err = sieve.folder.firstCursor(); err != nil {
			return nil, err
		}
	}
	complete, err := removals.reachBackTo(ctx, cmp.Or(since, client.Oldest))
	sieve.record = ScrubRecord{Time: now(), Cursor: removals.head, Incomplete: !complete}
	if err == nil && sieve.record.Incomplete {
		err = sieve.learnFromArchive(ctx)
	}
	return sieve, err
}

// finish scrubs the files that a collector may be writing, and records the scrub.
func (s *Scrubber) finish(ctx context.Context, sieve *sieve, done []string) error {
	f := sieve.folder
	lock, err := f.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	m, err := f.manifest()
	if err != nil {
		return err
	}
	if err := f.recover(m, sieve.warn); err != nil {
		return err
	}
	m.Tip.Rewriting = true
	if err := f.save(m); err != nil {
		return err
	}
	names, err := f.files()
	if err != nil {
		return err
	}
	if err := sieve.sift(ctx, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(done, name) })); err != nil {
		return err
	}
	if err := f.recover(m, sieve.warn); err != nil {
		return err
	}
	m.Scrubs = append(m.Scrubs, sieve.record)
	return f.save(m)
}

var errFound = errors.New("found")

// firstCursor stands in for the start of an archive that has lost its manifest.
func (f folder) firstCursor() (cursor string, _ error) {
	names, err := f.files()
	if err != nil || len(names) == 0 {
		return "", err
	}
	err = f.eachLine(names[0], func(line []byte) error {
		event, _ := eventOf(line)
		if cursor = event.Cursor; cursor != "" {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return cursor, err
}
