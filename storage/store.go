// Package storage keeps everything that firehose knows in Redis: the log of
// events, tombstones, tokens, rules and the connections that nodes hold.
//
// The client retries a command whose reply was lost, so every script here is
// safe to run twice. None does unbounded work, since one slow script stalls
// every stream.
package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// prefix starts every key. Its hash tag names the first shard, so that scripts
// may touch any of these keys on a Cluster too.
const prefix = "firehose:{0}:"

const (
	secretsKey  = prefix + "secrets"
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
	client  *redis.Client
	options redis.Options
}

// Open connects to the Redis at a redis://, rediss:// or unix:// URL, and
// refuses one that could lose data in silence or holds a newer format.
func Open(ctx context.Context, address string) (*Store, error) {
	options, err := redis.ParseURL(address)
	if err != nil {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err // The whole URL may hold a password.
		}
		return nil, fmt.Errorf("the Redis address must look like redis://host:6379: %w", err)
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	store := &Store{options: *options}
	store.client = store.newClient()
	if err := store.check(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use Redis at %s: %w", options.Addr, err), store.Close())
	}
	return store, nil
}

func (s *Store) newClient() *redis.Client {
	options := s.options
	return redis.NewClient(&options)
}

// Close ends the connection.
func (s *Store) Close() error { return s.client.Close() }

func (s *Store) check(ctx context.Context) error {
	info := s.client.InfoMap(ctx)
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
	secret, err := s.client.HGet(ctx, secretsKey, name).Bytes()
	if errors.Is(err, redis.Nil) {
		if err = s.client.HSetNX(ctx, secretsKey, name, rand.Text()+rand.Text()).Err(); err == nil {
			secret, err = s.client.HGet(ctx, secretsKey, name).Bytes()
		}
	}
	return secret, Failure(err)
}

// Failure turns an error of the Redis client into one of this package's.
func Failure(err error) error {
	switch {
	case err == nil:
		return nil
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
