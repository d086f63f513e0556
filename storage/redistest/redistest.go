// Package redistest runs a real Redis for a test.
package redistest

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// Patience is how long a test waits for something that must happen. It is
// long, so that only a fault runs it out.
const Patience = 60 * time.Second

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Server is a Redis on a socket of its own. It saves only when told to.
type Server struct {
	// Client talks to it behind the product's back.
	Client *redis.Client
	Socket string

	t       testing.TB
	args    []string
	process *exec.Cmd
}

// Start runs a server until the test ends. FIREHOSE_TEST_REDIS may name the program.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	// The test's own directory can make too long a path for a socket.
	dir, err := os.MkdirTemp("", "redis")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, Socket: filepath.Join(dir, "socket")}
	s.args = append([]string{"--port", "0", "--unixsocket", s.Socket, "--dir", dir, "--save", ""}, args...)
	s.Client = redis.NewClient(&redis.Options{Network: "unix", Addr: s.Socket})
	t.Cleanup(func() {
		_ = s.Client.Close()
		s.Kill()
		_ = os.RemoveAll(dir)
	})
	s.Restart()
	return s
}

// URL is the server's address.
func (s *Server) URL() string { return "unix://" + s.Socket }

// Kill ends the server at once. It loses all since its last SAVE.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart kills the server if it runs, and starts it from its last SAVE.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	process := exec.Command(cmp.Or(os.Getenv("FIREHOSE_TEST_REDIS"), "redis-server"), s.args...)
	if err := process.Start(); err != nil {
		s.t.Fatalf("the tests need redis-server, which `make test` installs: %v", err)
	}
	s.process = process
	Eventually(s.t, "Redis answers", func() bool {
		conn, err := net.Dial("unix", s.Socket)
		return err == nil && conn.Close() == nil && s.Client.Ping(context.Background()).Err() == nil
	})
}

// Do runs a command that must succeed.
func (s *Server) Do(args ...any) {
	s.t.Helper()
	if err := s.Client.Do(context.Background(), args...).Err(); err != nil {
		s.t.Fatalf("%v: %v", args, err)
	}
}
