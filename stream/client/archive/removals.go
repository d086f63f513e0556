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
// notices come at or before them. The server tells the rank of any cursor, by
// which removal it sends first from there.
type removals struct {
	client *client.Client
	// deleted and notices give the rank just before each removal, by status id and by cursor.
	deleted map[status.ID]uint32
	notices map[string]uint32
	// authors gives the rank of each author's last notice.
	authors storage.Tombstones
	// head is the cursor up to which all is known.
	head string
	// broken is set if retention took removals as they were being read.
	broken bool
}

func deletesFrom(cursor string) client.Stream {
	return client.Stream{Route: client.Deletes, Cursor: cursor, Params: url.Values{"live": {"false"}, "on_gap": {"skip"}}}
}

func fetchRemovals(ctx context.Context, from *client.Client) (*removals, error) {
	r := &removals{client: from, deleted: make(map[status.ID]uint32), notices: make(map[string]uint32), authors: make(storage.Tombstones)}
	for event, err := range from.Events(ctx, deletesFrom(client.Oldest)) {
		if err != nil {
			return nil, err
		}
		rank := uint32(len(r.notices))
		switch tombstone, leaves := tombstoneOf(event); {
		case event.Kind == client.KindGap:
			r.broken = r.broken || len(r.deleted)+len(r.notices) > 0
		case event.Kind == client.KindDelete:
			r.deleted[tombstone.ID] = rank
		case event.Kind.Logged():
			if r.notices[event.Cursor] = rank; leaves {
				r.authors[tombstone] = uint64(rank) + 1
			}
		}
		r.head = event.Cursor
	}
	return r, nil
}

func tombstoneOf(event client.Event) (storage.Tombstone, bool) {
	switch {
	case event.Kind == client.KindDelete:
		id, ok := status.ParseID(event.ID)
		return storage.Tombstone{Reach: storage.OnStatus, ID: id}, ok
	case event.Kind == client.KindStatus || !event.Kind.Logged():
		return storage.Tombstone{}, false
	}
	notice, err := newParser().Parse([]byte(`{"` + string(event.Kind) + `":` + gjson.Get(event.JSON, string(event.Kind)).Raw + `}`))
	if err != nil {
		return storage.Tombstone{}, false
	}
	return storage.TombstoneOf(&notice)
}

// after returns the rank of a cursor, and whether removals that followed it are gone.
func (r *removals) after(ctx context.Context, cursor string) (rank uint64, gap bool, _ error) {
	for event, err := range r.client.Events(ctx, deletesFrom(cursor)) {
		if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Code == "cursor_ahead" {
			return 0, false, errors.New("the archive was collected from another firehose: scrub it against that one")
		} else if err != nil {
			return 0, false, err
		}
		if gap = gap || event.Kind == client.KindGap; !event.Kind.Logged() {
			continue
		}
		before, known := r.notices[event.Cursor]
		if event.Kind == client.KindDelete {
			tombstone, _ := tombstoneOf(event)
			before, known = r.deleted[tombstone.ID]
		}
		if known {
			return uint64(before), gap, nil
		}
		break // It is newer than all that is known.
	}
	return uint64(len(r.notices)), gap, nil
}

// ranks returns the rank of each of some cursors, which are in the log's order.
// It asks only about the ends of a run until they agree, so most files cost two requests.
func (r *removals) ranks(ctx context.Context, cursors []string) (ranks []uint64, err error) {
	asked := make(map[int]uint64)
	rankOf := func(i int) uint64 {
		if _, known := asked[i]; !known && err == nil {
			asked[i], _, err = r.after(ctx, cursors[i])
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
	return ranks, err
}
