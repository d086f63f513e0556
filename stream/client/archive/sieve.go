package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"firehose/storage"
	"firehose/storage/status"
	"firehose/stream/client"
)

// sieve takes withheld statuses out of files.
type sieve struct {
	folder   folder
	removals *removals
	parser   *status.Parser
	warn     func(string)
	record   ScrubRecord

	// own holds the tombstones that the archive's own lines leave, if the server
	// has forgotten some. Their sequence numbers are places, of which fileOrder gives each file's first.
	own       storage.Tombstones
	fileOrder map[string]uint64
}

// placesEachFile exceeds the lines of any file.
const placesEachFile = 1 << 40

func newParser() *status.Parser {
	return &status.Parser{Limits: status.Limits{Bytes: math.MaxInt, Nesting: math.MaxInt}, NewID: func() status.ID { return math.MaxInt64 }}
}

func newSieve(f folder, r *removals, warn func(string)) *sieve {
	return &sieve{folder: f, removals: r, parser: newParser(), warn: warn, own: make(storage.Tombstones), fileOrder: make(map[string]uint64)}
}

func (s *sieve) learnFromArchive(ctx context.Context) error {
	names, err := s.folder.files()
	if err != nil {
		return err
	}
	for i, name := range names {
		place := uint64(i) * placesEachFile
		s.fileOrder[name] = place
		err := s.folder.eachLine(name, func(line string) error {
			place++
			event, _ := client.ParseEvent(line) // What is no event leaves no tombstone.
			if tombstone, leaves := tombstoneOf(event); leaves && tombstone.Reach == storage.OnStatus {
				s.own[tombstone] = math.MaxUint64
			} else if leaves {
				s.own[tombstone] = place
			}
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
	first, known := s.fileOrder[name]
	if !known {
		first = uint64(len(s.fileOrder)) * placesEachFile
	}
	return first + uint64(line)
}

func (s *sieve) sift(ctx context.Context, names []string) error {
	for _, name := range names {
		suspects, err := s.findSuspects(ctx, name)
		if err == nil && len(suspects) > 0 {
			err = s.rewrite(ctx, name, suspects)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findSuspects returns the lines of a file that ids alone do not clear, each
// with its rank if an author's notice may reach it.
func (s *sieve) findSuspects(ctx context.Context, name string) (map[int]uint64, error) {
	suspects := make(map[int]uint64)
	var unranked []int
	var cursors []string
	number := 0
	err := s.folder.eachLine(name, func(line string) error {
		number++
		event, err := client.ParseEvent(line)
		if err == nil && event.Kind != client.KindStatus || line == "" {
			return nil
		}
		var parsed status.Event
		if err == nil {
			parsed, err = s.parser.Parse([]byte(line))
		}
		if err != nil {
			s.warn(fmt.Sprintf("%s:%d is left as it is: %v", name, number, err))
		}
		refs := append(parsed.Embedded, status.Ref{ID: parsed.ID, Author: parsed.Author}) //nolint:gocritic // parsed is not used again.
		if slices.ContainsFunc(refs, func(ref status.Ref) bool { return s.removals.authors.MayWithhold(ref, 0) }) {
			unranked, cursors = append(unranked, number), append(cursors, event.Cursor)
		}
		if slices.ContainsFunc(refs, func(ref status.Ref) bool { return s.deleted(ref.ID) || s.own.MayWithhold(ref, s.place(name, number)) }) {
			suspects[number] = math.MaxUint64
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	ranks, err := s.removals.ranks(ctx, cursors)
	for i, rank := range ranks {
		suspects[unranked[i]] = rank
	}
	return suspects, err
}

func (s *sieve) deleted(id status.ID) bool {
	_, deleted := s.removals.deleted[id]
	return deleted
}

var errUnchanged = errors.New("nothing in the file is withheld")

func (s *sieve) rewrite(ctx context.Context, name string, suspects map[int]uint64) error {
	record, kept := s.record, 0
	err := s.folder.replace(name, func(to io.Writer) error {
		lines, number := lineWriter{to: to, compressed: isCompressed(name)}, 0
		err := s.folder.eachLine(name, func(line string) error {
			number++
			if rank, suspect := suspects[number]; suspect {
				shown := s.show(line, rank, s.place(name, number))
				if shown == "" {
					record.Removed++
					return nil
				} else if shown != line {
					record.Cut, line = record.Cut+1, shown
				}
			}
			kept++
			return errors.Join(lines.add(line), ctx.Err())
		})
		if err == nil && record == s.record {
			return errUnchanged
		}
		return errors.Join(err, lines.flush())
	})
	if errors.Is(err, errUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	s.record = record
	s.record.Files++
	if kept == 0 {
		return os.Remove(s.folder.path(name)) // Readers such as pandas stumble over an empty file.
	}
	return nil
}

// show returns a status's line as it may be kept, or "" if it may not.
func (s *sieve) show(line string, rank, place uint64) string {
	event, _ := client.ParseEvent(line) // A suspect has been parsed before.
	touched := false
	without, shown := (&status.Event{JSON: line}).Without(func(st *status.Status) bool {
		gone := s.deleted(st.ID) || s.removals.authors.Withholds(st, rank) || s.own.Withholds(st, place)
		touched = touched || gone
		return gone
	})
	switch {
	case !touched:
		return line
	case !shown:
		return ""
	default:
		return without.JSON[:len(without.JSON)-1] + `,"cursor":"` + event.Cursor + `"}`
	}
}
