package filters

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// operators compile the value after each name.
var operators = map[string]func(p *ruleParser, value string) (condition, error){
	"from:":            userOperator(byAuthor),
	"to:":              userOperator(byReply),
	"retweets_of:":     userOperator(byRepost),
	"is:":              func(_ *ruleParser, value string) (condition, error) { return newTrait("is:", value) },
	"has:":             func(_ *ruleParser, value string) (condition, error) { return newTrait("has:", value) },
	"lang:":            func(_ *ruleParser, value string) (condition, error) { return newLanguages([]string{value}) },
	"place_country:":   func(_ *ruleParser, value string) (condition, error) { return newCountry(value) },
	"followers_count:": func(_ *ruleParser, value string) (condition, error) { return newAudience(value) },
	"url:":             (*ruleParser).urlOperator,
	"sample:":          (*ruleParser).sampleOperator,
	"bounding_box:":    (*ruleParser).boxOperator,
	"point_radius:":    (*ruleParser).radiusOperator,
}

var operatorShape = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*:`)

// operatorName returns the name and colon that a word starts with, if any. A
// time like 12:30 and a link like https://example.com are terms.
func operatorName(word string) string {
	name := operatorShape.FindString(word)
	if strings.HasPrefix(word[len(name):], "//") {
		return ""
	}
	return name
}

func (p *ruleParser) operator(name string) (condition, error) {
	start := p.at
	compile, known := operators[strings.ToLower(name)]
	if !known {
		return nil, p.errorAt(start, "%s is an unknown operator: put the term in quotes to search for it, or use one of %s",
			quote(name), strings.Join(slices.Sorted(maps.Keys(operators)), " "))
	}
	p.at += len(name)
	value, err := p.operand()
	if err != nil {
		return nil, err
	}
	if value == "" {
		return nil, p.errorAt(start, "%s has no value: put one directly after the colon", name)
	}
	c, err := compile(p, value)
	return c, p.blame(start, err)
}

// operand reads a word, text in quotes, or a list with its brackets.
func (p *ruleParser) operand() (string, error) {
	switch rest := p.rest(); {
	case strings.HasPrefix(rest, `"`):
		return p.quoted()
	case strings.HasPrefix(rest, "["):
		end := strings.IndexByte(rest, ']') + 1
		if end == 0 {
			return "", p.errorAt(p.at, "this [ is never closed: add a ] after the last number")
		}
		p.at += end
		return rest[:end], nil
	}
	return p.word(), nil
}

func userOperator(how relation) func(*ruleParser, string) (condition, error) {
	return func(_ *ruleParser, user string) (condition, error) { return newPeople(how, []string{user}) }
}

func (p *ruleParser) urlOperator(value string) (condition, error) {
	folded, err := foldTerm(value, p.accents)
	if err != nil {
		return nil, err
	}
	link := newPhrase(folded, 0, p.accents)
	link.inLink = true
	return link, nil
}

func (p *ruleParser) sampleOperator(value string) (condition, error) {
	percent, err := parsePercent(value)
	return &sample{draw: newDraw(p.opts.SampleKey, "", false), percent: percent, hotPercent: percent}, err
}

func (p *ruleParser) boxOperator(value string) (condition, error) {
	fields, err := bracketed(value, "west", "south", "east", "north")
	if err != nil {
		return nil, err
	}
	return newArea(fields, placeWithin)
}

func (p *ruleParser) radiusOperator(value string) (condition, error) {
	fields, err := bracketed(value, "longitude", "latitude", "radius")
	if err != nil {
		return nil, err
	}
	return newCircle(fields)
}

// bracketed splits a list that must have one field for each name.
func bracketed(value string, names ...string) ([]string, error) {
	inner, opened := strings.CutPrefix(value, "[")
	fields := strings.FieldsFunc(strings.TrimSuffix(inner, "]"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if !opened || len(fields) != len(names) {
		return nil, fmt.Errorf("%s is not %d values in brackets: write [%s]", quote(value), len(names), strings.Join(names, " "))
	}
	return fields, nil
}
