package filters

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"firehose/storage/status"
)

// placeRule says when a status that has a place and no point is in a box.
type placeRule uint8

const (
	placeOverlaps placeRule = iota
	placeWithin
	placeIgnored
)

var placeRules = map[string]placeRule{"": placeOverlaps, "overlap": placeOverlaps, "within": placeWithin, "point": placeIgnored}

// location returns where a status is: its point as a box of no size, or else its place.
func location(st *status.Status) (where status.Box, isPoint, ok bool) {
	switch {
	case st.Point != nil:
		return status.Box{West: st.Point.Lon, South: st.Point.Lat, East: st.Point.Lon, North: st.Point.Lat}, true, true
	case st.Place != nil && st.Place.Box != nil:
		return *st.Place.Box, false, true
	}
	return status.Box{}, false, false
}

// area matches the statuses in a box.
type area struct {
	box    status.Box
	places placeRule
}

// newArea reads west, south, east and north.
func newArea(fields []string, places placeRule) (*area, error) {
	n, err := parseDegrees(fields)
	if err != nil {
		return nil, err
	}
	box := status.Box{West: n[0], South: n[1], East: n[2], North: n[3]}
	err = checkPoint(box.West, box.South)
	if err == nil {
		err = checkPoint(box.East, box.North)
	}
	if err == nil && box.South > box.North {
		err = errors.New("its south edge is above its north edge: give west, south, east, north")
	}
	if err != nil {
		return nil, fmt.Errorf("the box %s is impossible: %w", quote(strings.Join(fields, ",")), err)
	}
	return &area{box, places}, nil
}

func parseDegrees(fields []string) ([]float64, error) {
	numbers := make([]float64, len(fields))
	for i, field := range fields {
		var ok bool
		if numbers[i], ok = parseNumber(field); !ok {
			return nil, fmt.Errorf("%s is not a number: give decimal degrees, like -122.75", quote(field))
		}
	}
	return numbers, nil
}

func checkPoint(lon, lat float64) error {
	switch {
	case math.Abs(lon) > 180:
		return fmt.Errorf("longitude %g is outside -180 to 180", lon)
	case math.Abs(lat) <= 90:
		return nil
	case math.Abs(lat) <= 180 && math.Abs(lon) <= 90:
		return fmt.Errorf("latitude %g is outside -90 to 90; latitude and longitude look swapped: longitude comes first", lat)
	}
	return fmt.Errorf("latitude %g is outside -90 to 90", lat)
}

func (a *area) holds(s *Subject) bool {
	where, isPoint, ok := location(s.status())
	switch {
	case !ok, !isPoint && a.places == placeIgnored:
		return false
	case a.places == placeWithin:
		return encloses(a.box, where)
	}
	return overlaps(a.box, where)
}

// spansLongitude takes 180 and -180 for the one meridian that they are.
func spansLongitude(box status.Box, lon float64) bool {
	if box.West > box.East {
		return lon >= box.West || lon <= box.East
	}
	return box.West <= lon && lon <= box.East || math.Abs(lon) == 180 && (box.West == -180 || box.East == 180)
}

func overlaps(a, b status.Box) bool {
	return a.South <= b.North && b.South <= a.North && (spansLongitude(a, b.West) || spansLongitude(b, a.West))
}

func encloses(outer, inner status.Box) bool {
	if inner.South < outer.South || inner.North > outer.North {
		return false
	}
	if inner.West > inner.East {
		return spansRange(outer, inner.West, 180) && spansRange(outer, -180, inner.East)
	}
	return spansRange(outer, inner.West, inner.East)
}

// spansRange takes longitudes that do not wrap.
func spansRange(box status.Box, west, east float64) bool {
	switch {
	case west == east:
		return spansLongitude(box, west)
	case box.West > box.East:
		return west >= box.West || east <= box.East
	}
	return box.West <= west && east <= box.East
}

func (a *area) plan(p *planner) plan { return planCells(p, a.box, a.places == placeOverlaps) }

func (a *area) String() string {
	return "bounding_box:[" + spellNumbers(a.box.West, a.box.South, a.box.East, a.box.North) + "]"
}

func spellNumbers(numbers ...float64) string {
	spelled := make([]string, len(numbers))
	for i, n := range numbers {
		spelled[i] = strconv.FormatFloat(n, 'f', -1, 64)
	}
	return strings.Join(spelled, " ")
}

const (
	earthRadiusKm = 6371.0088
	kmPerMile     = 1.609344
	radian        = math.Pi / 180
)

// circle matches the statuses wholly within a distance of a point, on the sphere.
type circle struct {
	center status.Point
	km     float64
}

// newCircle reads longitude, latitude and a radius with its unit.
func newCircle(fields []string) (*circle, error) {
	n, err := parseDegrees(fields[:2])
	if err != nil {
		return nil, err
	}
	if err := checkPoint(n[0], n[1]); err != nil {
		return nil, err
	}
	for unit, km := range map[string]float64{"km": 1, "mi": kmPerMile} {
		digits, hasUnit := strings.CutSuffix(strings.ToLower(fields[2]), unit)
		if radius, ok := parseNumber(digits); hasUnit && ok && radius > 0 {
			return &circle{status.Point{Lon: n[0], Lat: n[1]}, min(radius*km, 2*math.Pi*earthRadiusKm)}, nil
		}
	}
	return nil, fmt.Errorf("%s is not a radius: give a distance above 0 with its unit, like 16km or 10mi", quote(fields[2]))
}

// holds measures to the farthest point of the status's box. That lies on the
// meridian farthest from the center, and on a large box need not be a corner.
func (c *circle) holds(s *Subject) bool {
	where, _, ok := location(s.status())
	if !ok {
		return false
	}
	lon := c.center.Lon - math.Copysign(180, c.center.Lon)
	if !spansLongitude(where, lon) {
		lon = where.West
		if haversine(where.East-c.center.Lon) > haversine(where.West-c.center.Lon) {
			lon = where.East
		}
	}
	sin, cos := math.Sincos(c.center.Lat * radian)
	farthest := math.Atan2(-sin, -cos*math.Cos((lon-c.center.Lon)*radian)) / radian
	return c.reaches(lon, where.South) && c.reaches(lon, where.North) &&
		c.reaches(lon, min(max(farthest, where.South), where.North))
}

func haversine(degrees float64) float64 {
	sin := math.Sin(degrees * radian / 2)
	return sin * sin
}

func (c *circle) reaches(lon, lat float64) bool {
	h := haversine(lat-c.center.Lat) + math.Cos(lat*radian)*math.Cos(c.center.Lat*radian)*haversine(lon-c.center.Lon)
	return 2*earthRadiusKm*math.Asin(math.Sqrt(min(h, 1))) <= c.km
}

func (c *circle) plan(p *planner) plan {
	const margin = 1e-6 // degrees, against rounding
	reach := c.km/earthRadiusKm/radian + margin
	box := status.Box{West: -180, South: max(c.center.Lat-reach, -90), East: 180, North: min(c.center.Lat+reach, 90)}
	if box.South > -90 && box.North < 90 {
		width := math.Asin(min(1, math.Sin(reach*radian)/math.Cos(c.center.Lat*radian))) / radian
		box.West, box.East = math.Remainder(c.center.Lon-width, 360), math.Remainder(c.center.Lon+width, 360)
	}
	return planCells(p, box, false)
}

func (c *circle) String() string {
	return "point_radius:[" + spellNumbers(c.center.Lon, c.center.Lat, c.km) + "km]"
}
