package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"firehose/auth"
	"firehose/storage/social"
	"firehose/storage/status"
)

const (
	// maxSocialBytes holds the longest status with every character escaped.
	maxSocialBytes    = 256 << 10
	idempotencyHeader = "Idempotency-Key"
	defaultWindow     = time.Hour
)

func (s *Server) createUser(c call) error {
	if !auth.Allows(tokenOf(c), auth.Social) {
		return forbidden("creating a user", auth.Social)
	}
	var profile social.Profile
	if err := readJSON(c, maxSocialBytes, &profile); err != nil {
		return err
	}
	user, err := s.network.CreateUser(c.ctx, profile)
	return c.respond(http.StatusCreated, user, err)
}

func (s *Server) userByName(c call) error {
	user, err := s.network.UserByName(c.ctx, c.actor, strings.TrimPrefix(c.Param("name"), "@"))
	return c.respond(http.StatusOK, user, err)
}

func (s *Server) me(c call) error {
	user, err := s.network.User(c.ctx, c.actor, c.actor)
	return c.respond(http.StatusOK, user, err)
}

func (s *Server) updateMe(c call) error {
	var profile social.Profile
	if err := readJSON(c, maxSocialBytes, &profile); err != nil {
		return err
	}
	user, err := s.network.UpdateUser(c.ctx, c.actor, profile)
	return c.respond(http.StatusOK, user, err)
}

func (s *Server) deleteMe(c call) error { return c.done(s.network.DeleteUser(c.ctx, c.actor)) }

func (s *Server) follow(c call, id status.ID) error {
	relationship, err := s.network.Follow(c.ctx, c.actor, id)
	if relationship.Requested {
		return c.respond(http.StatusAccepted, relationship, err)
	}
	return c.respond(http.StatusOK, relationship, err)
}

type postRequest struct {
	Text        string   `json:"text"`
	Title       string   `json:"title"`
	Lang        string   `json:"lang"`
	Tags        []string `json:"tags"`
	Coordinates *point   `json:"coordinates"`
	ReplyToStr  looseID  `json:"in_reply_to_status_id_str"`
	ReplyTo     looseID  `json:"in_reply_to_status_id"`
	QuoteStr    looseID  `json:"quoted_status_id_str"`
	Quote       looseID  `json:"quoted_status_id"`
}

// looseID is an id as a JSON string or number. Null and "" are none.
type looseID status.ID

func (l *looseID) UnmarshalJSON(data []byte) error {
	digits := strings.Trim(string(data), `"`)
	id, _ := status.ParseID(digits)
	if *l = looseID(id); id == 0 && digits != "" && string(data) != "null" {
		return errors.New("not an id")
	}
	return nil
}

// point is a GeoJSON point, or only its coordinates.
type point social.Point

func (p *point) UnmarshalJSON(data []byte) error {
	if p.Type = "Point"; data[0] == '[' {
		return json.Unmarshal(data, &p.Coordinates)
	}
	return json.Unmarshal(data, (*social.Point)(p))
}

func (s *Server) post(c call) error {
	var request postRequest
	if err := readJSON(c, maxSocialBytes, &request); err != nil {
		return err
	}
	posted, err := s.network.Post(c.ctx, c.actor, social.Draft{
		Text: request.Text, Title: request.Title, Lang: request.Lang, Tags: request.Tags,
		Coordinates: (*social.Point)(request.Coordinates),
		ReplyTo:     status.ID(cmp.Or(request.ReplyToStr, request.ReplyTo)),
		Quote:       status.ID(cmp.Or(request.QuoteStr, request.Quote)),
	}, c.Request().Header.Get(idempotencyHeader))
	return c.respond(http.StatusCreated, posted, err)
}

func (s *Server) sendMessage(c call, recipient status.ID) error {
	var request struct {
		Text string `json:"text"`
	}
	if err := readJSON(c, maxSocialBytes, &request); err != nil {
		return err
	}
	message, err := s.network.Send(c.ctx, c.actor, recipient, request.Text, c.Request().Header.Get(idempotencyHeader))
	return c.respond(http.StatusCreated, message, err)
}

func (s *Server) topTags(c call) error {
	window, err := time.ParseDuration(cmp.Or(c.QueryParam("window"), defaultWindow.String()))
	if err != nil || window <= 0 || window > social.MaxWindow {
		return badParameter("window", "a duration such as 15m or 1h, up to 24h")
	}
	return paged(func(ctx context.Context, actor status.ID, page social.Page) error {
		return s.network.TopTags(ctx, actor, window, page)
	})(c)
}
