// Package storage keeps everything that firehose knows in Redis: the log of
// events, tombstones, tokens, rules and the connections that nodes hold.
//
// The client retries a command whose reply was lost, so every script here is
// safe to run twice. None does unbounded work, since one slow script stalls
// every stream.
package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// prefix starts every key but those of further shards of the log. Its hash tag
// names the first shard, so that a script may touch any of them on a Cluster too.
const prefix = "firehose:{0}:"

const (
	// settingsKey holds what is decided once for all nodes.
	settingsKey = prefix + "settings"
	oldestRedis = 7
)

var (
	// ErrUnavailable wraps every failure to get an answer from Redis.
	ErrUnavailable = errors.New("storage is unavailable")
	// ErrFull is a write that Redis refused for want of memory.
	ErrFull = errors.New("storage is full: raise Redis's maxmemory or lower --retention-bytes")
)

// Store is a connection to the Redis that holds a firehose.
type Store struct {
	target      *target
	client      redis.UniversalClient
	minReplicas int
	tokenReads  queue[*tokenRead]

	// SENTINEL FAILOVER promotes any replica, while the primary lives and the
	// others go on confirming its writes. So by default a write on Sentinel
	// waits for all liveReplicas, and one that stops answering is given up only
	// if no failover is under way.
	awaitsAll    bool
	liveReplicas atomic.Int64
}

// Options are what a Redis URL cannot say.
type Options struct {
	// Trust, unless nil, holds the authorities and the client certificate for a rediss:// URL.
	Trust *tls.Config
	// MinReplicas must have a write before it is acknowledged. If nil, it is 1
	// on Sentinel and on a Cluster that has or has had replicas, and otherwise 0.
	MinReplicas *int
	// Restoring opens a store that a restore has left unfinished, to run it again.
	Restoring bool
}

// Open connects to the single server, Sentinel or Cluster at a redis://,
// rediss:// or unix:// URL, and refuses one that could lose data in silence or
// holds a newer format.
func Open(ctx context.Context, address string, options Options) (*Store, error) {
	target, err := parseTarget(address, options.Trust)
	if err != nil {
		return nil, fmt.Errorf("the Redis address must look like redis://host:6379: %w", err)
	}
	unusable := func(err error) error {
		return fmt.Errorf("cannot use Redis at %s: %w", strings.Join(target.hosts, ","), err)
	}
	if err := target.probe(ctx); err != nil {
		return nil, unusable(err)
	}
	store := &Store{target: target, client: target.newClient()}
	if err = store.check(ctx, options.Restoring); err == nil && options.MinReplicas == nil {
		store.minReplicas, err = store.defaultReplicas(ctx)
		store.awaitsAll = target.topology == sentinel
	} else if err == nil {
		store.minReplicas = *options.MinReplicas
	}
	if err != nil {
		return nil, errors.Join(unusable(err), store.Close())
	}
	return store, nil
}

// Close ends the connection.
func (s *Store) Close() error { return s.client.Close() }

func checkServer(info *redis.InfoCmd) error {
	if err := info.Err(); err != nil {
		return err
	}
	version := info.Item("Server", "redis_version")
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < oldestRedis {
		return fmt.Errorf("it is version %s, and firehose needs Redis %d.0 or later, or Valkey", version, oldestRedis)
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		return fmt.Errorf("its maxmemory-policy is %s, which can drop the log or a tombstone: set it to noeviction", policy)
	}
	if info.Item("Replication", "role") == "slave" {
		return errors.New("it is a replica: name its primary, or its Sentinels")
	}
	return nil
}

// primaryOf returns the server that holds a key.
func (s *Store) primaryOf(ctx context.Context, key string) (*redis.Client, error) {
	if nodes, ok := s.client.(*redis.ClusterClient); ok {
		return nodes.MasterForKey(ctx, key)
	}
	return s.client.(*redis.Client), nil
}

// eachPrimary visits every server that holds keys, all at once.
func (s *Store) eachPrimary(ctx context.Context, visit func(context.Context, *redis.Client) error) error {
	if nodes, ok := s.client.(*redis.ClusterClient); ok {
		return nodes.ForEachMaster(ctx, visit)
	}
	return visit(ctx, s.client.(*redis.Client))
}

func (s *Store) check(ctx context.Context, restoring bool) error {
	err := s.eachPrimary(ctx, func(ctx context.Context, primary *redis.Client) error { return checkServer(primary.InfoMap(ctx)) })
	if err != nil {
		return err
	}
	if unfinished, err := s.client.Exists(ctx, restoringKey).Result(); err != nil || unfinished > 0 && !restoring {
		return cmp.Or(err, errUnfinishedRestore)
	}
	format, err := s.client.HGet(ctx, metaKey, "format").Result()
	if errors.Is(err, redis.Nil) {
		return nil
	}
	if err == nil && format != formatVersion {
		return fmt.Errorf("it holds data in format %s, and this release reads format %s: upgrade firehose", format, formatVersion)
	}
	return err
}

// SigningKey returns the key that signs tokens, generating it on first use.
func (s *Store) SigningKey(ctx context.Context) ([]byte, error) { return s.secret(ctx, "signing") }

func (s *Store) secret(ctx context.Context, name string) ([]byte, error) {
	secret, err := s.setting(ctx, name+"_key", func() string { return rand.Text() + rand.Text() })
	return []byte(secret), err
}

// setting returns a setting, which whoever asks first makes.
func (s *Store) setting(ctx context.Context, name string, first func() string) (string, error) {
	value, err := s.client.HGet(ctx, settingsKey, name).Result()
	if errors.Is(err, redis.Nil) {
		var answer Reply
		answer, err = s.Run(ctx, settingScript, name, first())
		return answer.Text(), err
	}
	return value, Failure(err)
}

var settingScript = NewScript(sources, "setting.lua")

// Failure turns an error of the Redis client into one of this package's.
func Failure(err error) error {
	switch {
	case err == nil || errors.Is(err, ErrUnavailable):
		return err
	case strings.Contains(err.Error(), "OOM command not allowed"):
		return ErrFull
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// clientLog keeps the Redis client's chatter out of the logs: what matters of
// it comes back as errors.
type clientLog struct{}

func (clientLog) Printf(ctx context.Context, format string, values ...any) {
	slog.DebugContext(ctx, "redis client", "detail", fmt.Sprintf(format, values...))
}

func init() { redis.SetLogger(clientLog{}) }
