package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"firehose/filters"
	"firehose/storage"
	"firehose/stream/wire"
)

const (
	maxRulesEachPage = 1000
	// A tag is repeated in every message that its rule matches.
	maxTagLength = 255
)

type rulesRequest struct {
	Add []struct {
		Value string `json:"value"`
		Tag   string `json:"tag"`
		// ID is ignored, so that a listing can be posted as it is.
		ID jsontext.Value `json:"id"`
	} `json:"add"`
	Delete *struct {
		// An id may be a string or a number.
		IDs    []jsontext.Value `json:"ids"`
		Values []string         `json:"values"`
	} `json:"delete"`
	DryRun    bool `json:"dry_run"`
	DeleteAll bool `json:"delete_all"`
}

type rulesReply struct {
	Data   []storage.Rule `json:"data,omitempty"`
	Meta   rulesMeta      `json:"meta"`
	Errors []ruleError    `json:"errors,omitempty"`
}

type rulesMeta struct {
	Sent        string        `json:"sent"`
	Summary     *rulesSummary `json:"summary,omitempty"`
	Cursor      string        `json:"cursor,omitempty"`
	ResultCount *int          `json:"result_count,omitempty"`
	NextToken   string        `json:"next_token,omitempty"`
}

type rulesSummary struct {
	*addSummary
	*deleteSummary
}

type addSummary struct {
	Created    int `json:"created"`
	NotCreated int `json:"not_created"`
	Valid      int `json:"valid"`
	Invalid    int `json:"invalid"`
}

type deleteSummary struct {
	Deleted    int `json:"deleted"`
	NotDeleted int `json:"not_deleted"`
}

// ruleError is about one rule of a request that otherwise succeeds.
type ruleError struct {
	Value    string   `json:"value"`
	ID       string   `json:"id,omitempty"`
	Title    string   `json:"title"`
	Details  []string `json:"details,omitempty"`
	Position int      `json:"position,omitempty"`
}

func queryParams(c echo.Context) (*params, error) {
	p := newParams()
	return p, parseParams(c.Request().URL.RawQuery, p.values)
}

func sentNow() string { return time.Now().UTC().Format(wire.V2Time) }

func (s *Server) listRules(c echo.Context) error {
	p, err := queryParams(c)
	if err != nil {
		return err
	}
	limit, after := int(p.integer("max_results")), p.text("pagination_token")
	if limit < 0 || limit > maxRulesEachPage {
		p.fail("max_results", "from 1 to "+strconv.Itoa(maxRulesEachPage))
	} else if limit == 0 {
		limit = maxRulesEachPage
	}
	if p.err != nil {
		return p.err
	}

	ctx, name := c.Request().Context(), tokenOf(c).Name
	reply := rulesReply{Meta: rulesMeta{Sent: sentNow()}}
	if ids := strings.Join(p.values["ids"], ","); ids != "" {
		reply.Data, err = s.log.RulesByID(ctx, name, strings.Split(ids, ","))
	} else {
		reply.Data, reply.Meta.NextToken, err = s.log.Rules(ctx, name, after, limit)
	}
	if err != nil {
		return err
	}
	reply.Meta.ResultCount = new(len(reply.Data))
	return c.JSON(http.StatusOK, reply)
}

func (s *Server) editRules(c echo.Context) error {
	p, err := queryParams(c)
	var request rulesRequest
	if err == nil {
		err = readJSON(c, s.options.Limits.FilterBytes, &request)
	}
	if err != nil {
		return err
	}
	edit := storage.RuleEdit{
		DryRun: p.boolean("dry_run", request.DryRun), DeleteAll: p.boolean("delete_all", request.DeleteAll), Limit: s.options.Limits.Rules,
	}
	adding, deleting := request.Add != nil, request.Delete != nil || edit.DeleteAll
	switch {
	case p.err != nil:
		return p.err
	case !adding && !deleting:
		return refuse(http.StatusBadRequest, "bad_request", `the body changes nothing: send {"add":[{"value":"cat","tag":"pets"}]} or {"delete":{"ids":["1"]}}`)
	case len(request.Add) > edit.Limit:
		return fmt.Errorf("%w: %d are past the limit of %d", storage.ErrTooManyRules, len(request.Add), edit.Limit)
	case request.Delete != nil:
		edit.DeleteValues = request.Delete.Values
		for _, id := range request.Delete.IDs {
			edit.DeleteIDs = append(edit.DeleteIDs, strings.Trim(string(id), `"`))
		}
	}

	reply := rulesReply{Meta: rulesMeta{Sent: sentNow(), Summary: new(rulesSummary)}}
	options := filters.Options{Limits: s.options.Limits.Filters, Unanchored: allowsUnanchored(tokenOf(c))}
	for _, add := range request.Add {
		rule := storage.Rule{Value: add.Value, Tag: add.Tag}
		if refusal, ok := checkRule(rule, options); ok {
			edit.Add = append(edit.Add, rule)
		} else {
			reply.Errors = append(reply.Errors, refusal)
		}
	}
	result, err := s.log.EditRules(c.Request().Context(), tokenOf(c).Name, edit)
	if err != nil {
		return err
	}
	reply.describe(result)

	if deleting {
		reply.Meta.Summary.deleteSummary = &deleteSummary{result.Deleted, len(result.Missing)}
	}
	if !adding {
		return c.JSON(http.StatusOK, reply)
	}
	created, refused := len(result.Created), len(request.Add)-len(result.Created)
	reply.Meta.Summary.addSummary = &addSummary{Created: created, NotCreated: refused, Valid: created, Invalid: refused}
	return c.JSON(http.StatusCreated, reply)
}

func checkRule(rule storage.Rule, options filters.Options) (refusal ruleError, ok bool) {
	refusal = ruleError{Value: rule.Value, Title: "UnprocessableEntity"}
	_, err := filters.ParseRule(rule.Value, false, options)
	if bad, failed := errors.AsType[*filters.Error](err); failed {
		refusal.Details, refusal.Position = []string{bad.Message}, bad.Position
	} else if utf8.RuneCountInString(rule.Tag) > maxTagLength {
		refusal.Details = []string{fmt.Sprintf("the tag is past the limit of %d characters", maxTagLength)}
	}
	return refusal, refusal.Details == nil
}

func (r *rulesReply) describe(result storage.RuleResult) {
	r.Data, r.Meta.Cursor = result.Created, result.Cursor.String()
	for _, rule := range result.Duplicates {
		r.Errors = append(r.Errors, ruleError{Value: rule.Value, ID: rule.ID, Title: "DuplicateRule"})
	}
	for _, rule := range result.Missing {
		r.Errors = append(r.Errors, ruleError{Value: rule.Value, ID: rule.ID, Title: "RuleNotFound", Details: []string{"the token has no such rule"}})
	}
}
