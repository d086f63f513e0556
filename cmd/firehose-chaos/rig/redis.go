package rig

import (
	"context"
	"errors"
	"strings"

	"firehose/cmd/firehose-bench/loopback"
)

// User is who nodes log in as. It has only the rights that docs/faults.md gives.
const User = "firehose"

const (
	password = "loopback-only"
	login    = User + ":" + password + "@"
	leastACL = "~firehose:* +@read +@write +@connection -@dangerous +eval +evalsha +info +time +cluster|shards +cluster|slots +cluster|nodes"
)

// Redis is a redis-server or a Sentinel.
type Redis struct{ *loopback.Redis }

// Durable is the configuration of a Redis that loses nothing when it is killed.
var Durable = []string{"appendonly yes", "appendfsync always"}

// Redis starts a server that keeps nothing on disk, unless its lines of configuration say so.
func (r *Rig) Redis(ctx context.Context, config ...string) (*Redis, error) {
	server, err := r.Site.Redis(ctx, append([]string{`save ""`, "repl-diskless-sync-delay 0", "user " + User + " on >" + password + " " + leastACL}, config...))
	return &Redis{server}, err
}

// SecureRedis starts a durable server that also speaks TLS, and asks for a
// client certificate there. It returns the flags that use it.
func (r *Rig) SecureRedis(ctx context.Context) (*Redis, []string, error) {
	written, err := r.Certify()
	if err != nil {
		return nil, nil, err
	}
	certificate, key, address := written.File, written.KeyFile, loopback.FreeAddress()
	server, err := r.Redis(ctx, append([]string{
		"tls-port " + portOf(address), "tls-cert-file " + certificate, "tls-key-file " + key, "tls-ca-cert-file " + certificate,
	}, Durable...)...)
	return server, []string{
		"--redis", "rediss://" + login + address.String(), "--redis-ca", certificate, "--redis-cert", certificate, "--redis-key", key,
	}, err
}

// URL names some servers as --redis takes them.
func URL(servers ...*Redis) string {
	addresses := make([]string, len(servers))
	for i, server := range servers {
		addresses[i] = server.Address.String()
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
	return s.Info(ctx, "Replication", "master_port") == portOf(primary.Address) && s.Info(ctx, "Replication", "master_link_status") == "up"
}

// CutOffReplicas keeps a primary's writes from its replicas until it restarts.
func (s *Redis) CutOffReplicas(ctx context.Context) error {
	return errors.Join(s.Client.ACLSetUser(ctx, "default", "-psync", "-sync").Err(), s.Client.ClientKillByFilter(ctx, "TYPE", "replica").Err())
}
