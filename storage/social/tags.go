package social

import (
	"context"
	"slices"
	"sync"
	"time"
	"unique"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// MaxWindow is how far back the ranking of hashtags can look.
	MaxWindow = 24 * time.Hour
	// catchUpTime is how long a request for the ranking may spend on statuses that are not counted yet.
	catchUpTime = 2 * time.Second
	// maxSwept bounds the tombstones in memory at once.
	maxSwept = 1 << 18
)

// tagCount is a hashtag, folded as filters fold it, and the number of statuses that have it.
type tagCount tally[string]

func (t tagCount) AppendJSON(out []byte) []byte {
	return open(out).text("tag", t.key).count("count", t.count).close()
}

// tagIndex is a node's copy of the uses that Redis keeps of one shard of the
// log. It is filled only when the ranking is asked for.
type tagIndex struct {
	network *Network
	shard   *storage.Shard
	number  int

	mu    sync.Mutex
	epoch uint64
	// entries are in log order.
	entries []tagEntry
	// loaded is where the last entry ends. Every removal up to swept has been applied to every use before it.
	loaded, swept uint64
}

type tagEntry struct {
	through uint64
	uses    []use
}

// TopTags ranks the hashtags of the public statuses that arrived within a span of now, posted or ingested.
func (n *Network) TopTags(ctx context.Context, actor status.ID, span time.Duration, page Page) error {
	if _, err := n.run(ctx, progressScript, "rank", actor); err != nil {
		return err
	}
	counts, deadline := make(map[unique.Handle[string]]uint64), time.Now().Add(catchUpTime)
	for _, index := range n.tags {
		if err := index.addCounts(ctx, span, deadline, counts); err != nil {
			return err
		}
	}
	ranked := ranking(func(yield func(string, uint64) bool) {
		for tag, count := range counts {
			if !yield(tag.Value(), count) {
				return
			}
		}
	}, page.After.position+uint64(page.Limit)+1)
	return page.write(endless, func(from uint64, _, wanted int) (got step, _ error) {
		for _, each := range window(ranked, from, wanted) {
			got.items = append(got.items, tagCount(each))
		}
		if len(got.items) == wanted {
			got.resume = from + uint64(wanted)
			got.beforeLast = got.resume - 1
		}
		return got, nil
	})
}

func (index *tagIndex) addCounts(ctx context.Context, span time.Duration, deadline time.Time, counts map[unique.Handle[string]]uint64) error {
	index.mu.Lock()
	defer index.mu.Unlock()
	state, err := index.shard.State(ctx)
	if err != nil {
		return err
	}
	if state.Epoch != index.epoch {
		index.epoch, index.entries, index.loaded, index.swept = state.Epoch, nil, 0, 0
	}
	counted, err := index.catchUp(ctx, state.Head, deadline)
	if err == nil {
		err = index.loadUses(ctx)
	}
	if err == nil {
		err = index.sweep(ctx, state, counted)
	}
	if err != nil {
		return err
	}
	since := state.Now - span.Milliseconds()
	for _, entry := range slices.Backward(index.entries) {
		if last := len(entry.uses) - 1; last >= 0 && entry.uses[last].time < since {
			break
		}
		for _, use := range entry.uses {
			if use.time >= since {
				counts[use.tag]++
			}
		}
	}
	return nil
}

// catchUp counts towards the head without resting, and returns how far all is counted.
func (index *tagIndex) catchUp(ctx context.Context, head uint64, deadline time.Time) (uint64, error) {
	for {
		at, err := index.network.progress(ctx)
		if err != nil {
			return 0, err
		}
		counted := at.counted[index.number]
		if counted >= head || time.Now().After(deadline) {
			return counted, nil
		}
		if _, err := index.count(ctx, counted, readBytes); err != nil {
			return 0, err
		}
	}
}

// loadUses makes the index hold the entries that Redis does.
func (index *tagIndex) loadUses(ctx context.Context) error {
	for {
		in, err := index.network.run(ctx, progressScript, "uses", Nobody, index.number, index.loaded)
		if err != nil {
			return err
		}
		oldest := in.Number()
		if len(in.Reply) == 0 {
			index.entries = slices.DeleteFunc(index.entries, func(entry tagEntry) bool { return oldest == 0 || entry.through < oldest })
			return nil
		}
		for len(in.Reply) > 0 {
			through := in.Number()
			uses, err := decodeUses(in.Text())
			if err != nil {
				return err
			}
			if len(index.entries) == 0 {
				index.swept = max(index.swept, uses[0].seq) // No earlier removal is about these.
			}
			index.entries, index.loaded = append(index.entries, tagEntry{through, uses}), through
		}
	}
}

// sweep drops the uses that the log's removals withhold. Those after counted
// are read again next time, for the uses that are still to come.
func (index *tagIndex) sweep(ctx context.Context, state storage.State, counted uint64) error {
	// What an expired removal was about is not known, so all before it must go.
	if expired := state.Trimmed(storage.Deletes).Seq; expired > index.swept {
		index.drop(func(u use) bool { return u.seq < expired })
	}
	tombstones := make(status.Tombstones)
	for after := index.swept; after < state.Head && len(index.entries) > 0; {
		batches, through, err := readOn(ctx, index.shard, storage.Deletes, after, readBytes)
		if err != nil {
			return err
		}
		for _, batch := range batches {
			for i := range batch.Events {
				if tombstone, ok := status.TombstoneOf(&batch.Events[i].Event); ok {
					tombstones[tombstone] = batch.Events[i].Seq
				}
			}
		}
		if len(batches) == 0 {
			through = state.Head
		}
		if after = through; len(tombstones) >= maxSwept || len(tombstones) > 0 && after >= state.Head {
			index.drop(func(u use) bool { return u.seq < tombstones.WithheldBefore(u.ref, u.located) })
			clear(tombstones)
		}
	}
	index.swept = max(index.swept, min(counted, state.Head))
	return nil
}

func (index *tagIndex) drop(withheld func(use) bool) {
	for i := range index.entries {
		index.entries[i].uses = slices.DeleteFunc(index.entries[i].uses, withheld)
	}
}
