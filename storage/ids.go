package storage

import (
	"context"
	"sync"
	"time"

	"firehose/storage/status"
)

// New ids have the layout of Twitter's: milliseconds since its epoch, then 22
// bits of count. So they sort by time among ids that came from there.
const (
	idEpochMilli = 1288834974657
	idCountBits  = 22
	// A node takes ids from one reserved millisecond for this long.
	idLease = time.Second
)

var idsScript = NewScript(sources, "ids.lua")

// idSource hands out the ids of a millisecond that Redis reserved for this node.
type idSource struct {
	mu        sync.Mutex
	next, end status.ID
	expires   time.Time
}

// NewID returns an id that no node has given out, of a status that belongs in
// the first shard. One node's ids ascend.
func (l *Log) NewID(ctx context.Context) (status.ID, error) {
	for {
		if id, err := l.NewSpreadID(ctx); err != nil || l.shardOf(id).index == 0 {
			return id, err
		}
	}
}

// NewSpreadID is NewID for a status that may go to any shard.
func (l *Log) NewSpreadID(ctx context.Context) (status.ID, error) {
	source := &l.ids
	source.mu.Lock()
	defer source.mu.Unlock()
	if now := time.Now(); source.next == source.end || now.After(source.expires) {
		answer, err := l.store.Run(ctx, idsScript)
		if err != nil {
			return 0, err
		}
		source.next = status.ID(answer.unixMilli()-idEpochMilli) << idCountBits
		source.end, source.expires = source.next+1<<idCountBits, now.Add(idLease)
	}
	source.next++
	return source.next - 1, nil
}
