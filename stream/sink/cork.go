package sink

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
)

// TLS writes each record of 16 KiB by itself, and a write costs more than its
// bytes do. A cork under it gathers the records of one response write.

type corkListener struct{ net.Listener }

// Corkable returns a listener for TLS whose connections a Response can cork.
// The server's ConnContext must be WithCork.
func Corkable(listener net.Listener) net.Listener { return corkListener{listener} }

func (l corkListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &cork{Conn: conn}, nil
}

type corkKey struct{}

// WithCork lets the requests of a connection find its cork, if it has one.
func WithCork(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		return context.WithValue(ctx, corkKey{}, secure.NetConn())
	}
	return ctx
}

type cork struct {
	net.Conn

	// mu orders the writes that TLS makes by itself, such as alerts, with those that are held.
	mu sync.Mutex
	// held is nil unless the cork is in.
	held *[]byte
}

func (c *cork) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return c.Conn.Write(p)
	}
	*c.held = append(*c.held, p...)
	return len(p), nil
}

// gather sends all that write writes at once. A nil cork only calls write.
func (c *cork) gather(write func() error) error {
	if c == nil {
		return write()
	}
	held := responseBuffers.Get().(*[]byte)
	defer recycle(held)
	c.mu.Lock()
	c.held = held
	c.mu.Unlock()
	err := write()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held = nil; err == nil {
		_, err = c.Conn.Write(*held)
	}
	return err
}
