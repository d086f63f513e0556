package filters

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"firehose/filters/text"
)

// Limits bound one filter. Zero means no limit.
type Limits struct {
	// Phrases bounds track, and also the number of rule and language values.
	Phrases int
	Users   int
	Boxes   int
	// RuleLength is in characters, and Nesting in levels of parentheses.
	RuleLength int
	Nesting    int
}

// Options are what the server, the route and the token add to a stream's parameters.
type Options struct {
	Limits Limits
	// SampleKey is the deployment's secret. It keeps publishers from choosing ids that are sampled.
	SampleKey []byte
	// Select reads track, follow, locations, rule, match and geo, and refuses a
	// query that selects nothing. Without it, only narrowing parameters are read.
	Select bool
	// DefaultPercent stands in for a missing percent. Zero means no sampling.
	DefaultPercent float64
	// Unanchored allows a rule without a positive term, which can match nearly everything.
	Unanchored bool
}

// Query is what a stream's parameters ask for.
type Query struct {
	// Filter is nil when every status matches.
	Filter Filter
	// Read names the parameters that took effect.
	Read  []string
	Share Share
	// FoldAccents is the value of fold_accents, for rules that are compiled elsewhere.
	FoldAccents bool
}

// Share is what a stream's sample draws.
type Share struct {
	// Percent is 100 without sampling. HotPercent is 0 unless it is given.
	Percent, HotPercent float64
	Seeded, ByAuthor    bool
}

// Parse turns stream parameters into a filter. Repeats of a list add up; any
// other parameter must have one value. The error is an *Error.
func Parse(params url.Values, opts Options) (Query, error) {
	r := &paramReader{values: params}
	query := Query{FoldAccents: r.flag("fold_accents")}
	// Conditions on the id come first, since they spare most statuses from being parsed.
	conditions := r.partition(nil)
	conditions, query.Share = r.sample(conditions, opts)
	if tags := r.list("language", opts.Limits.Phrases, 1, "languages"); len(tags) > 0 {
		l, err := newLanguages(tags)
		r.check("language", err)
		conditions = append(conditions, l)
	}
	if opts.Select {
		conditions = r.selection(conditions, accentsFor(query.FoldAccents), opts)
	}
	if r.err != nil {
		return Query{}, r.err
	}
	if len(conditions) > 0 {
		query.Filter = newFilter(group(conditions))
	}
	query.Read = r.read
	return query, nil
}

func accentsFor(foldAccents bool) text.Accents {
	if foldAccents {
		return text.DropAccents
	}
	return text.KeepAccents
}

func (r *paramReader) partition(conditions allOf) allOf {
	number, hasNumber := r.count("partition")
	count, hasCount := r.count("partitions")
	switch {
	case hasNumber != hasCount:
		r.fail(refuse("partition", "partition and partitions go together: give both, like partition=1&partitions=4"))
	case hasCount && count == 0:
		r.fail(refuse("partitions", "0 partitions hold nothing: give 1 or more"))
	case hasCount && (number == 0 || number > count):
		r.fail(refuse("partition", "there is no partition %d: give a number from 1 to %d", number, count))
	case count > 1:
		return append(conditions, partition{uint64(number), uint64(count)})
	}
	return conditions
}

func (r *paramReader) sample(conditions allOf, opts Options) (allOf, Share) {
	percent := cmp.Or(r.percent("percent"), opts.DefaultPercent)
	share := Share{Percent: cmp.Or(percent, 100), HotPercent: r.percent("hot_percent")}
	if percent == 0 && share.HotPercent == 0 {
		return conditions, share
	}
	seed := r.single("seed")
	share.Seeded, share.ByAuthor = seed != "", r.choice("sample_by", "status", "author") == "author"
	m := &sample{
		draw:    newDraw(opts.SampleKey, seed, share.ByAuthor),
		percent: share.Percent, hotPercent: cmp.Or(share.HotPercent, share.Percent), hotFollowers: defaultHotFollowers,
	}
	if share.HotPercent > 0 {
		if followers, given := r.count("hot_followers"); given {
			m.hotFollowers = followers
		}
	}
	if min(m.percent, m.hotPercent) < 100 {
		conditions = append(conditions, m)
	}
	return conditions, share
}

func (r *paramReader) selection(conditions allOf, accents text.Accents, opts Options) allOf {
	kinds := slices.DeleteFunc([]condition{
		r.follow(opts.Limits), r.locations(opts.Limits), r.track(accents, opts.Limits), r.rules(accents, opts),
	}, func(c condition) bool { return c == nil })
	if len(kinds) == 0 {
		r.fail(&Error{Message: "the filter is missing or empty: give track, follow, locations or rule"})
	}
	if r.choice("match", "any", "all") == "all" {
		return append(conditions, kinds...)
	}
	return append(conditions, group(anyOf(kinds)))
}

// listOf returns nil for a parameter that lists nothing, or once the query is refused.
func (r *paramReader) listOf(alternatives anyOf) condition {
	if len(alternatives) == 0 || r.err != nil {
		return nil
	}
	return newList(alternatives)
}

func (r *paramReader) track(accents text.Accents, limits Limits) condition {
	var phrases anyOf
	for _, phrase := range distinct(r.list("track", limits.Phrases, 1, "phrases")) {
		var terms allOf
		for _, raw := range distinct(strings.Fields(phrase)) {
			t, err := newTerm(raw, 0, accents)
			if r.check("track", err); err != nil {
				return nil
			}
			terms = append(terms, t)
		}
		phrases = append(phrases, group(terms))
	}
	return r.listOf(phrases)
}

// distinct drops repeats and keeps the order.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func (r *paramReader) follow(limits Limits) condition {
	users := r.list("follow", limits.Users, 1, "users")
	followed, err := newPeople(byFollowing, users)
	if r.check("follow", err); err != nil || len(users) == 0 {
		return nil
	}
	return followed
}

func (r *paramReader) locations(limits Limits) condition {
	const edges = 4
	numbers := r.list("locations", limits.Boxes, edges, "boxes")
	if len(numbers)%edges != 0 {
		r.fail(refuse("locations", "%d numbers do not make whole boxes: give four for each, as west,south,east,north", len(numbers)))
	}
	if len(numbers) == 0 || r.err != nil {
		return nil
	}
	places := placeRules[r.choice("geo", "overlap", "within", "point")]
	var boxes anyOf
	for fields := range slices.Chunk(numbers, edges) {
		box, err := newArea(fields, places)
		r.check("locations", err)
		boxes = append(boxes, box)
	}
	return r.listOf(boxes)
}

func (r *paramReader) rules(accents text.Accents, opts Options) condition {
	values := r.all("rule")
	r.fail(checkLimit("rule", len(values), opts.Limits.Phrases, "rules"))
	var rules anyOf
	for i := 0; i < len(values) && r.err == nil; i++ {
		rule, err := compileRule(values[i], accents, opts)
		r.fail(err)
		rules = append(rules, rule)
	}
	return r.listOf(rules)
}
