package sink

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// responseBytes is the room that a Response has, as a socket has its send buffer.
	responseBytes = 256 << 10
	// Once the sink is closed, a write of this much must finish within its grace.
	writeBytes = 128 << 10
)

var responseBuffers = sync.Pool{New: func() any { return new([]byte) }}

func recycle(buffer *[]byte) {
	*buffer = (*buffer)[:0]
	responseBuffers.Put(buffer)
}

// Response is a sink over a handler's ResponseWriter. The handler must call Serve.
type Response struct {
	writer     http.ResponseWriter
	controller *http.ResponseController
	cork       *cork
	http2      bool
	watcher    Watcher
	wake       chan struct{}

	mu sync.Mutex
	// queued is nil while there is nothing to write, so an idle stream holds no buffer.
	queued *[]byte
	// blocked is set when a write found too little room.
	blocked, writing, closed bool
	grace                    time.Duration
}

// NewResponse returns a sink for a response whose header is written.
func NewResponse(writer http.ResponseWriter, request *http.Request) *Response {
	r := &Response{writer: writer, controller: http.NewResponseController(writer), http2: request.ProtoMajor > 1, wake: make(chan struct{}, 1)}
	r.cork, _ = request.Context().Value(corkKey{}).(*cork)
	return r
}

// Watch implements Sink.
func (r *Response) Watch(watcher Watcher) error {
	r.watcher = watcher
	return nil
}

// TryWrite implements Sink.
func (r *Response) TryWrite(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := min(len(p), responseBytes-len(*r.queue()))
	r.enqueue(p[:n])
	r.blocked = r.blocked || n < len(p)
	return n, nil
}

// Close implements Sink.
func (r *Response) Close(last []byte, grace time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enqueue(last)
	r.closed, r.grace = true, grace
	if r.writing {
		r.setDeadline(time.Now().Add(r.grace))
	}
}

func (r *Response) queue() *[]byte {
	if r.queued == nil {
		r.queued = responseBuffers.Get().(*[]byte)
	}
	return r.queued
}

func (r *Response) enqueue(p []byte) {
	*r.queue() = append(*r.queue(), p...)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Serve writes until the sink is closed or the client has gone.
func (r *Response) Serve(ctx context.Context) {
	defer r.watcher.Gone()
	if r.controller.Flush() != nil {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		}
		r.mu.Lock()
		queued, blocked, closed := r.queue(), r.blocked, r.closed
		r.queued, r.blocked = nil, false
		r.mu.Unlock()
		if blocked {
			r.watcher.Writable()
		}
		err := r.write(*queued)
		recycle(queued)
		if err != nil || closed {
			return
		}
	}
}

// write has no deadline while the stream is open: the hub times a stall by the
// room it finds, and on HTTP/2 a deadline that passes while idle kills the stream.
func (r *Response) write(data []byte) error {
	defer r.setWriting(false)
	for part := range slices.Chunk(data, writeBytes) {
		r.setWriting(true)
		err := r.cork.gather(r.http2, func() error {
			if _, err := r.writer.Write(part); err != nil {
				return err
			}
			return r.controller.Flush()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Response) setWriting(writing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writing = writing; r.closed {
		r.setDeadline(time.Now().Add(r.grace))
	}
}

func (r *Response) setDeadline(deadline time.Time) {
	_ = r.controller.SetWriteDeadline(deadline) // It fails only on a connection that has gone.
}
