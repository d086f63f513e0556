package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/redis/go-redis/v9"
)

const (
	// restoringKey stands while a restore is unfinished, and keeps nodes from serving half of the data.
	restoringKey = prefix + "restoring"
	// A restore sends about this much at a time.
	restoreStepBytes = 1 << 20
	allKeys          = "firehose:{*"
)

var (
	ownKey = regexp.MustCompile(`^firehose:\{\d+\}:`)
	// idleKey is what a node leaves behind even if nobody ever uses it.
	idleKey = regexp.MustCompile(`^firehose:\{\d+\}:(meta|settings|nodes|node:.*|barrier|tick|paused:.*|social:state)$`)

	errUnfinishedRestore = errors.New("a restore into it did not finish: run `firehose restore` again")
)

// Restore loads a backup into a store that holds no data and that no node is
// using. If it fails, it may be run again. It returns the number of records.
func (s *Store) Restore(ctx context.Context, from io.Reader) (int, error) {
	in := jsontext.NewDecoder(from)
	var header backupHeader
	switch err := json.UnmarshalDecode(in, &header); {
	case err != nil || header.Version == 0:
		return 0, errors.New("the file is not a firehose backup: its first line is no header")
	case header.Version != backupVersion || header.Format != formatVersion:
		return 0, errors.New("a newer release wrote the backup: upgrade firehose")
	}
	if err := s.clearForRestore(ctx); err != nil {
		return 0, err
	}

	pipeline := s.client.Pipeline()
	for records, sent := 0, int64(0); ; records++ {
		var record backupRecord
		err := json.UnmarshalDecode(in, &record)
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the backup is cut off")
		case err == nil && record.End != nil && *record.End != records:
			err = fmt.Errorf("the backup should have %d records, and has %d", *record.End, records)
		case err == nil && record.End == nil:
			err = record.queue(ctx, pipeline)
		}
		if err != nil {
			return 0, fmt.Errorf("line %d: %w; no node will serve what is restored so far", records+2, err)
		}
		if record.End != nil || in.InputOffset()-sent >= restoreStepBytes {
			if _, err := pipeline.Exec(ctx); err != nil {
				return 0, Failure(err)
			}
			sent = in.InputOffset()
		}
		if record.End != nil {
			return records, s.finishRestore(ctx, header.Shards)
		}
	}
}

func (s *Store) clearForRestore(ctx context.Context) error {
	nodes, err := s.client.ZCount(ctx, prefix+"nodes", strconv.FormatInt(time.Now().UnixMilli(), 10), "+inf").Result()
	if err != nil {
		return Failure(err)
	}
	if nodes > 0 {
		return errors.New("a node is using this Redis: stop it first. One that was killed counts for some seconds more")
	}
	unfinished, err := s.client.Exists(ctx, restoringKey).Result()
	if err != nil {
		return Failure(err)
	}
	if unfinished == 0 {
		err = s.eachKey(ctx, func(key string) error {
			if !idleKey.MatchString(key) {
				return errors.New("this Redis holds a firehose's data already: restore into an empty one, or a new --data")
			}
			return nil
		})
	}
	if err == nil {
		err = Failure(s.client.Set(ctx, restoringKey, 1, 0).Err())
	}
	if err != nil {
		return err
	}
	return s.eachKey(ctx, func(key string) error {
		if key == restoringKey {
			return nil
		}
		return Failure(s.client.Unlink(ctx, key).Err())
	})
}

// eachKey visits every key of ours, from several goroutines at once on a Cluster.
func (s *Store) eachKey(ctx context.Context, visit func(string) error) error {
	return s.eachPrimary(ctx, func(ctx context.Context, primary *redis.Client) error {
		keys := primary.Scan(ctx, 0, allKeys, scanStep).Iterator()
		for key := range keys.Vals(ctx) {
			if err := visit(key); err != nil {
				return err
			}
		}
		return Failure(keys.Err())
	})
}

// finishRestore opens the data to nodes, once the replicas have it too.
func (s *Store) finishRestore(ctx context.Context, shards int) error {
	// Whether there are replicas is a fact about the Redis that the backup came from.
	if err := s.client.HDel(ctx, settingsKey, "replicated").Err(); err != nil {
		return Failure(err)
	}
	for index := range max(1, shards) {
		if _, err := s.runIn(ctx, shardPrefix(index), settleScript, nil); err != nil {
			return err
		}
	}
	return Failure(s.client.Del(ctx, restoringKey).Err())
}

var restoreCommands = map[string]string{"string": "SET", "list": "RPUSH", "set": "SADD", "hash": "HSET", "zset": "ZADD", "stream": "XADD"}

// queue adds the commands that restore a record.
func (r *backupRecord) queue(ctx context.Context, pipeline redis.Pipeliner) error {
	key, width := string(r.Key), itemWidths[r.Type]
	if !ownKey.MatchString(key) || len(r.Items) == 0 || slices.ContainsFunc(r.Items, func(item []blob) bool { return width == 0 || len(item) != width }) {
		return errors.New("the record is not a key of firehose's with its type and items")
	}
	if !r.Continued {
		pipeline.Unlink(ctx, key) // A scan may have given a key twice.
	}
	eachCommand := len(r.Items)
	if r.Type == "stream" {
		eachCommand = 1
	}
	for items := range slices.Chunk(r.Items, eachCommand) {
		command := []any{restoreCommands[r.Type], key}
		for _, item := range items {
			if r.Type == "zset" {
				slices.Reverse(item)
			}
			for _, text := range item {
				command = append(command, string(text))
			}
		}
		pipeline.Do(ctx, command...)
	}
	if r.ExpiresAt > 0 {
		pipeline.PExpireAt(ctx, key, time.UnixMilli(r.ExpiresAt))
	}
	return nil
}
