package load

import (
	"context"
	"fmt"
	"io"
	"time"

	"firehose/cmd/firehose-bench/lines"
)

// clientReadBytes is each such reader's own buffer.
const clientReadBytes = 64 << 10

// needsClient reports whether the stream has a layer that cannot be fed from a raw socket.
func (s Stream) needsClient() bool { return s.Request.TLS != nil || s.Via.Gzip || s.Via.HTTP2 }

// openClient opens a stream through net/http, and gives it a goroutine.
func (r *Rig) openClient(stream Stream, reader *reader) error {
	body, err := stream.Request.Open(r.clientContext, stream.Via)
	if err != nil {
		return fmt.Errorf("open a stream: %w", err)
	}
	reader.response = lines.NewBody(r.receiver(reader))
	r.hasClients = true
	r.clients.Go(func() {
		defer body.Close()
		r.readClient(body, reader)
	})
	return nil
}

func (r *Rig) readClient(body io.Reader, reader *reader) {
	buffer := make([]byte, clientReadBytes)
	for open := true; open; {
		size, err := body.Read(buffer)
		readAt := time.Now()
		r.turn.Lock()
		r.readAt = readAt
		open = reader.response.Feed(buffer[:size]) == nil && err == nil
		reader.closed = !open
		r.turn.Unlock()
		select {
		case r.progress <- struct{}{}:
		default:
		}
	}
}

// yieldToClients lets their goroutines use the Rig, until one of them has.
func (r *Rig) yieldToClients(ctx context.Context) error {
	r.turn.Unlock()
	defer r.turn.Lock()
	select {
	case <-r.progress:
	case <-time.After(pollTimeout):
	}
	return context.Cause(ctx)
}
