package api

import (
	"context"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"firehose/auth"
)

const readyTimeout = 3 * time.Second

func (s *Server) routes() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = s.answerError
	// Any origin may call, since only a token opens anything and no cookie carries one.
	e.Use(middleware.CORSWithConfig(middleware.CORSConfig{
		ExposeHeaders: []string{cursorHeader, ignoredHeader, echo.HeaderRetryAfter},
		MaxAge:        int(time.Hour.Seconds()),
	}))

	e.Match([]string{http.MethodGet, http.MethodHead}, "/healthz", health)
	e.Match([]string{http.MethodGet, http.MethodHead}, "/readyz", s.ready)
	e.GET("/metrics", echo.WrapHandler(s.metricsHandler()), s.require(auth.Admin))

	e.POST("/v1/ingest", s.ingest, s.require(auth.Publish))
	for _, route := range streamRoutes {
		for _, path := range route.paths {
			e.Match([]string{http.MethodGet, http.MethodPost}, path, s.streamHandler(route))
		}
	}

	e.GET("/2/tweets/search/stream/rules", s.listRules, s.require(auth.Filter))
	e.POST("/2/tweets/search/stream/rules", s.editRules, s.require(auth.Filter))
	e.POST("/v1/explain", s.explain, s.require(auth.Filter))

	e.GET("/v1/tokens", s.listTokens, s.require(auth.Admin))
	e.POST("/v1/tokens", s.createToken, s.require(auth.Admin))
	e.DELETE("/v1/tokens/:name", s.revokeToken, s.require(auth.Admin))
	e.GET("/v1/connections", s.listConnections, s.require(auth.Admin))
	e.DELETE("/v1/connections/:id", s.closeConnection, s.require(auth.Admin))
	s.socialRoutes(e)
	s.consoleRoutes(e)
	return e
}

// operatorRoutes are open to all who can reach their address. They leave out
// pprof's command line, which may hold Redis's password.
func (s *Server) operatorRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metricsHandler())
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

func (s *Server) metricsHandler() http.Handler {
	return promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{})
}

func health(c echo.Context) error { return c.String(http.StatusOK, "ok\n") }

func (s *Server) ready(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
	defer cancel()
	if err := s.hub.Ready(ctx); err != nil {
		return err
	}
	return health(c)
}
