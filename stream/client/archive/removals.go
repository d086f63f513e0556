package archive

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"

	"firehose/stream/client"
)

// removals is what deletes.json holds.
//
// An author's notice withholds only the statuses that were logged before it, and
// cursors cannot be compared. So places in the log are given as ranks: how many
// such notices come at or before them. The server tells the rank of any cursor,
// by which notices it sends from there. They keep their order across shards, as deletes do not.
type removals struct {
	client *client.Client
	// Their places are ranks.
	*tombstones
	// notices gives, by a notice's text, the rank just before each time that it was logged.
	notices  map[string][]uint64
	lastRank uint64
	// head is the cursor up to which all is known.
	head string
	// broken is set if retention took removals as they were being read.
	broken bool

	// asking keeps a scrub to one connection, and guards pastAll.
	asking sync.Mutex
	// pastAll, unless empty, is a file that ends after the last notice, so that all later files start there.
	pastAll string
}

func deletesFrom(cursor, onGap string) client.Stream {
	return client.Stream{Route: client.Deletes, Cursor: cursor, Params: url.Values{"live": {"false"}, "on_gap": {onGap}}}
}

func fetchRemovals(ctx context.Context, from *client.Client) (*removals, error) {
	r := &removals{client: from, tombstones: newTombstones(), notices: make(map[string][]uint64)}
	for event, err := range from.Events(ctx, deletesFrom(client.Oldest, "skip")) {
		if err != nil {
			return nil, err
		}
		if event.Kind == client.KindGap {
			r.broken = r.broken || len(r.Tombstones)+len(r.notices) > 0
		} else if isAuthorsNotice(event) {
			r.notices[textOf(event)] = append(r.notices[textOf(event)], r.lastRank)
			r.lastRank++
		}
		r.add(event, r.lastRank)
		r.head = event.Cursor
	}
	return r, nil
}

// reachBackTo reports whether the server still has every removal after a cursor.
func (r *removals) reachBackTo(ctx context.Context, cursor string) (bool, error) {
	for _, err := range r.client.Events(ctx, deletesFrom(cursor, "fail")) {
		problem, refused := errors.AsType[*client.Problem](err)
		switch {
		case refused && problem.Code == "cursor_expired":
			return false, nil
		case refused && (problem.Code == "cursor_ahead" || problem.Code == "cursor_invalid"):
			return false, errors.New("the archive was collected from another firehose: scrub it against that one")
		}
		return !r.broken, err
	}
	return !r.broken, nil
}

// rankOf reads on from a cursor until a notice that was logged only once shows where it is.
func (r *removals) rankOf(ctx context.Context, cursor string) (uint64, error) {
	landmark, passed := r.lastRank, uint64(0)
	for event, err := range r.client.Events(ctx, deletesFrom(cursor, "skip")) {
		if err != nil {
			return 0, err
		}
		if !isAuthorsNotice(event) {
			continue
		}
		ranks := r.notices[textOf(event)]
		if len(ranks) == 1 {
			landmark = ranks[0]
		}
		if len(ranks) <= 1 { // One that is unknown is newer than all the others.
			break
		}
		passed++
	}
	return landmark - min(passed, landmark), nil
}

// doubt is a line of a file that names an author who has a notice.
type doubt struct {
	line   int
	cursor string
	// notices holds the ranks of those that could reach it.
	notices []uint64
	rank    uint64
}

// rank gives each doubt of a file its rank, or one that is on the same side of each of its notices.
//
// Ranks never fall, so those of two lines bound all between them. Halving goes on only where
// a line's notice lies within its bounds. Most notices come hours later, so most files cost two requests.
func (r *removals) rank(ctx context.Context, file string, doubts []doubt) (err error) {
	r.asking.Lock()
	defer r.asking.Unlock()
	ask := func(i int) {
		if r.pastAll != "" && file > r.pastAll {
			doubts[i].rank = r.lastRank
		} else if err == nil {
			doubts[i].rank, err = r.rankOf(ctx, doubts[i].cursor)
		}
	}
	var between func(first, last int)
	between = func(first, last int) {
		low, high, open := doubts[first].rank, doubts[last].rank, false
		for i := first + 1; i < last; i++ {
			doubts[i].rank = low
			open = open || slices.ContainsFunc(doubts[i].notices, func(notice uint64) bool { return low < notice && notice <= high })
		}
		if middle := (first + last) / 2; open && err == nil {
			ask(middle)
			between(first, middle)
			between(middle, last)
		}
	}
	last := len(doubts) - 1
	if last < 0 {
		return nil
	}
	ask(0)
	ask(last)
	between(0, last)
	if err == nil && doubts[last].rank == r.lastRank && (r.pastAll == "" || file < r.pastAll) {
		r.pastAll = file
	}
	return err
}
