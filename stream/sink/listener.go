package sink

import (
	"context"
	"net"
	"time"

	"firehose/storage/cores"
)

// acceptsEachTurn connections open together, and share their calls to Redis.
const acceptsEachTurn = 16

// listener takes in a crowd a few at a time. After a deploy thousands connect
// at once, and live delivery would wait behind the goroutines of them all.
type listener struct {
	net.Listener
	accepted uint
}

// Listen returns a listener for long streams, whose Accept is for one goroutine.
func Listen(ctx context.Context, address string, stallTimeout time.Duration) (net.Listener, error) {
	config := listenConfig(stallTimeout)
	inner, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &listener{Listener: inner}, nil
}

func (l *listener) Accept() (net.Conn, error) {
	if l.accepted++; l.accepted%acceptsEachTurn == 0 {
		cores.Yield()
	}
	return l.Listener.Accept()
}
