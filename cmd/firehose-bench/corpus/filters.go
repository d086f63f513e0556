package corpus

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Parameter is a selecting parameter of filter.json.
type Parameter string

// The parameters for which a real-shaped corpus can draw filters.
const (
	Track     Parameter = "track"
	Follow    Parameter = "follow"
	Locations Parameter = "locations"
	ByRule    Parameter = "rule"
)

// Filter is a query of filter.json, with the statuses that it matches.
type Filter struct {
	Query   string
	Matches Selection
}

// Filters draws filters, each a list of alternatives that together match about a percent of the statuses.
func (c *Corpus) Filters(parameter Parameter, count int, percent float64) []Filter {
	// Rarer alternatives are left out, so that a list is within the server's limits.
	mostAlternatives := 400
	if parameter == Track || parameter == ByRule {
		mostAlternatives = 40
	}
	goal := int(float64(len(c.bodies)) * percent / 100)
	holders := c.holders(parameter)
	pool := slices.DeleteFunc(slices.Sorted(maps.Keys(holders)), func(text string) bool {
		return len(holders[text]) > goal/2 || len(holders[text]) < goal/mostAlternatives
	})
	d, filters := newDice(c.seed, 3), make([]Filter, count)
	for i := range filters {
		var matched [Size]bool
		var matches Selection
		taken := 0
		for ; taken < len(pool) && len(matches) < goal; taken++ {
			next := taken + d.IntN(len(pool)-taken)
			pool[taken], pool[next] = pool[next], pool[taken]
			for _, index := range holders[pool[taken]] {
				if !matched[index] {
					matched[index], matches = true, append(matches, index)
				}
			}
		}
		value := strings.Join(pool[:taken], ",")
		if parameter == ByRule {
			value = "(" + strings.Join(pool[:taken], " OR ") + ") -is:retweet"
		}
		slices.Sort(matches)
		filters[i] = Filter{string(parameter) + "=" + url.QueryEscape(value), matches}
	}
	return filters
}

// holders returns the statuses that each alternative matches.
func (c *Corpus) holders(parameter Parameter) map[string]Selection {
	holders := map[string]Selection{}
	for index := range c.bodies {
		for _, text := range c.bodies[index].alternatives(parameter) {
			selection := holders[text]
			selection.add(index)
			holders[text] = selection
		}
	}
	for _, word := range linkWords {
		delete(holders, word)
	}
	return holders
}

func (b *body) alternatives(parameter Parameter) (texts []string) {
	switch {
	case parameter == Track, parameter == ByRule && !b.repost:
		return b.words
	case parameter == Follow:
		for _, user := range b.followed {
			texts = append(texts, strconv.Itoa(userID(user)))
		}
	case parameter == Locations:
		for _, corner := range b.corners {
			texts = append(texts, cellOf(corner))
		}
	}
	return texts
}

// cellOf returns the box of a grid that a point is in. A cell is wider than a place, so a place
// touches only the cells of its corners. The edges have a fifth decimal, so no point lies on one.
func cellOf(at point) string {
	const side, shift = 0.5, 0.00005
	edge := func(degrees float64) float64 { return math.Floor((degrees-shift)/side)*side + shift }
	west, south := edge(at.longitude), edge(at.latitude)
	return fmt.Sprintf("%.5f,%.5f,%.5f,%.5f", west, south, west+side, south+side)
}
