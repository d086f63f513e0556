package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

func (s *server) redisPID() int {
	s.t.Helper()
	socket, err := os.ReadFile(filepath.Join(s.data, "redis.address"))
	if err != nil {
		s.t.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: string(socket)})
	defer client.Close()
	pid, err := strconv.Atoi(client.InfoMap(context.Background(), "server").Item("Server", "process_id"))
	if err != nil {
		s.t.Fatal(err)
	}
	return pid
}

func kill(t *testing.T, pid int) {
	t.Helper()
	victim, err := os.FindProcess(pid)
	if err == nil {
		err = victim.Kill()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestKillingServerAndRedisLosesNothingAcknowledged(t *testing.T) {
	s := serve(t)
	reader := s.Open("/1.1/statuses/firehose.json")
	var mu sync.Mutex
	var acknowledged []string
	var publishers sync.WaitGroup
	for publisher := range 4 {
		publishers.Go(func() {
			for id := publisher*1_000_000 + 1; ; id++ {
				response, err := s.Send(http.MethodPost, "/v1/ingest", apitest.Status(id, "hi"))
				if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
					return
				}
				mu.Lock()
				acknowledged = append(acknowledged, strconv.Itoa(id))
				mu.Unlock()
			}
		})
	}
	var seen []apitest.Message
	for range 200 {
		seen = append(seen, reader.Next())
	}
	kill(t, s.redisPID())
	s.stop(syscall.SIGKILL)
	publishers.Wait()
	s.restart(syscall.SIGKILL)

	rest := s.Open("/1.1/statuses/firehose.json?live=false&cursor=" + seen[len(seen)-1].Cursor()).Rest()
	resumed := apitest.Labels(append(seen, rest[:len(rest)-1]...))
	if whole := apitest.Labels(s.Replay("/1.1/statuses/firehose.json")); !slices.Equal(resumed, whole) {
		t.Errorf("the resumed reader has %d events, and the log %d", len(resumed), len(whole))
	}
	for _, id := range acknowledged {
		if !slices.Contains(resumed, id) {
			t.Errorf("acknowledged status %s is lost", id)
		}
	}
}

func TestPrivateRedisComesBackUnderOpenStreams(t *testing.T) {
	s := serve(t)
	reader := s.Open("/1.1/statuses/firehose.json")
	s.Ingest(apitest.Status(1, "before"))
	kill(t, s.redisPID())
	redistest.Eventually(t, "ingest works again", func() bool {
		return s.Do(http.MethodPost, "/v1/ingest", apitest.Status(2, "after")).Status == http.StatusOK
	})
	reader.Expect("1", "2")
}

func TestShutdownSaysGoodbyeAndStopsRedis(t *testing.T) {
	s := serve(t)
	pid := s.redisPID()
	reader := s.Open("/1.1/statuses/firehose.json")
	cursor := s.Ingest(apitest.Status(1, "hi")).Cursor
	reader.Expect("1")
	if code := s.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d: %s", code, s.stderr.String())
	}
	if goodbye := reader.ExpectRest("disconnect 1")[0]; goodbye.Cursor() != cursor || !goodbye.Get("disconnect.retry").Bool() {
		t.Errorf("the goodbye does not say how to go on: %s", goodbye.JSON)
	}
	if private, err := os.FindProcess(pid); err == nil && private.Signal(syscall.Signal(0)) == nil {
		t.Error("the private Redis outlives the server")
	}
}

func TestOneServerOwnsADataDirectory(t *testing.T) {
	s := serve(t)
	if said := firehose(t, "serve", "--data", s.data, "--listen", "127.0.0.1:0").fail(); !strings.Contains(said, "another firehose is serving") {
		t.Error(said)
	}
	// A copy of it names the same socket, and is another directory all the same.
	pid, copied := s.redisPID(), t.TempDir()
	program(t, "cp", filepath.Join(s.data, "redis.address"), copied).succeed()
	firehose(t, "token", "list", "--data", copied).succeed()
	if s.Ingest(apitest.Status(1, "still here")); s.redisPID() != pid {
		t.Error("a command on the copy has stopped the original's Redis")
	}
}

