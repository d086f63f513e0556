package filters

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// paramReader reads stream parameters. It keeps the first error, after which
// what it returns does not matter. An empty value counts as none.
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

func (r *paramReader) all(name string) []string {
	values := slices.DeleteFunc(slices.Clone(r.values[name]), func(v string) bool { return strings.TrimSpace(v) == "" })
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
	return r.agreed(name, func(a, b string) bool { return a == b })
}

func (r *paramReader) agreed(name string, same func(a, b string) bool) string {
	values := r.all(name)
	if len(values) == 0 {
		return ""
	}
	for _, other := range values[1:] {
		if !same(values[0], other) {
			r.fail(refuse(name, "given as both %s and %s: give it once", quote(values[0]), quote(other)))
			break
		}
	}
	return values[0]
}

// choice returns which of the options a parameter names, in any letter case. The first is the default.
func (r *paramReader) choice(name string, options ...string) int {
	value := strings.TrimSpace(r.agreed(name, strings.EqualFold))
	i := slices.Index(options, strings.ToLower(value))
	if i < 0 && value != "" {
		r.fail(refuse(name, "%s is not a choice: use %s", quote(value), strings.Join(options, " or ")))
	}
	return max(i, 0)
}

func (r *paramReader) flag(name string) bool { return r.choice(name, "false", "true", "0", "1")%2 == 1 }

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
