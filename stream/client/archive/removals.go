package archive

import (
	"context"
	"errors"
	"net/url"
	"sort"

	"github.com/tidwall/gjson"

	"firehose/storage"
	"firehose/storage/status"
	"firehose/stream/client"
)

// removals is what deletes.json holds.
//
// An author's notice withholds only the statuses that were logged before it, and
// cursors cannot be compared. So places in the log are given as ranks: how many
// such notices come at or before them. The server tells the rank of any cursor,
// by which notices it sends from there. They keep their order across shards, as deletes do not.
type removals struct {
	client  *client.Client
	deleted map[status.ID]struct{}
	// notices gives, by a notice's text, the rank just before each time that it was logged.
	notices map[string][]uint64
	// authors gives the rank of each author's last notice, and lastRank that of the last of all.
	authors  storage.Tombstones
	lastRank uint64
	// head is the cursor up to which all is known.
	head string
	// broken is set if retention took removals as they were being read.
	broken bool
	// pastAll is set once a file has ended after the last notice, as all later ones then do.
	pastAll bool
}

func deletesFrom(cursor, onGap string) client.Stream {
	return client.Stream{Route: client.Deletes, Cursor: cursor, Params: url.Values{"live": {"false"}, "on_gap": {onGap}}}
}

func fetchRemovals(ctx context.Context, from *client.Client) (*removals, error) {
	r := &removals{client: from, deleted: make(map[status.ID]struct{}), notices: make(map[string][]uint64), authors: make(storage.Tombstones)}
	for event, err := range from.Events(ctx, deletesFrom(client.Oldest, "skip")) {
		if err != nil {
			return nil, err
		}
		switch tombstone, leaves := tombstoneOf(event); {
		case event.Kind == client.KindGap:
			r.broken = r.broken || len(r.deleted)+len(r.notices) > 0
		case leaves && tombstone.Reach == storage.OnStatus:
			r.deleted[tombstone.ID] = struct{}{}
		case leaves:
			r.notices[textOf(event)] = append(r.notices[textOf(event)], r.lastRank)
			r.lastRank++
			r.authors[tombstone] = r.lastRank
		}
		r.head = event.Cursor
	}
	return r, nil
}

// textOf returns a notice without its cursor, which on a sharded log depends on the connection.
func textOf(notice client.Event) string {
	return `{"` + string(notice.Kind) + `":` + gjson.Get(notice.JSON, string(notice.Kind)).Raw + `}`
}

func tombstoneOf(event client.Event) (storage.Tombstone, bool) {
	switch {
	case event.Kind == client.KindDelete:
		id, ok := status.ParseID(event.ID)
		return storage.Tombstone{Reach: storage.OnStatus, ID: id}, ok
	case event.Kind == client.KindStatus || !event.Kind.Logged():
		return storage.Tombstone{}, false
	}
	notice, err := newParser().Parse([]byte(textOf(event)))
	if err != nil {
		return storage.Tombstone{}, false
	}
	return storage.TombstoneOf(&notice)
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
	if r.pastAll {
		return r.lastRank, nil
	}
	landmark, passed := r.lastRank, uint64(0)
	for event, err := range r.client.Events(ctx, deletesFrom(cursor, "skip")) {
		if err != nil {
			return 0, err
		}
		if tombstone, leaves := tombstoneOf(event); !leaves || tombstone.Reach == storage.OnStatus {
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

// ranks returns the rank of each of some cursors, which are in the log's order, as are the calls.
// It asks only about the ends of a run until they agree, so most files cost two requests.
func (r *removals) ranks(ctx context.Context, cursors []string) (ranks []uint64, err error) {
	asked := make(map[int]uint64)
	rankOf := func(i int) uint64 {
		if _, known := asked[i]; !known && err == nil {
			asked[i], err = r.rankOf(ctx, cursors[i])
		}
		return asked[i]
	}
	for start := 0; start < len(cursors) && err == nil; start = len(ranks) {
		rank, run := rankOf(start), len(cursors)-start
		if rankOf(len(cursors)-1) != rank {
			run = 1 + sort.Search(run-1, func(i int) bool { return rankOf(start+1+i) != rank })
		}
		for range run {
			ranks = append(ranks, rank)
		}
	}
	r.pastAll = r.pastAll || err == nil && len(ranks) > 0 && ranks[len(ranks)-1] == r.lastRank
	return ranks, err
}
