package wire

import (
	"math"
	"strconv"
	"strings"

	"firehose/storage/status"
	"firehose/storage/status/scan"
)

// v1Value is a value of a logged event followed by all that is inside it, in
// the order of the text. It is empty for a member that is missing or null.
type v1Value []v1Node

type v1Node struct {
	// raw is the value as it is written, or only the bracket of an object or array.
	name, raw string
	// size counts the node and those inside it.
	size int
}

func appendValue(nodes v1Value, in *scan.Scanner, name string) v1Value {
	first := len(nodes)
	switch in.Peek() {
	case '{':
		nodes = append(nodes, v1Node{name: name, raw: "{"})
		for in.Enter('{'); in.Member(); {
			nodes = appendValue(nodes, in, in.Name)
		}
	case '[':
		nodes = append(nodes, v1Node{name: name, raw: "["})
		for in.Enter('['); in.Element(); {
			nodes = appendValue(nodes, in, "")
		}
	default:
		if raw := in.Raw(); raw != "null" || name == "" {
			return append(nodes, v1Node{name, raw, 1})
		}
		return nodes
	}
	nodes[first].size = len(nodes) - first
	return nodes
}

func (v v1Value) get(name string) v1Value {
	for i := 1; i < len(v); i += v[i].size {
		if v[i].name == name {
			return v[i : i+v[i].size]
		}
	}
	return nil
}

func (v v1Value) or(other v1Value) v1Value {
	if len(v) == 0 {
		return other
	}
	return v
}

func (v v1Value) items(yield func(v1Value) bool) {
	for i := 1; i < len(v) && v.raw() == "[" && yield(v[i:i+v[i].size]); {
		i += v[i].size
	}
}

func (v v1Value) raw() string {
	if len(v) == 0 {
		return ""
	}
	return v[0].raw
}

func (v v1Value) bare() string { return strings.Trim(v.raw(), `"`) }

// text returns the first of some members that is a string with something in
// it. It keeps its quotes and escapes, to be copied as it is.
func (v v1Value) text(names ...string) string {
	for _, name := range names {
		if raw := v.get(name).raw(); len(raw) > len(`""`) && raw[0] == '"' {
			return raw
		}
	}
	return ""
}

// id returns the digits of an id, from its string or else its number, or "".
func (v v1Value) id(name string) string {
	for _, name := range [...]string{name + "_str", name} {
		digits := v.get(name).bare()
		if id, _ := status.ParseID(digits); id != 0 {
			return strings.TrimLeft(digits, "0")
		}
	}
	return ""
}

// parseNumber takes only numbers that a client can hold exactly.
func (v v1Value) parseNumber() (number float64, ok bool) {
	if len(v) == 0 {
		return 0, false
	}
	if number, err := strconv.ParseFloat(v.bare(), 64); err == nil && math.Abs(number) <= 1<<53 {
		return number, true
	}
	return 0, false
}

// number is 0 for anything else.
func (v v1Value) number() float64 {
	number, _ := v.parseNumber()
	return number
}

// pair returns the first two items of an array, if they are numbers.
func (v v1Value) pair() (first, second float64, ok bool) {
	if v.raw() != "[" {
		return 0, 0, false
	}
	if first, ok = v[1:].parseNumber(); ok {
		second, ok = v[2:].parseNumber()
	}
	return first, second, ok
}

// v2Writer writes the members of an object, or without names the items of an
// array. Clients fail on a null, so whatever is empty is left out instead.
type v2Writer struct{ out []byte }

func (w *v2Writer) name(name string) {
	if n := len(w.out); n > 0 && w.out[n-1] != '{' && w.out[n-1] != '[' {
		w.out = append(w.out, ',')
	}
	if name != "" {
		w.out = append(append(append(w.out, '"'), name...), `":`...)
	}
}

// raw writes a value that is JSON already.
func (w *v2Writer) raw(name, value string) {
	if value != "" {
		w.name(name)
		w.out = append(w.out, value...)
	}
}

// quote writes a string that needs no escapes.
func (w *v2Writer) quote(name, value string) {
	if value != "" {
		w.name(name)
		w.out = append(append(append(w.out, '"'), value...), '"')
	}
}

func (w *v2Writer) integer(name string, value float64) {
	w.name(name)
	w.out = strconv.AppendInt(w.out, int64(value), 10)
}

func (w *v2Writer) degrees(name string, values ...float64) {
	w.array(name, func() {
		for _, value := range values {
			w.name("")
			w.out = strconv.AppendFloat(w.out, value, 'f', -1, 64)
		}
	})
}

func (w *v2Writer) flag(name string, value v1Value) {
	// Databases export a boolean as 1, and a sensitive post must not lose its mark.
	w.raw(name, strconv.FormatBool(value.bare() == "1" || strings.EqualFold(value.bare(), "true")))
}

func (w *v2Writer) date(name string, value v1Value) {
	if len(value) == 0 {
		return
	}
	// Some encoders escape the plus of the offset.
	date, ok := status.ParseDate(new(scan.Scanner).Unquote(value.raw()))
	if date = date.UTC(); ok && date.Year() >= 1 && date.Year() <= 9999 {
		w.name(name)
		w.out = append(date.AppendFormat(append(w.out, '"'), V2Time), '"')
	}
}

func (w *v2Writer) object(name string, fill func()) { w.group(name, '{', '}', fill) }
func (w *v2Writer) array(name string, fill func())  { w.group(name, '[', ']', fill) }

func (w *v2Writer) group(name string, opening, closing byte, fill func()) {
	before := len(w.out)
	w.name(name)
	w.out = append(w.out, opening)
	empty := len(w.out)
	if fill(); len(w.out) == empty {
		w.out = w.out[:before]
	} else {
		w.out = append(w.out, closing)
	}
}

// copy writes all that another writer holds.
func (w *v2Writer) copy(other *v2Writer) { w.out = append(w.out, other.out...) }
