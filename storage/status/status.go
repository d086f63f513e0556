// Package status defines the events that the log carries and reads them from
// JSON lines in the Twitter v1.1 shape.
//
// A line keeps its bytes wherever it can: the parser only adds what v1.1
// clients need, repairs what would break them, and cuts what must not be shown.
package status

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// ID names a status or a user: a decimal 63-bit integer. Zero means none.
type ID int64

// ParseID reads an id from its decimal digits.
func ParseID(digits string) (ID, bool) {
	// strconv takes three times as long, and allocates for each null.
	const mostDigits = len("9223372036854775807")
	var n uint64
	significant := strings.TrimLeft(digits, "0")
	for i := range len(significant) {
		digit := significant[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	if digits == "" || len(significant) > mostDigits || n > math.MaxInt64 {
		return 0, false
	}
	return ID(n), true
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Status holds the fields of a status that filters read. Strings have their
// JSON escapes decoded and are otherwise as published.
type Status struct {
	ID     ID
	Author User
	// CreatedAt is zero if an embedded status does not say.
	CreatedAt time.Time
	// Text is the fullest text: extended_tweet.full_text, full_text or text.
	Text string
	Lang string
	// Entities belong to Text: those of extended_tweet when it has any.
	Entities Entities

	ReplyToStatus ID
	ReplyToUser   ID
	ReplyToName   string
	// IsQuote is set by is_quote_status, and stays set when Quoted is withheld.
	IsQuote bool

	Point *Point
	Place *Place
	// HasGeo is set by the older, latitude-first geo, which filters do not read.
	HasGeo bool

	Reposted *Status
	Quoted   *Status
}

// Located reports whether the status says where it was written.
func (s *Status) Located() bool { return s.Point != nil || s.Place != nil || s.HasGeo }

// EachEmbedded visits what the status reposts or quotes, at any depth.
func (s *Status) EachEmbedded(visit func(*Status)) {
	for _, embedded := range [...]*Status{s.Reposted, s.Quoted} {
		if embedded != nil {
			visit(embedded)
			embedded.EachEmbedded(visit)
		}
	}
}

// User is the author of a status.
type User struct {
	ID         ID
	ScreenName string
	Followers  int64
	Verified   bool
	Protected  bool
}

// Entities are what the publisher marked in a status's text. Hashtags,
// cashtags and mentions come without their leading sign.
type Entities struct {
	Hashtags []string
	Cashtags []string
	Mentions []string
	// Links holds the links of both urls and media.
	Links    []Link
	HasMedia bool
}

// Link is a link as it stands in the text and where it leads. Either may be empty.
type Link struct {
	Short    string
	Expanded string
}

// Point is a position in degrees.
type Point struct {
	Lon, Lat float64
}

// Box is an area in degrees, edges included. West > East wraps the antimeridian.
type Box struct {
	West, South, East, North float64
}

// Place is the named area that a status is tagged with.
type Place struct {
	CountryCode string
	// Box is nil when the place has no usable bounding box.
	Box *Box
}
