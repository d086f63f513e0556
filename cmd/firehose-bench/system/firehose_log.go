package system

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"firehose/cmd/firehose-bench/corpus"
)

// Restart kills the server but not its Redis, and waits until a new one is ready.
func (f *FirehoseServer) Restart(ctx context.Context) error {
	last := len(f.processes) - 1
	f.processes[last].Stop()
	f.processes = f.processes[:last]
	return f.serve(ctx, f.reading)
}

// Head returns the cursor of the log's end.
func (f *FirehoseServer) Head(ctx context.Context) (string, error) {
	farewell, err := call(ctx, http.MethodGet, f.Lines("/1.1/statuses/firehose.json?live=false"), nil)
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
func (g Graph) Stored(ctx context.Context) (Stored, error) {
	info := g.InfoMap(ctx, "memory", "persistence")
	field := func(name string) int {
		value, _ := strconv.Atoi(info.Item("Memory", name)) // A version without the field has no such buffer.
		return value
	}
	trimmed, err := g.HExists(ctx, "firehose:{0}:meta", "log.trimmed_at").Result()
	return Stored{
		Bytes:     field("used_memory") - field("mem_clients_normal") - field("mem_aof_buffer"),
		Trimmed:   trimmed,
		Rewriting: info.Item("Persistence", "aof_rewrite_in_progress") == "1",
	}, errors.Join(err, info.Err())
}

// Delete deletes statuses, a batch in each request.
func (f *FirehoseServer) Delete(ctx context.Context, statuses *corpus.Corpus, seqs []int, batch int) error {
	for part := range slices.Chunk(seqs, batch) {
		var body []byte
		for _, seq := range part {
			body = append(statuses.AppendDelete(body, seq), '\n')
		}
		reply, err := call(ctx, http.MethodPost, f.request(f.token, ingestTarget, ""), body)
		if err != nil {
			return err
		}
		if err := (receipt{Deleted: len(part)}).check(reply); err != nil {
			return err
		}
	}
	return nil
}
