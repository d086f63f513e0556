package sink

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// unsentBytes caps what the kernel queues for a reader that has stopped,
	// which would otherwise be megabytes.
	unsentBytes = 256 << 10
	// A peer that acknowledges nothing for this long past the stall timeout has vanished.
	vanishGrace         = 15 * time.Second
	pollEvents          = 256
	reservedDescriptors = 1 << 16
)

// Direct reports whether this system can write sockets directly.
const Direct = true

// listenConfig tunes the sockets that a listener accepts for long streams.
func listenConfig(stallTimeout time.Duration) net.ListenConfig {
	// Heartbeats and the timeouts find clients that have gone, so keep-alive would only add four calls to each accept.
	config := net.ListenConfig{KeepAlive: -1, Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) { tune(int(fd), unsentBytes, stallTimeout+vanishGrace) })
	}}
	config.SetMultipathTCP(false) // Its sockets lack these options.
	return config
}

// tune sets options that only save memory and time, so a kernel that lacks them is no error.
func tune(fd, unsent int, vanish time.Duration) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsent)
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(vanish.Milliseconds()))
}

// Poller watches all direct sockets from one goroutine.
type Poller struct {
	epoll *os.File
	fd    int
	done  chan struct{}

	mu      sync.Mutex
	sockets map[int32]*socket
	serial  int32
}

// NewPoller starts a poller.
func NewPoller() (*Poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err == nil {
		err = unix.SetNonblock(fd, true) // So that Go's own poller waits for this one.
	}
	if err != nil {
		return nil, fmt.Errorf("create an epoll: %w", err)
	}
	poller := &Poller{epoll: os.NewFile(uintptr(fd), "epoll"), fd: fd, done: make(chan struct{}), sockets: make(map[int32]*socket)}
	raw, err := poller.epoll.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, poller.epoll.Close())
	}
	go func() {
		defer close(poller.done)
		reserveDescriptors(fd)
		events := make([]unix.EpollEvent, pollEvents)
		_ = raw.Read(func(uintptr) bool { return poller.poll(events) }) // It ends with Close.
	}()
	return poller, nil
}

// reserveDescriptors grows the process's table of descriptors once. Left to
// itself it doubles as streams connect, and each time holds up a core for 10 ms or more.
func reserveDescriptors(open int) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	if last, err := unix.FcntlInt(uintptr(open), unix.F_DUPFD_CLOEXEC, int(min(limit.Cur, reservedDescriptors))-1); err == nil {
		_ = unix.Close(last) // It is only a copy.
	}
}

// Close stops the poller, once its sockets are closed.
func (p *Poller) Close() error {
	err := p.epoll.Close()
	<-p.done
	return err
}

// poll passes on all that is ready, and reports false to wait for more.
func (p *Poller) poll(events []unix.EpollEvent) bool {
	for {
		n, err := unix.EpollWait(p.fd, events, 0)
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return false
		}
		for _, event := range events[:max(n, 0)] {
			p.mu.Lock()
			socket := p.sockets[event.Fd]
			p.mu.Unlock()
			switch {
			case socket == nil || socket.serial != event.Pad: // The descriptor was closed since.
			case event.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0:
				socket.watcher.Gone()
			default:
				socket.watcher.Writable()
			}
		}
	}
}

// Adopt takes a hijacked connection out of Go's poller, and returns it as a sink.
func (p *Poller) Adopt(conn net.Conn) (Sink, error) {
	defer conn.Close()
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil, fmt.Errorf("cannot write a %T directly", conn)
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, err
	}
	adopted := &socket{poller: p}
	var dupErr error
	err = raw.Control(func(fd uintptr) { adopted.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, dupErr); err != nil {
		return nil, err
	}
	return adopted, nil
}

// socket is a non-blocking descriptor that nothing else refers to.
type socket struct {
	poller  *Poller
	watcher Watcher
	fd      int
	serial  int32
}

func (s *socket) Watch(watcher Watcher) error {
	p := s.poller
	p.mu.Lock()
	p.serial++
	s.watcher, s.serial = watcher, p.serial
	p.sockets[int32(s.fd)] = s
	p.mu.Unlock()
	// Edge-triggered, EPOLLOUT comes only after a write has found too little room.
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{
		Events: unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLET, Fd: int32(s.fd), Pad: s.serial,
	})
}

func (s *socket) TryWrite(p []byte) (int, error) {
	// The call cannot block, so the scheduler need not prepare to hand this thread's work to another.
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN:
		return 0, nil
	default:
		return 0, errno
	}
}

func (s *socket) Close(last []byte, _ time.Duration) {
	if len(last) > 0 {
		// Lifting the caps makes room, and the kernel delivers if the reader comes back.
		tune(s.fd, math.MaxInt32, 0)
		if n, _ := s.TryWrite(last); n < len(last) {
			_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 2*unsentBytes+len(last))
			_, _ = s.TryWrite(last[n:])
		}
	}
	s.poller.mu.Lock()
	delete(s.poller.sockets, int32(s.fd))
	s.poller.mu.Unlock()
	_ = unix.Close(s.fd) // The descriptor is gone whatever it says.
}
