package social

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"firehose/storage/status"
)

// The limits of a status or a message, in characters, and the most tags beside its text.
const (
	maxText  = 10_000
	maxTitle = 1000
	maxTag   = 100
	maxTags  = 100
)

var language = regexp.MustCompile(`^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,4}$`)

// Draft is what an author gives of a status. Ids are zero for none.
type Draft struct {
	Text, Title, Lang string
	Tags              []string
	Coordinates       *Point
	ReplyTo, Quote    status.ID
}

// Point is a GeoJSON point: longitude, then latitude.
type Point struct {
	Type        string    `json:"type"`
	Coordinates []float64 `json:"coordinates"`
}

func (p *Point) check() error {
	if p != nil && (p.Type != "Point" || len(p.Coordinates) != 2 || math.Abs(p.Coordinates[0]) > 180 || math.Abs(p.Coordinates[1]) > 90) {
		return invalid(`coordinates must be {"type":"Point","coordinates":[longitude,latitude]}, within ±180 and ±90`)
	}
	return nil
}

func checkText(words string) error {
	if strings.TrimSpace(words) == "" {
		return invalid(`text must not be blank: the least is {"text":"hi"}`)
	}
	return checkLength("text", words, maxText)
}

// content checks the draft, and returns all of its content that needs no look-up.
func (d Draft) content() (Content, error) {
	if err := cmp.Or(checkText(d.Text), checkLength("title", d.Title, maxTitle), d.Coordinates.check()); err != nil {
		return Content{}, err
	}
	if d.Lang != "" && !language.MatchString(d.Lang) {
		return Content{}, invalid(`lang must be a language tag such as "en" or "pt-BR"`)
	}
	if len(d.Tags) > maxTags {
		return Content{}, fmt.Errorf("%w: there are %d tags, and may be %d", ErrTooLarge, len(d.Tags), maxTags)
	}
	tags := make([]string, len(d.Tags))
	for i, tag := range d.Tags {
		tags[i] = strings.TrimLeft(strings.TrimSpace(tag), "#＃")
		if tags[i] == "" || strings.ContainsFunc(tags[i], func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return Content{}, invalid(fmt.Sprintf("each tag must be one word, and %.40q is not", tag))
		}
		if err := checkLength("a tag", tags[i], maxTag); err != nil {
			return Content{}, err
		}
	}
	return Content{Text: d.Text, Title: d.Title, Lang: d.Lang, Coordinates: d.Coordinates, Entities: extract(d.Text, tags)}, nil
}

// once names a request, so that its retry is answered like it and does nothing.
type once struct {
	// key stands for the caller's idempotency key, if there is one, and digest for what was asked.
	key, digest string
}

// newOnce gives digests that are stored, and depend on the name and the JSON of T.
func newOnce[T any](idempotencyKey string, request T) (once, error) {
	if idempotencyKey == "" {
		return once{}, nil
	}
	digest := func(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }
	asked, err := json.Marshal(request)
	return once{digest(fmt.Appendf(nil, "%T %s", request, idempotencyKey)), digest(asked)}, err
}
