package main

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

// asProgram makes the test binary be the program, so that tests run the real
// main in a process of its own, under the race detector.
const asProgram = "RUN_AS_FIREHOSE"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a run of a program, killed when the test ends.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
	exited         chan struct{}
}

// firehose prepares a run of this program.
func firehose(t *testing.T, args ...string) *process {
	p := program(t, os.Args[0], args...)
	p.Env = append(p.Env, asProgram+"=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return p
}

func program(t *testing.T, name string, args ...string) *process {
	p := &process{Cmd: exec.Command(name, args...), t: t, exited: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "FIREHOSE_") {
			p.Env = append(p.Env, variable)
		}
	}
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	p.t.Cleanup(func() { p.stop(syscall.SIGKILL) })
	return p
}

func (p *process) done() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// wait returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	redistest.Eventually(p.t, strings.Join(p.Args, " ")+" ends", p.done)
	return p.ProcessState.ExitCode()
}

// stop sends a signal and returns the exit code.
func (p *process) stop(signal os.Signal) int {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Fatal(err)
	}
	return p.wait()
}

// succeed runs the process to a clean end, and returns its standard output.
func (p *process) succeed() string {
	p.t.Helper()
	if code := p.start().wait(); code != 0 {
		p.t.Fatalf("%v exited with %d: %s", p.Args[1:], code, p.stderr.String())
	}
	return p.stdout.String()
}

// fail runs the process to an error, and returns its standard error.
func (p *process) fail() string {
	p.t.Helper()
	if p.start().wait() == 0 {
		p.t.Fatalf("%v succeeded: %s", p.Args[1:], p.stdout.String())
	}
	return p.stderr.String()
}

// await returns the first group of a pattern, once the running process has written it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	redistest.Eventually(p.t, "the process writes "+pattern, func() bool {
		ended := p.done()
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.stdout.String() + p.stderr.String())
		if match == nil && ended {
			p.t.Fatalf("%v ended without %s: %s%s", p.Args[1:], pattern, p.stdout.String(), p.stderr.String())
		}
		return match != nil
	})
	return match[len(match)-1]
}

// server is `firehose serve` on its private Redis, with a token that may do everything.
type server struct {
	*process
	apitest.Caller
	data  string
	flags []string
}

func serve(t *testing.T, flags ...string) *server {
	t.Helper()
	s := &server{data: filepath.Join(t.TempDir(), "data"), flags: flags}
	s.Caller = apitest.Caller{T: t, HTTP: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	s.listen(t, "127.0.0.1:0")
	s.Token = s.newToken("--name", "test", "--scope", "firehose,publish,admin")
	return s
}

func (s *server) listen(t *testing.T, address string) {
	t.Helper()
	s.process = firehose(t, append([]string{"serve", "--data", s.data, "--listen", address}, s.flags...)...).start()
	s.URL = s.await(`msg=serving url=(\S+)\n`)
	started := s.process
	t.Cleanup(func() {
		started.stop(syscall.SIGTERM) // So that its Redis has gone before its directory does.
		if logs := started.stderr.String(); strings.Contains(logs, "DATA RACE") || strings.Contains(logs, "panic:") {
			t.Error(logs)
		}
	})
}

// restart ends the server with a signal, and starts it again on the same data and port.
func (s *server) restart(signal os.Signal) {
	s.t.Helper()
	s.stop(signal)
	s.HTTP.CloseIdleConnections()
	s.listen(s.t, strings.TrimPrefix(s.URL, "http://"))
}

func (s *server) newToken(flags ...string) string {
	s.t.Helper()
	return strings.TrimSuffix(firehose(s.t, append([]string{"token", "create", "--data", s.data}, flags...)...).succeed(), "\n")
}

// command prepares a run of this program that finds the server and its token in the environment.
func (s *server) command(args ...string) *process {
	p := firehose(s.t, args...)
	p.Env = append(p.Env, "FIREHOSE_URL="+s.URL, "FIREHOSE_TOKEN="+s.Token)
	return p
}

// sampleFile returns the path of a file of real posts, and skips the test without them.
func sampleFile(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("FIREHOSE_TEST_DATA")
	if dir == "" {
		t.Skip("FIREHOSE_TEST_DATA does not name a folder of real posts")
	}
	return filepath.Join(dir, name)
}
