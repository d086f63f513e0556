// Package rig builds the server, and sets up what a fault strikes: Redis in each of its forms, and proxies.
package rig

import (
	"net/netip"
	"strconv"

	"firehose/cmd/firehose-bench/loopback"
)

// Rig is the site of one fault.
type Rig struct{ *loopback.Site }

// New returns a rig whose nodes run binary.
func New(dir, binary string) *Rig {
	return &Rig{&loopback.Site{Dir: dir, Firehose: binary, RedisServer: "redis-server"}}
}

func portOf(address netip.AddrPort) string { return strconv.Itoa(int(address.Port())) }
