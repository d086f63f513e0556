// Package social keeps users, their follows, statuses, timelines and messages in
// Redis, and logs what is public.
//
// Each change is one script, so it is atomic, and safe to run twice. What is too
// much for one script is a job in a queue that any node works on. access.lua
// alone decides who may see what.
package social

import (
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"firehose/storage"
	"firehose/storage/status"
)

// Nobody is the actor of a caller who is no user, and sees only what is public.
const Nobody status.ID = 0

// Options are a network's settings.
type Options struct {
	// FanoutLimit is the most followers that a status is sent to. The statuses
	// of an account with more are merged in on reading.
	FanoutLimit int
	// MaxFollowing bounds the users that one follows or has asked to.
	MaxFollowing int
	// TagBytes bounds the uses of hashtags that Redis keeps for their ranking.
	TagBytes int
}

// Network is the social core of one store. Its methods take the user who acts.
type Network struct {
	store   *storage.Store
	log     *storage.Log
	options Options
	logger  *slog.Logger

	// queued says that there may be jobs, and backlog is how many there last were.
	queued  chan struct{}
	backlog atomic.Uint64
	// tags has an index for each shard of the log.
	tags []*tagIndex
}

// New returns the store's network. Its jobs are done only while Run runs on some node.
func New(store *storage.Store, log *storage.Log, options Options, logger *slog.Logger) *Network {
	n := &Network{store: store, log: log, options: options, logger: logger, queued: make(chan struct{}, 1)}
	for number, shard := range log.Shards() {
		n.tags = append(n.tags, &tagIndex{network: n, shard: shard, number: number})
	}
	return n
}

// Why a call is refused.
var (
	ErrInvalid   = errors.New("the request cannot be taken")
	ErrTooLarge  = errors.New("the request is past a limit")
	ErrNoActor   = errors.New("the user that the request speaks for does not exist, or has been deleted")
	ErrNoUser    = errors.New("there is no such user")
	ErrNoStatus  = errors.New("no status with that id was posted here")
	ErrNoRequest = errors.New("that user has not asked to follow you")
	ErrDeleted   = errors.New("the status has been deleted")
	ErrProtected = errors.New("the account is protected: ask to follow it")
	ErrNotPublic = errors.New("a protected account's status cannot be reposted")
	ErrNotAuthor = errors.New("only its author may delete a status")
	ErrNameTaken = errors.New("another user has that screen name, in some letter case: choose another")
	ErrKeyReused = errors.New("the Idempotency-Key was used for a different request: give each its own")

	errTooMany  = errors.New("too many follows")
	errStale    = errors.New("the draft is out of date")
	errWithheld = errors.New("the log withholds an embedded status")
)

var refusals = map[string]error{
	"no_actor": ErrNoActor, "no_user": ErrNoUser, "no_status": ErrNoStatus, "no_request": ErrNoRequest,
	"gone": ErrDeleted, "protected": ErrProtected, "not_public": ErrNotPublic, "not_author": ErrNotAuthor,
	"name_taken": ErrNameTaken, "key_reused": ErrKeyReused,
	"too_many": errTooMany, "stale": errStale, "withheld": errWithheld,
}

func invalid(cause string) error { return fmt.Errorf("%w: %s", ErrInvalid, cause) }

//go:embed *.lua
var sources embed.FS

func newScript(names ...string) storage.Script {
	return storage.NewLoggingScript(sources, slices.Concat([]string{"model.lua", "access.lua"}, names, []string{"dispatch.lua"})...)
}

// run runs an operation of a script, and returns what it put or its refusal.
func (n *Network) run(ctx context.Context, script storage.Script, op string, actor status.ID, args ...any) (*reader, error) {
	all := append([]any{op, actor}, args...)
	for i, arg := range all {
		if id, ok := arg.(status.ID); ok {
			all[i] = int64(id) // The client takes no named types.
		}
	}
	reply, err := n.store.Run(ctx, script, all...)
	if err != nil {
		return nil, err
	}
	return &reader{Reply: reply[1:]}, refusals[reply[0]]
}

// change is run for an operation that a caller is told the success of, and so waits for the replicas.
func (n *Network) change(ctx context.Context, script storage.Script, op string, actor status.ID, args ...any) (*reader, error) {
	return n.run(ctx, script.Changing(storage.SocialPart).Replicated(), op, actor, args...)
}

// read reads the one value that an operation put.
func read[T any](value func(*reader) T) func(*reader, error) (T, error) {
	return func(in *reader, err error) (none T, _ error) {
		if err != nil {
			return none, err
		}
		got := value(in)
		return got, in.err
	}
}

// packed is an id as tombstones name it. Lua cannot work that out, so records hold it.
func packed(id status.ID) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }
