package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"firehose/storage"
	"firehose/storage/private"
)

// storeFlags say where the data lives.
type storeFlags struct {
	Redis string `placeholder:"URL" help:"Use this Redis (7.0+) or Valkey, such as redis://127.0.0.1:6379, instead of a private one."`
	Data  string `default:"./firehose-data" placeholder:"DIR" help:"Where the private Redis keeps its files (default: ${default})."`
}

// privateRedis is private.Start or private.Borrow.
type privateRedis func(context.Context, string, *slog.Logger) (*private.Server, error)

// withStore calls use with the store that the flags name.
func (f storeFlags) withStore(ctx context.Context, start privateRedis, logger *slog.Logger, use func(*storage.Store) error) (err error) {
	address := f.Redis
	if address == "" {
		server, startErr := start(ctx, f.Data, logger)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		address = server.URL()
	}
	store, err := storage.Open(ctx, address)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

// jwtSecret has no flag, since every user of a machine can read a command line.
func jwtSecret() string { return os.Getenv("FIREHOSE_JWT_SECRET") }
