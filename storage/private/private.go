// Package private runs a durable redis-server or valkey-server in a data
// directory, for those who bring no Redis of their own.
//
// Redis takes no lock on its files, so two locks stand in the directory. The
// owner lock is held for as long as a process runs the server. The turn lock
// is held while a server starts and while a one-off command works, so that
// neither pulls the server away from under the other.
package private

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll = 20 * time.Millisecond
	// A socket's path must be shorter than 104 bytes on macOS and 108 on Linux.
	maxSocketPath = 100
	// addressFile holds the path of the socket, for other processes to find.
	addressFile = "redis.address"
)

// Server is a private Redis, or a share in the one that another process runs.
type Server struct {
	dir    string
	socket string
	logger *slog.Logger
	// cleanUp runs in reverse on Close.
	cleanUp []func() error
}

// Start runs the server in dir until Close, and restarts it if it dies. It
// refuses a directory that another firehose is serving.
func Start(ctx context.Context, dir string, logger *slog.Logger) (*Server, error) {
	return open(ctx, dir, logger, false)
}

// Borrow reaches the server in dir for a one-off command: the running one if
// there is one, and otherwise one that lasts until Close.
func Borrow(ctx context.Context, dir string, logger *slog.Logger) (*Server, error) {
	return open(ctx, dir, logger, true)
}

func open(ctx context.Context, dir string, logger *slog.Logger, oneOff bool) (_ *Server, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	server := &Server{dir: dir, logger: logger}
	defer func() {
		if err != nil {
			err = errors.Join(err, server.Close())
		}
	}()

	turn, owner := flock.New(filepath.Join(dir, "turn.lock")), flock.New(filepath.Join(dir, "owner.lock"))
	server.cleanUp = append(server.cleanUp, turn.Unlock, owner.Unlock)
	if _, err := turn.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	owned, err := owner.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	address, _ := os.ReadFile(filepath.Join(dir, addressFile)) // A new directory has none.
	server.socket = string(address)
	switch {
	case !owned && oneOff:
		return server, nil
	case !owned:
		return nil, fmt.Errorf("another firehose is serving %s: stop it, or give this one its own --data", dir)
	}
	if err := server.own(ctx); err != nil {
		return nil, err
	}
	if !oneOff {
		return server, turn.Unlock()
	}
	// Run in the wrong place, a command would otherwise seem to have reached the server's data.
	if len(address) == 0 {
		logger.Warn("this data directory is new: if a server runs elsewhere, give its --data or --redis", "data", dir)
	}
	return server, nil
}

// own starts the server in a directory whose locks are held.
func (s *Server) own(ctx context.Context) error {
	program, err := chooseProgram(s.dir)
	if err != nil {
		return err
	}
	if err := s.stopOrphan(ctx); err != nil {
		return err
	}
	if s.socket = filepath.Join(s.dir, "redis.sock"); len(s.socket) > maxSocketPath {
		short, err := os.MkdirTemp("", "firehose")
		if err != nil {
			return err
		}
		s.cleanUp = append(s.cleanUp, func() error { return os.RemoveAll(short) })
		s.socket = filepath.Join(short, "redis.sock")
	}
	if err := os.WriteFile(filepath.Join(s.dir, addressFile), []byte(s.socket), 0o600); err != nil {
		return err
	}
	return s.supervise(ctx, program)
}

// URL is the address of the server.
func (s *Server) URL() string { return (&url.URL{Scheme: "unix", Path: s.socket}).String() }

// Close stops the server if this process started it, and frees the directory.
func (s *Server) Close() error {
	var err error
	for _, step := range slices.Backward(s.cleanUp) {
		err = errors.Join(err, step())
	}
	s.cleanUp = nil
	return err
}
