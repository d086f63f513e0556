package system

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
)

// Request is an HTTP request without its method and body.
type Request struct {
	Address netip.AddrPort
	// Target is the path and query.
	Target string
	// Header is whole lines, each with its CRLF.
	Header string
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

// AppendTo appends the request as it goes on the wire.
func (r Request) AppendTo(buffer []byte, method string, body []byte) []byte {
	buffer = append(append(append(buffer, method...), ' '), r.Target...)
	buffer = r.Address.AppendTo(append(buffer, " HTTP/1.1\r\nHost: "...))
	buffer = append(append(buffer, "\r\n"...), r.Header...)
	if len(body) > 0 {
		buffer = strconv.AppendInt(append(buffer, "Content-Length: "...), int64(len(body)), 10)
		buffer = append(buffer, "\r\n"...)
	}
	return append(append(buffer, "\r\n"...), body...)
}

const (
	// maxQuotedBytes caps how much of a reply an error quotes.
	maxQuotedBytes = 2000

	acceptSSE   = "Accept: text/event-stream\r\n"
	contentJSON = "Content-Type: application/json\r\n"
)

// connection is an HTTP/1.1 client on one socket. Unlike http.Client it can
// pipeline, and it adds no goroutine hand-offs to the latency being measured.
type connection struct {
	socket  net.Conn
	replies *bufio.Reader
	queued  []byte
	reply   bytes.Buffer
}

// dial opens a connection that closes when ctx ends.
func dial(ctx context.Context, address netip.AddrPort, trust *tls.Config) (*connection, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
	if err != nil {
		return nil, err
	}
	raw := socket
	context.AfterFunc(ctx, func() { raw.Close() })
	if trust != nil {
		socket = tls.Client(raw, trust)
	}
	return &connection{socket: socket, replies: bufio.NewReaderSize(socket, 64<<10)}, nil
}

func (c *connection) queue(method string, request Request, body []byte) {
	c.queued = request.AppendTo(c.queued, method, body)
}

func (c *connection) flush() error {
	_, err := c.socket.Write(c.queued)
	c.queued = c.queued[:0]
	return err
}

// receive returns the next reply's body, valid until the next call, if it is a success.
func (c *connection) receive() ([]byte, error) {
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.reply.Reset()
	if _, err := io.Copy(&c.reply, response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, unexpected(response.Status, c.reply.Bytes())
	}
	return c.reply.Bytes(), nil
}

func (c *connection) exchange(method string, request Request, body []byte) ([]byte, error) {
	c.queue(method, request, body)
	if err := c.flush(); err != nil {
		return nil, err
	}
	return c.receive()
}

// call makes one request on a connection of its own.
func call(ctx context.Context, method string, request Request, body []byte) ([]byte, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := dial(ctx, request.Address, request.TLS)
	if err != nil {
		return nil, err
	}
	reply, err := conn.exchange(method, request, body)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, request.Target, err)
	}
	return reply, nil
}

func unexpected(what string, reply []byte) error {
	return fmt.Errorf("%s: %s", what, bytes.TrimSpace(reply[:min(len(reply), maxQuotedBytes)]))
}
