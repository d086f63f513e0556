package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/storage/social"
	"firehose/stream"
)

const (
	problemType = "application/problem+json"
	// How long a refused client should wait.
	retryUnavailable = time.Second
	retryAtCap       = 5 * time.Second
)

// problem is an RFC 9457 document, and the error that leads to it.
type problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	// Detail gives the cause and the fix, and Code is stable for programs to test.
	Detail string `json:"detail"`
	Code   string `json:"code"`

	Parameter string `json:"parameter,omitempty"`
	Position  int    `json:"position,omitempty"`
	Oldest    string `json:"oldest,omitempty"`
	Deleted   bool   `json:"deleted,omitempty"`
	// ConnectionIssue is what X's clients tell refusals of a stream apart by.
	ConnectionIssue string `json:"connection_issue,omitempty"`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, code, detail string) *problem {
	return &problem{Status: status, Title: http.StatusText(status), Code: code, Detail: detail}
}

func tooLarge(what string, limit int64, fix string) *problem {
	return refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("%s is past the limit of %d bytes: %s", what, limit, fix))
}

// knownErrors are those whose own text is the detail.
var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{auth.ErrInvalid, http.StatusUnauthorized, "token_invalid"},
	{auth.ErrExpired, http.StatusUnauthorized, "token_expired"},
	{auth.ErrRevoked, http.StatusUnauthorized, "token_revoked"},
	{auth.ErrBadSpec, http.StatusBadRequest, "bad_request"},
	{storage.ErrNameTaken, http.StatusConflict, "name_taken"},
	{storage.ErrNoToken, http.StatusNotFound, "not_found"},
	{storage.ErrNoConnection, http.StatusNotFound, "not_found"},
	{storage.ErrTooManyConnections, http.StatusTooManyRequests, "too_many_connections"},
	{storage.ErrCursorInvalid, http.StatusBadRequest, "cursor_invalid"},
	{storage.ErrTooManyRules, http.StatusRequestEntityTooLarge, "too_large"},
	{storage.ErrTooManyEdits, http.StatusTooManyRequests, "too_many_edits"},
	{storage.ErrFull, http.StatusServiceUnavailable, "storage_full"},
	{social.ErrInvalid, http.StatusBadRequest, "bad_request"},
	{social.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	{social.ErrNoActor, http.StatusNotFound, "user_unknown"},
	{social.ErrNoUser, http.StatusNotFound, "not_found"},
	{social.ErrNoStatus, http.StatusNotFound, "not_found"},
	{social.ErrNoRequest, http.StatusNotFound, "not_found"},
	{social.ErrProtected, http.StatusForbidden, "protected"},
	{social.ErrNotPublic, http.StatusForbidden, "protected"},
	{social.ErrNotAuthor, http.StatusForbidden, "not_author"},
	{social.ErrNameTaken, http.StatusConflict, "name_taken"},
	{social.ErrKeyReused, http.StatusUnprocessableEntity, "idempotency_key_reused"},
	{stream.ErrCursorAhead, http.StatusBadRequest, "cursor_ahead"},
	{stream.ErrDraining, http.StatusServiceUnavailable, "draining"},
}

// problemOf says what a client may be told of an error.
func problemOf(err error) *problem {
	if own, ok := errors.AsType[*problem](err); ok {
		return own
	}
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return refuse(known.status, known.code, err.Error())
		}
	}
	if errors.Is(err, storage.ErrUnavailable) {
		// The cause names addresses, so it is for the log alone.
		return refuse(http.StatusServiceUnavailable, "storage_unavailable", "storage is unavailable: try again shortly")
	}
	if errors.Is(err, social.ErrDeleted) {
		p := refuse(http.StatusGone, "deleted", err.Error())
		p.Deleted = true
		return p
	}
	if errors.Is(err, stream.ErrNoRules) {
		p := refuse(http.StatusConflict, "no_rules", err.Error())
		p.Title, p.ConnectionIssue = "ConnectionException", "RuleConfigurationIssue"
		return p
	}
	if expired, ok := errors.AsType[*stream.ExpiredError](err); ok {
		p := refuse(http.StatusGone, "cursor_expired", expired.Error())
		p.Oldest = expired.Oldest.String()
		return p
	}
	if bad, ok := errors.AsType[*filters.Error](err); ok {
		p := refuse(http.StatusNotAcceptable, "bad_filter", err.Error())
		if bad.TooLarge {
			p = refuse(http.StatusRequestEntityTooLarge, "too_large", err.Error())
		}
		p.Parameter, p.Position = bad.Param, bad.Position
		return p
	}
	switch {
	case errors.Is(err, echo.ErrNotFound):
		return refuse(http.StatusNotFound, "not_found", "there is no such route: streams are under /1.1/statuses/, and ingest is POST /v1/ingest")
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "the route does not take that method: the Allow header lists those that it does")
	default:
		return refuse(http.StatusInternalServerError, "internal", "the server failed: its log has the cause")
	}
}

func (s *Server) answerError(err error, c echo.Context) {
	p := s.note(err, c)
	if c.Response().Committed {
		return
	}
	header := c.Response().Header()
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set(echo.HeaderWWWAuthenticate, `Bearer realm="firehose"`)
	case http.StatusServiceUnavailable:
		header.Set(echo.HeaderRetryAfter, seconds(retryUnavailable))
	case http.StatusTooManyRequests:
		header.Set(echo.HeaderRetryAfter, seconds(retryAtCap))
		header.Set("X-Rate-Limit-Remaining", "0") // twarc waits by these.
		header.Set("X-Rate-Limit-Reset", strconv.FormatInt(time.Now().Add(retryAtCap).Unix(), 10))
	}
	header.Set(echo.HeaderContentType, problemType)
	_ = c.JSON(p.Status, p) // It fails only if the client has gone.
}

// note counts and logs a refusal. It logs the route and never the URL, whose query may hold a token.
func (s *Server) note(err error, c echo.Context) *problem {
	p := problemOf(err)
	s.metrics.refusals.WithLabelValues(p.Code).Inc()
	if p.Status == http.StatusInternalServerError {
		s.logger.Error("request failed", "route", c.Path(), "error", err)
	} else {
		s.logger.Debug("request refused", "route", c.Path(), "code", p.Code, "error", err)
	}
	return p
}

func seconds(duration time.Duration) string { return strconv.Itoa(int(duration.Seconds())) }
