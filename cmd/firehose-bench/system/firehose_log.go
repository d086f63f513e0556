package system

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"firehose/cmd/firehose-bench/corpus"
)

// Restart kills the server but not its Redis, and waits until a new one is ready.
func (f *FirehoseServer) Restart(ctx context.Context) error {
	f.Reading.Kill()
	return f.Reading.Start(ctx)
}

// Head returns the cursor of the log's end.
func (f *FirehoseServer) Head(ctx context.Context) (string, error) {
	farewell, err := call(ctx, http.MethodGet, f.Lines(FirehoseTarget+"?live=false"), nil)
	return gjson.GetBytes(farewell, "cursor").Str, err
}

// Stored is the state of the log in Redis.
type Stored struct {
	// Bytes is the memory that Redis uses, without its buffers for clients and the disk.
	Bytes int
	// Trimmed means that retention has removed something.
	Trimmed bool
	// Rewriting means that a child of Redis is compacting its append-only file.
	Rewriting bool
}

// Stored asks Redis about the log.
func (f *FirehoseServer) Stored(ctx context.Context) (Stored, error) {
	info := f.Store.Client.InfoMap(ctx, "memory", "persistence")
	field := func(name string) int {
		value, _ := strconv.Atoi(info.Item("Memory", name)) // A version without the field has no such buffer.
		return value
	}
	trimmed, err := f.Store.Client.HExists(ctx, "firehose:{0}:meta", "log.trimmed_at").Result()
	return Stored{
		Bytes:     field("used_memory") - field("mem_clients_normal") - field("mem_aof_buffer"),
		Trimmed:   trimmed,
		Rewriting: info.Item("Persistence", "aof_rewrite_in_progress") == "1",
	}, errors.Join(err, info.Err())
}

// Delete deletes statuses, in one request.
func (f *FirehoseServer) Delete(ctx context.Context, statuses *corpus.Corpus, seqs []int) error {
	var lines []byte
	for _, seq := range seqs {
		lines = append(statuses.AppendDelete(lines, seq), '\n')
	}
	return f.Ingest(ctx, lines, Receipt{Deleted: len(seqs)})
}
