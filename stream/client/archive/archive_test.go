package archive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
	"firehose/stream/client"
)

const firehosePath = "/1.1/statuses/firehose.json"

var noon = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clientOf(node *apitest.Node) *client.Client {
	return &client.Client{URL: node.URL, Token: node.Token, HTTP: node.HTTP}
}

// collectorOf collects from the oldest event to the head, at noon.
func collectorOf(node *apitest.Node, dir string, compress bool) *Collector {
	return &Collector{
		Client: clientOf(node), Dir: dir, Compress: compress, clock: func() time.Time { return noon }, commitEvery: 10 * time.Millisecond,
		Stream: client.Stream{Cursor: client.Oldest, Params: url.Values{"live": {"false"}, "on_gap": {"skip"}}},
	}
}

func (c *Collector) tracking(word string) *Collector {
	c.Stream.Route = client.Filter
	c.Stream.Params.Set("track", word)
	return c
}

func ingestStatuses(node *apitest.Node, first, last int) {
	var lines []string
	for id := first; id <= last; id++ {
		lines = append(lines, apitest.Status(id, "tea"))
	}
	node.Ingest(lines...)
}

func onDisk(t *testing.T, dir string) (messages []apitest.Message) {
	t.Helper()
	names, err := folder(dir).files()
	must(t, err)
	for _, name := range names {
		must(t, folder(dir).eachLine(name, func(line []byte) error {
			messages = append(messages, apitest.Message{JSON: string(line)})
			return nil
		}))
	}
	return messages
}

func expectOnDisk(t *testing.T, dir, labels string) {
	t.Helper()
	if got := strings.Join(apitest.Labels(onDisk(t, dir)), " "); got != labels {
		t.Fatalf("the archive holds %s, want %s", got, labels)
	}
}

// A crash leaves an older manifest, or none, and any part of what was written since, perhaps with zeros after it.
func TestEveryEventIsOnDiskOnceWhateverACrashLeaves(t *testing.T) {
	node := apitest.Start(t)
	type stage struct{ manifest, events []byte }
	names := map[bool]string{false: "2027-03-01T12.jsonl", true: "2027-03-01T12.jsonl.zst"}
	dirs, stages := map[bool]string{false: t.TempDir(), true: t.TempDir()}, map[bool][]stage{}
	for round := range 4 {
		ingestStatuses(node, round*5+1, round*5+5)
		for compress, dir := range dirs {
			must(t, collectorOf(node, dir, compress).Collect(t.Context()))
			manifest, _ := os.ReadFile(filepath.Join(dir, manifestName))
			events, _ := os.ReadFile(filepath.Join(dir, names[compress]))
			stages[compress] = append(stages[compress], stage{manifest, events})
		}
	}
	want, dice := node.Replay(firehosePath), rand.New(rand.NewPCG(5, 6))
	for trial := range 40 {
		compress, dir := trial%2 == 0, t.TempDir()
		events := stages[compress][3].events
		events = slices.Concat(events[:dice.IntN(len(events)+1)], make([]byte, dice.IntN(2)*20))
		must(t, os.WriteFile(filepath.Join(dir, names[compress]), events, 0o600))
		if stage := dice.IntN(5); stage < 4 && (len(events) >= len(stages[compress][stage].events)+20 || len(events) < len(stages[compress][stage].events)) {
			must(t, os.WriteFile(filepath.Join(dir, manifestName), stages[compress][stage].manifest, 0o600))
		}
		must(t, collectorOf(node, dir, dice.IntN(2) == 0).Collect(t.Context()))
		if got := onDisk(t, dir); !slices.Equal(got, want) {
			t.Fatalf("trial %d: got %v", trial, apitest.Labels(got))
		}
	}
}

func TestDamageIsSetAsideAndFetchedAgain(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	ingestStatuses(node, 1, 3)
	lines := node.Replay(firehosePath)
	must(t, os.WriteFile(filepath.Join(dir, "2027-03-01T12.jsonl"), []byte(lines[0].JSON+"\nscribble\n"+lines[2].JSON+"\n"), 0o600))
	collector, told := collectorOf(node, dir, false), ""
	collector.OnRepair = func(message string) { told = message }
	must(t, collector.Collect(t.Context()))
	expectOnDisk(t, dir, "1 2 3")
	aside := fmt.Sprintf("2027-03-01T12.jsonl.%d.damaged", len(lines[0].JSON)+1)
	if kept, _ := os.ReadFile(filepath.Join(dir, aside)); string(kept) != "scribble\n"+lines[2].JSON+"\n" || !strings.Contains(told, aside) {
		t.Errorf("set aside %q, and told %q", kept, told)
	}
}

