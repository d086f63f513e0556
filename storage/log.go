package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"math/bits"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"firehose/storage/status"
)

const (
	// formatVersion is the layout of the keys and entries. journal.lua writes it.
	formatVersion = "1"
	metaKey       = prefix + "meta"

	// MaxShards keeps a cursor, which is in every message, below a kilobyte.
	MaxShards = 64
)

// Log is the ordered history of events, with the tombstones that deletes leave.
// It has one shard or more. A status and its delete share a shard, and order
// holds within a shard.
type Log struct {
	store     *Store
	shards    []*Shard
	retention Retention
	logger    *slog.Logger
	ids       idSource
	extents   queue[*Extent]

	// writer and a count make each entry's nonce.
	writer  string
	entries atomic.Uint64

	sampleMu    sync.Mutex
	sampleEpoch uint64
	sampleKey   []byte
}

// Shard is one ordered part of the log. Its keys share a hash tag, so a Cluster keeps them together.
type Shard struct {
	log    *Log
	store  *Store
	index  int
	prefix string

	commits   queue[*commit]
	timeReads queue[*timeRead]
	heavy     chan struct{}
	written   handover
}

// OpenLog returns the store's log, and refuses a number of shards other than
// the one that it was created with.
func OpenLog(ctx context.Context, store *Store, shards int, retention Retention, logger *slog.Logger) (*Log, error) {
	if shards < 1 || shards > MaxShards {
		return nil, fmt.Errorf("--shards must be from 1 to %d", MaxShards)
	}
	l := &Log{store: store, retention: retention, logger: logger, writer: rand.Text()[:12] + "."}
	for i := range shards {
		l.shards = append(l.shards, &Shard{log: l, store: store, index: i, prefix: shardPrefix(i), heavy: make(chan struct{}, 1)})
	}
	return l, l.claimShards(ctx)
}

func shardPrefix(index int) string { return "firehose:{" + strconv.Itoa(index) + "}:" }

// claimShards records the number of shards unless Redis has one, which must then be the same.
func (l *Log) claimShards(ctx context.Context) error {
	own := strconv.Itoa(len(l.shards))
	recorded, err := l.store.setting(ctx, "shards", func() string { return own })
	if err == nil && recorded != own {
		return fmt.Errorf("the log has %s shards, and that cannot change: start this node with --shards %s, not %s", recorded, recorded, own)
	}
	return err
}

// Shards returns the log's shards, in the order of a cursor's positions.
func (l *Log) Shards() []*Shard { return l.shards }

// shardOf spreads ids evenly, however they were made. Stored data depends on it.
func (l *Log) shardOf(id status.ID) *Shard {
	x := uint64(id)
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	index, _ := bits.Mul64(x^x>>33, uint64(len(l.shards)))
	return l.shards[index]
}

// each calls visit for all shards at once, and returns when all have.
func (l *Log) each(visit func(*Shard) error) error {
	if len(l.shards) == 1 {
		return visit(l.shards[0])
	}
	var visiting errgroup.Group
	for _, shard := range l.shards {
		visiting.Go(func() error { return visit(shard) })
	}
	return visiting.Wait()
}

// Run applies retention until ctx ends.
func (l *Log) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, shard := range l.shards {
		running.Go(func() { shard.trimLoop(ctx) })
	}
	running.Wait()
}

// SampleKey returns the secret that keys the sample hash. It changes only when
// Redis loses it, and so is read once for each epoch of the first shard.
func (l *Log) SampleKey(ctx context.Context, extent Extent) ([]byte, error) {
	l.sampleMu.Lock()
	key, current := l.sampleKey, l.sampleEpoch == extent[0].Epoch
	l.sampleMu.Unlock()
	if current {
		return key, nil
	}
	key, err := l.store.secret(ctx, "sample")
	if err == nil {
		l.sampleMu.Lock()
		l.sampleKey, l.sampleEpoch = key, extent[0].Epoch
		l.sampleMu.Unlock()
	}
	return key, err
}
