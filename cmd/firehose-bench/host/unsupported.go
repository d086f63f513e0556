//go:build !linux

package host

import (
	"errors"
	"net/netip"
	"time"
)

var errNeedsLinux = errors.New("the benchmark needs Linux, to pin processes to cores and to read their usage")

// Claim fails, so nothing else in this file is reached.
func Claim() (own, servers Core, _ error) { return 0, 0, errNeedsLinux }

// OwnCPU needs Linux.
func OwnCPU() time.Duration { return 0 }

// Sleep needs Linux.
func Sleep(time.Duration) {}

// PinThread needs Linux.
func PinThread(...Core) error { return errNeedsLinux }

// UsageOf needs Linux.
func UsageOf(...int) (Usage, error) { return Usage{}, errNeedsLinux }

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
