package storage

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/redis/go-redis/v9"
)

// A Part of the data is held still while a backup reads it, so that its keys agree with each other.
type Part string

// The parts. All but retention are the start of their keys' names.
const (
	tokensPart Part = "tokens"
	rulesPart  Part = "rules"
	// SocialPart is the social core.
	SocialPart Part = "social"
	// The log goes on growing during a backup, which reads it up to the head that it first saw.
	retentionPart Part = "retention"
)

// pauseLease is how long a part stays still if its backup dies or hangs.
const pauseLease = 10 * time.Second

var (
	dumpScript = NewScript(sources, "dump.lua")

	errPauseLapsed = errors.New("the output was so slow that writes went on during the backup: write it to a local file")
	errFailedOver  = errors.New("storage restarted or failed over during the backup: run it again")
)

// backup is one run of Backup.
type backup struct {
	store   *Store
	out     *jsontext.Encoder
	records int
	// paused is the key that holds the current part still, and renewed when its lease last began.
	paused  string
	renewed time.Time
}

// Backup writes all that the store holds, but for open connections, as JSON
// lines. It works beside running nodes: ingest and streams go on, and writes to
// tokens, rules and the social core each wait while that part is read. It
// returns the number of records.
func (s *Store) Backup(ctx context.Context, to io.Writer) (int, error) {
	recorded, err := s.client.HGet(ctx, settingsKey, "shards").Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return 0, Failure(err)
	}
	shards, _ := strconv.Atoi(recorded) // No node has run yet if there is none.
	buffered := bufio.NewWriterSize(to, 1<<20)
	b := &backup{store: s, out: jsontext.NewEncoder(buffered)}
	if err := json.MarshalEncode(b.out, backupHeader{backupVersion, formatVersion, shards, time.Now().UTC().Truncate(time.Second)}); err != nil {
		return 0, err
	}

	// The log comes last, so that it has every tombstone for what the others hold.
	for _, part := range []Part{tokensPart, rulesPart, SocialPart} {
		if err := b.hold(ctx, prefix, part, func() error { return b.writePart(ctx, part) }); err != nil {
			return 0, err
		}
	}
	for index := range shards {
		shard := shardPrefix(index)
		if err := b.hold(ctx, shard, retentionPart, func() error { return b.writeShard(ctx, shard) }); err != nil {
			return 0, err
		}
	}
	if err := b.writeKeys(ctx, prefix, []string{settingsKey, prefix + "tick"}, nil); err != nil {
		return 0, err
	}
	if err := json.MarshalEncode(b.out, backupRecord{End: &b.records}); err != nil {
		return 0, err
	}
	return b.records, buffered.Flush()
}

// hold pauses a part of a shard while write runs.
func (b *backup) hold(ctx context.Context, shard string, part Part, write func() error) error {
	before, err := b.store.runIn(ctx, shard, stateScript, nil)
	if err != nil {
		return err
	}
	b.paused, b.renewed = pauseKey(shard, part), time.Now()
	taken, err := b.store.runIn(ctx, shard, pauseScript, []any{b.paused, pauseLease.Milliseconds()})
	if err != nil {
		return err
	}
	if taken.Text() != "ok" {
		return errors.New("another backup is running: wait for it to end")
	}
	if err = write(); err == nil {
		err = b.renew(ctx)
	}
	err, b.paused = errors.Join(err, Failure(b.store.client.Del(context.WithoutCancel(ctx), b.paused).Err())), ""
	if err != nil {
		return err
	}
	after, err := b.store.runIn(ctx, shard, stateScript, nil)
	if err == nil && readState(&after).Epoch != readState(&before).Epoch {
		return errFailedOver
	}
	return err
}

var pauseScript = NewScript(sources, "pause.lua")

func pauseKey(shard string, part Part) string { return shard + "paused:" + string(part) }

func (b *backup) renew(ctx context.Context) error {
	b.renewed = time.Now()
	held, err := b.store.client.PExpire(ctx, b.paused, pauseLease).Result()
	if err == nil && !held {
		return errPauseLapsed
	}
	return Failure(err)
}

