// Package throwaway runs an in-process stand-in for Redis that keeps nothing,
// so that the demo needs only Go.
package throwaway

import (
	"crypto/rand"
	"fmt"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// info is what the store reads of INFO, which miniredis does not provide.
const info = "# Server\r\nredis_version:7.0.0\r\n" +
	"# Memory\r\nmaxmemory_policy:noeviction\r\n" +
	"# Replication\r\nmaster_replid:0\r\n"

// Start runs the store on a loopback port under a random password, and returns its URL.
func Start() (url string, stop func(), err error) {
	store, password := miniredis.NewMiniRedis(), rand.Text()
	store.RequireAuth(password)
	if err := store.StartAddr("127.0.0.1:0"); err != nil {
		return "", nil, fmt.Errorf("start the throwaway store: %w", err)
	}
	store.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "INFO" {
			peer.WriteBulk(info)
		}
		return command == "INFO"
	})
	return "redis://:" + password + "@" + store.Addr(), store.Close, nil
}
