package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"firehose/stream/api/apitest"
)

const everything = "/1.1/statuses/firehose.json"

// restored runs a server on a backup, with the token of the server that it came from.
func (s *server) restored(file string) *server {
	copied := &server{data: filepath.Join(s.t.TempDir(), "data"), flags: s.flags, Caller: s.Caller}
	firehose(s.t, "restore", "--data", copied.data, file).succeed()
	copied.listen(s.t, "127.0.0.1:0")
	return copied
}

func TestABackupRestoresEverything(t *testing.T) {
	s := serve(t, "--shards", "2")
	social, revoked := s.newToken("--name", "app", "--scope", "social"), s.newToken("--name", "gone", "--scope", "admin")
	firehose(t, "token", "revoke", "gone", "--data", s.data).succeed()
	ada, bob := s.As(social).SignUp("ada"), s.As(social).SignUp("bob")
	bob.Follow(ada)
	post := ada.Post("héllo \u2028 #world")
	s.Do(http.MethodPost, "/2/tweets/search/stream/rules", `{"add":[{"value":"cat","tag":"pets"}]}`)
	// More than one record holds of any key.
	lines := []string{apitest.StatusBy(8, 9000, "withheld"), `{"user_delete":{"id":8}}`, apitest.Delete(9001)}
	for id := 1; id <= 2500; id++ {
		lines = append(lines, apitest.Status(id, "dog"))
	}
	cursor := s.Ingest(append(lines, apitest.Delete(1))...).Cursor
	s.Ingest(apitest.Status(3000, "cat"))

	file := filepath.Join(t.TempDir(), "backup.jsonl")
	firehose(t, "backup", "--data", s.data, file).succeed()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others can read the backup: %v, %v", info, err)
	}
	copied := s.restored(file)

	sorted := func(s *server) []string { return slices.Sorted(slices.Values(apitest.Labels(s.Replay(everything)))) }
	if got := sorted(copied); !slices.Equal(got, sorted(s)) || slices.Contains(got, "1") || slices.Contains(got, "9000") {
		t.Errorf("the restored log has %d events, and the first %d", len(got), len(sorted(s)))
	}
	copied.Open("/2/tweets/search/stream?live=false&cursor="+cursor).ExpectRest("3000", "disconnect 9")
	if receipt := copied.Ingest(apitest.Status(2, "again"), apitest.Status(9001, "deleted"), apitest.Status(3001, "new")); receipt.Duplicates != 2 || receipt.Accepted != 1 {
		t.Errorf("%+v", receipt)
	}
	copied.Refused(copied.As(revoked).Do(http.MethodGet, "/v1/tokens", ""), http.StatusUnauthorized, "token_revoked")
	ada.URL, bob.URL = copied.URL, copied.URL
	ada.Lists("/users/"+ada.ID+"/followers", bob.ID)
	if home := bob.Get("/me/home").Get("data.0"); home.Get("id_str").Str != post || home.Get("text").Str != "héllo \u2028 #world" {
		t.Error(home.Raw)
	}
}

func TestABackupUnderLoadAgreesWithItself(t *testing.T) {
	s := serve(t)
	app := s.As(s.newToken("--name", "app", "--scope", "social"))
	star := app.SignUp("star")
	var stop atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for id := 1; !stop.Load(); id++ {
			s.Ingest(apitest.Status(id, "hi"))
		}
	})
	load.Go(func() {
		for i := 0; !stop.Load(); i++ {
			app.SignUp(fmt.Sprint("fan", i)).Follow(star)
		}
	})
	s.Open(everything+"?cursor=oldest").Expect("1", "2", "3")
	file := filepath.Join(t.TempDir(), "backup.jsonl")
	firehose(t, "backup", "--data", s.data, file).succeed()
	stop.Store(true)
	load.Wait()

	copied := s.restored(file)
	events := copied.Replay(everything)
	if last := len(events); events[last-1].Label() != fmt.Sprint(last) {
		t.Errorf("%d events end with status %s", last, events[last-1].Label())
	} else if receipt := copied.Ingest(apitest.Status(last, "hi"), apitest.Status(last+1, "hi")); receipt.Duplicates != 1 || receipt.Accepted != 1 {
		t.Errorf("the index does not end where the log does: %+v", receipt)
	}
	star.URL = copied.URL
	followers := star.IDs("/users/"+star.ID+"/followers", 1000)
	for _, user := range star.List("/top/users", 1000) {
		if follows := user.Get("friends_count").Int() == 1; follows != slices.Contains(followers, user.Get("id_str").Str) {
			t.Errorf("half of an edge: %s", user.Raw)
		}
	}
}

func TestABackupGoesDownANamedPipeAndIsRestoredCompressed(t *testing.T) {
	s, pipe := serve(t), filepath.Join(t.TempDir(), "pipe")
	s.Ingest(apitest.Status(1, "hi"))
	program(t, "mkfifo", pipe).succeed()
	packer := program(t, "/bin/sh", "-c", `exec gzip <"$0"`, pipe).start()
	firehose(t, "backup", "--data", s.data, pipe).succeed()
	if info, err := os.Stat(pipe); err != nil || info.Mode().IsRegular() {
		t.Fatalf("the pipe was replaced: %v", err)
	}
	packer.wait()
	s.restored(writeFile(t, "backup.jsonl.gz", packer.stdout.String())).Open(everything + "?cursor=oldest").Expect("1")
}

func TestRestoreHarmsNothingAndFinishesOrSaysSo(t *testing.T) {
	s := serve(t)
	s.Ingest(apitest.Status(1, "hi"))
	whole := firehose(t, "backup", "--data", s.data).succeed()
	s.stop(syscall.SIGTERM)
	restore := func(data, backup string) *process {
		run := firehose(t, "restore", "--data", data)
		run.Stdin = strings.NewReader(backup)
		return run
	}
	lines := strings.SplitAfter(whole, "\n")
	fresh := filepath.Join(t.TempDir(), "data")
	for _, c := range []struct {
		run   *process
		cause string
	}{
		{firehose(t, "backup", "--data", fresh), "nothing to back up"},
		{firehose(t, "backup", "--data", t.TempDir()), "nothing to back up"},
		{restore(s.data, whole), "holds a firehose's data already"},
		{restore(fresh, apitest.Status(1, "hi")), "not a firehose backup"},
		{restore(fresh, strings.Replace(whole, `"format":"1"`, `"format":"2"`, 1)), "upgrade"},
		{restore(fresh, strings.Replace(whole, `"key":"firehose:`, `"key":"other:`, 1)), "line 2"},
		{restore(fresh, lines[0]+strings.Join(lines[2:], "")), "should have"},
		{restore(fresh, whole[:len(whole)/2]), "cut off"},
		{firehose(t, "serve", "--data", fresh, "--listen", "127.0.0.1:0"), "did not finish"},
	} {
		if said := c.run.fail(); !strings.Contains(said, c.cause) {
			t.Errorf("want %q in %s", c.cause, said)
		}
	}
	restore(fresh, strings.ReplaceAll(whole, "\n", "\r\n")).succeed()
	if said := firehose(t, "serve", "--data", fresh, "--listen", "127.0.0.1:0", "--shards", "2").fail(); !strings.Contains(said, "--shards 1") {
		t.Error(said)
	}
}
