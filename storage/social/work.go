package social

import (
	"context"
	"slices"
	"sync"
	"time"

	"firehose/storage"
	"firehose/storage/status"
)

const (
	// pollEvery is how soon a node finds new events, and jobs that another node left.
	pollEvery = time.Second
	// passRest lets a status through Redis to its streams between two passes.
	passRest = 2 * time.Millisecond
	// Reading the log rests many times as long as it works, so that a burst of
	// ingest has the processor. Only a lasting lag makes it rest less.
	restFactor        = 32
	laggingRestFactor = 4
	lastingLag        = 30 * time.Second
	// readBytes is about how much of the log one step reads.
	readBytes = 256 << 10
	// quietBytes is that for counting in the background, where a step must not hold up a live status.
	quietBytes = 32 << 10
	// maxAbsorbed bounds the removals in one script, each of which may erase a status.
	maxAbsorbed = 200
)

var (
	workScript     = newScript("edges.lua", "erase.lua", "work.lua").Changing(storage.SocialPart)
	progressScript = storage.NewScript(sources, "model.lua", "progress.lua", "dispatch.lua")
)

// Run does jobs and follows the log until ctx ends. Any number of nodes may.
func (n *Network) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { n.workLoop(ctx) })
	running.Go(func() { n.followLoop(ctx) })
	running.Wait()
}

// Backlog is how many jobs were waiting when this node last looked.
func (n *Network) Backlog() uint64 { return n.backlog.Load() }

func (n *Network) wake() {
	select {
	case n.queued <- struct{}{}:
	default:
	}
}

func (n *Network) workLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.queued:
		}
		left, err := read((*reader).Number)(n.run(ctx, workScript, "pass", Nobody))
		if err != nil {
			n.logger.Debug("social jobs wait for storage", "error", err)
			continue // followLoop tries again.
		}
		if n.backlog.Store(left); left > 0 {
			time.Sleep(passRest)
			n.wake()
		}
	}
}

// progress is the work that Redis holds: jobs, and how far each reader of the log has come.
type progress struct {
	// Posted statuses, their deletes and all notices are in the first shard, so absorbed is about that alone.
	jobs, absorbed uint64
	counted        []uint64
	// inUse is false until there is a user or the ranking is asked for. Till then no hashtag is counted.
	inUse bool
}

func (n *Network) progress(ctx context.Context) (progress, error) {
	return read(func(in *reader) progress {
		at := progress{jobs: in.Number(), inUse: in.flag(), absorbed: in.Number()}
		for len(in.Reply) > 0 {
			at.counted = append(at.counted, in.Number())
		}
		return at
	})(n.run(ctx, progressScript, "progress", Nobody, len(n.tags)))
}

func (n *Network) followLoop(ctx context.Context) {
	for level := time.Now(); ; {
		started, rest := time.Now(), pollEvery
		switch more, err := n.follow(ctx); {
		case err != nil:
			n.logger.Debug("rankings wait for storage", "error", err)
		case !more:
			level = started
		case started.Sub(level) < lastingLag:
			rest = min(rest, restFactor*time.Since(started))
		default:
			rest = min(rest, laggingRestFactor*time.Since(started))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

// follow takes a step with each reader of the log, and reports whether either is still behind.
func (n *Network) follow(ctx context.Context) (more bool, err error) {
	at, err := n.progress(ctx)
	if err != nil {
		return false, err
	}
	if n.backlog.Store(at.jobs); at.jobs > 0 {
		n.wake()
	}
	extent, err := n.log.Extent(ctx)
	if err == nil && at.absorbed < extent[0].Head {
		at.absorbed, err = n.absorb(ctx, at.absorbed)
	}
	more = at.absorbed < extent[0].Head
	for i := 0; i < len(extent) && at.inUse && err == nil; i++ {
		if at.counted[i] < extent[i].Head {
			at.counted[i], err = n.tags[i].count(ctx, at.counted[i], quietBytes)
		}
		more = more || at.counted[i] < extent[i].Head
	}
	return more, err
}

// readOn returns some of a journal's events after a sequence number, and how far that has come.
func readOn(ctx context.Context, shard *storage.Shard, journal storage.Journal, after uint64, bytes int) (_ []*storage.Batch, through uint64, _ error) {
	batches, state, err := shard.Read(ctx, journal, after, bytes)
	if len(batches) == 0 {
		return nil, state.Head, err
	}
	return batches, batches[len(batches)-1].Last, err
}

// absorb applies ingested deletes and notices to what was posted here. Reads obey
// their tombstones at once, but those expire, and a posted status does not.
func (n *Network) absorb(ctx context.Context, after uint64) (uint64, error) {
	batches, through, err := readOn(ctx, n.log.Shards()[0], storage.Deletes, after, readBytes)
	if err != nil {
		return after, err
	}
	var removals []any
	for _, batch := range batches {
		for i := range batch.Events {
			switch event := &batch.Events[i]; event.Kind {
			case status.KindDelete:
				removals = append(removals, "delete", event.ID, batch.Last)
			case status.KindUserDelete:
				removals = append(removals, "user_delete", event.Author, batch.Last)
			case status.KindUserProtect, status.KindScrubGeo:
				removals = append(removals, "withhold", event.Author, batch.Last)
			}
		}
	}
	for some := range slices.Chunk(removals, 3*maxAbsorbed) {
		if _, err := n.run(ctx, workScript, "absorb", Nobody, append([]any{after}, some...)...); err != nil {
			return after, err
		}
	}
	_, err = n.run(ctx, workScript, "absorb", Nobody, through)
	return through, err
}
