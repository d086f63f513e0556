package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"

	"firehose/filters"
	"firehose/storage"
	"firehose/storage/private"
	"firehose/storage/social"
	"firehose/storage/status"
	"firehose/stream"
	"firehose/stream/api"
)

type serveCommand struct {
	Listen string     `default:"127.0.0.1:8080" help:"The address to serve on."`
	Store  storeFlags `embed:""`

	TLSCert       string `name:"tls-cert" and:"tls" type:"existingfile" placeholder:"FILE" help:"Serve HTTPS and HTTP/2 with this PEM certificate."`
	TLSKey        string `name:"tls-key" and:"tls" type:"existingfile" placeholder:"FILE" help:"The certificate's PEM key."`
	MetricsListen string `placeholder:"ADDRESS" help:"Also serve /metrics and /debug/pprof/ here, without a token."`

	LogFormat string     `enum:"text,json" default:"text" help:"Write logs as text or json."`
	LogLevel  slog.Level `default:"info" help:"The least level to log: debug, info, warn or error."`

	Tuning tuningFlags `embed:""`
}

// tuningFlags are the settings whose defaults suit most.
type tuningFlags struct {
	Shards          count         `group:"Retention" default:"1" help:"How many parts the log has, for a Cluster to spread. It is fixed when the log is created."`
	Retention       time.Duration `group:"Retention" default:"24h" help:"How long the log keeps an event."`
	RetentionBytes  byteSize      `group:"Retention" default:"1GiB" help:"How much of Redis's memory the log and its index may take."`
	DeleteRetention time.Duration `group:"Retention" default:"720h" help:"How long tombstones and deletes.json keep a delete."`
	MaxTombstones   count         `group:"Retention" default:"10000000" help:"How many deletes they keep."`

	Heartbeat    time.Duration `group:"Streams" default:"10s" help:"The time between checkpoints, and the longest silence on a stream."`
	StallTimeout time.Duration `group:"Streams" default:"60s" help:"How long a socket may take nothing before its stream is cut."`
	RingBytes    byteSize      `group:"Streams" default:"64MiB" help:"How much recent history the node keeps in its own memory."`

	FanoutLimit  uint32   `group:"Social" default:"10000" help:"The most followers that a status is sent to. Larger accounts are merged in on reading."`
	MaxFollowing count    `group:"Social" default:"100000" help:"The users that one user follows or has asked to."`
	TagBytes     byteSize `group:"Social" default:"32MiB" help:"How much of Redis's memory the ranking of hashtags may take."`

	MaxStatusBytes byteSize `group:"Limits" default:"256KiB" help:"The size of a status."`
	MaxIngestBytes byteSize `group:"Limits" default:"64MiB" help:"The size of an ingest body, unpacked."`
	MaxFilterBytes byteSize `group:"Limits" default:"4MiB" help:"The size of a stream's parameters."`
	MaxNesting     count    `group:"Limits" default:"64" help:"The depth of a status's JSON, or of a rule's groups."`
	MaxPhrases     count    `group:"Limits" default:"10000" help:"The phrases in track."`
	MaxUsers       count    `group:"Limits" default:"100000" help:"The users in follow."`
	MaxBoxes       count    `group:"Limits" default:"1000" help:"The boxes in locations."`
	MaxRules       count    `group:"Limits" default:"25000" help:"The stored rules of a token."`
	MaxRuleLength  count    `group:"Limits" default:"2048" help:"The characters in a rule."`
}

// byteSize is a flag such as 64MiB or 1GB.
type byteSize int

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 || size > math.MaxInt/16 {
		return fmt.Errorf("%q is not a size such as 512KiB, 64MiB or 1GiB", text)
	}
	*b = byteSize(size)
	return nil
}

// count is a flag that must be 1 or more.
type count int

func (c count) Validate() error {
	if c < 1 {
		return errors.New("it must be 1 or more")
	}
	return nil
}

func (*serveCommand) Help() string {
	return `Tokens are signed with a key that is generated on first use and kept in Redis. To keep it elsewhere, ` +
		`set FIREHOSE_JWT_SECRET to 32 bytes or more, for every node and for "firehose token create".`
}

func (c *serveCommand) Validate() error {
	const least = 10 * time.Millisecond
	if t := c.Tuning; min(t.Retention, t.DeleteRetention, t.Heartbeat, t.StallTimeout) < least {
		return fmt.Errorf("--retention, --delete-retention, --heartbeat and --stall-timeout must each be %v or more", least)
	}
	return nil
}

func (t tuningFlags) options(listen string) api.Options {
	return api.Options{
		Listen: listen, Shards: int(t.Shards),
		Retention: storage.Retention{
			Age: t.Retention, Bytes: uint64(t.RetentionBytes), DeleteAge: t.DeleteRetention, Deletes: uint64(t.MaxTombstones),
		},
		Streams: stream.Options{Heartbeat: t.Heartbeat, StallTimeout: t.StallTimeout, RingBytes: int(t.RingBytes)},
		Social:  social.Options{FanoutLimit: int(t.FanoutLimit), MaxFollowing: int(t.MaxFollowing), TagBytes: int(t.TagBytes)},
		Limits: api.Limits{
			IngestBytes: int64(t.MaxIngestBytes), FilterBytes: int64(t.MaxFilterBytes), Rules: int(t.MaxRules),
			Status: status.Limits{Bytes: int(t.MaxStatusBytes), Nesting: int(t.MaxNesting)},
			Filters: filters.Limits{
				Phrases: int(t.MaxPhrases), Users: int(t.MaxUsers), Boxes: int(t.MaxBoxes),
				RuleLength: int(t.MaxRuleLength), Nesting: int(t.MaxNesting),
			},
		},
	}
}

func (c *serveCommand) Run(ctx context.Context) error {
	options := c.Tuning.options(c.Listen)
	options.MetricsListen, options.JWTSecret = c.MetricsListen, jwtSecret()
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return fmt.Errorf("load --tls-cert and --tls-key: %w", err)
		}
		options.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	// On a small heap, collections come often enough to show in the slowest deliveries.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	logger := c.logger()
	slog.SetDefault(logger)
	return c.Store.withStore(ctx, private.Start, logger, func(store *storage.Store) error {
		server, err := api.New(ctx, store, options, logger)
		if err != nil {
			return err
		}
		return server.Serve(ctx)
	})
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
