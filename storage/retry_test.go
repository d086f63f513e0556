package storage

import (
	"context"
	"flag"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"firehose/storage/redistest"
	"firehose/storage/status"
)

// TestMain fixes the seed, which -rapid.seed on the command line overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// twice runs every script again, as the client does when a reply is lost.
type twice struct{}

func (twice) DialHook(next redis.DialHook) redis.DialHook { return next }

func (twice) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (twice) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if name := command.Name(); name == "eval" || name == "evalsha" {
			if err := next(ctx, command); err != nil {
				return err
			}
		}
		return next(ctx, command)
	}
}

func TestEveryWriteIsSafeToRunTwice(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	store := must(Open(ctx, redistest.Start(t).URL(), Options{}))(t)
	defer store.Close()
	store.client.AddHook(twice{})
	log := must(OpenLog(ctx, store, 1, Retention{Age: time.Hour, Bytes: 1 << 20, DeleteAge: time.Hour, Deletes: 100}, slog.Default()))(t)
	var running sync.WaitGroup
	running.Go(func() { log.Run(ctx) })
	defer running.Wait()
	defer stop()

	for _, events := range [][]status.Event{
		{{Kind: status.KindStatus, ID: 1, Author: 7, JSON: "{}"}, status.NewDelete(1, 7, 1)},
		{status.NewDelete(2, 7, 1)},
		{status.NewUserNotice(status.KindUserProtect, 7, 3, 1)},
	} {
		if outcomes, _, err := log.Append(ctx, events); err != nil || slices.Max(outcomes) != Logged {
			t.Errorf("%+v: %v, %v", events, outcomes, err)
		}
	}
	if result := must(log.EditRules(ctx, "a", RuleEdit{Add: []Rule{{Value: "cat"}}, Limit: 1}))(t); len(result.Created) != 1 || result.Cursor[0].Seq != 5 {
		t.Errorf("%+v", result)
	}
	if head := must(log.Extent(ctx))(t)[0].Head; head != 5 {
		t.Errorf("the log has %d events, want 5", head)
	}

	token := Token{ID: "id", Name: "a", MaxConnections: 2, ExpiresAt: time.Now().Add(time.Hour)}
	if err := store.CreateToken(ctx, token); err != nil {
		t.Fatal(err)
	}
	node := store.NewNode()
	must(node.Beat(ctx, time.Hour, nil))(t)
	var ids []string
	for i := range 3 {
		ids = append(ids, node.NewConnectionID())
		if err := node.Acquire(ctx, Connection{ID: ids[i], ConnectedAt: time.Unix(int64(i), 0)}, token, i == 2); err != nil {
			t.Fatal(err)
		}
	}
	if displaced := must(node.Beat(ctx, time.Hour, nil))(t).Displaced; !slices.Equal(displaced, ids[:1]) {
		t.Errorf("displaced %v, want the oldest alone", displaced)
	}
	if err := store.RevokeToken(ctx, "a"); err != nil {
		t.Error(err)
	}
}
