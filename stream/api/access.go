package api

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
)

const tokenKey = "token"

var oauthToken = regexp.MustCompile(`(?:^|[\s,])oauth_token="([^"]*)"`)

// credential returns the JWT in a request's Authorization header, or "".
func credential(request *http.Request) string {
	scheme, rest, _ := strings.Cut(request.Header.Get(echo.HeaderAuthorization), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(rest)
	}
	// v1.1 clients send the JWT as their access token. Their signature adds nothing to it.
	if match := oauthToken.FindStringSubmatch(rest); match != nil && strings.EqualFold(scheme, "OAuth") {
		token, _ := url.PathUnescape(match[1]) // A broken one is no token.
		return token
	}
	return ""
}

// authorize returns the token of a request if it has any of the scopes.
// fromQuery stands in for a missing header.
func (s *Server) authorize(request *http.Request, fromQuery string, anyOf ...auth.Scope) (*storage.Token, error) {
	signed := cmp.Or(credential(request), fromQuery)
	if signed == "" {
		return nil, refuse(http.StatusUnauthorized, "token_missing",
			"the request has no token: send `Authorization: Bearer TOKEN`, with one from `firehose token create`")
	}
	token, err := s.authority.Verify(request.Context(), signed)
	if err == nil && !auth.Allows(token, anyOf...) {
		return nil, forbidden("this route", anyOf[0])
	}
	return token, err
}

func forbidden(what string, scope auth.Scope) *problem {
	return refuse(http.StatusForbidden, "scope_missing", fmt.Sprintf("%s needs a token with the %s scope", what, scope))
}

// require lets only tokens with any of the scopes through, and leaves the token for tokenOf.
func (s *Server) require(anyOf ...auth.Scope) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			token, err := s.authorize(c.Request(), "", anyOf...)
			if err != nil {
				return err
			}
			c.Set(tokenKey, token)
			return next(c)
		}
	}
}

func tokenOf(c echo.Context) *storage.Token { return c.Get(tokenKey).(*storage.Token) }

// checkShare holds a token to its part of the shared sample. Any other draw
// would let it gather more than its share over several connections.
func checkShare(token *storage.Token, share filters.Share) error {
	switch {
	case auth.Allows(token, auth.Firehose):
		return nil
	case share.Seeded:
		return forbidden("a sample with its own seed", auth.Firehose)
	case share.ByAuthor:
		return forbidden("a sample by author", auth.Firehose)
	case token.MaxPercent > 0 && max(share.Percent, share.HotPercent) > token.MaxPercent:
		return refuse(http.StatusForbidden, "percent_too_high", fmt.Sprintf(
			"the token may sample up to %g%%: ask for no more with percent and hot_percent, or use a token with the firehose scope", token.MaxPercent))
	default:
		return nil
	}
}
