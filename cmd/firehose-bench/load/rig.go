// Package load publishes statuses to a server, reads them back, and times it.
//
// One goroutine reads every stream, through one buffer, and another publishes.
// Requests go out one after another, so the order of statuses is defined, unless a
// Window has several publishers. A stream with TLS or gzip has a goroutine of its own.
package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/lines"
	"firehose/cmd/firehose-bench/system"
)

const (
	// readBytes takes a few batches in one read, and still fits the processor's cache.
	readBytes = 256 << 10
	// maxConnecting keeps new connections well within a listener's backlog.
	maxConnecting = 64
	pollTimeout   = 10 * time.Millisecond
	// connectTimeout is for one answer, which may have many rules to compile first.
	connectTimeout = 15 * time.Second
)

// Stream is a request and the statuses that it should bring.
type Stream struct {
	Request system.Request
	Owed    corpus.Selection
	Via     system.Transport
	// These are as in check.Checker.
	V2            bool
	SamplePercent float64
}

type reader struct {
	socket   host.Socket
	response *lines.Response
	checker  check.Checker
	closed   bool
}

// Rig is a publisher and readers, attached to one server. It serves one goroutine.
type Rig struct {
	server     system.Server
	publishers []system.Publisher
	// dialPublisher connects one more.
	dialPublisher func() (system.Publisher, error)
	// hangUp closes the publishers, which ends a Publish that is blocked.
	hangUp context.CancelFunc

	// hasClients means that net/http reads the streams. A Rig does not mix the two kinds.
	hasClients    bool
	clients       sync.WaitGroup
	clientContext context.Context
	closeClients  context.CancelFunc
	// progress tells that a client has read something.
	progress chan struct{}
	// turn guards all below. The Rig's goroutine holds it, except while it waits for clients.
	turn sync.Mutex

	poller  *host.Poller
	buffer  []byte
	readers []*reader
	// connecting counts the readers that wait for the head of their response.
	connecting int
	// fanout is the number of readers owed each body of the corpus.
	fanout [corpus.Size]int

	// published counts the statuses handed to the publisher, and owed their deliveries.
	published, owed int
	delivered       int
	// readAt is when the bytes being parsed were read.
	readAt time.Time
	// onDelivery is nil unless deliveries are being timed.
	onDelivery func(seq int)
}

// NewRig returns a Rig without connections.
func NewRig(ctx context.Context, server system.Server, statuses *corpus.Corpus) (*Rig, error) {
	poller, err := host.NewPoller()
	if err != nil {
		return nil, err
	}
	rig := &Rig{server: server, poller: poller, buffer: make([]byte, readBytes), progress: make(chan struct{}, 1)}
	rig.turn.Lock()
	rig.clientContext, rig.closeClients = context.WithCancel(ctx)
	ctx, rig.hangUp = context.WithCancel(ctx)
	rig.dialPublisher = func() (system.Publisher, error) { return server.Publisher(ctx, statuses) }
	return rig, nil
}

// needPublishers is called just before a load, since a server may close a connection that sends nothing.
func (r *Rig) needPublishers(count int) error {
	for len(r.publishers) < count {
		publisher, err := r.dialPublisher()
		if err != nil {
			return fmt.Errorf("connect a publisher: %w", err)
		}
		r.publishers = append(r.publishers, publisher)
	}
	return nil
}

// Close closes every connection.
func (r *Rig) Close() {
	r.hangUp()
	r.closeClients()
	r.turn.Unlock()
	// A client marks its reader closed as it ends, so only sockets are left.
	r.clients.Wait()
	for _, reader := range r.readers {
		reader.close()
	}
	r.poller.Close()
}

func (r *reader) close() {
	if !r.closed {
		r.closed = true
		r.socket.Close()
	}
}

