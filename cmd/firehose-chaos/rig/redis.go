package rig

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Servers die here all the time, and the client would log each refused dial.
func init() { logging.Disable() }

// User is who nodes log in as. It has only the rights that docs/faults.md gives.
const User = "firehose"

const (
	password = "loopback-only"
	login    = User + ":" + password + "@"
	leastACL = "~firehose:* +@read +@write +@connection -@dangerous +eval +evalsha +info +time +cluster|shards +cluster|slots +cluster|nodes"
)

// Redis is a redis-server or a Sentinel.
type Redis struct {
	Process
	Port string
	// Client is the suite's own way in.
	Client *redis.Client
}

// Durable is the configuration of a Redis that loses nothing when it is killed.
var Durable = []string{"appendonly yes", "appendfsync always"}

// Redis starts a server that keeps nothing on disk, unless its lines of configuration say so.
func (r *Rig) Redis(ctx context.Context, config ...string) (*Redis, error) {
	return r.redis(ctx, "redis", append([]string{`save ""`, "repl-diskless-sync-delay 0", "user " + User + " on >" + password + " " + leastACL}, config...))
}

func (r *Rig) redis(ctx context.Context, kind string, config []string, args ...string) (*Redis, error) {
	dir, err := r.home(kind)
	if err != nil {
		return nil, err
	}
	server, file := &Redis{Port: freePort()}, filepath.Join(dir, "redis.conf")
	config = append([]string{"bind " + loopback, "port " + server.Port}, config...)
	if err := os.WriteFile(file, []byte(strings.Join(config, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	server.Client = redis.NewClient(&redis.Options{Addr: server.Address(), DialerRetries: 1, ReadTimeout: Patience})
	r.stops = append(r.stops, func() { _ = server.Client.Close() })
	server.Process = Process{
		dir: dir, program: "redis-server", args: append([]string{file}, args...),
		ready: func(ctx context.Context) bool { return server.Client.Ping(ctx).Err() == nil },
	}
	return server, r.launch(ctx, &server.Process)
}

// Address is the server's host and port.
func (s *Redis) Address() string { return address(s.Port) }

// URL names some servers as --redis takes them.
func URL(servers ...*Redis) string {
	addresses := make([]string, len(servers))
	for i, server := range servers {
		addresses[i] = server.Address()
	}
	return "redis://" + login + strings.Join(addresses, ",")
}

// Info returns one item of INFO, or "" if the server does not answer.
func (s *Redis) Info(ctx context.Context, section, item string) string {
	if s.Exited() {
		return ""
	}
	return s.Client.InfoMap(ctx, section).Item(section, item)
}

// IsPrimary reports whether the server says that it is one.
func (s *Redis) IsPrimary(ctx context.Context) bool {
	return s.Info(ctx, "Replication", "role") == "master"
}

// Follows reports whether the server is a replica of primary, with its link up.
func (s *Redis) Follows(ctx context.Context, primary *Redis) bool {
	return s.Info(ctx, "Replication", "master_port") == primary.Port && s.Info(ctx, "Replication", "master_link_status") == "up"
}

// CutOffReplicas keeps a primary's writes from its replicas until it restarts.
func (s *Redis) CutOffReplicas(ctx context.Context) error {
	return errors.Join(s.Client.ACLSetUser(ctx, "default", "-psync", "-sync").Err(), s.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err())
}
