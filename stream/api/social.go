package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/storage/social"
	"firehose/storage/status"
)

const (
	userHeader   = "Firehose-User"
	defaultLimit = 30
	// usualObjectBytes holds the JSON of most users, statuses and messages.
	usualObjectBytes = 1536
)

// call is a request to the social API, and the user that it speaks for.
type call struct {
	echo.Context
	ctx   context.Context
	actor status.ID
}

type socialHandler func(call) error

// audience says whether a route can do without a user.
type audience bool

const (
	anyone    audience = true
	usersOnly audience = false
)

func (s *Server) socialRoutes(e *echo.Echo) {
	network := s.network
	for _, route := range []struct {
		method, path string
		audience     audience
		handle       socialHandler
	}{
		{http.MethodPost, "/users", anyone, s.createUser},
		{http.MethodGet, "/users/:id", anyone, one(network.User)},
		{http.MethodGet, "/users/by/:name", anyone, s.userByName},
		{http.MethodGet, "/me", usersOnly, s.me},
		{http.MethodPatch, "/me", usersOnly, s.updateMe},
		{http.MethodDelete, "/me", usersOnly, s.deleteMe},

		{http.MethodPut, "/me/following/:id", usersOnly, withID(s.follow)},
		{http.MethodDelete, "/me/following/:id", usersOnly, one(network.Unfollow)},
		{http.MethodDelete, "/me/followers/:id", usersOnly, one(network.RemoveFollower)},
		{http.MethodGet, "/me/requests", usersOnly, paged(network.Requests)},
		{http.MethodPut, "/me/requests/:id", usersOnly, one(network.Approve)},
		{http.MethodDelete, "/me/requests/:id", usersOnly, one(network.Reject)},
		{http.MethodGet, "/users/:id/followers", anyone, pagedAbout(network.Followers)},
		{http.MethodGet, "/users/:id/following", anyone, pagedAbout(network.Following)},
		{http.MethodGet, "/users/:id/relationship", usersOnly, one(network.Relationship)},
		{http.MethodGet, "/users/:id/common", usersOnly, pagedAbout(network.Common)},
		{http.MethodGet, "/me/suggestions", usersOnly, paged(network.Suggestions)},

		{http.MethodPost, "/statuses", usersOnly, s.post},
		{http.MethodGet, "/statuses/:id", anyone, one(network.View)},
		{http.MethodDelete, "/statuses/:id", usersOnly, none(network.Delete)},
		{http.MethodGet, "/statuses/:id/replies", anyone, pagedAbout(network.Replies)},
		{http.MethodGet, "/statuses/:id/reposts", anyone, pagedAbout(network.Reposts)},
		{http.MethodPut, "/me/reposts/:id", usersOnly, one(network.Repost)},
		{http.MethodDelete, "/me/reposts/:id", usersOnly, none(network.Unrepost)},
		{http.MethodPut, "/me/favorites/:id", usersOnly, one(network.Favorite)},
		{http.MethodDelete, "/me/favorites/:id", usersOnly, none(network.Unfavorite)},
		{http.MethodGet, "/me/favorites", usersOnly, paged(network.Favorites)},
		{http.MethodGet, "/me/home", usersOnly, paged(network.Home)},
		{http.MethodGet, "/users/:id/statuses", anyone, pagedAbout(network.Timeline)},

		{http.MethodPost, "/me/messages/:id", usersOnly, withID(s.sendMessage)},
		{http.MethodGet, "/me/messages/:id", usersOnly, pagedAbout(network.Messages)},
		{http.MethodGet, "/me/messages", usersOnly, paged(network.Conversations)},

		{http.MethodGet, "/top/users", anyone, paged(network.TopUsers)},
		{http.MethodGet, "/top/statuses", anyone, paged(network.TopStatuses)},
		{http.MethodGet, "/top/tags", anyone, s.topTags},
	} {
		e.Add(route.method, "/v1"+route.path, acting(route.audience, route.handle), s.require(auth.User, auth.Social))
	}
}

// acting finds the user that a request speaks for: the one that a social token names, or else the token's own.
func acting(audience audience, handle socialHandler) echo.HandlerFunc {
	return func(c echo.Context) error {
		token, named := tokenOf(c), c.Request().Header.Get(userHeader)
		actor, _ := status.ParseID(token.User) // Nobody, without the user scope.
		if named != "" {
			id, _ := status.ParseID(named)
			if id != actor && !auth.Allows(token, auth.Social) {
				return forbidden("speaking for another user", auth.Social)
			}
			if actor = id; id == social.Nobody {
				return refuse(http.StatusBadRequest, "bad_request", "the "+userHeader+" header must be a user's id")
			}
		}
		if actor == social.Nobody && audience == usersOnly {
			return refuse(http.StatusBadRequest, "user_missing", "this route acts as a user: send their id in the "+userHeader+" header")
		}
		// What is answered depends on who asks, and on deletes since.
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		err := handle(call{c, c.Request().Context(), actor})
		if errors.Is(err, social.ErrNoActor) && actor.String() == token.User {
			return refuse(http.StatusUnauthorized, "user_unknown", err.Error())
		}
		return err
	}
}

// respond sends an object, unless there is an error instead.
func (c call) respond(code int, object social.Object, err error) error {
	if err != nil {
		return err
	}
	return c.JSONBlob(code, append(object.AppendJSON(make([]byte, 0, usualObjectBytes)), '\n'))
}

// withID gives a handler the id in the path.
func withID(handle func(call, status.ID) error) socialHandler {
	return func(c call) error {
		id, _ := status.ParseID(c.Param("id"))
		if id == 0 {
			return refuse(http.StatusNotFound, "not_found", "nothing has that id: ids are decimal integers, as in id_str")
		}
		return handle(c, id)
	}
}

// one answers with what a call about the id in the path returns.
func one[T social.Object](get func(ctx context.Context, actor, id status.ID) (T, error)) socialHandler {
	return withID(func(c call, id status.ID) error {
		value, err := get(c.ctx, c.actor, id)
		return c.respond(http.StatusOK, value, err)
	})
}

// none is one for a call that returns nothing.
func none(do func(ctx context.Context, actor, id status.ID) error) socialHandler {
	return withID(func(c call, id status.ID) error { return c.done(do(c.ctx, c.actor, id)) })
}

func (c call) done(err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// paged answers with a page of a list.
func paged(list func(context.Context, status.ID, social.Page) error) socialHandler {
	return func(c call) error {
		after, ok := social.ParseCursor(c.QueryParam("after"))
		page := social.Page{Limit: defaultLimit, After: after, Out: c.Response()}
		if text := c.QueryParam("limit"); text != "" {
			page.Limit, _ = strconv.Atoi(text) // What is no number is out of range.
		}
		if page.Limit < 1 || page.Limit > social.MaxLimit {
			return badParameter("limit", "from 1 to "+strconv.Itoa(social.MaxLimit))
		}
		if !ok {
			return badParameter("after", "the `next` of the page before")
		}
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		err := list(c.ctx, c.actor, page)
		if err != nil && c.Response().Committed {
			panic(http.ErrAbortHandler) // Part of a page must not end like a whole one.
		}
		return err
	}
}

// pagedAbout is paged for a list about the id in the path.
func pagedAbout(list func(ctx context.Context, actor, id status.ID, page social.Page) error) socialHandler {
	return withID(func(c call, id status.ID) error {
		return paged(func(ctx context.Context, actor status.ID, page social.Page) error { return list(ctx, actor, id, page) })(c)
	})
}
