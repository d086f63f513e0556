// Package loopback runs real servers on this machine, for the benchmark and the fault suite, and ends them all.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// Host is where every server listens.
	Host = "127.0.0.1"
	// Ports lie below the range that outgoing connections use, so that a restart finds its own free.
	firstPort, portCount = 12000, 18000

	// Patience bounds every wait. It is there to end a run that hangs, and measures nothing.
	Patience  = 90 * time.Second
	pollEvery = 25 * time.Millisecond
)

// Site owns the processes that run in a directory.
type Site struct {
	// Dir holds a directory for each process, with its files and its log.
	Dir string
	// Firehose and RedisServer are the programs.
	Firehose, RedisServer string
	// Pin, if set, runs on the thread that starts a server, whose cores the server inherits.
	Pin func() error

	homes map[string]int
	stops []func()
}

// Home makes the directory of the next process of a kind.
func (s *Site) Home(kind string) (string, error) {
	if s.homes == nil {
		s.homes = make(map[string]int)
	}
	s.homes[kind]++
	dir := filepath.Join(s.Dir, kind+strconv.Itoa(s.homes[kind]))
	return dir, os.MkdirAll(dir, 0o700)
}

// OnClose adds to what Close does.
func (s *Site) OnClose(stop func()) { s.stops = append(s.stops, stop) }

// Close ends all that the site has started, and leaves the files.
func (s *Site) Close() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}

var givenPorts sync.Map

// FreeAddress returns an address that nothing listens on, and never the same one twice.
func FreeAddress() netip.AddrPort {
	for {
		address := netip.AddrPortFrom(netip.MustParseAddr(Host), uint16(firstPort+rand.IntN(portCount)))
		if _, given := givenPorts.LoadOrStore(address, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address.String()); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// Listening is a check of readiness that only connects.
func Listening(address netip.AddrPort) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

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
