package filters

import (
	"flag"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"firehose/storage/status"
)

// TestMain fixes the seed, which -rapid.seed on the command line overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "pick") }

func several(t *rapid.T, least, most int, separator string, one func(*rapid.T) string) string {
	return strings.Join(numbered(rapid.IntRange(least, most).Draw(t, "count"), func(int) string { return one(t) }), separator)
}

func drawWord(t *rapid.T) string {
	return pick(t, "cat", "Dog", "the", "café", "cafe", "東京", "京", "東京都", "🔥", "#cat", "@ada", "$t", "c++", "a.com")
}

func drawUser(t *rapid.T) string { return pick(t, "1", "2", "3", "ada", "@Bob") }

func drawLon(t *rapid.T) float64 {
	return pick(t, -180, -179.99, -90, -0.01, 0, 0.01, 0.02, 1, 45, 179.99, 180)
}
func drawLat(t *rapid.T) float64 { return pick(t, -90, -45, -0.01, 0, 0.01, 1, 89.99, 90) }

func drawBox(t *rapid.T) status.Box {
	a, b := drawLat(t), drawLat(t)
	return status.Box{West: drawLon(t), South: min(a, b), East: drawLon(t), North: max(a, b)}
}

func drawEdges(t *rapid.T) string {
	box := drawBox(t)
	return fmt.Sprintf("%g,%g,%g,%g", box.West, box.South, box.East, box.North)
}

func drawRule(t *rapid.T, depth int) string {
	member := func(t *rapid.T) string { return pick(t, "", "", "", "-") + drawRule(t, depth-1) }
	switch kind := rapid.IntRange(0, 7+min(depth, 1)*8).Draw(t, "kind"); kind {
	case 0, 1:
		return drawWord(t)
	case 2:
		return `"` + several(t, 1, 3, " ", drawWord) + `"` + pick(t, "", "~2")
	case 3, 4:
		return pick(t, "from:", "from:", "to:", "retweets_of:") + drawUser(t)
	case 5:
		return "bounding_box:[" + drawEdges(t) + "]"
	case 6:
		return fmt.Sprintf("point_radius:[%g %g %gkm]", drawLon(t), drawLat(t), pick(t, 0.1, 3, 200, 6000, 15000))
	case 7:
		return pick(t, "lang:en", "lang:pt-BR", "is:retweet", "has:links", "sample:50", "url:a.com", "place_country:JP", "followers_count:5")
	default:
		return "(" + several(t, 2, 3, []string{" ", " OR "}[kind%2], member) + ")"
	}
}

func drawFilter(t *rapid.T) Filter {
	params := url.Values{"match": {pick(t, "any", "all")}, "geo": {pick(t, "", "point", "within")}, "fold_accents": {pick(t, "", "true")}}
	length := pick(t, 1, 2, 3*maxScanned)
	for range pick(t, 1, 1, 2, 3) {
		switch pick(t, "rule", "rule", "track", "follow", "locations", "language", "percent") {
		case "rule":
			params["rule"] = numbered(length, func(int) string { return drawRule(t, 3) })
		case "track":
			params["track"] = numbered(length, func(int) string { return several(t, 1, 3, " ", drawWord) })
		case "follow":
			params.Set("follow", several(t, 1, 3, ",", drawUser))
		case "locations":
			params["locations"] = numbered(length, func(int) string { return drawEdges(t) })
		case "language":
			params.Set("language", pick(t, "en", "pt", "en,ja"))
		case "percent":
			params.Set("percent", "50")
			params.Set("seed", pick(t, "", "a", "b"))
			params.Set("sample_by", pick(t, "", "author"))
			params.Set("hot_percent", pick(t, "", "90"))
		}
	}
	opts := testOptions
	opts.Unanchored = true
	opts.Select = slices.ContainsFunc([]string{"rule", "track", "follow", "locations"}, params.Has)
	query, err := Parse(params, opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if c := rootOf(query.Filter); pick(t, false, false, false, true) {
		return newLarge(c, new(planner).planFilter(c).probes)
	}
	return query.Filter
}

func drawStatus(t *rapid.T, depth int) string {
	fields := fmt.Sprintf(`"id":%d,"text":%q,"lang":%q,"user":{"id":%d,"screen_name":%q,"followers_count":%d}`,
		rapid.IntRange(1, 50).Draw(t, "id"), several(t, 0, 8, pick(t, " ", " ", ""), drawWord), pick(t, "en", "pt-br", "ja"),
		pick(t, 1, 2, 9), pick(t, "Ada", "bob", "eve"), pick(t, 0, 20_000))
	switch rapid.IntRange(0, 4+depth).Draw(t, "extra") {
	case 1:
		fields += fmt.Sprintf(`,"coordinates":{"coordinates":[%g,%g]}`, drawLon(t), drawLat(t))
	case 2:
		box := drawBox(t)
		fields += fmt.Sprintf(`,"place":{"country_code":"JP","bounding_box":{"coordinates":[[%g,%g],[%g,%g]]}}`, box.West, box.South, box.East, box.North)
	case 3:
		fields += `,"in_reply_to_user_id":3,"in_reply_to_screen_name":"BOB"`
	case 4:
		fields += `,"entities":{"hashtags":[{"text":"CAT"}],"urls":[{"url":"the","expanded_url":"https://a.com/dog"}]}`
	case 5:
		fields += fmt.Sprintf(`,%q:%s`, pick(t, "retweeted_status", "quoted_status"), drawStatus(t, depth-1))
	}
	return "{" + fields + "}"
}

func drawEvent(t *rapid.T) *status.Event {
	if pick(t, false, false, true) {
		return new(status.NewDelete(status.ID(rapid.IntRange(0, 50).Draw(t, "id")), pick[status.ID](t, 1, 2, 9, 0), 0))
	}
	return parseEvent(t, drawStatus(t, 1))
}

// scanned returns c with every list tried in turn, so that no index takes part.
func scanned(c condition) condition {
	each := func(members []condition) []condition {
		members = slices.Clone(members)
		for i := range members {
			members[i] = scanned(members[i])
		}
		return members
	}
	switch c := c.(type) {
	case allOf:
		return allOf(each(c))
	case anyOf:
		return anyOf(each(c))
	case *list:
		return c.anyOf
	}
	return c
}

func TestIndexFindsExactlyTheFiltersThatMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var index Index[int]
		var s Subject
		entries, added := map[int]*Entry[int]{}, []Filter{}
		for range 8 {
			for range 5 {
				added = append(added, drawFilter(t))
				entries[len(added)-1] = index.Add(added[len(added)-1], len(added)-1)
			}
			for range pick(t, 0, 2, len(entries)) {
				gone := pick(t, slices.Sorted(maps.Keys(entries))...)
				index.Remove(entries[gone])
				delete(entries, gone)
			}
			for range 10 {
				event := drawEvent(t)
				var got, want []int
				s.Reset(event)
				index.Match(&s, nil, func(i int) { got = append(got, i) })
				for _, i := range slices.Sorted(maps.Keys(entries)) {
					matched := matches(scanned(rootOf(added[i])), subjectOf(event))
					if matched != matches(rootOf(added[i]), &s) {
						t.Fatalf("the lists of %v misjudge %s", added[i], event.JSON)
					}
					if matched {
						want = append(want, i)
					}
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("on %s the index finds %v, want %v of %v", event.JSON, got, want, added)
				}
			}
		}
	})
}