func TestTokensWorkWithoutAServer(t *testing.T) {
	// Too long a path for a socket.
	data := filepath.Join(t.TempDir(), strings.Repeat("deep ", 30))
	var runs []*process
	for i := range 3 {
		runs = append(runs, firehose(t, "token", "create", "--data", data, "--name", fmt.Sprint("t", i), "--scope", "sample, filter").start())
	}
	for _, run := range runs {
		if run.wait() != 0 || !regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w-]+\n$`).MatchString(run.stdout.String()) {
			t.Fatalf("want a JWT alone, got %q and %q", run.stdout.String(), run.stderr.String())
		}
	}
	if said := firehose(t, "token", "create", "--data", data, "--name", "t0", "--scope", "admin").fail(); !strings.Contains(said, "a live token has that name") {
		t.Error(said)
	}
	firehose(t, "token", "revoke", "t1", "--data", data).succeed()
	firehose(t, "token", "revoke", "t1", "--data", data).fail()
	listing := firehose(t, "token", "list", "--data", data).succeed()
	if !regexp.MustCompile(`(?s)t0 +filter,sample.*\nt2 `).MatchString(listing) || strings.Contains(listing, "t1") {
		t.Error(listing)
	}
}

func TestACommandSaysWhenItsDataDirectoryIsNew(t *testing.T) {
	data := t.TempDir()
	for run, isNew := range []bool{true, false} {
		create := firehose(t, "token", "create", "--data", data, "--name", fmt.Sprint("t", run), "--scope", "admin")
		if create.succeed(); strings.Contains(create.stderr.String(), "data directory is new") != isNew {
			t.Errorf("run %d said %q", run, create.stderr.String())
		}
	}
}

func TestAnEmptyVariableLeavesTheDefault(t *testing.T) {
	create := firehose(t, "token", "create", "--name", "all", "--scope", "firehose")
	create.Dir = t.TempDir()
	create.Env = append(create.Env, "FIREHOSE_DATA=", "FIREHOSE_REDIS_CA=", "FIREHOSE_MAX_CONNECTIONS=")
	create.succeed()
	listing := firehose(t, "token", "list", "--data", filepath.Join(create.Dir, "firehose-data")).succeed()
	if !regexp.MustCompile(`\nall +firehose +\S+ +100 +any +any +-\n`).MatchString(listing) {
		t.Error(listing)
	}
}

func TestServeSaysWhatIsWrong(t *testing.T) {
	evicting := redistest.Start(t, "--maxmemory-policy", "allkeys-lru")
	newer := redistest.Start(t)
	newer.Do("HSET", "firehose:{0}:meta", "format", "2")
	for _, c := range []struct {
		args []string
		env  string
		want string
	}{
		{[]string{"--data", t.TempDir()}, "PATH=", "apt install redis-server"},
		{[]string{"--redis", evicting.URL()}, "", "set it to noeviction"},
		{nil, "FIREHOSE_REDIS=" + newer.URL(), "upgrade firehose"},
		{[]string{"--redis", "redis://user:hunter2@127.0.0.1:port"}, "", "must look like redis://"},
		{[]string{"--data", t.TempDir()}, "FIREHOSE_JWT_SECRET=short", "32 or more"},
		{[]string{"--retention-bytes", "lots"}, "", "not a size"},
		{[]string{"--max-phrases", "0"}, "", "1 or more"},
		{[]string{"--retention", "0s"}, "", "must each be"},
	} {
		run := firehose(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, c.args...)...)
		if c.env != "" {
			run.Env = append(run.Env, c.env)
		}
		if said := run.fail(); !strings.Contains(said, c.want) || strings.Contains(said, "hunter2") {
			t.Errorf("%v %s: want %q in %s", c.args, c.env, c.want, said)
		}
	}
}

func TestDemoNeedsNoRedis(t *testing.T) {
	demo := firehose(t, "demo", "--listen", "127.0.0.1:0")
	demo.Env = append(demo.Env, "PATH=")
	token := demo.start().await(`FIREHOSE_TOKEN=(\S+)\n`)
	caller := apitest.Caller{T: t, URL: demo.await(`(http://[\d.:]+\d)`), Token: token, HTTP: new(http.Client)}
	demo.await("nothing is kept")
	for _, path := range []string{"filter.json?track=東京", "filter.json?locations=-180,-90,180,90", "sample.json?percent=50", "deletes.json?"} {
		if message := caller.Open("/1.1/statuses/" + path + "&cursor=oldest").Next(); strings.HasPrefix(message.Label(), "disconnect") {
			t.Errorf("%s: %s", path, message.JSON)
		}
	}
	if code := demo.stop(syscall.SIGINT); code != 0 || demo.stderr.String() != "" {
		t.Errorf("exit code %d: %s", code, demo.stderr.String())
	}
}
