package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"firehose/storage/status"
	"firehose/stream/client"
)

// sieve takes withheld statuses out of files, several at a time.
type sieve struct {
	folder   folder
	removals *removals
	// own holds what the archive's own lines withhold, if the server has forgotten
	// some removals. Its places count lines, and firstPlace gives each file's first.
	own        *tombstones
	firstPlace map[string]uint64

	// mu guards these while files are sifted.
	mu     sync.Mutex
	warn   func(string)
	record ScrubRecord
}

// placesEachFile exceeds the lines of any file.
const placesEachFile = 1 << 40

func newSieve(f folder, r *removals, warn func(string)) *sieve {
	return &sieve{folder: f, removals: r, warn: warn, own: newTombstones(), firstPlace: make(map[string]uint64)}
}

func (s *sieve) learnFromArchive(ctx context.Context) error {
	names, err := s.folder.files()
	if err != nil {
		return err
	}
	for i, name := range names {
		place := uint64(i) * placesEachFile
		s.firstPlace[name] = place
		err := s.folder.eachLine(name, func(line []byte) error {
			place++
			event, _ := eventOf(line) // What is no event withholds nothing.
			s.own.add(event, place)
			return ctx.Err()
		})
		// The newest file may be in the middle of a write.
		if err != nil && (i < len(names)-1 || !errors.Is(err, io.ErrUnexpectedEOF)) {
			return err
		}
	}
	return nil
}

// place is where a line stands in the archive. A file that is newer than the scrub follows all others.
func (s *sieve) place(name string, line int) uint64 {
	first, known := s.firstPlace[name]
	if !known {
		first = uint64(len(s.firstPlace)) * placesEachFile
	}
	return first + uint64(line)
}

func (s *sieve) sift(ctx context.Context, names []string) error {
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		files.Go(func() error {
			suspects, err := s.findSuspects(ctx, name)
			if err != nil || len(suspects) == 0 {
				return err
			}
			return s.rewrite(ctx, name, suspects)
		})
	}
	return files.Wait()
}

// findSuspects returns the numbers of the lines that have something to lose, each with its rank.
func (s *sieve) findSuspects(ctx context.Context, name string) (map[int]uint64, error) {
	suspects, parser, number := make(map[int]uint64), newParser(), 0
	var doubts []doubt
	err := s.folder.eachLine(name, func(line []byte) error {
		// A line that is cut off, or in another encoding, may hold a status and not its id.
		text := bytes.TrimSpace(line)
		if number++; len(text) == 0 || text[len(text)-1] == '}' && !s.removals.namedIn(text) && !s.own.namedIn(text) {
			return ctx.Err()
		}
		event, err := eventOf(line)
		if err == nil && event.Kind != client.KindStatus && event.Kind != client.KindUnknown {
			return nil
		}
		var parsed status.Event
		if err == nil {
			parsed, err = parser.Parse([]byte(event.JSON))
		}
		if err != nil {
			s.leave(name, number, err)
			return nil
		}
		var notices []uint64
		judge := func(st *status.Status) {
			if s.withholds(st, afterAllNotices, s.place(name, number)) {
				suspects[number] = afterAllNotices
			}
			if notice := s.removals.noticeOver(st); notice > 0 {
				notices = append(notices, notice)
			}
		}
		judge(parsed.Status())
		parsed.Status().EachEmbedded(judge)
		if len(notices) > 0 {
			doubts = append(doubts, doubt{line: number, cursor: strings.Clone(event.Cursor), notices: notices})
		}
		return nil
	})
	if err == nil {
		err = s.removals.rank(ctx, name, doubts)
	}
	for _, d := range doubts {
		if d.rank < slices.Max(d.notices) {
			suspects[d.line] = d.rank
		}
	}
	return suspects, err
}

func (s *sieve) withholds(st *status.Status, rank, place uint64) bool {
	return s.removals.Withholds(st, rank) || s.own.Withholds(st, place)
}

func (s *sieve) leave(name string, line int, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Unread++
	s.warn(fmt.Sprintf("%s:%d is left as it is: %v", name, line, cause))
}

func (s *sieve) rewrite(ctx context.Context, name string, suspects map[int]uint64) error {
	var number, removed int
	err := s.folder.replace(name, func(to io.Writer) error {
		kept := newLineWriter(to, isCompressed(name))
		err := s.folder.eachLine(name, func(line []byte) error {
			number++
			rank, suspect := suspects[number]
			if !suspect {
				return cmp.Or(addLine(kept, line), ctx.Err())
			}
			event, _ := eventOf(line) // A suspect has been parsed before.
			without, shown := (&status.Event{JSON: event.JSON}).Without(func(st *status.Status) bool {
				return s.withholds(st, rank, s.place(name, number))
			})
			if !shown {
				removed++
				return nil
			}
			return addLine(kept, without.JSON[:len(without.JSON)-1]+`,"cursor":"`+event.Cursor+`"}`)
		})
		return cmp.Or(err, kept.flush())
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Removed += removed
	s.record.Cut += len(suspects) - removed
	s.record.Files++
	if removed == number {
		return os.Remove(s.folder.path(name)) // Readers such as pandas stumble over an empty file.
	}
	return nil
}