// naiveFind reports whether terms stand in text in order, with at most slack
// words between. It tries every position, and knows only Latin, Han and one emoji.
func naiveFind(text []rune, from int, terms []string, slack int, anywhere bool) bool {
	if len(terms) == 0 {
		return true
	}
	joins := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.Is(unicode.Latin, text[i]) || text[i] == '_')
	}
	splits := func(i int) bool { return joins(i-1) && joins(i) }
	term := []rune(terms[0])
	for i := from; i+len(term) <= len(text) && slack >= 0; i++ {
		end := i + len(term)
		if slices.Equal(text[i:end], term) && !splits(i) && !splits(end) && naiveFind(text, end, terms[1:], slack, false) {
			return true
		}
		if startsWord := joins(i) && !splits(i) || text[i] > unicode.MaxLatin1; startsWord && !anywhere {
			slack--
		}
	}
	return false
}

func TestTermsMatchAsANaiveSearchDoes(t *testing.T) {
	letter := func(t *rapid.T) string { return pick(t, "a", "a", "B", "é", "東", "東", "京", "🔥") }
	char := func(t *rapid.T) string { return pick(t, letter(t), letter(t), " ", " ", "-", "+", "_") }
	rapid.Check(t, func(t *rapid.T) {
		// Repeating a stretch makes texts long enough to be sorted, and full of near misses.
		own := strings.Repeat(several(t, 1, 12, "", char), pick(t, 1, 2, 300)) + several(t, 0, 40, "", char)
		quoted := several(t, 0, 20, "", char)
		s := subjectOf(parseEvent(t, fmt.Sprintf(`{"text":%q,"user":{"id":1},"quoted_status":{"text":%q}}`, own, quoted)))
		for range 100 {
			// Only the ends of a phrase have outer punctuation: between two terms, both could claim one mark.
			phrase := pick(t, "", "", "-") + several(t, 1, 3, " ", func(t *rapid.T) string {
				return several(t, 1, pick(t, 1, 2, 5), pick(t, "", "", "-"), letter)
			}) + pick(t, "", "", "+")
			slack := pick(t, 0, 0, 1, 3)
			want := slices.ContainsFunc([]string{own, quoted}, func(part string) bool {
				return naiveFind([]rune(strings.ToLower(part)), 0, strings.Fields(strings.ToLower(phrase)), slack, true)
			})
			if rule := `"` + phrase + `"~` + strconv.Itoa(slack); mustRule(t, rule).Match(s) != want {
				t.Fatalf("%s on %q quoting %q: want %v", rule, own, quoted, want)
			}
		}
	})
}

func TestARuleMeansTheSameAsItsExplanation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := mustRule(t, drawRule(t, 3))
		for range 10 {
			event := drawEvent(t)
			spelled := Explain(f, subjectOf(event)).Condition
			if judge(t, f, event) != judge(t, mustRule(t, spelled), event) {
				t.Fatalf("%s differs from its rule on %s", spelled, event.JSON)
			}
		}
	})
}
