package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/storage"
	"firehose/storage/status"
)

const (
	maxTokenRequestBytes = 16 << 10
	connectionsEachPage  = 1000
)

// list is the reply of every route that lists.
type list[T any] struct {
	Data []T `json:"data"`
	// Next is the `after` of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

type tokenRequest struct {
	Name string `json:"name"`
	// Scope is written as on the command line, and Scopes as in a reply.
	Scope          words   `json:"scope"`
	Scopes         words   `json:"scopes"`
	TTL            string  `json:"ttl"`
	MaxConnections int     `json:"max_connections"`
	MaxPercent     float64 `json:"max_percent"`
	MaxRate        float64 `json:"max_rate"`
	User           looseID `json:"user"`
}

// words is a JSON array of strings, or one string with commas or spaces between them.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[]string)(w))
	}
	*w = strings.Fields(strings.ReplaceAll(joined, ",", " "))
	return nil
}

type createdToken struct {
	JWT string `json:"token"`
	storage.Token
}

func (s *Server) createToken(c echo.Context) error {
	request := tokenRequest{TTL: auth.DefaultTTL.String(), MaxConnections: auth.DefaultMaxConnections, MaxPercent: auth.DefaultMaxPercent}
	if err := readJSON(c, maxTokenRequestBytes, &request); err != nil {
		return err
	}
	ttl, err := time.ParseDuration(request.TTL)
	if err != nil {
		return refuse(http.StatusBadRequest, "bad_request", `ttl must be a duration such as "720h"`)
	}
	signed, token, err := s.authority.Create(c.Request().Context(), auth.Spec{
		Name: request.Name, Scopes: append(request.Scope, request.Scopes...), TTL: ttl, User: status.ID(request.User),
		MaxConnections: request.MaxConnections, MaxPercent: request.MaxPercent, MaxRate: request.MaxRate,
	})
	if err != nil {
		return err
	}
	s.logger.Info("token created", "token", token.Name, "by", tokenOf(c).Name)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	return c.JSON(http.StatusCreated, createdToken{signed, token})
}

func (s *Server) listTokens(c echo.Context) error {
	tokens, err := s.authority.List(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list[storage.Token]{Data: tokens})
}

func (s *Server) revokeToken(c echo.Context) error {
	name, _ := url.PathUnescape(c.Param("name")) // A broken name is nobody's.
	if err := s.authority.Revoke(c.Request().Context(), name); err != nil {
		return err
	}
	s.logger.Info("token revoked", "token", name, "by", tokenOf(c).Name)
	return c.NoContent(http.StatusNoContent)
}

func (s *Server) listConnections(c echo.Context) error {
	var page uint64
	if err := echo.QueryParamsBinder(c).Uint64("after", &page).BindError(); err != nil {
		return badParameter("after", "the `next` of the page before")
	}
	connections, next, err := s.store.Connections(c.Request().Context(), page, connectionsEachPage)
	if err != nil {
		return err
	}
	reply := list[storage.Connection]{Data: connections}
	if next != 0 {
		reply.Next = strconv.FormatUint(next, 10)
	}
	return c.JSON(http.StatusOK, reply)
}

func (s *Server) closeConnection(c echo.Context) error {
	if err := s.store.CloseConnection(c.Request().Context(), c.Param("id")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
