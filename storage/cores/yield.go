package cores

import (
	"errors"
	"os"
	"syscall"
)

// Yielder lets a goroutine that always has work stand back for those that wait on the network.
//
// runtime.Gosched does not: while anything can run, the runtime looks at the
// network only every 10 ms, and a status crosses it three times. A sleep would
// leave the core idle for a millisecond. So a Yielder waits for a byte that it
// sends itself, which the runtime finds together with all else that has arrived.
type Yielder struct {
	in, out *os.File
	raw     syscall.RawConn
}

// NewYielder returns a Yielder for one goroutine at a time.
func NewYielder() (*Yielder, error) {
	in, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	raw, err := in.SyscallConn()
	return &Yielder{in, out, raw}, err
}

// Yield returns once the runtime has looked at the network. After Close it returns at once.
func (y *Yielder) Yield() {
	var token [1]byte
	sent := false
	// The runtime waits for the pipe after each call that reports false.
	err := y.raw.Read(func(uintptr) bool {
		if sent {
			return true
		}
		_, err := y.out.Write(token[:])
		sent = true
		return err != nil
	})
	if err == nil {
		_, _ = y.in.Read(token[:]) // It fails only after Close.
	}
}

// Close frees the pipe.
func (y *Yielder) Close() error { return errors.Join(y.out.Close(), y.in.Close()) }
