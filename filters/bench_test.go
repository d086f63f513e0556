package filters

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"firehose/storage/status"
)

func textEvent(t fataler, text string) *status.Event {
	t.Helper()
	quoted, _ := json.Marshal(text)
	return parseEvent(t, `{"text":`+string(quoted)+`,"user":{"id_str":"7"}}`)
}

func mustRule(t fataler, rule string) Filter {
	t.Helper()
	opts := testOptions
	opts.Unanchored = true
	f, err := ParseRule(rule, false, opts)
	if err != nil {
		t.Fatalf("%s: %v", rule, err)
	}
	return f
}

func mustParse(t fataler, params url.Values) Filter {
	t.Helper()
	query, err := Parse(params, testOptions)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return query.Filter
}

// corpus writes statuses and rules in made-up languages with Zipf's distribution.
type corpus struct {
	*rand.Rand
	words, han *rand.Zipf
}

func newCorpus() corpus {
	r := rand.New(rand.NewPCG(1, 2))
	return corpus{r, rand.NewZipf(r, 1.05, 2, 200_000), rand.NewZipf(r, 1.05, 5, 5000)}
}

// word is shorter the more common it is.
func (c corpus) word() string {
	rank := c.words.Uint64()
	spelled := strconv.FormatUint(rank+10, 36)
	return spelled + "etaoinsr"[:int(rank)%(2*len(spelled)+1)]
}

func (c corpus) hanText(characters int) string {
	var b strings.Builder
	for range characters {
		b.WriteRune(0x4e00 + rune(c.han.Uint64()))
	}
	return b.String()
}

func (c corpus) latinText(size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(c.word() + []string{" ", " ", " ", " ", " ", " ", ", ", ". "}[c.IntN(8)])
	}
	return b.String()
}

func (c corpus) status(t fataler) *status.Event {
	text, lang, point := c.latinText(200), "en", "null"
	if c.IntN(5) == 0 {
		text, lang = c.hanText(60), "zh"
	}
	if c.IntN(10) == 0 {
		point = fmt.Sprintf(`{"coordinates":[%f,%f]}`, c.Float64()*340-170, c.Float64()*120-60)
	}
	return parseEvent(t, fmt.Sprintf(`{"text":%q,"lang":%q,"coordinates":%s,"user":{"id_str":"%d"}}`, text, lang, point, 1+c.IntN(1e6)))
}

func (c corpus) rule() string {
	lon, lat := c.Float64()*340-170, c.Float64()*120-60
	switch c.IntN(8) {
	case 0:
		return c.word()
	case 1:
		return c.word() + " " + c.word()
	case 2:
		return `"` + c.word() + " " + c.word() + `"`
	case 3:
		return c.hanText(2 + c.IntN(3))
	case 4:
		return fmt.Sprintf("from:%d", 1+c.IntN(1e6))
	case 5:
		return fmt.Sprintf("%s bounding_box:[%f %f %f %f]", c.word(), lon, lat, lon+c.Float64(), lat+c.Float64())
	case 6:
		if a, b, unwanted := c.word(), c.word(), c.word(); unwanted != a && unwanted != b {
			return fmt.Sprintf("%s %s -%s -is:retweet", a, b, unwanted)
		}
	}
	return fmt.Sprintf("(%s OR %s) %s lang:en", c.word(), c.word(), c.word())
}

// silentRules returns rules that match none of the events.
func (c corpus) silentRules(t fataler, count int, events []*status.Event) (rules []Filter) {
	var s Subject
	for len(rules) < count {
		var index Index[int]
		batch := make([]Filter, count)
		for i := range batch {
			batch[i] = mustRule(t, c.rule())
			index.Add(batch[i], i)
		}
		for _, event := range events {
			s.Reset(event)
			index.Match(&s, func(i int) bool { return batch[i] != nil }, func(i int) { batch[i] = nil })
		}
		for _, f := range batch {
			if f != nil {
				rules = append(rules, f)
			}
		}
	}
	return rules[:count]
}

func benchmarkIndex(b *testing.B, index *Index[int], events []*status.Event) {
	var s Subject
	matches, i := 0, 0
	b.ReportAllocs()
	for ; b.Loop(); i++ {
		s.Reset(events[i%len(events)])
		index.Match(&s, nil, func(int) { matches++ })
	}
	b.ReportMetric(float64(matches)/float64(i), "matches/op")
}

