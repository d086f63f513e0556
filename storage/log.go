package storage

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// formatVersion is the layout of the keys and entries. journal.lua writes it.
	formatVersion = "1"
	metaKey       = prefix + "meta"
	trimEvery     = time.Second
	// trimSlack is the part of the byte budget that trimming frees beyond
	// need, so that a full log is not trimmed after every entry.
	trimSlack = 64
)

// Retention bounds what ingest adds to Redis.
type Retention struct {
	Age   time.Duration
	Bytes uint64
	// DeleteAge and Deletes bound tombstones, but none goes while its delete is in the log.
	DeleteAge time.Duration
	Deletes   uint64
}

// Log is the ordered history of events, with the tombstones that deletes leave.
type Log struct {
	store     *Store
	retention Retention
	logger    *slog.Logger

	commits chan *commit
	heavy   chan struct{}
	stopped chan struct{}
	written handover
	ids     idSource

	// writer and a count make each entry's nonce.
	writer  string
	entries atomic.Uint64

	sampleMu    sync.Mutex
	sampleEpoch uint64
	sampleKey   []byte
}

// NewLog returns the store's log. It takes events only while Run runs.
func NewLog(store *Store, retention Retention, logger *slog.Logger) *Log {
	return &Log{
		store: store, retention: retention, logger: logger,
		commits: make(chan *commit, maxWaitingCommits),
		heavy:   make(chan struct{}, 1),
		stopped: make(chan struct{}),
		writer:  rand.Text()[:12] + ".",
	}
}

// Run commits events and applies retention until ctx ends.
func (l *Log) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { l.commitLoop(ctx) })
	running.Go(func() { l.trimLoop(ctx) })
	running.Wait()
	close(l.stopped)
}

var trimScript = NewScript(sources, "journal.lua", "trim.lua")

func (l *Log) trimLoop(ctx context.Context) {
	tick := time.NewTicker(trimEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-l.heavy:
		}
		if err := l.Trim(ctx); err != nil {
			l.logger.Debug("retention waits for storage", "error", err)
		}
	}
}

// Trim removes all that is past retention.
func (l *Log) Trim(ctx context.Context) error {
	r := l.retention
	for {
		answer, err := l.store.Run(ctx, trimScript,
			r.Age.Milliseconds(), r.Bytes-r.Bytes/trimSlack, r.DeleteAge.Milliseconds(), r.Deletes)
		if err != nil || answer.Text() != "more" {
			return err
		}
	}
}

// SampleKey returns the secret that keys the sample hash. It changes only when
// Redis loses it, and so is read once for each epoch.
func (l *Log) SampleKey(ctx context.Context, epoch uint64) ([]byte, error) {
	l.sampleMu.Lock()
	key, current := l.sampleKey, l.sampleEpoch == epoch
	l.sampleMu.Unlock()
	if current {
		return key, nil
	}
	key, err := l.store.secret(ctx, "sample")
	if err == nil {
		l.sampleMu.Lock()
		l.sampleKey, l.sampleEpoch = key, epoch
		l.sampleMu.Unlock()
	}
	return key, err
}
