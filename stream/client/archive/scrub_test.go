package archive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
	"firehose/stream/client"
)

func scrub(t *testing.T, node *apitest.Node, dir string) ScrubRecord {
	t.Helper()
	scrubber := Scrubber{Client: clientOf(node), Dir: dir, OnWarning: func(message string) { t.Error(message) }}
	record, err := scrubber.Scrub(t.Context())
	must(t, err)
	return record
}

// randomLine returns a status, which may embed an earlier one, or a removal.
func randomLine(dice *rand.Rand, earlier *[]string) string {
	user, id := 1+dice.IntN(12), len(*earlier)+1
	switch kind := dice.IntN(30); {
	case kind < 3:
		return apitest.Delete(1 + dice.IntN(id))
	case kind < 5:
		return fmt.Sprintf(`{%q:{"id_str":"%d"}}`, []string{"user_delete", "user_protect", "scrub_geo", "user_withheld"}[dice.IntN(4)], user)
	}
	line := apitest.StatusBy(user, id, "tea")
	if dice.IntN(3) == 0 {
		line = apitest.Embed(line, "place", `{"country_code":"FR"}`)
	}
	if id > 1 && dice.IntN(2) == 0 {
		line = apitest.Embed(line, []string{"retweeted_status", "quoted_status", "quoted_status"}[dice.IntN(3)], (*earlier)[dice.IntN(id-1)])
	}
	*earlier = append(*earlier, line)
	return line
}

func TestAScrubbedArchiveIsWhatTheServerWouldReplay(t *testing.T) {
	node, dir, dice := apitest.Start(t), t.TempDir(), rand.New(rand.NewPCG(7, 8))
	var statuses []string
	var total ScrubRecord
	for round := range 8 {
		var lines []string
		for range 40 {
			lines = append(lines, randomLine(dice, &statuses))
		}
		node.Ingest(lines...)
		// The archive has no removals of its own to go by.
		collector := collectorOf(node, dir, round%3 == 0).tracking("tea")
		collector.Stream.Params.Set("deletes", "none")
		collector.clock = func() time.Time { return noon.Add(time.Duration(round/2) * time.Hour) }
		must(t, collector.Collect(t.Context()))
		if round == 4 {
			// Cursors from before a restart must still find their place.
			node.Redis.Do("SAVE")
			node.Redis.Restart()
			redistest.Eventually(t, "the node is ready", func() bool { return node.Do("GET", "/readyz", "").Status == 200 })
		}
		if round%4 != 3 {
			continue
		}
		record := scrub(t, node, dir)
		total.Removed, total.Cut = total.Removed+record.Removed, total.Cut+record.Cut
		if got, want := onDisk(t, dir), node.Replay(firehosePath+"?deletes=none"); !slices.Equal(got, want) || record.Incomplete {
			t.Fatalf("round %d: %+v left\n%v, want\n%v", round, record, apitest.Labels(got), apitest.Labels(want))
		}
	}
	if again := scrub(t, node, dir); total.Removed == 0 || total.Cut == 0 || again.Files > 0 {
		t.Errorf("the scrubs did %+v, and one more %+v", total, again)
	}
}

func TestANoticeWithholdsOnlyEarlierStatusesOnAShardedLogToo(t *testing.T) {
	node, dir := apitest.Start(t, func(o *api.Options) { o.Shards = 4 }), t.TempDir()
	for round := range 3 {
		for user := 7; user <= 9; user++ {
			var lines []string
			for i := range 8 {
				lines = append(lines, apitest.StatusBy(user, 1000*round+10*user+i, "tea"), apitest.Delete(1e6+1000*round+10*user+i))
			}
			node.Ingest(lines...)
		}
		must(t, collectorOf(node, dir, false).tracking("tea").Collect(t.Context()))
		// The same notice twice, with another between.
		node.Ingest(fmt.Sprintf(`{"user_protect":{"id_str":"%d"}}`, 7+round%2))
		must(t, collectorOf(node, dir, false).Collect(t.Context()))
	}
	scrub(t, node, dir)
	got, want := apitest.Labels(onDisk(t, dir)), apitest.Labels(node.Replay(firehosePath+"?deletes=none"))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(got) != 8+24 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALineIsClearedOnlyIfNoNumberInItIsARemovedID(t *testing.T) {
	dice, number := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\d+`)
	for range 20_000 {
		id, removed, line := 1+dice.IntN(120), newTombstones(), make([]byte, dice.IntN(16))
		removed.add(client.Event{Kind: client.KindDelete, ID: fmt.Sprint(id)}, 0)
		for i := range line {
			line[i] = `0112/:"`[dice.IntN(7)]
		}
		want := slices.ContainsFunc(number.FindAllString(string(line), -1), func(digits string) bool { return strings.TrimLeft(digits, "0") == fmt.Sprint(id) })
		if removed.namedIn(line) != want {
			t.Fatalf("%d in %s: want %v", id, line, want)
		}
	}
}

