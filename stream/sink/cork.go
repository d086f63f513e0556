package sink

import (
	"cmp"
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

	// mu orders all writes to Conn.
	mu sync.Mutex
	// held is nil unless the cork is in.
	held *[]byte
	// leaky makes a goroutine send what is held as soon as a core is free for it.
	leaky bool
	// err is that of sending held bytes, whose writers were told that all went well.
	err error
}

func (c *cork) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		return 0, c.err
	case c.held == nil:
		return c.Conn.Write(p)
	case c.leaky && len(*c.held) == 0:
		go c.leak() // It ends with its write, or with the connection.
	}
	*c.held = append(*c.held, p...)
	return len(p), nil
}

func (c *cork) leak() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send()
}

func (c *cork) send() {
	if c.held != nil && len(*c.held) > 0 && c.err == nil {
		_, c.err = c.Conn.Write(*c.held)
		*c.held = (*c.held)[:0]
	}
}

// gather sends all that write writes at once. A nil cork only calls write. On HTTP/2
// it must be leaky, since write may wait for the peer to answer what the cork holds.
func (c *cork) gather(leaky bool, write func() error) error {
	if c == nil {
		return write()
	}
	c.mu.Lock()
	if c.leaky = leaky; c.held == nil { // Streams of HTTP/2 share the connection.
		c.held = responseBuffers.Get().(*[]byte)
	}
	c.mu.Unlock()
	err := write()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.send(); c.held != nil {
		recycle(c.held)
		c.held = nil
	}
	return cmp.Or(err, c.err)
}
