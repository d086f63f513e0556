package host

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxReady is small, so that a caller is soon back at its other work.
	maxReady    = 32
	dialTimeout = 5 * time.Second
)

// Poller tells which of its sockets can be read.
type Poller struct {
	descriptor int
	events     [maxReady]unix.EpollEvent
	ready      [maxReady]int
}

// NewPoller returns a Poller without sockets.
func NewPoller() (*Poller, error) {
	descriptor, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create an epoll instance: %w", err)
	}
	return &Poller{descriptor: descriptor}, nil
}

// Dial connects and sends a request. Wait will name the socket by key.
func (p *Poller) Dial(address netip.AddrPort, request []byte, key int) (Socket, error) {
	descriptor, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("open a socket (is `ulimit -n` high enough?): %w", err)
	}
	if err := p.connect(descriptor, address, request, key); err != nil {
		Socket(descriptor).Close()
		return 0, fmt.Errorf("connect to %s: %w", address, err)
	}
	return Socket(descriptor), nil
}

func (p *Poller) connect(descriptor int, address netip.AddrPort, request []byte, key int) error {
	err := errors.Join(
		// Closing with a reset leaves no port in TIME_WAIT for the next measurement.
		unix.SetsockoptLinger(descriptor, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}),
		unix.SetsockoptTimeval(descriptor, unix.SOL_SOCKET, unix.SO_SNDTIMEO, new(unix.NsecToTimeval(dialTimeout.Nanoseconds()))),
	)
	if err != nil {
		return err
	}
	target := &unix.SockaddrInet4{Port: int(address.Port()), Addr: address.Addr().As4()}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(descriptor, target)
	}
	if err != nil {
		return err
	}
	// A request fits in a new socket's buffer, so one write takes it all.
	if _, err := unix.Write(descriptor, request); err != nil {
		return err
	}
	return errors.Join(
		unix.SetNonblock(descriptor, true),
		unix.EpollCtl(p.descriptor, unix.EPOLL_CTL_ADD, descriptor, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(key)}),
	)
}

// Wait returns the keys of readable sockets, valid until the next call.
func (p *Poller) Wait(timeout time.Duration) ([]int, error) {
	count, err := unix.EpollWait(p.descriptor, p.events[:], int(timeout.Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("wait for sockets: %w", err)
	}
	for i, event := range p.events[:count] {
		p.ready[i] = int(event.Fd)
	}
	return p.ready[:count], nil
}

// Close releases the Poller, but not its sockets.
func (p *Poller) Close() { _ = unix.Close(p.descriptor) }

// Read returns what has arrived, which may be nothing, or io.EOF at the end.
func (s Socket) Read(buffer []byte) (int, error) {
	size, err := unix.Read(int(s), buffer)
	switch {
	case size > 0:
		return size, nil
	case err == nil:
		return 0, io.EOF
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
		return 0, nil
	}
	return 0, err
}

// Close closes the socket, which takes it out of its Poller.
func (s Socket) Close() { _ = unix.Close(int(s)) }
