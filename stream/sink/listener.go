package sink

import (
	"context"
	"errors"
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
	yielder  *cores.Yielder
	accepted uint
}

// Listen returns a listener for long streams, whose Accept is for one goroutine.
func Listen(ctx context.Context, address string, stallTimeout time.Duration) (net.Listener, error) {
	yielder, err := cores.NewYielder()
	if err != nil {
		return nil, err
	}
	config := listenConfig(stallTimeout)
	inner, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, errors.Join(err, yielder.Close())
	}
	return &listener{Listener: inner, yielder: yielder}, nil
}

func (l *listener) Accept() (net.Conn, error) {
	if l.accepted++; l.accepted%acceptsEachTurn == 0 {
		l.yielder.Yield()
	}
	return l.Listener.Accept()
}

func (l *listener) Close() error { return errors.Join(l.Listener.Close(), l.yielder.Close()) }
