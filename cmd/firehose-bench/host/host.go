// Package host is what the benchmark needs of the operating system: cores,
// the accounts of processes, and raw sockets. It works on Linux alone;
// elsewhere it compiles, and Claim says so.
package host

import "time"

// Usage is what some processes have used.
type Usage struct {
	CPU           time.Duration
	ResidentBytes int
}

// Core is the number of a processor.
type Core int

// Socket is a connection's descriptor. It bypasses Go's poller, which would cost
// a goroutine for each reader and a failed read for each wake-up.
type Socket int
