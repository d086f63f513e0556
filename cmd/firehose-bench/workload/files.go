package workload

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/system"
)

const (
	// The file has the small statuses, which cost a client the most for each byte.
	lineBytes = corpus.StatusBytes + len("\n")
	// rawLines makes a body of about 4 MB, so that the pause between requests counts for little.
	rawLines = 10_000
	// A replay is short, so it can be taken several times.
	tailRounds = 3
)

// FilesResult holds megabytes a second. The commands run on the generator's core.
type FilesResult struct{ Publish, Tail, RawTail float64 }

func megabytesEachSecond(statuses int, took time.Duration) float64 {
	return float64(statuses*lineBytes) / 1e6 / took.Seconds()
}

func (t *trial) writeFile() (path string, statuses int, _ error) {
	path, statuses = filepath.Join(t.firehose.Dir, "statuses.jsonl"), max(2, t.FileBytes/lineBytes)
	file, err := os.Create(path)
	if err != nil {
		return "", 0, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for seq := range statuses {
		_, _ = out.Write(append(t.multilingual().Append(out.AvailableBuffer(), seq), '\n')) // An error sticks.
	}
	// Writing the file back must not fall into a measurement.
	return path, statuses, errors.Join(out.Flush(), file.Sync(), file.Close())
}

// ingestFile posts the file in order without looking at it: every line has the same length.
func ingestFile(ctx context.Context, t *trial) error {
	path, statuses, err := t.writeFile()
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, buffer := time.Now(), make([]byte, rawLines*lineBytes)
	for left := statuses; left > 0 && err == nil; left -= rawLines {
		lines := min(rawLines, left)
		if _, err = io.ReadFull(file, buffer[:lines*lineBytes]); err == nil {
			err = t.firehose.Ingest(ctx, buffer[:lines*lineBytes], system.Receipt{Accepted: lines})
		}
	}
	t.result.Files.Publish = megabytesEachSecond(statuses, time.Since(start))
	return err
}

// publishAndTail publishes the file, and collects the newer half of it again, which retention is sure to have kept.
func publishAndTail(ctx context.Context, t *trial) error {
	path, statuses, err := t.writeFile()
	if err != nil {
		return err
	}
	start := time.Now()
	summary, err := t.firehose.Client(ctx, "publish", path)
	if err != nil {
		return err
	}
	t.result.Files.Publish = megabytesEachSecond(statuses, time.Since(start))
	if !strings.HasPrefix(summary, fmt.Sprintf("%d accepted,", statuses)) {
		return fmt.Errorf("publish did not have all %d statuses accepted: %.2000s", statuses, summary)
	}
	return t.compareTails(ctx, filepath.Join(t.firehose.Dir, "out"), statuses/2)
}

// compareTails has the two ways take turns, and keeps the median of each.
func (t *trial) compareTails(ctx context.Context, dir string, statuses int) error {
	ways := [...]func() error{
		func() error { return t.copyNewest(ctx, dir, statuses) },
		func() error {
			_, err := t.firehose.Client(ctx, "tail", "--out", dir, fmt.Sprintf("--count=-%d", statuses))
			return err
		},
	}
	var times [len(ways)][]time.Duration
	for range tailRounds {
		for i, way := range ways {
			start := time.Now()
			if err := way(); err != nil {
				return err
			}
			times[i] = append(times[i], time.Since(start))
			if err := errors.Join(checkCollected(dir, statuses), os.RemoveAll(dir)); err != nil {
				return err
			}
		}
	}
	t.result.Files.RawTail, t.result.Files.Tail = megabytesEachSecond(statuses, median(times[0])), megabytesEachSecond(statuses, median(times[1]))
	return nil
}

// copyNewest copies statuses to a file as curl would: unparsed and unsynced.
func (t *trial) copyNewest(ctx context.Context, dir string, statuses int) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	body, err := t.firehose.Lines(fmt.Sprintf("%s?count=-%d", system.FirehoseTarget, statuses)).Open(ctx, system.Transport{})
	if err != nil {
		return err
	}
	defer body.Close()
	file, err := os.Create(filepath.Join(dir, "raw.jsonl"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	return errors.Join(err, file.Close())
}

// checkCollected checks that the files in a folder hold a number of statuses in an unbroken row.
func checkCollected(dir string, want int) error {
	entries, err := os.ReadDir(dir)
	var finder corpus.SeqFinder
	count, last := 0, 0
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jsonl" {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		defer file.Close()
		for lines := bufio.NewScanner(file); lines.Scan(); {
			if seq, found := finder.Find(lines.Bytes()); found && count > 0 && seq != last+1 {
				return fmt.Errorf("%s has status %d after %d", entry.Name(), seq, last)
			} else if found {
				count, last = count+1, seq
			}
		}
	}
	if err == nil && count != want {
		err = fmt.Errorf("%d statuses were collected, not %d", count, want)
	}
	return err
}
