package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

// archived returns the whole lines of an archive, which may be in the middle of a write.
func archived(t *testing.T, dir string) (messages []apitest.Message) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "2*.jsonl*"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if filepath.Ext(path) == ".zst" {
			decoder, _ := zstd.NewReader(strings.NewReader(string(text)))
			text, _ = io.ReadAll(decoder)
			decoder.Close()
		}
		for line := range strings.Lines(string(text)) {
			if json, whole := strings.CutSuffix(line, "\n"); whole {
				messages = append(messages, apitest.Message{JSON: json})
			}
		}
	}
	return messages
}

func TestTailToAPipePrintsTheLogsEntriesAsTheyCome(t *testing.T) {
	s := serve(t)
	inBox := func(line string) string { return apitest.Embed(line, "coordinates", `{"coordinates":[-5,40]}`) }
	s.Ingest(apitest.Status(1, "flat white"), apitest.Status(2, "tea"), inBox(apitest.Status(3, "water")))
	run := s.command("tail", "--track", "white flat,latte", "--track", "mocha", "--locations", "-10,35,30,60", "--cursor", "oldest", "--gzip").start()
	run.await(`"water"`)
	s.restart(syscall.SIGTERM)
	s.Ingest(apitest.Delete(2), apitest.Status(4, "Mocha"), apitest.Delete(1))
	run.await(`"delete"`)
	var got []apitest.Message
	code := run.stop(os.Interrupt)
	for line := range strings.Lines(run.stdout.String()) {
		got = append(got, apitest.Message{JSON: line})
	}
	if labels := apitest.Labels(got); code != 0 || !slices.Equal(labels, []string{"1", "3", "4", "-1"}) || strings.Contains(run.stdout.String(), "\r") {
		t.Errorf("tail exited with %d after %v", code, labels)
	}
}

func TestAnArchiveHoldsEachEventOnceAcrossKillsOfEitherSide(t *testing.T) {
	s, dice := serve(t, "--heartbeat", "100ms"), rand.New(rand.NewPCG(9, 10))
	dirs := []string{t.TempDir(), t.TempDir()}
	tail := func(which int, more ...string) *process {
		return s.command(append([]string{"tail", "--out", dirs[which], fmt.Sprint("--compress=", which == 1)}, more...)...)
	}
	// An archive that starts now must remember where that was, though it has no event yet.
	runs := []*process{tail(0).start(), tail(1).start()}
	for _, run := range runs {
		run.await("collecting")
		run.stop(syscall.SIGKILL)
	}
	for round, id := 0, 0; round < 6; round++ {
		var lines []string
		for range 300 {
			id++
			lines = append(lines, apitest.Status(id, strings.Repeat("tea ", dice.IntN(500))))
		}
		s.Ingest(lines[:150]...)
		for which := range runs {
			runs[which] = tail(which).start()
		}
		runs[round%2].await("collecting")
		if round == 3 {
			s.restart(syscall.SIGKILL)
		}
		s.Ingest(append(lines[150:], apitest.Delete(1_000_000+id))...)
		if round == 3 {
			redistest.Eventually(t, "both have reconnected", func() bool { return len(archived(t, dirs[0])) == id+4 && len(archived(t, dirs[1])) == id+4 })
		}
		for _, run := range runs {
			if run.stop(syscall.SIGKILL); run.ProcessState.Exited() {
				t.Fatalf("tail ended by itself: %s", run.stderr.String())
			}
		}
	}
	want := s.Replay(firehosePath)
	for which, dir := range dirs {
		tail(which, "--live=false").succeed()
		if got := archived(t, dir); !slices.Equal(got, want) {
			t.Errorf("archive %d holds %d events, want each of %d once and in order", which, len(got), len(want))
		}
	}
}

func TestScrubRemovesEveryCopyAndSaysWhenItCannotKnow(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	secret := apitest.Status(1, "secret")
	s.Ingest(secret, apitest.Embed(apitest.StatusBy(8, 2, "RT secret"), "retweeted_status", secret), apitest.Embed(apitest.StatusBy(8, 3, "look"), "quoted_status", secret))
	s.command("tail", "--out", dir, "--compress", "--cursor", "oldest", "--live=false").succeed()
	s.Ingest(apitest.Delete(1))
	if got := s.command("tail", "--scrub", dir).succeed(); got != "2 statuses removed, 1 quotes cut, 1 files rewritten\n" {
		t.Errorf("the scrub said %q", got)
	}
	if got := archived(t, dir); len(got) != 1 || strings.Contains(got[0].JSON, "secret") {
		t.Errorf("the archive holds %v", got)
	}

	s.Ingest(apitest.Delete(3))
	s.flags = []string{"--retention", "1s", "--delete-retention", "1s"}
	s.restart(syscall.SIGTERM)
	redistest.Eventually(t, "the deletes are trimmed", func() bool { return len(s.Replay("/1.1/statuses/deletes.json")) == 0 })
	if got := s.command("tail", "--scrub", dir).fail(); !strings.Contains(got, "no longer reaches back to the last scrub") {
		t.Errorf("the scrub said %q", got)
	}
}
