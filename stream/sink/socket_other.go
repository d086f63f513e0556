//go:build !linux

package sink

import (
	"errors"
	"net"
	"time"
)

// Direct reports whether this system can write sockets directly.
const Direct = false

// listenConfig leaves it to TCP keep-alive and the stall timeout to find clients that have gone.
func listenConfig(time.Duration) net.ListenConfig { return net.ListenConfig{} }

// Poller has nothing to watch on this system.
type Poller struct{}

// NewPoller returns a poller.
func NewPoller() (*Poller, error) { return new(Poller), nil }

// Close does nothing.
func (*Poller) Close() error { return nil }

// Adopt is for systems where Direct is true.
func (*Poller) Adopt(net.Conn) (Sink, error) { return nil, errors.ErrUnsupported }
