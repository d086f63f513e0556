package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"firehose/stream/api/apitest"
)

// contract is a transport that holds each exchange to the document that the server publishes.
type contract struct {
	t        *testing.T
	document *openapi3.T
	next     http.RoundTripper
	// answered holds "METHOD path status" for each reply so far.
	answered map[string]bool
}

func loadDocument(t *testing.T, caller apitest.Caller) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData([]byte(caller.As("").Do(http.MethodGet, "/openapi.json", "").Body))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// underContract returns the caller with every exchange checked.
func underContract(t *testing.T, caller apitest.Caller) (apitest.Caller, *contract) {
	t.Helper()
	c := &contract{t: t, document: loadDocument(t, caller), next: caller.HTTP.Transport, answered: make(map[string]bool)}
	caller.HTTP = &http.Client{Transport: c}
	return caller, c
}

// operations lists the routes of a document, with the most literal paths first.
func operations(document *openapi3.T) (all []*routers.Route) {
	for _, path := range document.Paths.InMatchingOrder() {
		item := document.Paths.Value(path)
		for method, operation := range item.Operations() {
			all = append(all, &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation})
		}
	}
	return all
}

// inputOf finds a request's operation.
func (c *contract) inputOf(request *http.Request) *openapi3filter.RequestValidationInput {
	c.t.Helper()
	for _, route := range operations(c.document) {
		pattern := regexp.MustCompile("^" + pathParameter.ReplaceAllString(route.Path, "(?P<$1>[^/]+)") + "$")
		if match := pattern.FindStringSubmatch(request.URL.Path); match != nil && route.Method == request.Method {
			values := make(map[string]string)
			for i, name := range pattern.SubexpNames() {
				values[name] = match[i]
			}
			return &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: values, Options: &openapi3filter.Options{
				AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, IncludeResponseStatus: true,
				ExcludeRequestBody: request.Header.Get("Content-Type") != "application/json", ExcludeResponseBody: true,
			}}
		}
	}
	c.t.Fatalf("%s %s is not documented", request.Method, request.URL.Path)
	return nil
}

func (c *contract) RoundTrip(request *http.Request) (*http.Response, error) {
	input := c.inputOf(request)
	badRequest := openapi3filter.ValidateRequest(request.Context(), input)
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))

	exchange := fmt.Sprint(request.Method, " ", input.Route.Path, " ", response.StatusCode)
	c.answered[exchange] = true
	if response.StatusCode < http.StatusBadRequest && badRequest != nil {
		c.t.Errorf("%s: the document forbids a request that works: %v", exchange, badRequest)
	}
	err = openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Options: input.Options,
	})
	if err = errors.Join(err, checkBody(input.Route.Operation.Responses, response, body)); err != nil {
		c.t.Errorf("%s: %.1000v\n%.1000s", exchange, err, body)
	}
	return response, nil
}

// checkBody validates each message of a stream, and any other JSON body as a stream of one.
func checkBody(responses *openapi3.Responses, response *http.Response, body []byte) error {
	documented := responses.Status(response.StatusCode)
	if documented == nil && response.StatusCode >= http.StatusBadRequest {
		documented = responses.Default()
	}
	if documented == nil {
		return errors.New("the status is not documented")
	}
	if len(body) == 0 && len(documented.Value.Content) == 0 {
		return nil
	}
	contentType := response.Header.Get("Content-Type")
	media := documented.Value.Content.Get(contentType)
	if media == nil {
		return fmt.Errorf("%s is not documented", contentType)
	}
	if !strings.HasSuffix(contentType, "json") {
		return nil
	}
	closeObjects(media.Schema)
	for line := range bytes.Lines(body) {
		if _, err := strconv.Atoi(string(bytes.TrimSpace(line))); err == nil {
			continue // The length before a delimited message.
		}
		var message map[string]any
		if err := json.Unmarshal(line, &message); err != nil {
			return err
		}
		if err := media.Schema.Value.VisitJSON(message); err != nil {
			return err
		}
	}
	return nil
}

// closeObjects makes a schema refuse members that it does not name. The
// document leaves them open, so that clients survive a new one.
func closeObjects(ref *openapi3.SchemaRef) {
	if ref == nil || ref.Value.AdditionalProperties.Has != nil {
		return
	}
	schema := ref.Value
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties.Has = new(false)
	}
	for _, inner := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.OneOf) {
		closeObjects(inner)
	}
	closeObjects(schema.Items)
	closeObjects(schema.AdditionalProperties.Schema)
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)
