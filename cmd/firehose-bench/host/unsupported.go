//go:build !linux

package host

import (
	"errors"
	"net/netip"
	"os/exec"
	"time"
)

var errNeedsLinux = errors.New("the benchmark needs Linux, to pin processes to cores and to read their usage")

// Claim fails, so nothing else in this file is reached.
func Claim() (own, servers Core, _ error) { return 0, 0, errNeedsLinux }

// OwnCPU needs Linux.
func OwnCPU() time.Duration { return 0 }

// Sleep needs Linux.
func Sleep(time.Duration) {}

// Process needs Linux.
type Process struct{}

// Start needs Linux.
func Start(*exec.Cmd, ...Core) (*Process, error) { return nil, errNeedsLinux }

// Exited needs Linux.
func (*Process) Exited() bool { return true }

// Stop needs Linux.
func (*Process) Stop() {}

// UsageOf needs Linux.
func UsageOf([]*Process) (Usage, error) { return Usage{}, errNeedsLinux }

// Poller needs Linux.
type Poller struct{}

// NewPoller needs Linux.
func NewPoller() (*Poller, error) { return nil, errNeedsLinux }

// Dial needs Linux.
func (*Poller) Dial(netip.AddrPort, []byte, int) (Socket, error) { return 0, errNeedsLinux }

// Wait needs Linux.
func (*Poller) Wait(time.Duration) ([]int, error) { return nil, errNeedsLinux }

// Close needs Linux.
func (*Poller) Close() {}

// Read needs Linux.
func (Socket) Read([]byte) (int, error) { return 0, errNeedsLinux }

// Close needs Linux.
func (Socket) Close() {}
