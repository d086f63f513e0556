package filters

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"firehose/filters/text"
	"firehose/storage/status"
)

// languages matches a status in any of some languages. The tags are sorted and in lower case.
type languages []string

var languageTag = regexp.MustCompile(`^[a-zA-Z]{2,8}(-[a-zA-Z0-9]{1,8}){0,7}$`)

func newLanguages(tags []string) (languages, error) {
	var l languages
	for _, tag := range tags {
		if !languageTag.MatchString(tag) {
			return nil, fmt.Errorf("%s is not a language: give a code like en, ja or pt-BR", quote(tag))
		}
		l = append(l, strings.ToLower(tag))
	}
	slices.Sort(l)
	return slices.Compact(l), nil
}

// holds lets a tag take in its variants: pt matches pt-BR.
func (l languages) holds(s *Subject) bool {
	for tag := s.fold(s.status().Lang); tag != ""; tag = tag[:max(0, strings.LastIndexByte(tag, '-'))] {
		if contains(l, tag) {
			return true
		}
	}
	return false
}

// languageKey is the same for all variants of a language.
func languageKey(tag string) key {
	primary, _, _ := strings.Cut(tag, "-")
	return join(saltLanguage, textKey(primary))
}

// needs serve beside a selector's keys; a language is too common to stand for one.
func (l languages) needs(p *planner) []need {
	if len(l) > 1 {
		return nil
	}
	return []need{p.need(languageKey(l[0]), fromLabels, oddsLanguage)}
}

func (l languages) spelledOut() (alternatives anyOf) {
	for i := range l {
		alternatives = append(alternatives, l[i:i+1])
	}
	return alternatives
}

func (l languages) String() string {
	if len(l) > 1 {
		return l.spelledOut().String()
	}
	return "lang:" + l[0]
}

// country matches a status whose place is in a country. The code is in lower case.
type country string

var countryCode = regexp.MustCompile(`^[a-zA-Z]{2}$`)

func newCountry(code string) (country, error) {
	if !countryCode.MatchString(code) {
		return "", fmt.Errorf("%s is not a country: give a two-letter code like US or JP", quote(code))
	}
	return country(strings.ToLower(code)), nil
}

func (c country) holds(s *Subject) bool {
	place := s.status().Place
	return place != nil && s.fold(place.CountryCode) == string(c)
}

func countryKey(code string) key { return join(saltCountry, textKey(code)) }

func (c country) plan(p *planner) plan {
	return requireAll([]need{p.need(countryKey(string(c)), fromLabels, oddsCountry)})
}

func (c country) String() string { return "place_country:" + strings.ToUpper(string(c)) }

// audience matches by the author's number of followers, both ends included.
type audience struct {
	least, most int64
}

func newAudience(value string) (audience, error) {
	from, to, isRange := strings.Cut(value, "..")
	least, ok := parseCount(from)
	most := int64(math.MaxInt64)
	if ok && isRange {
		most, ok = parseCount(to)
	}
	if !ok || least > most {
		return audience{}, fmt.Errorf("%s is not a number of followers: give a minimum like 1000, or a rising range like 1000..5000", quote(value))
	}
	return audience{least, most}, nil
}

func (a audience) holds(s *Subject) bool {
	followers := s.status().Author.Followers
	return a.least <= followers && followers <= a.most
}

func (a audience) String() string {
	spelled := "followers_count:" + strconv.FormatInt(a.least, 10)
	if a.most < math.MaxInt64 {
		spelled += ".." + strconv.FormatInt(a.most, 10)
	}
	return spelled
}

// trait is an is: or has: operator.
type trait struct {
	name string
	test func(*Subject) bool
}

func (t *trait) holds(s *Subject) bool { return t.test(s) }
func (t *trait) String() string        { return t.name }

var traits = map[string]func(*Subject) bool{
	"is:retweet":  func(s *Subject) bool { return s.status().Reposted != nil },
	"is:quote":    func(s *Subject) bool { return s.status().IsQuote },
	"is:verified": func(s *Subject) bool { return s.status().Author.Verified },
	"is:reply": func(s *Subject) bool {
		st := s.status()
		return st.ReplyToStatus != 0 || st.ReplyToUser != 0 || st.ReplyToName != ""
	},
	"has:hashtags": hasEntity(text.Hashtag),
	"has:cashtags": hasEntity(text.Cashtag),
	"has:mentions": hasEntity(text.Mention),
	"has:links":    hasEntity(text.Link),
	"has:media":    func(s *Subject) bool { return hasMedia(s.status()) },
	"has:geo":      func(s *Subject) bool { return s.status().Point != nil || s.status().Place != nil },
}

func hasEntity(kind text.Kind) func(*Subject) bool {
	return func(s *Subject) bool { return s.document(text.KeepAccents).extract().kinds&(1<<kind) != 0 }
}

func hasMedia(st *status.Status) bool {
	return st != nil && (st.Entities.HasMedia || hasMedia(st.Reposted) || hasMedia(st.Quoted))
}

// newTrait takes the operator with its colon.
func newTrait(operator, value string) (*trait, error) {
	name := operator + strings.ToLower(value)
	if test, ok := traits[name]; ok {
		return &trait{name, test}, nil
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(traits)), func(name string) bool { return !strings.HasPrefix(name, operator) })
	return nil, fmt.Errorf("%s is an unknown operator: use one of %s", quote(name), strings.Join(known, ", "))
}
