package convert

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"firehose/storage/status"
)

// Files pass through Python and R on their way here, which respell ids, numbers and times.

// foreignID is another network's id, which files write as a string or a number.
type foreignID string

var errRoundedID = errors.New("is a floating-point number, which may have lost digits: export ids as strings")

func (f *foreignID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	text := strings.TrimSpace(token.String())
	if token.Kind() == '0' && strings.Trim(text, digits) != "" || isFloat(text) {
		return errRoundedID
	} else if token.Kind() != '0' && token.Kind() != '"' {
		return errors.New("not an id")
	}
	*f = foreignID(text)
	return nil
}

const digits = "0123456789"

// isFloat finds 12.0 and 1e+18, but not 1e18, which can be an id in hexadecimal.
func isFloat(text string) bool {
	return strings.Trim(text, digits+".eE+") == "" && strings.ContainsAny(text, ".+")
}

// id keeps an id that fits in 63 bits, and hashes any other. It is zero for none.
func (f foreignID) id() status.ID {
	if id, ok := status.ParseID(string(f)); ok || f == "" {
		return id
	}
	return status.HashID([]byte(f))
}

// count is a whole number, also when it is written 5.0 or "5".
type count int64

func (c *count) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	number, err := strconv.ParseFloat(token.String(), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return errors.New("not a whole number")
	}
	*c = count(number)
	return nil
}

// degrees is a longitude or a latitude, also when it is written as text. It is NaN for null.
type degrees float64

func (d *degrees) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	number := math.NaN()
	if err == nil && token.Kind() != 'n' {
		number, err = strconv.ParseFloat(token.String(), 64)
	}
	*d = degrees(number)
	return err
}

// known reports whether a position or a box has all its numbers.
func known(numbers []degrees, want int) bool {
	return len(numbers) == want && !slices.ContainsFunc(numbers, func(d degrees) bool { return !(math.Abs(float64(d)) <= 180) })
}

// moment is a time in RFC 3339, or one that could not be read as such, which ingest then rejects.
type moment string

func (m *moment) UnmarshalText(text []byte) error {
	*m = moment(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			*m = moment(parsed.Format(time.RFC3339Nano))
			break
		}
	}
	return nil
}

// unixMilli is zero for what is not a time since 1970.
func (m moment) unixMilli() int64 {
	parsed, err := time.Parse(time.RFC3339, string(m))
	if err != nil {
		return 0
	}
	return max(0, parsed.UnixMilli())
}

// orNone drops an unreadable time, where that should not cost the post.
func (m moment) orNone() moment {
	if m.unixMilli() == 0 {
		return ""
	}
	return m
}