func TestFilesThatWereSavedAgainAreScrubbedOrNamed(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	ingestStatuses(node, 101, 103)
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	path := filepath.Join(dir, "2027-03-01T12.jsonl")
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "2027-03-01T11.jsonl"), []byte("\n"+`{"text":"cut`+"\n"+`{"id_str":"101",}`+"\n"), 0o600))
	node.Ingest(apitest.Delete(101))

	var told []string
	scrubber := Scrubber{Client: clientOf(node), Dir: dir, OnWarning: func(message string) { told = append(told, message) }}
	record, err := scrubber.Scrub(t.Context())
	if err != nil || record.Removed != 1 || record.Unread != 2 || !strings.HasPrefix(told[0], "2027-03-01T11.jsonl:2 ") {
		t.Fatalf("got %+v and %v, and was told %q", record, err, told)
	}
	must(t, os.Remove(filepath.Join(dir, "2027-03-01T11.jsonl")))
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	expectOnDisk(t, dir, "102 103 -101")
}

func TestAScrubTakesTurnsWithARunningCollector(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	collector, seen := collectorOf(node, dir, false), make(chan string, 10)
	collector.Stream.Params.Del("live")
	collector.OnEvent = func(event client.Event) {
		if event.Kind.Logged() {
			seen <- event.ID
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- collector.Collect(ctx) }()
	ingestStatuses(node, 1, 2)
	<-seen
	<-seen
	if err := collectorOf(node, dir, false).Collect(t.Context()); err == nil || !strings.Contains(err.Error(), "another collector") {
		t.Errorf("a second collector: %v", err)
	}
	node.Ingest(apitest.Delete(2))
	<-seen

	if record := scrub(t, node, dir); record.Removed != 1 {
		t.Errorf("got %+v", record)
	}
	ingestStatuses(node, 3, 3)
	<-seen
	stop()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	expectOnDisk(t, dir, "1 -2 3")
	if m, err := ReadManifest(dir); err != nil || len(m.Scrubs) != 1 {
		t.Errorf("got %+v and %v", m, err)
	}
}

func TestAKilledScrubLeavesNoCopyAndCostsNoEvent(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	ingestStatuses(node, 1, 3)
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	// It has replaced the newest file with a shorter one, and has begun another.
	m, err := ReadManifest(dir)
	must(t, err)
	m.Tip.Rewriting = true
	must(t, folder(dir).save(m))
	must(t, os.WriteFile(filepath.Join(dir, m.Tip.File), []byte(onDisk(t, dir)[0].JSON+"\n"), 0o600))
	scratch := filepath.Join(dir, "."+m.Tip.File+".tmp")
	must(t, os.WriteFile(scratch, nil, 0o600))

	ingestStatuses(node, 4, 4)
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	scrub(t, node, dir)
	expectOnDisk(t, dir, "1 4")
	if _, err := os.Stat(scratch); err == nil {
		t.Error("the scratch file is still there")
	}
}

func TestAScrubSaysWhenTheServerHasForgottenDeletes(t *testing.T) {
	node, dir := apitest.Start(t), t.TempDir()
	node.Ingest(apitest.Status(1, "tea"), apitest.Status(2, "tea"), apitest.StatusBy(8, 3, "tea"))
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	node.Ingest(apitest.Delete(1), `{"user_protect":{"id_str":"8"}}`, apitest.StatusBy(8, 4, "tea"))
	must(t, collectorOf(node, dir, false).Collect(t.Context()))
	node.Stop()
	node = apitest.StartOn(t, node.Redis, func(o *api.Options) { o.Retention.Age, o.Retention.DeleteAge = time.Millisecond, time.Millisecond })
	redistest.Eventually(t, "the deletes are trimmed", func() bool { return len(node.Replay("/1.1/statuses/deletes.json")) == 0 })

	// The archive's own removals still count.
	if record := scrub(t, node, dir); !record.Incomplete {
		t.Errorf("got %+v", record)
	}
	expectOnDisk(t, dir, "2 -1 user_protect 4")
	if record := scrub(t, node, dir); record.Incomplete {
		t.Errorf("with nothing missed since: %+v", record)
	}
}
