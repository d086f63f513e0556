package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/lines"
	"firehose/cmd/firehose-bench/system"
)

// Visit is a stream that is closed as soon as it has its greeting and the first Missed statuses.
type Visit struct {
	Request  system.Request
	Greeting string
	Missed   int
}

// visitor makes one visit after another.
type visitor struct {
	reader
	greeted  bool
	received int
}

// Visit keeps maxConnecting visits going for a duration. A visit that lacks anything is an error.
func (r *Rig) Visit(ctx context.Context, visit Visit, duration time.Duration) (run Run, _ error) {
	poller, err := host.NewPoller()
	if err != nil {
		return run, err
	}
	defer poller.Close()
	start, stopWatch := r.watch()
	run.Visits, err = visit.repeat(ctx, poller, r.buffer, duration)
	run.Elapsed, run.Deliveries = time.Since(start), run.Visits*visit.Missed
	err = errors.Join(err, stopWatch(&run))
	return run, err
}

func (v Visit) repeat(ctx context.Context, poller *host.Poller, buffer []byte, duration time.Duration) (made int, err error) {
	var visitors [maxConnecting]*visitor
	for key := range visitors {
		if visitors[key], err = v.open(poller, key); err != nil {
			return 0, err
		}
		defer func() { visitors[key].close() }()
	}
	for start, open := time.Now(), len(visitors); open > 0; {
		if time.Since(start) > duration+drainTimeout {
			return made, fmt.Errorf("%d streams never had their greeting and %d statuses", open, v.Missed)
		}
		ready, err := poller.Wait(pollTimeout)
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return made, err
		}
		for _, key := range ready {
			if done, err := v.read(visitors[key], buffer); err != nil {
				return made, err
			} else if !done {
				continue
			}
			made++
			visitors[key].close()
			if time.Since(start) >= duration {
				open--
			} else if visitors[key], err = v.open(poller, key); err != nil {
				return made, err
			}
		}
	}
	return made, nil
}

func (v Visit) open(poller *host.Poller, key int) (_ *visitor, err error) {
	guest := &visitor{reader: reader{checker: check.Checker{Owed: corpus.Everything()}}}
	guest.response = lines.NewResponse(func(line []byte) {
		guest.greeted = guest.greeted || bytes.Contains(line, []byte(v.Greeting))
		// Centrifugo sends all the missed statuses in its greeting.
		for status := range corpus.Split(line) {
			guest.checker.Receive(status, v.Missed)
			guest.received++
		}
	})
	guest.socket, err = poller.Dial(v.Request.Address, v.Request.AppendTo(nil, http.MethodGet, nil), key)
	guest.closed = err != nil
	return guest, err
}

func (v Visit) read(guest *visitor, buffer []byte) (done bool, _ error) {
	size, err := guest.socket.Read(buffer)
	if err == nil {
		err = guest.response.Feed(buffer[:size])
	}
	if err != nil {
		return false, fmt.Errorf("read a new stream: %w", err)
	}
	if !guest.greeted || guest.received < v.Missed {
		return false, nil
	}
	if faults := guest.checker.Faults(v.Missed); faults != (check.Faults{}) {
		return false, fmt.Errorf("a new stream had %v", faults)
	}
	return true, nil
}
