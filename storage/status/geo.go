package status

import (
	"math"
	"strconv"
)

// readPoint reads a GeoJSON point. An impossible one counts as no location.
func (p *Parser) readPoint() *Point {
	points := p.readGeometry()
	if len(points) != 1 {
		return nil
	}
	return &points[0]
}

func (p *Parser) readPlace() *Place {
	if !p.in.Enter('{') {
		return nil
	}
	place := new(Place)
	for p.in.Member() {
		switch p.in.Name {
		case "country_code":
			place.CountryCode = p.in.Text()
		case "bounding_box":
			if corners := p.readGeometry(); len(corners) > 0 {
				place.Box = new(BoxAround(corners))
			}
		default:
			p.in.Raw()
		}
	}
	return place
}

// readGeometry returns the positions of a GeoJSON geometry of any type.
func (p *Parser) readGeometry() (points []Point) {
	if !p.in.Enter('{') {
		return nil
	}
	for p.in.Member() {
		if p.in.Name == "coordinates" {
			points = p.appendPositions(points)
		} else {
			p.in.Raw()
		}
	}
	return points
}

func (p *Parser) appendPositions(points []Point) []Point {
	if !p.in.Enter('[') {
		return points
	}
	position := [2]float64{math.NaN(), math.NaN()}
	for i := 0; p.in.Element(); i++ {
		if p.in.Peek() == '[' {
			points = p.appendPositions(points)
		} else if number, err := strconv.ParseFloat(p.digits(), 64); err == nil && i < len(position) {
			position[i] = number
		}
	}
	if math.Abs(position[0]) <= 180 && math.Abs(position[1]) <= 90 {
		points = append(points, Point{Lon: position[0], Lat: position[1]})
	}
	return points
}

// BoxAround returns the box that holds the corners of a place, of which there is at least one.
func BoxAround(corners []Point) Box {
	first := corners[0]
	box := Box{West: first.Lon, South: first.Lat, East: first.Lon, North: first.Lat}
	for _, corner := range corners[1:] {
		box.West, box.East = min(box.West, corner.Lon), max(box.East, corner.Lon)
		box.South, box.North = min(box.South, corner.Lat), max(box.North, corner.Lat)
	}
	// A box is written from its south-west corner. One that starts in the far
	// east and spans most of the globe is a small one across the antimeridian.
	if first.Lon == box.East && first.Lat == box.South && box.East-box.West > 180 {
		box.West, box.East = box.East, box.West
	}
	return box
}
