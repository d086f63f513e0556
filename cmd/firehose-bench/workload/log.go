package workload

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
)

const (
	// LiveRate statuses a second go to FewReaders during a replay.
	LiveRate = 500
	// timedDeletes of real-shaped statuses are well within a node's own memory.
	timedDeletes = 2000
	deleteBatch  = 100

	needleTarget = filterTarget + "track=" + corpus.Needle
)

// LogResult holds the figures of a log of some length.
type LogResult struct {
	Statuses, RawBytes, StoredBytes int
	Ingest, StartUp                 time.Duration
	Replay                          Replay
	// These are deletes a second.
	OldDeletes, RecentDeletes float64
}

// Replay is how long a replay took, and two parts of it.
type Replay struct{ Whole, FirstTenth, LastTenth time.Duration }

// measureLog fills a log once, since that is slow, and takes every figure from it.
// The restart leaves those statuses in Redis alone.
func (t *trial) measureLog(ctx context.Context, length int) error {
	figures, old := &t.result.Log, t.real()
	err := t.fill(ctx, length)
	if err != nil {
		return err
	}
	if figures.StartUp, err = t.firehose.Restart(ctx); err != nil {
		return err
	}
	history := t.firehose.Lines(needleTarget + "&cursor=oldest&end_time=" + time.Now().UTC().Format(time.RFC3339Nano))
	if figures.Replay, err = replay(ctx, history, length); err != nil {
		return err
	}
	if figures.OldDeletes, err = t.timeDeletes(ctx, old, length); err != nil {
		return err
	}
	recent := old.Sequel()
	if err := t.ingest(ctx, recent, timedDeletes); err != nil {
		return err
	}
	if figures.RecentDeletes, err = t.timeDeletes(ctx, recent, timedDeletes); err != nil {
		return err
	}

	if err := t.connect(ctx, recent.Sequel(), t.plainStreams(FewReaders)); err != nil {
		return err
	}
	return t.drive(ctx, func(ctx context.Context, rig *load.Rig, duration time.Duration, warmUp bool) (load.Run, error) {
		var replayer errgroup.Group
		replayer.Go(func() (err error) {
			for start := time.Now(); !warmUp && err == nil && time.Since(start) < duration; {
				_, err = replay(ctx, history, length)
			}
			return err
		})
		run, err := rig.Pace(ctx, LiveRate, duration)
		return run, errors.Join(err, replayer.Wait())
	})
}

func (t *trial) fill(ctx context.Context, length int) error {
	figures, statuses := &t.result.Log, t.real()
	before, err := t.firehose.StoredBytes(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := t.ingest(ctx, statuses, length); err != nil {
		return err
	}
	figures.Ingest = time.Since(start)
	after, err := t.firehose.StoredBytes(ctx)
	figures.Statuses, figures.StoredBytes = length, after-before
	var status []byte
	for seq := range length {
		status = statuses.Append(status[:0], seq)
		figures.RawBytes += len(status)
	}
	return err
}

func (t *trial) ingest(ctx context.Context, statuses *corpus.Corpus, count int) error {
	publisher, err := t.server.Publisher(ctx, statuses)
	for first := 0; first < count && err == nil; first += ingestWindow.Batch {
		err = publisher.Publish(first, min(count, first+ingestWindow.Batch))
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

// timeDeletes deletes statuses from all over the first count, and returns how many a
// second reached a stream, which must bring them in order.
func (t *trial) timeDeletes(ctx context.Context, statuses *corpus.Corpus, count int) (float64, error) {
	var seqs []int
	needles := corpus.Needles()
	for _, seq := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		if _, needle := needles.Rank(seq); !needle && !corpus.Doomed(seq) && len(seqs) < timedDeletes {
			seqs = append(seqs, seq)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	// A filter that is open makes the server look at each original.
	filtered, err := t.firehose.Lines(needleTarget).Open(ctx, system.Transport{})
	if err != nil {
		return 0, err
	}
	defer filtered.Close()
	deletes, err := t.firehose.Lines(firehoseTarget).Open(ctx, system.Transport{})
	if err != nil {
		return 0, err
	}
	defer deletes.Close()
	start := time.Now()
	group.Go(func() error { return t.firehose.Delete(ctx, statuses, seqs, deleteBatch) })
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
