package cores

import (
	"cmp"
	"os"
	"sync"

	"golang.org/x/sync/singleflight"
)

var (
	yields singleflight.Group
	// pipe lasts as long as the process. Without one, its ends are nil and nobody yields.
	pipe = sync.OnceValues(func() (in, out *os.File) {
		in, out, _ = os.Pipe()
		return in, out
	})
)

// Yield stands back until the runtime has looked at the network, and so has found all goroutines that wait on it.
//
// runtime.Gosched does not: while anything can run, the runtime looks only
// every 10 ms, and a status crosses the network three times. A sleep would leave
// the core idle for a millisecond. So Yield waits for a byte that it sends itself.
func Yield() {
	_, _, _ = yields.Do("", func() (any, error) { return nil, echo(pipe()) })
}

func echo(in, out *os.File) error {
	raw, err := in.SyscallConn()
	if err != nil {
		return err
	}
	var token [1]byte
	sent := false
	// The runtime waits for the pipe after each call that reports false.
	waitErr := raw.Read(func(uintptr) bool {
		if sent {
			return true
		}
		_, err = out.Write(token[:])
		sent = true
		return err != nil
	})
	if err = cmp.Or(err, waitErr); err == nil {
		_, err = in.Read(token[:])
	}
	return err
}
