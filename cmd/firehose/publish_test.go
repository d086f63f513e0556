package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

const firehosePath = "/1.1/statuses/firehose.json"

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func sampleLines(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(sampleFile(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func expectSummary(t *testing.T, run *process, code int, want string) {
	t.Helper()
	if got := run.wait(); got != code || !strings.HasPrefix(run.stdout.String(), want) {
		t.Fatalf("%v exited with %d: %s%s\nwant %d: %s", run.Args[1:], got, run.stdout.String(), run.stderr.String(), code, want)
	}
}

func TestPublishTakesAnUntidyFileFromAPathOrAPipe(t *testing.T) {
	s := serve(t)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, "\ufeff", apitest.Status(1, "one"), "\r\n\r\n", `{"text":"no id","user":{"id_str":"7"}}`, "\r\n",
		`{"id":"2","visibility":"unlisted","content":"hush","account":{"id":"7"}}`, "\r\n", apitest.Delete(9), "\r\n", `{"text":"cut \u001b`)
	_ = writer.Close()
	file := writeFile(t, "POSTS \x1b[2J.JSONL.GZ", packed.String())

	first := s.command("publish", "--verbose", file).start()
	expectSummary(t, first, 1, "2 accepted, 1 deleted, 0 duplicates, 1 skipped, 1 rejected\n  not public: 1\n")
	if got := first.stderr.String(); !strings.Contains(got, ".GZ:4: skipped: not public") || !strings.Contains(got, ".GZ:6: the JSON is cut off") || strings.Contains(got, "\x1b") {
		t.Errorf("it said %q", got)
	}
	expectSummary(t, s.command("publish", file).start(), 1, "0 accepted, 0 deleted, 3 duplicates")
	for _, want := range []string{"1 accepted, 0 deleted, 2 duplicates", "0 accepted, 0 deleted, 3 duplicates"} {
		piped := s.command("publish", "--key", "pipe", "-")
		piped.Stdin = bytes.NewReader(packed.Bytes())
		expectSummary(t, piped.start(), 1, want)
	}
}

func TestPublishGoesOnAfterEitherSideIsKilled(t *testing.T) {
	const total = 3000
	s := serve(t)
	var text strings.Builder
	var want []string
	for i := range total {
		fmt.Fprintf(&text, `{"text":"%d","user":{"id_str":"7"}}`+"\n", i)
		want = append(want, fmt.Sprint(i))
	}
	file := writeFile(t, "posts.jsonl", text.String())
	// Slowly enough never to finish, until the stream shows something new.
	begin := func(args ...string) *process {
		stream := s.Open(firehosePath)
		defer stream.Close()
		run := s.command(append([]string{"publish", "--rate", "20"}, args...)...).start()
		stream.Next()
		return run
	}
	begin(file).stop(syscall.SIGKILL)

	run := begin(file)
	s.restart(syscall.SIGKILL)
	s.Open(firehosePath).Next()
	if code := run.stop(os.Interrupt); code != 1 {
		t.Errorf("an interrupted run exited with %d", code)
	}
	s.command("publish", "--skip", run.await(`run it again with: --skip (\d+) \S+posts.jsonl\n`), file).succeed()

	var got []string
	for _, message := range s.Replay(firehosePath) {
		got = append(got, message.Get("text").Str)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the log has %d statuses, want each of %d once and in order", len(got), total)
	}
}

// tweepyCheck hands each message to tweepy as its stream would, and prints how many were statuses.
const tweepyCheck = `
import sys, tweepy
seen = []
stream = tweepy.Stream("x", "x", "x", "x")
stream.on_status = lambda status: seen.append((status.created_at.year, status.user.screen_name, status.text))
for line in sys.stdin:
    stream.on_data(line)
print(len(seen))
`

func TestRealFilesOfEveryFormatWorkWithTheFilters(t *testing.T) {
	sampleFile(t, "")
	s := serve(t)
	for name, want := range map[string]string{
		"twitter-v1-shapes.jsonl": "25 accepted, 0 deleted, 0 duplicates, 0 skipped, 0 rejected",
		"twarc2-pages.jsonl":      "100 accepted, 0 deleted, 0 duplicates, 0 skipped, 0 rejected",
		"twarc2-flat.jsonl":       "100 accepted, 0 deleted, 0 duplicates, 0 skipped, 0 rejected",
		"twarc2-geo.jsonl":        "2 accepted, 0 deleted, 0 duplicates, 0 skipped, 0 rejected",
		"bluesky-jetstream.jsonl": "17 accepted, 1 deleted, 0 duplicates, 134 skipped, 0 rejected",
		"mastodon-statuses.jsonl": "263 accepted, 0 deleted, 0 duplicates, 17 skipped, 0 rejected",
	} {
		expectSummary(t, s.command("publish", sampleFile(t, name)).start(), 0, want)
	}
	expectSummary(t, s.command("publish", sampleFile(t, "twarc2-stream-cut-off.jsonl")).start(), 1, "7 accepted, 0 deleted, 0 duplicates, 0 skipped, 1 rejected")

	matches := func(rule string) []string {
		return apitest.Labels(s.Replay("/1.1/statuses/filter.json?deletes=none&rule=" + url.QueryEscape(rule)))
	}
	// Each rule must find the posts that the file's own fields say it should.
	for _, c := range []struct{ file, where, rule string }{
		{"mastodon-statuses.jsonl", `#(tags.#(name=="rstats"))#`, "#rstats"},
		{"mastodon-statuses.jsonl", `#(content%"*href=?https://github.com/*")#`, `url:"github.com"`},
		{"mastodon-statuses.jsonl", `#(language=="de")#`, "lang:de"},
		{"mastodon-statuses.jsonl", `#(account.followers_count>1000)#`, "followers_count:1001"},
		{"mastodon-statuses.jsonl", `#(in_reply_to_id>"0")#`, "is:reply"},
		{"twarc2-flat.jsonl", `#(referenced_tweets.0.type=="retweeted")#`, "is:retweet"},
		{"twarc2-flat.jsonl", `#(referenced_tweets.0.type=="quoted")#`, "is:quote"},
		{"twarc2-flat.jsonl", `#(attachments.media_keys.0)#`, "has:media"},
	} {
		got, checked := matches(c.rule), 0
		for _, post := range gjson.Get("["+strings.Join(sampleLines(t, c.file), ",")+"]", c.where).Array() {
			if post.Get("visibility").Str != "unlisted" {
				if checked++; !slices.Contains(got, post.Get("id").Str) {
					t.Errorf("%s misses %s", c.rule, post.Get("id"))
				}
			}
		}
		if checked == 0 {
			t.Errorf("%s has nothing like %s", c.file, c.where)
		}
	}
	for rule, want := range map[string]int{"bounding_box:[32 -18 36 -9]": 1, "point_radius:[42.778 88.018 1km]": 1, "#IndieRebellion": 1, "url:V5lDo-jw8mA": 1} {
		if got := matches(rule); len(got) != want {
			t.Errorf("%s finds %v", rule, got)
		}
	}

	if program(t, "/bin/sh", "-c", "/usr/bin/python3 -c 'import tweepy; tweepy.Stream'").start().wait() != 0 {
		t.Skip("python3-tweepy is not installed")
	}
	python := program(t, "/usr/bin/python3", "-c", tweepyCheck)
	python.Stdin = strings.NewReader(s.command("tail", "--cursor", "oldest", "--live=false").succeed())
	if got := python.succeed(); got != "514\n" {
		t.Errorf("tweepy read %s statuses", got)
	}
}

func TestPublishRelaysAJetstreamAcrossItsDisconnects(t *testing.T) {
	events := sampleLines(t, "bluesky-jetstream.jsonl")
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		from := slices.IndexFunc(events, func(event string) bool { return gjson.Get(event, "time_us").Raw >= r.URL.Query().Get("cursor") })
		for _, event := range events[from:min(from+40, len(events))] {
			_ = socket.Write(r.Context(), websocket.MessageText, []byte(event))
		}
		_ = socket.Close(websocket.StatusGoingAway, "")
	}))
	defer source.Close()
	s := serve(t)
	run := s.command("publish", "--from", "ws"+strings.TrimPrefix(source.URL, "http")+"/subscribe").start()
	redistest.Eventually(t, "all posts are relayed", func() bool { return len(s.Replay(firehosePath)) == 18 })
	if code := run.stop(os.Interrupt); code != 0 || !strings.Contains(run.stderr.String(), "--from-cursor 178317588") {
		t.Errorf("the relay exited with %d: %s", code, run.stderr.String())
	}
	expectSummary(t, s.command("publish", sampleFile(t, "bluesky-jetstream.jsonl")).start(), 0, "0 accepted, 0 deleted, 18 duplicates")
}

func TestPublishRelaysAMastodonStreamWithItsDeletes(t *testing.T) {
	statuses := sampleLines(t, "mastodon-statuses.jsonl")
	last := gjson.Get("["+strings.Join(statuses, ",")+"]", `#(visibility=="public").id`).Str
	var connections atomic.Int32
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("the source was sent the token %q", got)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		half := int(connections.Add(1)) - 1
		if half > 1 {
			fmt.Fprintf(w, "event: delete\ndata: %s\n\n", last)
			return
		}
		for _, status := range statuses[half*len(statuses)/2:][:len(statuses)/2] {
			fmt.Fprintf(w, ":thump\nevent: update\ndata: %s\n\n", status)
		}
	}))
	defer source.Close()
	s := serve(t)
	deletes := s.Open("/1.1/statuses/deletes.json")
	run := s.command("publish", "--from", source.URL+"/api/v1/streaming/public").start()
	deletes.Expect("-" + last)
	if code := run.stop(syscall.SIGTERM); code != 0 || len(s.Replay(firehosePath+"?deletes=none")) != 262 {
		t.Errorf("the relay exited with %d: %s%s", code, run.stdout.String(), run.stderr.String())
	}
}