func BenchmarkKeywords(b *testing.B) {
	c := newCorpus()
	var index Index[int]
	for i := range 5000 {
		index.Add(mustRule(b, fmt.Sprint("keyword", i)), i)
	}
	for name, text := range map[string]func() string{
		"ascii": func() string { return c.latinText(365) },
		"han":   func() string { return c.hanText(122) },
		"thai": func() string {
			return strings.Repeat("ฉันอยู่กรุงเทพวันนี้", 6)
		},
		"emoji": func() string { return strings.Repeat("Olé 👍🏽 so ❤️🔥 🇧🇷 ", 10) },
		"large": func() string { return c.latinText(250 << 10) },
	} {
		events := make([]*status.Event, map[bool]int{false: 1000, true: 4}[name == "large"])
		for i := range events {
			events[i] = textEvent(b, fmt.Sprintf("Keyword%d %s keyword%d keyword%d", i, text(), i+1000, i+2000))
		}
		b.Run(name, func(b *testing.B) { benchmarkIndex(b, &index, events) })
	}
}

// BenchmarkRules keeps the matches the same and adds rules that come close.
func BenchmarkRules(b *testing.B) {
	c := newCorpus()
	events := make([]*status.Event, 2000)
	for i := range events {
		events[i] = c.status(b)
	}
	var rules []Filter
	for range 200 {
		rules = append(rules, mustRule(b, c.rule()))
	}
	rules = append(rules, c.silentRules(b, 100_000-len(rules), events)...)
	for _, count := range []int{1000, 100_000} {
		var index Index[int]
		for i, f := range rules[:count] {
			index.Add(f, i)
		}
		runtime.GC()
		b.Run(fmt.Sprint("match/", count), func(b *testing.B) { benchmarkIndex(b, &index, events) })
		b.Run(fmt.Sprint("churn/", count), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				index.Remove(index.Add(rules[i%len(rules)], 0))
			}
		})
	}
}

func BenchmarkLongLists(b *testing.B) {
	event := parseEvent(b, `{"text":"a word999 in some9 text","coordinates":{"coordinates":[99.95,0]},"user":{"id_str":"99999"}}`)
	for name, params := range map[string]url.Values{
		"phrases": {"track": numbered(10_000, func(i int) string { return fmt.Sprintf("text word%d", 10_000-i) })},
		"filed":   {"track": numbered(maxPostings, func(i int) string { return fmt.Sprintf("text word%d", maxPostings-i) })},
		"users":   {"follow": numbered(100_000, func(i int) string { return strconv.Itoa(i + 1) })},
		"boxes":   {"locations": numbered(1000, func(i int) string { return fmt.Sprintf("%d.%d,0,%[1]d.%[2]d9,1", i/10, i%10) })},
	} {
		var index Index[int]
		f := mustParse(b, params)
		b.Run("churn/"+name, func(b *testing.B) {
			for b.Loop() {
				index.Remove(index.Add(f, 0))
			}
		})
		index.Add(f, 0)
		b.Run("match/"+name, func(b *testing.B) { benchmarkIndex(b, &index, []*status.Event{event}) })
	}
}

func BenchmarkRepetitiveText(b *testing.B) {
	for name, c := range map[string]struct{ rule, text string }{
		"run":    {strings.Repeat("あ", 2000), strings.Repeat(strings.Repeat("あ", 1999)+"い", 40)},
		"word":   {strings.Repeat("a", 2000), strings.Repeat("a", 250<<10)},
		"phrase": {`"` + strings.Repeat("a ", 1000) + `"`, strings.Repeat(strings.Repeat("a ", 999)+"b ", 125)},
		"near":   {`"a b"~5`, strings.Repeat("b a c c c c c c ", 16_000)},
		"links":  {"a has:links", strings.Repeat("a.zz/,", 40_000)},
	} {
		var index Index[int]
		index.Add(mustRule(b, c.rule), 0)
		b.Run(name, func(b *testing.B) { benchmarkIndex(b, &index, []*status.Event{textEvent(b, c.text)}) })
	}
}

func numbered(count int, item func(int) string) []string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
