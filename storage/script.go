package storage

import (
	"context"
	"embed"
	"io/fs"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed *.lua
var sources embed.FS

// Script is a Lua script that takes the key prefix as its one key, and answers
// with a flat list of strings. It may call the functions of common.lua.
type Script struct {
	lua        *redis.Script
	replicated bool
	changes    Part
}

// NewScript joins the named files, shared functions first, into one script.
func NewScript(files fs.FS, names ...string) Script {
	return Script{lua: redis.NewScript(source(sources, "common.lua") + source(files, names...))}
}

// NewLoggingScript is NewScript for a script that may also call append, from append.lua.
func NewLoggingScript(files fs.FS, names ...string) Script {
	return Script{lua: redis.NewScript(source(sources, "common.lua", "journal.lua", "append.lua") + source(files, names...))}
}

func source(files fs.FS, names ...string) (joined string) {
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			panic(err)
		}
		joined += string(text)
	}
	return joined
}

// Replicated returns the script as one whose writes are acknowledged only once the replicas have them.
func (s Script) Replicated() Script {
	s.replicated = true
	return s
}

// Changing returns the script as one that waits while a backup reads a part of the data.
func (s Script) Changing(part Part) Script {
	s.changes = part
	return s
}

const (
	// scriptTimeout bounds a call with all its retries.
	scriptTimeout = 8 * time.Second
	movingPause   = 25 * time.Millisecond
)

// Run runs a script on the keys of the first shard.
func (s *Store) Run(ctx context.Context, script Script, args ...any) (Reply, error) {
	return s.runIn(ctx, prefix, script, args)
}

func (s *Shard) run(ctx context.Context, script Script, args ...any) (Reply, error) {
	return s.store.runIn(ctx, s.prefix, script, args)
}

func (s *Store) runIn(ctx context.Context, prefix string, script Script, args []any) (values Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	keys := []string{prefix, prefix + "-"}
	if script.changes != "" {
		keys = append(keys, pauseKey(prefix, script.changes))
	}
	for ; ; time.Sleep(movingPause) {
		if script.replicated && s.minReplicas > 0 {
			values, err = s.runReplicated(ctx, script, keys, args)
		} else {
			values, err = script.lua.Run(ctx, s.client, keys, args...).StringSlice()
		}
		if err != nil {
			relocate(ctx, s.client)
		}
		if !isMoving(err) || ctx.Err() != nil {
			return values, Failure(err)
		}
	}
}

// isMoving reports whether a Cluster has refused a call because its slot is on the move,
// or a script because a backup is under way.
func isMoving(err error) bool {
	if err == nil {
		return false
	}
	_, moved := redis.IsMovedError(err)
	_, asked := redis.IsAskError(err)
	return moved || asked || redis.IsTryAgainError(err)
}

// relocate makes a Cluster's client ask where the slots are, as it does not when a primary just dies.
func relocate(ctx context.Context, client redis.UniversalClient) {
	if nodes, ok := client.(*redis.ClusterClient); ok {
		nodes.ReloadState(ctx)
	}
}

// Reply is what a script answered, consumed from the front. Past its end all is empty.
type Reply []string

// Text takes a string.
func (r *Reply) Text() string {
	if len(*r) == 0 {
		return ""
	}
	first := (*r)[0]
	*r = (*r)[1:]
	return first
}

// Number takes a decimal number. Anything else is zero.
func (r *Reply) Number() uint64 {
	n, _ := strconv.ParseUint(r.Text(), 10, 64)
	return n
}

func (r *Reply) unixMilli() int64 { return int64(r.Number()) }
