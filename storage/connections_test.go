package storage

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"firehose/storage/redistest"
)

func TestOpenConnectionsAreRestoredPastTheCapButNotPastTheCallersTime(t *testing.T) {
	store := must(Open(t.Context(), redistest.Start(t).URL(), Options{}))(t)
	defer store.Close()
	token := Token{ID: "id", Name: "a", MaxConnections: 1, ExpiresAt: time.Now().Add(time.Hour)}
	if err := store.CreateToken(t.Context(), token); err != nil {
		t.Fatal(err)
	}
	node := store.NewNode()
	restore := func(ctx context.Context, id string, token Token) error {
		return node.Restore(ctx, Connection{ID: id}, token)
	}
	revoked := Token{ID: "earlier", Name: "a"}
	if err := errors.Join(restore(t.Context(), "first", token), restore(t.Context(), "second", token), restore(t.Context(), "revoked", revoked)); err != nil {
		t.Fatal(err)
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if err := restore(over, "late", token); !errors.Is(err, context.Canceled) {
		t.Errorf("past its time it returns %v", err)
	}
	if got := slices.Sorted(maps.Keys(must(node.Recorded(t.Context()))(t))); !slices.Equal(got, []string{"first", "second"}) {
		t.Errorf("Redis has %v", got)
	}
}
