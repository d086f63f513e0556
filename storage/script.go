package storage

import (
	"context"
	"embed"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed *.lua
var sources embed.FS

// script is a Lua script that takes the key prefix as its one key, and answers
// with a flat list of strings.
type script struct{ lua *redis.Script }

// newScript joins the named files, shared functions first, into one script.
func newScript(names ...string) script {
	var source strings.Builder
	for _, name := range append([]string{"common.lua"}, names...) {
		text, err := sources.ReadFile(name)
		if err != nil {
			panic(err)
		}
		source.Write(text)
	}
	return script{redis.NewScript(source.String())}
}

func (s *Store) run(ctx context.Context, script script, args ...any) (reply, error) {
	values, err := script.lua.Run(ctx, s.client, []string{prefix}, args...).StringSlice()
	return values, failure(err)
}

// reply is what a script answered, consumed from the front.
type reply []string

func (r *reply) text() string {
	if len(*r) == 0 {
		return ""
	}
	first := (*r)[0]
	*r = (*r)[1:]
	return first
}

func (r *reply) number() uint64 {
	n, _ := strconv.ParseUint(r.text(), 10, 64) // The scripts write nothing else here.
	return n
}

func (r *reply) unixMilli() int64 { return int64(r.number()) }
