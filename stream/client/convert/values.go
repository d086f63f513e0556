package convert

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"firehose/storage/status"
)

// Files pass through Python and R on their way here, which respell ids, counts and times.

// foreignID is another network's id, which files write as a string or a number.
type foreignID string

func (f *foreignID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() == '"', token.Kind() == '0' && isDecimal(token.String()):
		*f = foreignID(token.String())
		return nil
	default:
		return errors.New("not an id") // A number such as 1.2e18 has lost its last digits.
	}
}

func isDecimal(text string) bool {
	_, ok := status.ParseID(text)
	return ok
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
