// Package sink takes a stream's bytes to its client without ever blocking the
// caller. There are two kinds: a socket that is written directly, which needs
// no goroutine and no buffer, and a thin layer over an http.ResponseWriter for
// TLS, HTTP/2 and systems without epoll.
package sink

import "time"

// Sink is a client's end of a stream. Its methods are not called at once, and none after Close.
type Sink interface {
	// Watch names whom to tell about the client. It comes before any write.
	Watch(Watcher) error
	// TryWrite takes as much of p as there is room for. If that is not all of
	// it, Writable follows once there is more room.
	TryWrite(p []byte) (int, error)
	// Close sends last if it can, and ends the connection. It may go on writing
	// for as long as the client takes something within grace.
	Close(last []byte, grace time.Duration)
}

// Watcher hears about a sink's client, never from inside one of the sink's
// methods. Either call may come without need, or after Close.
type Watcher interface {
	Writable()
	Gone()
}
