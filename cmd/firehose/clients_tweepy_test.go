package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"sync"
	"testing"

	"firehose/stream/api/apitest"
)

// python is Debian's, which sees python3-tweepy.
const python = "/usr/bin/python3"

var findTweepy = sync.OnceValue(func() error { return exec.Command(python, "-c", "from tweepy import Stream").Run() })

func serveTweepy(t *testing.T) *server {
	t.Helper()
	needTool(t, "python3-tweepy", findTweepy())
	return serveClients(t)
}

func (s *server) tweepy(args ...string) *transcript {
	return s.script(python, append([]string{"-B", "-u", "-X", "utf8"}, args...)...)
}

// tweepyCase is a call of tweepy.Stream, and the lines that it must print.
type tweepyCase struct {
	method, arguments, parameters string
	want                          []string
}

// checkTweepy connects every case before it publishes.
func (s *server) checkTweepy(cases []tweepyCase, publish func()) (clients []*transcript) {
	s.t.Helper()
	for _, c := range cases {
		clients = append(clients, s.tweepy("tweepy_v1.py", c.method, c.arguments, c.parameters))
	}
	for _, client := range clients {
		client.expect("connected")
	}
	publish()
	for i, client := range clients {
		client.expect(cases[i].want...)
	}
	return clients
}

func TestTweepyStreamGetsItsMatchesAndTheirDeletes(t *testing.T) {
	s := serveTweepy(t)
	const big = "9007199254740993" // A float would round it.
	clients := s.checkTweepy([]tweepyCase{
		{"filter", `{"track":["hot coffee","東京"],"stall_warnings":true}`, `{}`, []string{"status 1 by 7", "status 4 by 9", "delete 1 by 7"}},
		{"filter", `{"follow":[8]}`, `{}`, []string{"status " + big + " by 8", "delete " + big + " by 8"}},
		{"filter", `{"locations":[2,48,3,49]}`, `{}`, []string{"status 3 by 7", "delete 3 by 7"}},
		{"sample", `{"languages":["ja"]}`, `{"percent":"100"}`, []string{"status 4 by 9"}},
	}, func() {
		s.Ingest(
			apitest.Status(1, "coffee, hot"),
			`{"id_str":"`+big+`","text":"cold coffee","user":{"id_str":"8"},"source":null,"created_at":"2027-01-02T15:04:05Z"}`,
			apitest.Embed(apitest.Status(3, "here"), "coordinates", `{"type":"Point","coordinates":[2.35,48.86]}`),
			apitest.Embed(apitest.StatusBy(9, 4, "今日は東京で"), "lang", `"ja"`),
		)
		s.Ingest(apitest.Delete(1), `{"delete":{"status":{"id_str":"`+big+`","user_id_str":"8"}}}`, apitest.Delete(3))
	})
	s.Do(http.MethodDelete, "/v1/tokens/test", "")
	for _, client := range clients {
		client.expect("ended")
	}
}

func TestTweepyStreamResumes(t *testing.T) {
	s := serveTweepy(t)
	client := s.tweepy("tweepy_v1.py", "filter", `{"track":["coffee"]}`, `{}`)
	client.expect("connected")
	s.checkResumes(resumer{client.expect, prints("status ID by 7"), prints("delete ID by 7")})
}

func TestTweepyReadsAPublishedFileOfRealStatuses(t *testing.T) {
	file := sampleFile(t, "twitter-v1-shapes.jsonl")
	s := serveTweepy(t)
	streams := []struct {
		tweepyCase
		// path is the same stream without tweepy, which carries from least to most statuses.
		path        string
		least, most int
	}{
		{tweepyCase{method: "filter", arguments: `{"track":["regular old"]}`}, "filter.json?track=regular+old", 2, 24},
		{tweepyCase{method: "filter", arguments: `{"follow":[2382763597]}`}, "filter.json?follow=2382763597", 6, 6},
		{tweepyCase{method: "filter", arguments: `{"locations":[-106,39,-105,41]}`}, "filter.json?locations=-106,39,-105,41", 2, 2},
		// Each deployment draws its own sample.
		{tweepyCase{method: "sample", arguments: `{}`}, "sample.json?percent=50", 1, 24},
	}
	var cases []tweepyCase
	for _, stream := range streams {
		if stream.parameters = `{"deletes":"all"}`; stream.method == "sample" {
			stream.parameters = `{"deletes":"all","percent":"50"}`
		}
		cases = append(cases, stream.tweepyCase)
	}
	clients := s.checkTweepy(cases, func() { s.command("publish", file).succeed() })
	var want [][]string
	for _, stream := range streams {
		var lines []string
		for _, status := range s.Replay("/1.1/statuses/" + stream.path) {
			lines = append(lines, fmt.Sprintf("status %s by %s", status.Label(), status.Get("user.id_str")))
		}
		if want = append(want, lines); len(lines) < stream.least || len(lines) > stream.most {
			t.Errorf("%s carries %d statuses, want %d to %d", stream.path, len(lines), stream.least, stream.most)
		}
	}
	s.Ingest(apitest.Delete(1)) // Every stream gets it, after all else.
	for i, client := range clients {
		client.expect(append(want[i], "delete 1 by 7")...)
	}
}

func TestTweepyStreamingClientResumesStoredRules(t *testing.T) {
	s := serveTweepy(t)
	client := s.tweepy("tweepy_v2.py", "filter")
	client.expect("connected")
	s.checkResumes(resumer{client.expect, prints("ID 7 coffee ['drinks']"), prints()})
	s.Ingest(apitest.Status(6, "decaf coffee"), `{"id_str":"7","text":"東京","user":{"id_str":"8","screen_name":"eight"}}`)
	client.expect("7 eight 東京 ['']")
}

func TestTweepyStreamingClientSamples(t *testing.T) {
	s := serveTweepy(t)
	client := s.tweepy("tweepy_v2.py", "sample")
	client.expect("connected")
	s.Ingest(apitest.Status(1, "one"))
	s.Ingest(apitest.Delete(1), apitest.Status(2, "two"))
	client.expect("1 7 one []", "2 7 two []")
}

func TestTweepyStreamingClientEditsRules(t *testing.T) {
	serveTweepy(t).tweepy("tweepy_v2.py", "rules").expect(
		"dry run 1", "stored []", "stored [('cat', 'pets'), ('from:7', None)]", "by id ['cat']",
		"refused ['DuplicateRule', 'UnprocessableEntity']", "deleted 1", "stored [('from:7', None)]")
}
