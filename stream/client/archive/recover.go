package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/tidwall/gjson"
)

// damagedSuffix names what was cut from a file and was more than a write cut short.
const damagedSuffix = ".damaged"

var errDamagedLine = errors.New("a line is not an event")

// recover cuts off what a crash left unfinished, and moves the tip to the last
// whole event. The caller holds the write lock. Running it twice changes nothing,
// so it may itself be killed.
func (f folder) recover(m *Manifest, warn func(string)) error {
	names, err := f.files()
	if err != nil {
		return err
	}
	tip := &m.Tip
	if info, err := os.Stat(f.path(tip.File)); err == nil && tip.File != "" {
		if tip.Rewriting {
			tip.Bytes = info.Size()
		} else if info.Size() < tip.Bytes || !f.endsLine(*tip) {
			warn(tip.File + " is not as it was left: going on from the last event on disk")
			*tip = Tip{Cursor: m.Start}
		}
	}
	tip.Rewriting = false

	// Only the newest event matters, and each file was complete before the next began.
	for _, name := range slices.Backward(names) {
		if name < tip.File {
			break
		}
		var from int64
		if name == tip.File {
			from = tip.Bytes
		}
		size, cursor, err := f.mend(name, from, warn)
		if err != nil {
			return err
		}
		if size > 0 {
			tip.File, tip.Bytes, tip.Cursor = name, size, cmp.Or(cursor, tip.Cursor)
			break
		}
	}
	return nil
}

// endsLine reports whether a tip in a plain file still stands at the end of a line.
func (f folder) endsLine(tip Tip) bool {
	if tip.Bytes == 0 || isCompressed(tip.File) {
		return true
	}
	file, err := os.Open(f.path(tip.File))
	if err != nil {
		return true // mend says what is wrong.
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], tip.Bytes-1)
	return err != nil || last[0] == '\n'
}

// mend cuts a file after its last whole event, and removes it if it has none. It
// trusts the bytes before from. It returns the new size, and the last cursor after from.
func (f folder) mend(name string, from int64, warn func(string)) (int64, string, error) {
	file, err := os.OpenFile(f.path(name), os.O_RDWR, 0)
	if err != nil {
		return 0, "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, "", err
	}
	end, cursor, fault := soundEnd(file, isCompressed(name), from, info.Size())
	if _, unreadable := errors.AsType[*fs.PathError](fault); unreadable {
		return 0, "", fault
	}
	if fault != nil && !errors.Is(fault, io.ErrUnexpectedEOF) {
		aside := fmt.Sprintf("%s.%d%s", name, end, damagedSuffix)
		err := f.replace(aside, func(to io.Writer) error {
			_, err := io.Copy(to, io.NewSectionReader(file, end, info.Size()-end))
			return err
		})
		if err != nil {
			return 0, "", err
		}
		warn(fmt.Sprintf("%s is damaged from byte %d (%v): the rest is now in %s, and its events will be fetched again", name, end, fault, aside))
	}
	if end == 0 {
		return 0, "", os.Remove(file.Name())
	}
	if end < info.Size() {
		err = file.Truncate(end)
	}
	// The tip is about to vouch for lines that a killed process wrote and never synced.
	return end, cursor, errors.Join(err, file.Sync())
}

// soundEnd returns where the whole events after an offset end, the last one's cursor, and what is wrong there.
func soundEnd(file io.ReaderAt, compressed bool, from, size int64) (end int64, cursor string, fault error) {
	var latest string
	check := func(line []byte) error {
		event, err := eventOf(line)
		if err != nil || !gjson.Valid(event.JSON) {
			return errDamagedLine
		}
		if latest = event.Cursor; !compressed {
			end, cursor = end+int64(len(line))+1, latest
		}
		return nil
	}
	for end = from; end < size; {
		next := size
		if compressed {
			if next, fault = frameEnd(file, end, size); fault != nil {
				break
			}
		}
		if fault = eachLine(io.NewSectionReader(file, end, next-end), compressed, check); fault != nil {
			break
		}
		end, cursor = next, latest
	}
	return end, cursor, fault
}
