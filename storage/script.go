package storage

import (
	"context"
	"embed"
	"io/fs"
	"strconv"

	"github.com/redis/go-redis/v9"
)

//go:embed *.lua
var sources embed.FS

// Script is a Lua script that takes the key prefix as its one key, and answers
// with a flat list of strings. It may call the functions of common.lua.
type Script struct{ lua *redis.Script }

// NewScript joins the named files, shared functions first, into one script.
func NewScript(files fs.FS, names ...string) Script {
	return Script{redis.NewScript(source(sources, "common.lua") + source(files, names...))}
}

// NewLoggingScript is NewScript for a script that may also call append, from append.lua.
func NewLoggingScript(files fs.FS, names ...string) Script {
	return Script{redis.NewScript(source(sources, "common.lua", "journal.lua", "append.lua") + source(files, names...))}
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

// Run runs a script.
func (s *Store) Run(ctx context.Context, script Script, args ...any) (Reply, error) {
	values, err := script.lua.Run(ctx, s.client, []string{prefix}, args...).StringSlice()
	return values, Failure(err)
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
