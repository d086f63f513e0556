// Package files measures publish and tail --out against the raw HTTP interface on the same data.
//
// The commands run as a user would run them, on the generator's core. The
// statuses are the corpus's small ones, which cost a client the most for each byte.
package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/system"
)

const (
	// Name stands for both workloads in a list of them.
	Name = "files"

	lineBytes = corpus.StatusBytes + len("\n")
	// A replay is short, so it can be taken several times.
	tailRounds = 3
	// target is the least share of the raw interface's speed.
	target = 0.5
	// timeout bounds the whole, so that no server can hang the run.
	timeout = 10 * time.Minute
)

// Comparison is how long the same statuses took each way.
type Comparison struct {
	Statuses     int
	Raw, Command time.Duration
}

// Result holds both workloads.
type Result struct {
	Publish, Tail Comparison
}

// Measure publishes a file of about size bytes, and collects the newer half of
// it again, which retention is sure to have kept. Any status lost or doubled is an error.
func Measure(ctx context.Context, config system.Config, seed uint64, size int64) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "firehose-bench-files-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	path, statuses := filepath.Join(dir, "statuses.jsonl"), max(2, int(size)/lineBytes)
	if err := writeStatuses(path, corpus.Multilingual(seed), statuses); err != nil {
		return result, err
	}

	result.Publish.Statuses, result.Tail.Statuses = statuses, statuses/2
	err = onFreshServer(ctx, config, func(s server) (err error) {
		result.Publish.Raw, err = timed(func() error { return s.ingestRaw(ctx, path, statuses) })
		return err
	})
	if err != nil {
		return result, err
	}
	err = onFreshServer(ctx, config, func(s server) (err error) {
		if result.Publish.Command, err = timed(func() error { return s.publish(ctx, path, statuses) }); err != nil {
			return err
		}
		return s.compareTails(ctx, filepath.Join(dir, "out"), &result.Tail)
	})
	return result, err
}

func writeStatuses(path string, statuses *corpus.Corpus, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for seq := range count {
		_, _ = out.Write(append(statuses.Append(out.AvailableBuffer(), seq), '\n')) // An error sticks.
	}
	// Writing the file back must not fall into a measurement.
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// server is a running firehose, and the binary to talk to it with.
type server struct {
	binary, url string
	token       system.Token
}

func onFreshServer(ctx context.Context, config system.Config, work func(server) error) error {
	started, err := config.Start(ctx, system.Firehose)
	if err != nil {
		return err
	}
	defer started.Stop()
	firehose := started.(*system.FirehoseServer)
	token, err := firehose.CreateToken(ctx, Name, "firehose,publish")
	if err != nil {
		return err
	}
	return work(server{config.Firehose, "http://" + firehose.Address.String(), token})
}

func (s server) run(ctx context.Context, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, s.binary, append(arguments, "--url", s.url, "--retry-for", "10s")...)
	command.Env = []string{"FIREHOSE_TOKEN=" + string(s.token)}
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("firehose %s: %w: %.2000s", arguments[0], err, output)
	}
	return string(output), err
}

func (s server) publish(ctx context.Context, path string, statuses int) error {
	summary, err := s.run(ctx, "publish", path)
	if err == nil && !strings.HasPrefix(summary, fmt.Sprintf("%d accepted,", statuses)) {
		err = fmt.Errorf("publish did not have all %d statuses accepted: %.2000s", statuses, summary)
	}
	return err
}

// compareTails has the two ways take turns, and keeps the median of each.
func (s server) compareTails(ctx context.Context, dir string, into *Comparison) error {
	ways := [...]func() error{
		func() error { return s.replayRaw(ctx, dir, into.Statuses) },
		func() error {
			_, err := s.run(ctx, "tail", "--out", dir, fmt.Sprintf("--count=-%d", into.Statuses))
			return err
		},
	}
	var times [len(ways)][]time.Duration
	for range tailRounds {
		for i, way := range ways {
			took, err := timed(way)
			if err == nil {
				err = checkCollected(dir, into.Statuses)
			}
			if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	into.Raw, into.Command = median(times[0]), median(times[1])
	return nil
}

func median(of []time.Duration) time.Duration { return slices.Sorted(slices.Values(of))[len(of)/2] }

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

// Markdown returns the table.
func (r Result) Markdown() string {
	return "| Files, MB/s | Command | Raw HTTP | Result | Target | Met |\n| --- | --- | --- | --- | --- | --- |\n" +
		r.Publish.row("publish") + r.Tail.row("tail --out")
}

func (c Comparison) row(command string) string {
	megabytes, share, met := float64(c.Statuses*lineBytes)/1e6, c.Raw.Seconds()/c.Command.Seconds(), "yes"
	if share < target {
		met = "**no**"
	}
	return fmt.Sprintf("| `%s`, %.0f MB | %.1f | %.1f | %.2fx | ≥ %gx | %s |\n",
		command, megabytes, megabytes/c.Command.Seconds(), megabytes/c.Raw.Seconds(), share, target, met)
}
