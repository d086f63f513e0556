// Package rig runs the real processes of one fault on loopback, and ends them all.
package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	loopback = "127.0.0.1"
	// Ports lie below the range that outgoing connections use, so that a restart finds its own free.
	firstPort, portCount = 12000, 18000

	// Patience bounds every wait. It is there to end a run that hangs, and measures nothing.
	Patience  = 90 * time.Second
	pollEvery = 25 * time.Millisecond
)

// Rig owns a directory and the processes that run in it.
type Rig struct {
	// Dir holds each process's files and log.
	Dir    string
	binary string
	names  map[string]int
	stops  []func()
}

// New returns a rig whose nodes run binary.
func New(dir, binary string) (*Rig, error) {
	return &Rig{Dir: dir, binary: binary, names: make(map[string]int)}, os.MkdirAll(dir, 0o700)
}

// Close ends all that the rig has started.
func (r *Rig) Close() {
	for _, stop := range slices.Backward(r.stops) {
		stop()
	}
}

// home makes the directory of the next process of a kind.
func (r *Rig) home(kind string) (string, error) {
	r.names[kind]++
	dir := filepath.Join(r.Dir, kind+strconv.Itoa(r.names[kind]))
	return dir, os.Mkdir(dir, 0o700)
}

// Find returns the path of a program. Debian keeps nginx outside a user's PATH.
func Find(program string) (string, error) {
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed: on Debian, apt-get install redis-server nginx-light", program)
}

var givenPorts sync.Map

// freePort returns a port that nothing listens on, and never the same one twice.
func freePort() string {
	for {
		port := strconv.Itoa(firstPort + rand.IntN(portCount))
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address(port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}

func address(port string) string { return net.JoinHostPort(loopback, port) }

// Await polls until a condition holds.
func Await(ctx context.Context, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, errors.New("it did not happen in "+Patience.String()))
	defer cancel()
	for !holds() {
		if !Sleep(ctx, pollEvery) {
			return fmt.Errorf("wait until %s: %w", what, context.Cause(ctx))
		}
	}
	return nil
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
