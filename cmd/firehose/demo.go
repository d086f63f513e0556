package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"firehose/auth"
	"firehose/storage"
	"firehose/storage/throwaway"
	"firehose/stream/api"
	"firehose/stream/client"
)

type demoCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"The address to serve on."`
}

const demoWelcome = `firehose is streaming generated statuses at %[1]s.
This is a demo: nothing is kept once it stops (Ctrl-C). For a durable server, use "firehose serve".

Watch it in a browser:

  %[1]s/#token=%[2]s

Or in another terminal:

  export FIREHOSE_TOKEN=%[2]s

  # A 10%% sample
  curl -N -H "Authorization: Bearer $FIREHOSE_TOKEN" '%[1]s/1.1/statuses/sample.json?percent=10'

  # Words, in any script
  curl -N -H "Authorization: Bearer $FIREHOSE_TOKEN" '%[1]s/1.1/statuses/filter.json' --data-urlencode 'track=coffee,東京'

  # A box around Europe, as server-sent events
  curl -N -H "Authorization: Bearer $FIREHOSE_TOKEN" -H 'Accept: text/event-stream' '%[1]s/1.1/statuses/filter.json?locations=-10,35,30,60'

  # Publish a status of your own
  curl -H "Authorization: Bearer $FIREHOSE_TOKEN" '%[1]s/v1/ingest' -d '{"text":"more coffee","user":{"id_str":"7"}}'

  # The home timeline of one of the demo's users, who follow, post and delete
  curl -H "Authorization: Bearer $FIREHOSE_TOKEN" -H 'Firehose-User: %[3]s' '%[1]s/v1/me/home?limit=3'

`

func (c *demoCommand) Run(ctx context.Context) error {
	var tuning tuningFlags
	if err := kong.ApplyDefaults(&tuning); err != nil {
		return err
	}
	tuning.Retention, tuning.DeleteRetention = demoRetention, demoRetention
	address, stop, err := throwaway.Start()
	if err != nil {
		return err
	}
	defer stop()
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return storeFlags{Redis: address}.withStore(ctx, nil, logger, func(store *storage.Store) error {
		token, err := demoToken(ctx, store)
		if err != nil {
			return err
		}
		server, err := api.New(ctx, store, tuning.options(c.Listen), logger)
		if err != nil {
			return err
		}
		running, ctx := errgroup.WithContext(ctx)
		running.Go(func() error { return server.Serve(ctx) })
		running.Go(func() error {
			caller := &client.Client{URL: server.URL(), Token: token}
			locals, err := signUpLocals(ctx, caller)
			if err != nil {
				return fmt.Errorf("create the demo's users: %w", err)
			}
			fmt.Printf(demoWelcome, server.URL(), token, locals[len(locals)-1].id)
			running.Go(func() error {
				socialize(ctx, locals)
				return nil
			})
			generateTraffic(ctx, caller, logger)
			return nil
		})
		return running.Wait()
	})
}

func demoToken(ctx context.Context, store *storage.Store) (string, error) {
	authority, err := auth.NewAuthority(store, "")
	if err != nil {
		return "", err
	}
	token, _, err := authority.Create(ctx, auth.Spec{
		Name: "demo", Scopes: []string{string(auth.Firehose), string(auth.Publish), string(auth.Social), string(auth.Admin)}, TTL: auth.DefaultTTL,
	})
	return token, err
}
