// Package api is firehose over HTTP. Its handlers parse, call and answer.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/semaphore"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/storage/social"
	"firehose/storage/status"
	"firehose/stream"
	"firehose/stream/sink"
)

const (
	// A client gets this long for its request. A large body earns more as it arrives.
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	// shutdownTimeout is how long requests may take to finish once the streams have had their goodbye.
	shutdownTimeout = 10 * time.Second
	// Ingest holds at most this many full bodies in memory at once.
	bodiesInMemory = 8
)

// Options are a server's settings.
type Options struct {
	Listen string
	// MetricsListen, unless empty, serves metrics and profiles without a token.
	MetricsListen string
	// TLS, unless nil, serves HTTPS and HTTP/2.
	TLS *tls.Config
	// JWTSecret, unless empty, signs tokens instead of the stored key.
	JWTSecret string

	// Shards is fixed when the log is created.
	Shards    int
	Retention storage.Retention
	Streams   stream.Options
	Social    social.Options
	Limits    Limits
}

// Limits bound what one request may ask.
type Limits struct {
	Status  status.Limits
	Filters filters.Limits
	// IngestBytes bounds a body once unpacked, and FilterBytes a stream's parameters.
	IngestBytes, FilterBytes int64
	// Rules bounds the stored rules of one token.
	Rules int
}

// Server is one firehose node.
type Server struct {
	options   Options
	logger    *slog.Logger
	store     *storage.Store
	log       *storage.Log
	authority *auth.Authority
	hub       *stream.Hub
	network   *social.Network
	poller    *sink.Poller
	registry  *prometheus.Registry
	metrics   *metrics
	// bodies is the memory left for ingest bodies.
	bodies *semaphore.Weighted
	// openings holds a turn for each stream that is opening.
	openings chan struct{}

	listener, metricsListener net.Listener
}

// New loads what a node needs from the store and takes its addresses. The caller must go on to Serve.
func New(ctx context.Context, store *storage.Store, options Options, logger *slog.Logger) (*Server, error) {
	s := &Server{
		options: options, logger: logger, store: store,
		registry: prometheus.NewRegistry(),
		openings: make(chan struct{}, maxOpenings),
		bodies:   semaphore.NewWeighted(bodiesInMemory * max(options.Limits.IngestBytes, minBodyBudget)),
	}
	var err error
	if s.log, err = storage.OpenLog(ctx, store, options.Shards, options.Retention, logger); err != nil {
		return nil, err
	}
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.metrics = newMetrics(s.registry)
	s.network = social.New(store, s.log, options.Social, logger)
	s.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "firehose_social_jobs", Help: "Fan-outs and clean-ups that wait in the queue.",
	}, func() float64 { return float64(s.network.Backlog()) }))
	if s.authority, err = auth.NewAuthority(store, options.JWTSecret); err != nil {
		return nil, err
	}
	if s.hub, err = stream.NewHub(ctx, s.log, auth.NewSlots(store, logger), options.Streams, s.registry, logger); err != nil {
		return nil, err
	}
	if err := s.listen(ctx); err != nil {
		for _, listener := range []net.Listener{s.listener, s.metricsListener} {
			if listener != nil {
				err = errors.Join(err, listener.Close())
			}
		}
		return nil, err
	}
	return s, nil
}

func (s *Server) listen(ctx context.Context) (err error) {
	if s.listener, err = sink.Listen(ctx, s.options.Listen, s.options.Streams.StallTimeout); err != nil {
		return err
	}
	if s.options.MetricsListen != "" {
		if s.metricsListener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.options.MetricsListen); err != nil {
			return err
		}
	}
	s.poller, err = sink.NewPoller()
	return err
}

// URL is where the server listens.
func (s *Server) URL() string {
	if s.options.TLS != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// Serve answers until ctx ends. Then it says goodbye to the streams, lets
// requests finish, and returns once all its goroutines have.
func (s *Server) Serve(ctx context.Context) error {
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { s.log.Run(work) })
	running.Go(func() { s.hub.Run(work) })
	running.Go(func() { s.network.Run(work) })

	public, private := s.httpServer(s.routes()), s.httpServer(s.operatorRoutes())
	failed := make(chan error, 2)
	running.Go(func() {
		if public.TLSConfig = s.options.TLS.Clone(); public.TLSConfig != nil {
			failed <- public.ServeTLS(sink.Corkable(s.listener), "", "")
		} else {
			failed <- public.Serve(s.listener)
		}
	})
	if s.metricsListener != nil {
		running.Go(func() { failed <- private.Serve(s.metricsListener) })
	}
	s.logger.Info("serving", "url", s.URL())

	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	s.logger.Info("shutting down")
	s.hub.Drain()
	grace, cancel := context.WithTimeout(work, shutdownTimeout)
	defer cancel()
	if public.Shutdown(grace) != nil {
		s.logger.Warn("some requests did not finish in time")
	}
	err = errors.Join(err, public.Close(), private.Close())
	stopWork()
	running.Wait()
	return errors.Join(err, s.poller.Close())
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ConnContext: sink.WithCork, ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
}
