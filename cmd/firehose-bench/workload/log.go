package workload

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/system"
)

const (
	// LiveRate statuses a second go to FewReaders during a replay, and during deletes.
	LiveRate = 500

	shortLogStatuses = 10_000
	// expendable statuses lead a full log. They are more than retention trims before the last replay has begun.
	expendable = 40_000
	restarts   = 3

	// timedDeletes of real-shaped statuses are well within a node's own memory.
	timedDeletes = 2000
	deleteBatch  = 100

	needleTarget = system.FilterTarget + "track=" + corpus.Needle
)

// LogResult holds the figures of a log of some length. The Run beside it is that during replays.
type LogResult struct {
	// Statuses were taken in during Ingest, and are what a replay reads.
	Statuses, RawBytes, StoredBytes int
	Ingest, StartUp                 time.Duration
	Replay                          Replay
	// These are deletes a second.
	OldDeletes, RecentDeletes float64
	// DeletingP99 is that of live deliveries while old statuses are deleted.
	DeletingP99 time.Duration
}

// Replay is how long a replay took, and two parts of it.
type Replay struct{ Whole, FirstTenth, LastTenth time.Duration }

// measureLog fills a log once, since that is slow, and takes every figure from it. A length
// of 0 fills it until retention trims. The restarts leave those statuses in Redis alone.
func (t *trial) measureLog(ctx context.Context, length int) error {
	figures, old := &t.result.Log, t.real().Sequel()
	if length == 0 {
		if err := t.ingest(ctx, t.real(), expendable, ingestWindow.Batch); err != nil {
			return err
		}
	}
	cursor, err := t.firehose.Head(ctx)
	if err != nil {
		return err
	}
	if err := t.fill(ctx, old, length); err != nil {
		return err
	}
	if figures.StartUp, err = medianTime(0, restarts, func() error { return t.firehose.Restart(ctx) }); err != nil {
		return err
	}
	history := t.firehose.Lines(needleTarget + "&cursor=" + cursor + "&end_time=" + time.Now().UTC().Format(time.RFC3339Nano))
	if figures.Replay, err = replay(ctx, history, figures.Statuses); err != nil {
		return err
	}

	// A full log's oldest statuses are left out, since retention may take them first.
	victims, recent := deletable(figures.Statuses/4, figures.Statuses), old.Sequel()
	if figures.OldDeletes, err = t.timeDeletes(ctx, old, victims[:timedDeletes]); err != nil {
		return err
	}
	if err := t.ingest(ctx, recent, timedDeletes, ingestWindow.Batch); err != nil {
		return err
	}
	if figures.RecentDeletes, err = t.timeDeletes(ctx, recent, deletable(0, timedDeletes)); err != nil {
		return err
	}

	if err := t.connect(ctx, recent.Sequel(), t.plainStreams(FewReaders)); err != nil {
		return err
	}
	err = t.drive(ctx, paceDuring(LiveRate, func(ctx context.Context) (err error) {
		for start := time.Now(); err == nil && time.Since(start) < t.duration; {
			_, err = replay(ctx, history, figures.Statuses)
		}
		return err
	}))
	if err != nil || t.result.Stalled {
		return err
	}
	run, err := t.rig.PaceDuring(ctx, LiveRate, func(ctx context.Context) error { return t.keepDeleting(ctx, old, victims[timedDeletes:]) })
	figures.DeletingP99, t.result.Stalled = run.P99, run.Stalled
	return err
}

// fill publishes length statuses or, if that is 0, as many as it takes for retention to trim.
func (t *trial) fill(ctx context.Context, statuses *corpus.Corpus, length int) error {
	figures := &t.result.Log
	publisher, err := t.server.Publisher(ctx, statuses)
	if err != nil {
		return err
	}
	before, err := t.firehose.Stored(ctx)
	now := before
	for err == nil && !now.Trimmed && (length == 0 || figures.Statuses < length) {
		start, first := time.Now(), figures.Statuses
		figures.Statuses = min(first+ingestWindow.Batch, cmp.Or(length, math.MaxInt))
		if err := publisher.Publish(first, figures.Statuses); err != nil {
			return err
		}
		figures.Ingest += time.Since(start)
		now, err = t.firehose.Stored(ctx)
		figures.StoredBytes = max(figures.StoredBytes, now.Bytes-before.Bytes)
	}
	if now.Trimmed && length > 0 {
		return fmt.Errorf("retention keeps only about %d statuses: leave out --log-statuses for a full log", figures.Statuses)
	}
	var status []byte
	for seq := range figures.Statuses {
		status = statuses.Append(status[:0], seq)
		figures.RawBytes += len(status)
	}
	// A rewrite would share the core with whatever is timed first.
	for ; err == nil && now.Rewriting; now, err = t.firehose.Stored(ctx) {
		time.Sleep(idleSettle)
	}
	return err
}

