package api

import (
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/filters"
)

const (
	// Firehose-Ignored names this many parameters at most, each cut to this length.
	maxIgnored, maxIgnoredName = 32, 64
	// maxParameters is the most that net/url reads.
	maxParameters = 10000
)

// params reads a request's parameters and remembers which it has read. Its
// first error sticks.
type params struct {
	values url.Values
	read   map[string]bool
	err    error
}

func newParams() *params { return &params{values: make(url.Values), read: make(map[string]bool)} }

func badParameter(name, want string) *problem { return refuseParameter(name, name+" must be "+want) }

func refuseParameter(name, detail string) *problem {
	p := refuse(http.StatusBadRequest, "bad_parameter", detail)
	p.Parameter = name
	return p
}

// parseParams reads a query or a form. A part that cannot be decoded is an
// error, since dropping it would change the filter.
func parseParams(encoded string, into url.Values) error {
	values, err := url.ParseQuery(encoded)
	for name, more := range values {
		into[name] = append(into[name], more...)
	}
	if err != nil && len(values) == 0 && strings.Count(encoded, "&") >= maxParameters {
		return refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(
			"the request is past the limit of %d parameters: join a list's values with commas instead of repeating its name", maxParameters))
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "bad_parameter", "the parameters are not URL-encoded ("+err.Error()+
			"): write % as %25 and ; as %3B, as curl's --data-urlencode does")
	}
	return nil
}

// readForm adds the parameters in a request's body.
func readForm(c echo.Context, limit int64, into url.Values) error {
	request := c.Request()
	if int64(len(request.URL.RawQuery)) > limit {
		return tooLarge("the query", limit, "split the filter over several streams")
	}
	form, err := readAll(c, limit)
	if err != nil {
		return err
	}
	contentType, _, _ := mime.ParseMediaType(request.Header.Get(echo.HeaderContentType))
	if len(form) > 0 && contentType != "" && contentType != echo.MIMEApplicationForm {
		return refuse(http.StatusUnsupportedMediaType, "bad_body", "send the parameters in the query, or as "+echo.MIMEApplicationForm)
	}
	return parseParams(string(form), into)
}

func (p *params) fail(name, want string) {
	if p.err == nil {
		p.err = badParameter(name, want)
	}
}

// check blames a parameter for err, if there is one.
func (p *params) check(name string, err error) {
	if p.err == nil && err != nil {
		p.err = refuseParameter(name, name+": "+err.Error())
	}
}

func (p *params) has(name string) bool { return filters.Param(p.values[name]).IsGiven() }

func (p *params) param(name string) filters.Param {
	p.read[name] = true
	return p.values[name]
}

// text returns a parameter, or "" if it is not given.
func (p *params) text(name string) string {
	value, err := p.param(name).Text()
	p.check(name, err)
	return strings.TrimSpace(value)
}

// choice returns a parameter that must be one of choices, in any letter case, or "".
func (p *params) choice(name string, choices ...string) string {
	value, err := p.param(name).Choice(choices...)
	p.check(name, err)
	return value
}

func (p *params) boolean(name string, otherwise bool) bool {
	value, err := p.param(name).Flag(otherwise)
	p.check(name, err)
	return value
}

func (p *params) integer(name string) int64 {
	text := p.text(name)
	value, err := strconv.ParseInt(text, 10, 63)
	if err != nil && text != "" {
		p.fail(name, "a whole number")
	}
	return value
}

func (p *params) time(name string) time.Time {
	text := p.text(name)
	// The + of an offset becomes a space unless it is escaped.
	value, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if err != nil && text != "" {
		p.fail(name, "an RFC 3339 time, such as 2027-01-02T15:04:05Z")
	}
	return value
}

// nameIgnored names in a header the parameters that nothing has read.
func (p *params) nameIgnored(header http.Header) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !p.read[name] && len(names) < maxIgnored {
			names = append(names, url.QueryEscape(name[:min(len(name), maxIgnoredName)]))
		}
	}
	if len(names) > 0 {
		header.Set(ignoredHeader, strings.Join(names, ", "))
	}
}
