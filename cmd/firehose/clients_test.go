package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

const clientsDir = "testdata/clients"

// needTool skips a test whose tool is missing. In CI a skip would pass unseen, so there it fails.
func needTool(t *testing.T, name string, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	report := t.Skipf
	if os.Getenv("CI") == "true" {
		report = t.Fatalf
	}
	report("%s is missing (%v): `make test-tools` installs it", name, missing)
}

// serveClients has a quick heartbeat, so that keep-alives come between a client's messages.
func serveClients(t *testing.T) *server {
	t.Helper()
	t.Parallel()
	return serve(t, "--heartbeat", "50ms")
}

// script starts one of the client programs, which finds the server in its environment.
func (s *server) script(interpreter string, args ...string) *transcript {
	p := program(s.t, interpreter, args...)
	p.Dir = clientsDir
	p.Env = append(p.Env, "FIREHOSE_URL="+s.URL, "FIREHOSE_TOKEN="+s.Token)
	return &transcript{process: p.start()}
}

// transcript reads what a client prints, line by line.
type transcript struct {
	*process
	read int
}

// expect checks the next lines.
func (r *transcript) expect(want ...string) {
	r.t.Helper()
	var got []string
	redistest.Eventually(r.t, "the client prints "+strings.Join(want, ", "), func() bool {
		ended := r.done()
		lines := strings.Split(r.stdout.String(), "\n")
		got = lines[r.read:min(len(lines)-1, r.read+len(want))]
		return ended || len(got) == len(want) || !slices.Equal(got, want[:len(got)])
	})
	if r.read += len(want); !slices.Equal(got, want) {
		r.t.Fatalf("the client printed %q, want %q\n%s", got, want, r.stderr.String())
	}
}

// ingestWhileAway ends the server, logs lines through another port that no
// client knows, and comes back. Only a client that sends its cursor gets them.
func (s *server) ingestWhileAway(signal os.Signal, lines ...string) {
	s.t.Helper()
	address := strings.TrimPrefix(s.URL, "http://")
	s.stop(signal)
	s.listen(s.t, "127.0.0.1:0")
	s.Ingest(lines...)
	s.stop(syscall.SIGTERM)
	s.HTTP.CloseIdleConnections()
	s.listen(s.t, address)
}

// resumer is how a connected client of the word "coffee" reports what it gets.
type resumer struct {
	expect func(lines ...string)
	// status and deleted give the lines for status id, whose text is "coffee", and for its delete.
	status, deleted func(id string) []string
}

// checkResumes takes a client through a shutdown before its first message, and a crash after it.
func (s *server) checkResumes(client resumer) {
	s.t.Helper()
	s.ingestWhileAway(syscall.SIGTERM, apitest.Status(1, "coffee"), apitest.Status(2, "tea"))
	client.expect(client.status("1")...)
	s.Ingest(apitest.Status(3, "coffee"))
	client.expect(client.status("3")...)
	s.ingestWhileAway(syscall.SIGKILL, apitest.Status(4, "coffee"), apitest.Delete(3))
	s.Ingest(apitest.Status(5, "coffee"))
	client.expect(slices.Concat(client.status("4"), client.deleted("3"), client.status("5"))...)
}

// prints gives a resumer the line of a client, in which ID stands for the id.
func prints(lines ...string) func(string) []string {
	return func(id string) (filled []string) {
		for _, line := range lines {
			filled = append(filled, strings.ReplaceAll(line, "ID", id))
		}
		return filled
	}
}

func serveNode(t *testing.T) *server {
	t.Helper()
	_, err := exec.LookPath("node")
	needTool(t, "Node.js", err)
	_, err = os.Stat(filepath.Join(clientsDir, "node_modules"))
	needTool(t, "the set of npm clients", err)
	return serveClients(t)
}

func TestEventSourceResumesAndStopsWhenRevoked(t *testing.T) {
	s := serveNode(t)
	client := s.script("node", "eventsource.js")
	client.expect("connected")
	s.checkResumes(resumer{client.expect, prints("ID coffee"), prints("delete ID")})
	s.Do(http.MethodDelete, "/v1/tokens/test", "")
	if code := client.wait(); code != 0 {
		t.Errorf("exit code %d: %s", code, client.stderr.String())
	}
}

func TestTwitterAPIResumesAV1Filter(t *testing.T) {
	s := serveNode(t)
	client := s.script("node", "twitter-api.js", "v1")
	client.expect("connected")
	s.checkResumes(resumer{client.expect, prints("ID coffee"), prints("delete ID")})
	s.Ingest(apitest.Status(6, "今日は東京で"))
	client.expect("6 今日は東京で")
}

func TestTwitterAPIResumesStoredRules(t *testing.T) {
	s := serveNode(t)
	client := s.script("node", "twitter-api.js", "v2")
	client.expect("connected")
	s.checkResumes(resumer{client.expect, prints("ID coffee drinks"), prints("delete ID")})
}

func TestTwitterAPIEditsRules(t *testing.T) {
	serveNode(t).script("node", "twitter-api.js", "rules").expect(
		"no rules 409 RuleConfigurationIssue", "created 1 refused (cat", `stored ["cat"]`, "stored []")
}

func TestClientsPageShowsTheLinesThatRun(t *testing.T) {
	unindented := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`(?m)^[ \t]+`).ReplaceAllString(string(text), "")
	}
	page := unindented("../../docs/clients.md")
	for language, pattern := range map[string]string{"python": clientsDir + "/*.py", "js": clientsDir + "/*.js", "go": "clients_go_test.go"} {
		names, _ := filepath.Glob(pattern) // The patterns are sound.
		blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1)
		if len(blocks) == 0 {
			t.Errorf("the page has no %s", language)
		}
		for _, block := range blocks {
			if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(unindented(name), block[1]) }) {
				t.Errorf("no test runs these lines:\n%s", block[1])
			}
		}
	}
}