func (t *trial) ingest(ctx context.Context, statuses *corpus.Corpus, count, batch int) error {
	publisher, err := t.server.Publisher(ctx, statuses)
	for first := 0; first < count && err == nil; first += batch {
		err = publisher.Publish(first, min(count, first+batch))
	}
	return err
}

// replay reads the needles among the first statuses of the log, and checks them.
func replay(ctx context.Context, history system.Request, length int) (took Replay, _ error) {
	start := time.Now()
	body, err := history.Open(ctx, system.Transport{})
	if err != nil {
		return took, err
	}
	defer body.Close()
	checker, lines := check.Checker{Owed: corpus.Needles()}, bufio.NewScanner(body)
	var beforeLastTenth time.Duration
	for lines.Scan() {
		seq, delivered := checker.Receive(lines.Bytes(), length)
		if delivered && seq >= length/10 {
			took.FirstTenth = cmp.Or(took.FirstTenth, time.Since(start))
		}
		if delivered && seq >= length-length/10 {
			beforeLastTenth = cmp.Or(beforeLastTenth, time.Since(start))
		}
	}
	took.Whole = time.Since(start)
	took.LastTenth = took.Whole - beforeLastTenth
	if faults := checker.Faults(length); faults != (check.Faults{}) {
		return took, errors.Join(fmt.Errorf("a replay had %v", faults), lines.Err())
	}
	return took, lines.Err()
}

// deletable shuffles the statuses from first up to end that are neither needles nor deleted already.
func deletable(first, end int) (seqs []int) {
	needles := corpus.Needles()
	for _, offset := range rand.New(rand.NewPCG(1, 1)).Perm(end - first) {
		if _, needle := needles.Rank(first + offset); !needle && !corpus.Doomed(first+offset) {
			seqs = append(seqs, first+offset)
		}
	}
	return seqs
}

// keepDeleting deletes statuses for the bench's duration, or until none is left.
func (t *trial) keepDeleting(ctx context.Context, statuses *corpus.Corpus, seqs []int) error {
	filtered, err := t.firehose.Lines(needleTarget).Open(ctx, system.Transport{})
	if err != nil {
		return err
	}
	defer filtered.Close()
	start := time.Now()
	for batch := range slices.Chunk(seqs, deleteBatch) {
		if err = t.firehose.Delete(ctx, statuses, batch); err != nil || time.Since(start) >= t.duration {
			break
		}
	}
	return err
}

// timeDeletes returns how many deletes a second reached a filtered stream, which must bring them in order.
func (t *trial) timeDeletes(ctx context.Context, statuses *corpus.Corpus, seqs []int) (float64, error) {
	group, ctx := errgroup.WithContext(ctx)
	// This filter takes all of them, and the server must look at each original to know.
	deletes, err := t.firehose.Lines(system.FilterTarget+"rule=-"+corpus.Needle).Open(ctx, system.Transport{})
	if err != nil {
		return 0, err
	}
	defer deletes.Close()
	start := time.Now()
	group.Go(func() error {
		for batch := range slices.Chunk(seqs, deleteBatch) {
			if err := t.firehose.Delete(ctx, statuses, batch); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error { return expectDeletes(deletes, statuses, seqs) })
	err = group.Wait()
	return float64(len(seqs)) / time.Since(start).Seconds(), err
}

func expectDeletes(stream io.Reader, statuses *corpus.Corpus, seqs []int) error {
	for lines := bufio.NewScanner(stream); len(seqs) > 0; {
		if !lines.Scan() {
			return errors.Join(fmt.Errorf("%d deletes were not delivered", len(seqs)), lines.Err())
		}
		if id := gjson.GetBytes(lines.Bytes(), "delete.status.id_str"); id.Exists() {
			if want := statuses.ID(seqs[0]); id.Int() != want {
				return fmt.Errorf("the delete of %s came in place of that of %d", id.Str, want)
			}
			seqs = seqs[1:]
		}
	}
	return nil
}
