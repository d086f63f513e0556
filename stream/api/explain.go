package api

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"firehose/filters"
	"firehose/storage/status"
	"firehose/stream"
)

// A status to explain needs no ids. It gets one that no filter is likely to name.
const standInID = math.MaxInt64

type verdictReply struct {
	Matched     bool                `json:"matched"`
	Explanation filters.Explanation `json:"explanation"`
}

type surveyReply struct {
	MatchesPerMinute float64           `json:"matches_per_minute"`
	Matches          int               `json:"matches"`
	Scanned          int               `json:"scanned"`
	WindowSeconds    float64           `json:"window_seconds"`
	Examples         []json.RawMessage `json:"examples"`
}

// explain takes the parameters of filter.json as the members of a JSON object.
func (s *Server) explain(c echo.Context) error {
	var request map[string]jsontext.Value
	if err := readJSON(c, s.options.Limits.FilterBytes, &request); err != nil {
		return err
	}
	given := request["status"]
	delete(request, "status")
	p := newParams()
	p.values = valuesOf(request)

	ctx := c.Request().Context()
	extent, err := s.log.Extent(ctx)
	if err != nil {
		return err
	}
	selection, err := s.readSelection(ctx, streamRoute{selects: true}, tokenOf(c), p, extent)
	switch {
	case err != nil:
		return err
	case p.err != nil:
		return p.err
	case selection.Stored.Name != "":
		return badParameter("rules", "left out: explain one rule at a time, as rule")
	}
	p.nameIgnored(c.Response().Header())
	if given != nil && given.Kind() != 'n' {
		return s.explainStatus(c, selection.Filter, given)
	}
	survey, err := s.hub.Survey(ctx, selection.Filter, extent)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, replyOf(survey))
}

// valuesOf reads strings, numbers and booleans as their text, and an array as a repeated parameter.
func valuesOf(members map[string]jsontext.Value) url.Values {
	values := make(url.Values)
	for name, member := range members {
		for _, item := range gjson.ParseBytes(member).Array() {
			if item.Type == gjson.String {
				values.Add(name, item.Str)
			} else {
				values.Add(name, item.Raw)
			}
		}
	}
	return values
}

func (s *Server) explainStatus(c echo.Context, filter filters.Filter, line []byte) error {
	parser := status.Parser{
		Limits: s.options.Limits.Status, Now: time.Now(), NewID: func() status.ID { return standInID }, Anonymous: true,
	}
	event, err := parser.Parse(line)
	switch {
	case errors.Is(err, status.ErrSkipped):
		return c.JSON(http.StatusOK, verdictReply{Explanation: filters.Explanation{
			Note: "ingest skips this line: it is a notice, or a protected user's status or a repost of one",
		}})
	case err != nil:
		return refuse(http.StatusBadRequest, "bad_status", clip("status: "+err.Error()))
	}
	var subject filters.Subject
	subject.Reset(&event)
	explanation := filters.Explain(filter, &subject)
	return c.JSON(http.StatusOK, verdictReply{explanation.Matched, explanation})
}

func replyOf(survey stream.Survey) surveyReply {
	reply := surveyReply{
		MatchesPerMinute: math.Round(survey.MatchesPerMinute*100) / 100,
		Matches:          survey.Matched, Scanned: survey.Scanned, WindowSeconds: survey.Window.Seconds(),
		Examples: []json.RawMessage{},
	}
	for _, example := range survey.Examples {
		reply.Examples = append(reply.Examples, json.RawMessage(example))
	}
	return reply
}
