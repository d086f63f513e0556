package social

import (
	"context"
	"fmt"
	"math"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// MaxLimit is the most items in a page.
	MaxLimit = 1000
	// One script puts and looks at no more than these, and a page takes as many scripts as it needs.
	maxStepItems   = 100
	maxStepEntries = 400
)

// Page is part of a list. Next is the cursor of the rest, or empty if there is none.
type Page[T any] struct {
	Data []T    `json:"data"`
	Next string `json:"next,omitzero"`
}

// Paging asks for up to Limit items after a cursor.
type Paging struct {
	Limit int
	After Cursor
}

// Cursor is a point in a list. The zero Cursor is its start.
type Cursor struct {
	// position is the stamp of the last item given out, or its rank, and passed is how many have been.
	position uint64
	passed   int
}

const cursorFormat = "%d.%d"

func (c Cursor) String() string { return fmt.Sprintf(cursorFormat, c.position, c.passed) }

// ParseCursor reads the Next of a page, or "" for the start.
func ParseCursor(text string) (c Cursor, ok bool) {
	const maxExact = 1 << 52 // Scripts count in doubles.
	_, err := fmt.Sscanf(text, cursorFormat, &c.position, &c.passed)
	return c, text == "" || err == nil && c.String() == text && c.position < maxExact && c.passed >= 0 && c.passed < math.MaxInt32
}

// step runs page.lua once, to look at scan entries after a position for wanted items.
type step func(from uint64, scan, wanted int) (*reader, error)

// collect takes steps until it has a full page and knows whether more follows,
// however many entries are hidden from the viewer. The list ends after length items.
func collect[T any](paging Paging, length int, take step, item func(*reader) T) (page Page[T], _ error) {
	limit := min(paging.Limit, length-paging.After.passed)
	// The item after the page tells that there is a next one.
	sought := min(limit+1, length-paging.After.passed)
	var last uint64
	for from, scan := paging.After.position, 0; len(page.Data) < sought; {
		wanted := min(sought-len(page.Data), maxStepItems)
		scan = min(max(wanted, 2*scan), maxStepEntries)
		in, err := take(from, scan, wanted)
		if err != nil {
			return page, err
		}
		for from = in.Number(); len(in.Reply) > 0; {
			page.Data = append(page.Data, item(in))
			if position := in.Number(); len(page.Data) <= limit {
				last = position
			}
		}
		if in.err != nil {
			return page, in.err
		}
		if from == 0 {
			break
		}
	}
	if len(page.Data) > max(limit, 0) {
		page.Data, page.Next = page.Data[:limit], Cursor{last, paging.After.passed + limit}.String()
	}
	return page, nil
}

// steps returns the steps of a list about a user or a status.
func (n *Network) steps(ctx context.Context, script storage.Script, op string, actor, subject status.ID) step {
	return func(from uint64, scan, wanted int) (*reader, error) {
		return n.run(ctx, script, op, actor, from, scan, wanted, subject)
	}
}
