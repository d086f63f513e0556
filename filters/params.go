package filters

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Param is all the values that a request gives one parameter. A blank value
// counts as none. Its methods are how every parameter is read, a filter's or not.
type Param []string

func (p Param) given() Param {
	return slices.DeleteFunc(slices.Clone(p), func(value string) bool { return strings.TrimSpace(value) == "" })
}

// IsGiven reports whether there is any value.
func (p Param) IsGiven() bool { return len(p.given()) > 0 }

// Text returns the one value as it is written, or "".
func (p Param) Text() (string, error) { return p.agreed(func(a, b string) bool { return a == b }) }

func (p Param) agreed(same func(a, b string) bool) (string, error) {
	values := p.given()
	if len(values) == 0 {
		return "", nil
	}
	for _, other := range values[1:] {
		if !same(values[0], other) {
			return "", fmt.Errorf("given as both %s and %s: give it once", quote(values[0]), quote(other))
		}
	}
	return values[0], nil
}

// Choice returns the option that is named, in any letter case, or "".
func (p Param) Choice(options ...string) (string, error) {
	value, err := p.agreed(strings.EqualFold)
	chosen := strings.ToLower(strings.TrimSpace(value))
	if chosen != "" && !slices.Contains(options, chosen) {
		return "", fmt.Errorf("%s is not a choice: use %s", quote(value), strings.Join(options, " or "))
	}
	return chosen, err
}

// Flag returns a boolean, which may be in any letter case.
func (p Param) Flag(otherwise bool) (bool, error) {
	value, err := p.agreed(strings.EqualFold)
	if value == "" {
		return otherwise, err
	}
	flag, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	if err != nil {
		return otherwise, fmt.Errorf("%s is not a choice: use true or false", quote(value))
	}
	return flag, nil
}

// paramReader reads stream parameters. It keeps the first error, after which
// what it returns does not matter.
type paramReader struct {
	values url.Values
	read   []string
	err    error
}

func (r *paramReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// check blames a parameter for err, if there is one.
func (r *paramReader) check(name string, err error) {
	if err != nil {
		r.fail(refuse(name, "%v", err))
	}
}

func (r *paramReader) all(name string) Param {
	values := Param(r.values[name]).given()
	if len(values) > 0 {
		r.read = append(r.read, name)
	}
	return values
}

// list returns the comma-separated items of all of a parameter's values, or
// none if they are past the limit.
func (r *paramReader) list(name string, limit, itemsEach int, what string) (items []string) {
	count := 0
	for _, value := range r.all(name) {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item == "" {
				continue
			}
			if count++; limit == 0 || count <= (limit+1)*itemsEach {
				items = append(items, item)
			}
		}
	}
	if r.fail(checkLimit(name, count/itemsEach, limit, what)); r.err != nil {
		return nil
	}
	return items
}

func (r *paramReader) single(name string) string {
	value, err := r.all(name).Text()
	r.check(name, err)
	return value
}

func (r *paramReader) choice(name string, options ...string) string {
	value, err := r.all(name).Choice(options...)
	r.check(name, err)
	return value
}

func (r *paramReader) flag(name string) bool {
	value, err := r.all(name).Flag(false)
	r.check(name, err)
	return value
}

// percent returns 0 if the parameter is not given.
func (r *paramReader) percent(name string) float64 {
	value := strings.TrimSpace(r.single(name))
	if value == "" {
		return 0
	}
	percent, err := parsePercent(value)
	r.check(name, err)
	return percent
}

func (r *paramReader) count(name string) (n int64, given bool) {
	value := strings.TrimSpace(r.single(name))
	n, ok := parseCount(value)
	if !ok && value != "" {
		r.fail(refuse(name, "%s is not a whole number: give digits alone", quote(value)))
	}
	return n, ok
}

func parseCount(digits string) (int64, bool) {
	n, err := strconv.ParseUint(digits, 10, 63)
	return int64(n), err == nil
}

// parseNumber reads a finite decimal number; strconv alone also takes NaN, Inf and hexadecimal.
func parseNumber(s string) (float64, bool) {
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil && strings.Trim(s, "0123456789+-.eE") == ""
}
