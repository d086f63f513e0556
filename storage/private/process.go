package private

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	restartAfter = time.Second
	// The append-only file keeps trimmed and deleted statuses until it is rewritten.
	rewriteEvery = 6 * time.Hour
	logFile      = "redis.log"
	logTailBytes = 1 << 10
)

// process is one run of the server.
type process struct {
	command *exec.Cmd
	exited  chan struct{}
}

// supervise starts the server, and keeps it running until Close.
func (s *Server) supervise(ctx context.Context, program string) error {
	running, err := s.launch(ctx, program)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.cleanUp = append(s.cleanUp, func() error { cancel(); <-done; return nil })
	go func() {
		defer close(done)
		for s.watch(ctx, running) {
			s.logger.Error("the private Redis has stopped; starting it again", "log", filepath.Join(s.dir, logFile))
			if running = s.relaunch(ctx, program); running == nil {
				return
			}
		}
	}()
	return nil
}

// watch reports true if the process dies, and stops it when ctx ends.
func (s *Server) watch(ctx context.Context, running *process) bool {
	rewrite := time.NewTicker(rewriteEvery)
	defer rewrite.Stop()
	for {
		select {
		case <-running.exited:
			return true
		case <-ctx.Done():
			running.stop()
			return false
		case <-rewrite.C:
			if err := s.command(ctx, "BGREWRITEAOF"); err != nil {
				s.logger.Warn("cannot rewrite the append-only file", "error", err)
			}
		}
	}
}

func (s *Server) relaunch(ctx context.Context, program string) *process {
	for pause(ctx, restartAfter) {
		running, err := s.launch(ctx, program)
		if err == nil {
			return running
		}
		s.logger.Error("cannot start the private Redis", "error", err)
	}
	return nil
}

// launch starts the server and waits until it has loaded its data.
func (s *Server) launch(ctx context.Context, program string) (*process, error) {
	logPath := filepath.Join(s.dir, logFile)
	output, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	running := &process{exited: make(chan struct{}), command: exec.Command(program,
		"--port", "0", "--unixsocket", s.socket, "--unixsocketperm", "600", "--dir", s.dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--loglevel", "warning",
		// Entries are packed already.
		"--rdbcompression", "no")}
	running.command.Stdout, running.command.Stderr, running.command.SysProcAttr = output, output, childAttributes()

	started := make(chan error)
	go func() {
		defer close(running.exited)
		// The kernel kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := running.command.Start()
		if started <- err; err == nil {
			_ = running.command.Wait() // Its log says why it ended.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	for !s.listening() || s.command(ctx, "PING") != nil {
		select {
		case <-running.exited:
			log, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("%s stopped as it started. The end of %s:\n%s", program, logPath, bytes.TrimSpace(log[max(0, len(log)-logTailBytes):]))
		case <-ctx.Done():
			running.stop()
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
	return running, nil
}

func (p *process) stop() {
	if p.command.Process.Signal(syscall.SIGTERM) != nil {
		_ = p.command.Process.Kill() // It has gone, or the system has no such signal.
	}
	<-p.exited
}

// stopOrphan ends a server that outlived its owner, as it can where the kernel does not end it.
func (s *Server) stopOrphan(ctx context.Context) error {
	for s.listening() && s.servesOwnDirectory(ctx) {
		_ = s.command(ctx, "SHUTDOWN") // Success has no reply.
		if !pause(ctx, lockPoll) {
			return ctx.Err()
		}
	}
	return nil
}

func (s *Server) listening() bool {
	conn, err := net.Dial("unix", s.socket)
	return err == nil && conn.Close() == nil
}

// servesOwnDirectory is false in a copy of a directory, whose address is the original's.
func (s *Server) servesOwnDirectory(ctx context.Context) bool {
	client := s.newClient()
	defer client.Close()
	theirs, theirErr := os.Stat(client.ConfigGet(ctx, "dir").Val()["dir"])
	ours, ourErr := os.Stat(s.dir)
	return theirErr == nil && ourErr == nil && os.SameFile(theirs, ours)
}

func (s *Server) newClient() *redis.Client {
	return redis.NewClient(&redis.Options{Network: "unix", Addr: s.socket, MaxRetries: -1, DialerRetries: 1})
}

func (s *Server) command(ctx context.Context, name string) error {
	client := s.newClient()
	defer client.Close()
	return client.Do(ctx, name).Err()
}

func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
