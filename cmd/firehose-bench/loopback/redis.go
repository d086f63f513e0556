package loopback

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Servers die here all the time, and the client would log each refused dial.
func init() { logging.Disable() }

// Redis is a redis-server or a Sentinel.
type Redis struct {
	Process
	Address netip.AddrPort
	Client  *redis.Client
}

// Redis starts a server with some lines of configuration, and waits until it answers.
func (s *Site) Redis(ctx context.Context, config []string, args ...string) (*Redis, error) {
	dir, err := s.Home("redis")
	if err != nil {
		return nil, err
	}
	address, file := FreeAddress(), filepath.Join(dir, "redis.conf")
	if err := os.WriteFile(file, fmt.Appendf(nil, "bind %s\nport %d\n%s\n", Host, address.Port(), strings.Join(config, "\n")), 0o600); err != nil {
		return nil, err
	}
	client := redis.NewClient(&redis.Options{Addr: address.String(), DialerRetries: 1, ReadTimeout: Patience, ContextTimeoutEnabled: true})
	s.OnClose(func() { _ = client.Close() })
	ready := func(ctx context.Context) error {
		// After a few refused dials the client would not try again for a second.
		if err := Listening(address)(ctx); err != nil {
			return err
		}
		return client.Ping(ctx).Err()
	}
	server := &Redis{Process{Dir: dir, Program: s.RedisServer, Args: append([]string{file}, args...), Ready: ready}, address, client}
	return server, s.Launch(ctx, &server.Process)
}
