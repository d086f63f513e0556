package social

import (
	"cmp"
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// MaxLimit is the most items in a page.
	MaxLimit = 1000
	// One script puts and looks at no more than these, and a page takes as many scripts as it needs.
	maxStepItems   = 100
	maxStepEntries = 400
	// maxHeldBytes is how much of a page is held back between steps. A page of the longest statuses is hundreds of megabytes.
	maxHeldBytes = 1 << 20
	// endless is the length of a list that has no cap.
	endless = math.MaxInt32
)

// Page asks for up to Limit items of a list after a cursor.
type Page struct {
	Limit int
	After Cursor
	// Out takes the page's JSON. Only that of a very large page comes in several writes, between which the call may fail.
	Out io.Writer
}

// Cursor is a point in a list. The zero Cursor is its start.
type Cursor struct {
	// position is the stamp or the rank of the last entry behind it, and passed is how many items have been given out.
	position uint64
	passed   int
}

func (c Cursor) String() string {
	return strconv.FormatUint(c.position, 10) + "." + strconv.Itoa(c.passed)
}

// ParseCursor reads the next of a page, or "" for the start.
func ParseCursor(text string) (c Cursor, ok bool) {
	const exactBits = 52 // Scripts count in doubles.
	before, after, _ := strings.Cut(cmp.Or(text, "0.0"), ".")
	position, badPosition := strconv.ParseUint(before, 10, exactBits)
	passed, badPassed := strconv.ParseUint(after, 10, 31)
	return Cursor{position, int(passed)}, badPosition == nil && badPassed == nil
}

// step is some items of a list.
type step struct {
	items []Object
	// resume is the position to go on from, or zero at the end. If the step
	// found all the items that were wanted, beforeLast is the position just before the last.
	resume, beforeLast uint64
}

// list takes a step: it looks at up to scan entries after a position for wanted items.
type list func(from uint64, scan, wanted int) (step, error)

var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// write takes steps until it has a full page and knows whether more follows,
// however many entries are hidden from the viewer. The list ends after length items.
func (p Page) write(length int, take list) error {
	buffer := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(buffer)
	out, end := (*buffer)[:0], "]}\n"
	out = append(out, `{"data":[`...)
	// The item after the page tells that there is a next one.
	sought := min(p.Limit+1, length-p.After.passed)
	for from, scan, found := p.After.position, 0, 0; found < sought; {
		wanted := min(sought-found, maxStepItems)
		scan = min(max(wanted, 2*scan), maxStepEntries)
		got, err := take(from, scan, wanted)
		if err != nil {
			return err
		}
		for _, item := range got.items {
			switch found++; {
			case found > p.Limit:
				end = `],"next":"` + Cursor{got.beforeLast, p.After.passed + p.Limit}.String() + "\"}\n"
			case found > 1:
				out = item.AppendJSON(append(out, ','))
			default:
				out = item.AppendJSON(out)
			}
		}
		if from = got.resume; from == 0 {
			break
		}
		if len(out) > maxHeldBytes {
			if _, err := p.Out.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	if out = append(out, end...); cap(out) <= maxHeldBytes {
		*buffer = out
	}
	_, err := p.Out.Write(out)
	return err
}

// readStep reads what page.lua put.
func readStep[T Object](item func(*reader) T) func(*reader, error) (step, error) {
	return read(func(in *reader) step {
		got := step{resume: in.Number(), beforeLast: in.Number()}
		for len(in.Reply) > 0 {
			got.items = append(got.items, item(in))
		}
		return got
	})
}

var (
	readUsers    = readStep((*reader).user)
	readStatuses = readStep((*reader).status)
)

// list returns the list about a user or a status that an operation steps through.
func (n *Network) list(ctx context.Context, script storage.Script, op string, actor, subject status.ID, read func(*reader, error) (step, error)) list {
	return func(from uint64, scan, wanted int) (step, error) {
		return read(n.run(ctx, script, op, actor, from, scan, wanted, subject))
	}
}