func TestFilesAreHourlyAndTheirNamesNeverGoBack(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	for i, step := range []struct {
		after    time.Duration
		compress bool
	}{{0, false}, {59 * time.Minute, false}, {time.Hour, false}, {0, false}, {time.Hour, true}, {25 * time.Hour, true}} {
		ingestStatuses(node, i+1, i+1)
		collector := collectorOf(node, dir, step.compress)
		collector.clock = func() time.Time { return noon.Add(step.after) }
		must(t, collector.Collect(t.Context()))
	}
	expectOnDisk(t, dir, "1 2 3 4 5 6")
	names, _ := folder(dir).files()
	if want := []string{"2027-03-01T12.jsonl", "2027-03-01T13.jsonl", "2027-03-01T13_002.jsonl.zst", "2027-03-02T13.jsonl.zst"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}

	// Files may be moved away, and a running collector turns the hour.
	for _, name := range names {
		must(t, os.Remove(filepath.Join(dir, name)))
	}
	collector, hours := collectorOf(node, dir, false), 24
	collector.Stream.Params.Del("live")
	collector.clock = func() time.Time { hours++; return noon.Add(time.Duration(hours) * time.Hour) }
	ctx, stop := context.WithCancel(t.Context())
	collector.OnEvent = func(event client.Event) {
		switch event.ID {
		case "7":
			ingestStatuses(node, 8, 8)
		case "8":
			stop()
		}
	}
	ingestStatuses(node, 7, 7)
	if err := collector.Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	expectOnDisk(t, dir, "7 8")
	if names, _ := folder(dir).files(); !slices.Equal(names, []string{"2027-03-02T13_002.jsonl", "2027-03-02T14.jsonl"}) {
		t.Errorf("got %v", names)
	}
}

func TestAnArchiveKeepsToItsFilter(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	if err := collectorOf(node, dir, false).tracking("...").Collect(t.Context()); err == nil {
		t.Fatal("a bad filter was taken")
	}
	node.Ingest(apitest.Status(1, "tea"), apitest.Status(2, "coffee"))
	must(t, collectorOf(node, dir, false).tracking("tea").Collect(t.Context()))
	head := node.Ingest(apitest.Status(3, "tea"), apitest.Status(4, "coffee")).Cursor
	if err := collectorOf(node, dir, false).tracking("coffee").Collect(t.Context()); err == nil || !strings.Contains(err.Error(), `{"track":["tea"]}`) {
		t.Errorf("another filter: %v", err)
	}
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	expectOnDisk(t, dir, "1 3")
	if m, err := ReadManifest(dir); err != nil || m.Tip.Cursor != head || m.Filter.Encode() != "track=tea" {
		t.Errorf("got %+v and %v", m, err)
	}
}

func TestAGapIsRecordedOnce(t *testing.T) {
	node, dir := apitest.Start(t, func(o *api.Options) { o.Retention.Bytes = 1 }), t.TempDir()
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	ingestStatuses(node, 1, 1)
	ingestStatuses(node, 2, 2)
	redistest.Eventually(t, "retention trims", func() bool { return !slices.Contains(apitest.Labels(node.Replay(firehosePath)), "1") })
	ingestStatuses(node, 3, 3)
	redistest.Eventually(t, "retention trims", func() bool { return !slices.Contains(apitest.Labels(node.Replay(firehosePath)), "2") })
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	m, err := ReadManifest(dir)
	if err != nil || len(m.Gaps) == 0 || m.Gaps[0].Reason != "trimmed" || m.Gaps[0].From != m.Start || m.Gaps[0].After.IsZero() {
		t.Fatalf("got %+v and %v", m, err)
	}
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	if again, _ := ReadManifest(dir); !slices.Equal(again.Gaps, m.Gaps) {
		t.Errorf("got %+v, and then %+v", m.Gaps, again.Gaps)
	}
}
