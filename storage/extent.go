package storage

import (
	"context"
	"math"
	"time"
)

// maxClockSkew is how far the clocks of a Cluster's servers may be apart.
const maxClockSkew = time.Minute

// Extent is the state of each shard.
type Extent []State

// Extent asks Redis for the state of every shard.
func (l *Log) Extent(ctx context.Context) (Extent, error) {
	extent := make(Extent, len(l.shards))
	return extent, l.each(func(shard *Shard) (err error) {
		extent[shard.index], err = shard.State(ctx)
		return err
	})
}

// SharedExtent is Extent for callers that come in crowds. One reading serves
// all who have asked before it began, so they must not change it.
func (l *Log) SharedExtent(ctx context.Context) (extent Extent, err error) {
	err = l.extents.do(ctx, &extent, func(ctx context.Context, waiting []*Extent) (int, error) {
		shared, err := l.Extent(ctx)
		for _, answer := range waiting {
			*answer = shared
		}
		return len(waiting), err
	})
	return extent, err
}

// Cursor returns the cursor at the sequence number that seq picks in each shard.
func (e Extent) Cursor(seq func(State) uint64) Cursor {
	cursor := make(Cursor, len(e))
	for i, state := range e {
		cursor[i] = state.At(seq(state))
	}
	return cursor
}

// Head returns the cursor after the last event.
func (e Extent) Head() Cursor { return e.Cursor(func(s State) uint64 { return s.Head }) }

// Horizon returns a time, in Unix milliseconds, before which a tombstone has
// nothing left to hide in any shard: an event is checked against earlier
// tombstones as it is logged.
func (e Extent) Horizon() int64 {
	oldest := int64(math.MaxInt64)
	for _, state := range e {
		if state.Head > state.log.Seq {
			oldest = min(oldest, state.log.Time)
		}
		oldest = min(oldest, state.Now)
	}
	return oldest - maxClockSkew.Milliseconds()
}
