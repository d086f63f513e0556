package system

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"firehose/cmd/firehose-bench/corpus"
)

// Restart kills the server but not its Redis, and returns how long a new one took to be ready.
func (f *FirehoseServer) Restart(ctx context.Context) (time.Duration, error) {
	last := len(f.processes) - 1
	f.processes[last].Stop()
	f.processes = f.processes[:last]
	start := time.Now()
	err := f.serve(ctx)
	return time.Since(start), err
}

// StoredBytes returns the memory that Redis uses, without its buffers for clients and the disk.
func (f *FirehoseServer) StoredBytes(ctx context.Context) (int, error) {
	client := f.Graph()
	defer client.Close()
	info := client.InfoMap(ctx, "memory")
	field := func(name string) int {
		value, _ := strconv.Atoi(info.Item("Memory", name)) // A version without the field has no such buffer.
		return value
	}
	return field("used_memory") - field("mem_clients_normal") - field("mem_aof_buffer"), info.Err()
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