func (b *backup) writePart(ctx context.Context, part Part) error {
	primary, err := b.store.primaryOf(ctx, prefix)
	if err != nil {
		return Failure(err)
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		var keys []string
		if keys, cursor, err = primary.Scan(ctx, cursor, prefix+string(part)+"*", scanStep).Result(); err != nil {
			return Failure(err)
		}
		if err := b.writeKeys(ctx, prefix, keys, nil); err != nil {
			return err
		}
	}
	return nil
}

// writeShard writes a shard as it was when its record was read.
func (b *backup) writeShard(ctx context.Context, shard string) error {
	record, err := b.store.client.HGetAll(ctx, shard+"meta").Result()
	if err != nil {
		return Failure(err)
	}
	head, _ := strconv.ParseUint(record["head"], 10, 64) // An empty log has none.
	after := func(digits blob) bool {
		seq, _ := strconv.ParseUint(string(digits), 10, 64)
		return seq > head
	}
	// Each of these drops or mends an item, and reports whether all that follow are too new as well.
	entries := func(item []blob) (keep, stop bool) {
		seq, _, _ := strings.Cut(string(item[0]), "-")
		return !after(blob(seq)), after(blob(seq))
	}
	ledger := func(item []blob) (keep, stop bool) {
		_, seq, _ := strings.Cut(string(item[0]), "-")
		return !after(blob(seq)), after(blob(seq))
	}
	index := func(item []blob) (keep, stop bool) { return !after(item[1]), false }
	// A later tombstone of an author has replaced any earlier one, so it stays, just past the head.
	authors := func(item []blob) (keep, stop bool) {
		if after(item[1]) {
			item[1] = blob(strconv.FormatUint(head+1, 10))
		}
		return true, false
	}
	for _, key := range []struct {
		name string
		sift itemSift
	}{
		{"log", entries}, {"log:ledger", ledger}, {"log:ids", index},
		{"deletes", entries}, {"deletes:ledger", ledger}, {"deletes:ids", index},
		{"authors", authors}, {"authors:times", nil},
	} {
		if err := b.writeKeys(ctx, shard, []string{shard + key.name}, key.sift); err != nil {
			return err
		}
	}
	// Without the replication id, wherever this is restored opens a new epoch.
	meta := backupRecord{Key: blob(shard + "meta"), Type: "hash"}
	for field, value := range record {
		if field != "replid" {
			meta.Items = append(meta.Items, []blob{blob(field), blob(value)})
		}
	}
	return b.write(meta)
}

type itemSift func(item []blob) (keep, stop bool)

// writeKeys writes whole keys, a bounded part at a time.
func (b *backup) writeKeys(ctx context.Context, shard string, keys []string, sift itemSift) error {
	type unread struct {
		key, from string
		started   bool
	}
	var queue []unread
	for _, key := range keys {
		queue = append(queue, unread{key: key})
	}
	for len(queue) > 0 {
		var args []any
		for _, next := range queue {
			args = append(args, next.key, next.from)
		}
		answer, err := b.store.runIn(ctx, shard, dumpScript, args)
		if err != nil {
			return err
		}
		for len(answer) > 0 {
			next := queue[0]
			record := backupRecord{Key: blob(next.key), Continued: next.started, Type: answer.Text(), ExpiresAt: answer.unixMilli()}
			next.from = answer.Text()
			if record.fill(&answer, sift) {
				next.from = ""
			}
			if err := b.write(record); err != nil {
				return err
			}
			if queue = queue[1:]; next.from != "" {
				next.started = next.started || len(record.Items) > 0
				queue = append(queue, next)
			}
		}
		if time.Since(b.renewed) > pauseLease/4 && b.paused != "" {
			if err := b.renew(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill takes a key's items from dump.lua's answer, and reports whether sift has said to stop.
func (r *backupRecord) fill(answer *Reply, sift itemSift) (stopped bool) {
	texts := make([]blob, answer.Number())
	for i := range texts {
		texts[i] = blob(answer.Text())
	}
	for item := range slices.Chunk(texts, max(1, itemWidths[r.Type])) {
		keep := true
		if sift != nil {
			keep, stopped = sift(item)
		}
		if keep {
			r.Items = append(r.Items, item)
		}
	}
	return stopped
}

func (b *backup) write(record backupRecord) error {
	if len(record.Items) == 0 {
		return nil
	}
	b.records++
	return json.MarshalEncode(b.out, &record)
}
