package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"firehose/storage"
	"firehose/storage/private"
)

// storeFlags say where the data lives.
type storeFlags struct {
	Redis string `placeholder:"URL" help:"Use this Redis (7.0+) or Valkey instead of a private one: a single server, Sentinels or a Cluster, such as redis://127.0.0.1:6379."`
	Data  string `default:"./firehose-data" placeholder:"DIR" help:"Where the private Redis keeps its files (default: ${default})."`

	RedisCA     string `group:"Redis" name:"redis-ca" type:"existingfile" placeholder:"FILE" help:"Trust these PEM certificates for a rediss:// URL, instead of the system's."`
	RedisCert   string `group:"Redis" and:"redis-tls" type:"existingfile" placeholder:"FILE" help:"Show Redis this PEM client certificate."`
	RedisKey    string `group:"Redis" and:"redis-tls" type:"existingfile" placeholder:"FILE" help:"The client certificate's PEM key."`
	MinReplicas *uint8 `group:"Redis" placeholder:"N" help:"How many replicas must have a write before it is acknowledged (default: 1 on Sentinel and on a Cluster with replicas, else 0)."`

	restoring bool
}

// privateRedis is private.Start or private.Borrow.
type privateRedis func(context.Context, string, *slog.Logger) (*private.Server, error)

// withStore calls use with the store that the flags name.
func (f storeFlags) withStore(ctx context.Context, start privateRedis, logger *slog.Logger, use func(*storage.Store) error) (err error) {
	options, err := f.options()
	if err != nil {
		return err
	}
	address := f.Redis
	if address == "" {
		server, startErr := start(ctx, f.Data, logger)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		address = server.URL()
	}
	store, err := storage.Open(ctx, address, options)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

func (f storeFlags) options() (options storage.Options, _ error) {
	options.Restoring = f.restoring
	if f.MinReplicas != nil {
		options.MinReplicas = new(int(*f.MinReplicas))
	}
	if f.RedisCA != "" || f.RedisCert != "" {
		options.Trust = new(tls.Config)
	}
	if f.RedisCA != "" {
		authorities, err := os.ReadFile(f.RedisCA)
		if options.Trust.RootCAs = x509.NewCertPool(); !options.Trust.RootCAs.AppendCertsFromPEM(authorities) {
			return options, errors.Join(errors.New("--redis-ca holds no PEM certificate"), err)
		}
	}
	if f.RedisCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.RedisCert, f.RedisKey)
		if err != nil {
			return options, fmt.Errorf("load --redis-cert and --redis-key: %w", err)
		}
		options.Trust.Certificates = []tls.Certificate{certificate}
	}
	return options, nil
}

// jwtSecret has no flag, since every user of a machine can read a command line.
func jwtSecret() string { return os.Getenv("FIREHOSE_JWT_SECRET") }
