package load

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"time"

	"firehose/cmd/firehose-bench/loopback"
)

// smallWindow keeps the kernel from reading much on behalf of a client that does not.
const smallWindow = 4 << 10

// Text returns a request as it goes over the wire.
func (c *Crew) Text(method, path, body string) string {
	return fmt.Sprintf("%s %s HTTP/1.1\r\nHost: firehose\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", method, path, c.Token(), len(body), body)
}

// dial opens a connection that the crew closes in the end.
func (c *Crew) dial() (*net.TCPConn, error) {
	conn, err := new(net.Dialer).DialContext(c.ctx, "tcp", c.hosts[0])
	if err != nil {
		return nil, err
	}
	c.readers.Go(func() {
		<-c.ctx.Done()
		conn.Close()
	})
	return conn.(*net.TCPConn), nil
}

// NeverRead asks for the firehose, and reads none of it.
func (c *Crew) NeverRead() error {
	conn, err := c.dial()
	if err == nil {
		err = conn.SetReadBuffer(smallWindow)
	}
	if err == nil {
		_, err = conn.Write([]byte(c.Text(http.MethodGet, FirehosePath, "")))
	}
	return err
}

// Trickle sends prompt at once, and then slow a byte at a time. It returns the
// answer's status, or zero if the node hangs up without one.
func (c *Crew) Trickle(prompt, slow string, pause time.Duration) (status int, err error) {
	conn, err := c.dial()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	c.readers.Go(func() {
		_, err := conn.Write([]byte(prompt))
		for i := 0; err == nil && i < len(slow) && loopback.Sleep(c.ctx, pause); i++ {
			_, err = conn.Write([]byte{slow[i]})
		}
	})
	if err := conn.SetReadDeadline(time.Now().Add(loopback.Patience)); err != nil {
		return 0, err
	}
	if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
		conn.Close() // Closing the body would otherwise read a stream to its end.
		response.Body.Close()
		status = response.StatusCode
	}
	return status, nil
}