// Connect opens streams and waits for their responses. It must come before any
// publishing, since each stream is owed its statuses from the first on.
func (r *Rig) Connect(ctx context.Context, streams []Stream) error {
	everything := 0
	for _, stream := range streams {
		if err := r.awaitConnecting(ctx, maxConnecting-1); err != nil {
			return err
		}
		if err := r.dial(stream); err != nil {
			return err
		}
		if stream.SamplePercent > 0 {
			continue
		}
		if len(stream.Owed) == corpus.Size {
			everything++
			continue
		}
		for _, index := range stream.Owed {
			r.fanout[index]++
		}
	}
	for index := range r.fanout {
		r.fanout[index] += everything
	}
	return r.awaitConnecting(ctx, 0)
}

func (r *Rig) dial(stream Stream) (err error) {
	reader := &reader{checker: check.Checker{Owed: stream.Owed, V2: stream.V2, SamplePercent: stream.SamplePercent}}
	if stream.needsClient() {
		err = r.openClient(stream, reader)
	} else {
		err = r.openSocket(stream, reader)
	}
	if err == nil {
		r.readers = append(r.readers, reader)
	}
	return err
}

func (r *Rig) openSocket(stream Stream, reader *reader) (err error) {
	reader.response = lines.NewResponse(r.receiver(reader))
	reader.socket, err = r.poller.Dial(stream.Request.Address, stream.Request.AppendTo(nil, http.MethodGet, nil), len(r.readers))
	r.connecting++
	return err
}

func (r *Rig) receiver(reader *reader) func(message []byte) {
	return func(message []byte) {
		seq, delivered := reader.checker.Receive(message, r.published)
		if !delivered {
			return
		}
		r.delivered++
		if reader.checker.SamplePercent > 0 {
			r.owed++ // Only its arrival shows that a sample has a status.
		}
		if r.onDelivery != nil {
			r.onDelivery(seq)
		}
	}
}

func (r *Rig) awaitConnecting(ctx context.Context, most int) error {
	for start := time.Now(); r.connecting > most; {
		if time.Since(start) > connectTimeout {
			return fmt.Errorf("%d streams had no answer in %v", r.connecting, connectTimeout)
		}
		if err := r.poll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// poll reads once from some readers that have data. A stream that never opened is
// an error; one that ends later is a fault.
func (r *Rig) poll(ctx context.Context) error {
	if r.hasClients {
		return r.yieldToClients(ctx)
	}
	ready, err := r.poller.Wait(pollTimeout)
	for _, key := range ready {
		reader := r.readers[key]
		if reader.closed {
			continue
		}
		wasOpen := reader.response.Open()
		size, err := reader.socket.Read(r.buffer)
		if err == nil {
			r.readAt = time.Now()
			err = reader.response.Feed(r.buffer[:size])
		}
		if !wasOpen && reader.response.Open() {
			r.connecting--
		}
		if err != nil {
			reader.close()
			if !reader.response.Open() {
				return fmt.Errorf("open a stream: %w", err)
			}
		}
	}
	return errors.Join(err, context.Cause(ctx))
}

// Listen keeps reading for a while, without publishing.
func (r *Rig) Listen(ctx context.Context, duration time.Duration) error {
	for start := time.Now(); time.Since(start) < duration; {
		if err := r.poll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Faults judges every reader on all that has been published.
func (r *Rig) Faults() check.Faults {
	var faults check.Faults
	for _, reader := range r.readers {
		faults.Add(reader.checker.Faults(r.published))
		if reader.closed {
			faults.Disconnected++
		}
	}
	if len(r.publishers) > 1 {
		faults.Reordered = 0 // Requests that race have no order to keep.
	}
	return faults
}

// commit counts the next statuses as published, and returns their range.
func (r *Rig) commit(count int) span {
	next := span{r.published, r.published + count}
	for ; r.published < next.end; r.published++ {
		r.owed += r.fanout[r.published%corpus.Size]
	}
	return next
}

// span is the statuses from first up to, but without, end.
type span struct{ first, end int }
