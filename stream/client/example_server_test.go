package client_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"firehose/auth"
	"firehose/storage"
	"firehose/storage/status"
	"firehose/storage/throwaway"
	"firehose/stream"
	"firehose/stream/api"
	"firehose/stream/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// throwawayServer runs a server that holds some lines, as the demo does, so that the examples need no Redis.
func throwawayServer(lines ...string) (_ *client.Client, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	address, stopStore, err := throwaway.Start()
	store := must(storage.Open(ctx, must(address, err), storage.Options{}))
	token, _, err := must(auth.NewAuthority(store, "")).Create(ctx, auth.Spec{Name: "example", Scopes: []string{"firehose", "publish"}, TTL: time.Hour})
	server := must(api.New(ctx, store, api.Options{
		Listen:    "127.0.0.1:0",
		Shards:    1,
		Retention: storage.Retention{Age: time.Hour, Bytes: 1 << 20, DeleteAge: time.Hour, Deletes: 1000},
		Streams:   stream.Options{Heartbeat: 10 * time.Second, StallTimeout: time.Minute, RingBytes: 1 << 20},
		Limits:    api.Limits{Status: status.Limits{Bytes: 1 << 10, Nesting: 8}, IngestBytes: 1 << 20, FilterBytes: 1 << 10},
	}, slog.New(slog.DiscardHandler)))
	served := make(chan error)
	go func() { served <- server.Serve(ctx) }()

	c := &client.Client{URL: server.URL(), Token: must(token, err)}
	must(c.Ingest(ctx, []byte(strings.Join(lines, "\n")), ""))
	return c, func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		must(0, <-served)
		must(0, store.Close())
		stopStore()
	}
}
