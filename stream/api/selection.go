package api

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/stream"
)

var deleteModes = map[string]stream.Deletes{
	"": stream.MatchingDeletes, "matching": stream.MatchingDeletes, "all": stream.AllDeletes, "none": stream.NoDeletes,
}

// allowsUnanchored reports whether a token may use rules that can match nearly everything.
func allowsUnanchored(token *storage.Token) bool { return auth.Allows(token, auth.Firehose) }

// readSelection reads which events a request asks for.
func (s *Server) readSelection(ctx context.Context, route streamRoute, token *storage.Token, p *params, extent storage.Extent) (stream.Selection, error) {
	sampleKey, err := s.log.SampleKey(ctx, extent)
	if err != nil {
		return stream.Selection{}, err
	}
	stored := route.stored || route.selects && p.choice("rules", "stored") == "stored"
	if stored && slices.ContainsFunc([]string{"track", "follow", "locations", "rule"}, p.has) {
		return stream.Selection{}, refuse(http.StatusNotAcceptable, "bad_filter",
			"a stream of stored rules takes no track, follow, locations or rule: store those as rules too, or open a second stream")
	}
	options := filters.Options{
		Limits: s.options.Limits.Filters, SampleKey: sampleKey, Unanchored: allowsUnanchored(token),
		Select: route.selects && !stored, DefaultPercent: route.percent,
	}

	values := maps.Clone(p.values)
	aliased := auth.Allows(token, auth.Firehose) && p.has("identifier")
	if aliased {
		values["seed"] = append(values["seed"], values["identifier"]...)
	}
	if route.partitions > 0 && p.has("partition") && !p.has("partitions") {
		values.Set("partitions", strconv.Itoa(route.partitions))
	}
	query, err := filters.Parse(values, options)
	if err == nil && route.percent > 0 {
		err = checkShare(token, query.Share)
	}
	if err != nil {
		return stream.Selection{}, err
	}
	for _, name := range query.Read {
		p.read[name] = true
	}
	p.read["identifier"] = aliased && p.read["seed"]

	selection := stream.Selection{Filter: query.Filter, Deletes: stream.OnlyDeletes, Shape: route.shape}
	if query.Filter != nil {
		selection.FilterKey = filterKey(values, query.Read, options)
	}
	if stored {
		selection.Stored = stream.StoredRules{Name: token.Name, FoldAccents: query.FoldAccents, Unanchored: options.Unanchored}
	}
	if !route.onlyDeletes {
		selection.Deletes = deleteModes[p.choice("deletes", "matching", "all", "none")]
	}
	return selection, nil
}

// filterKey sums up all that a filter was compiled from.
func filterKey(values url.Values, read []string, options filters.Options) [sha256.Size]byte {
	source := url.Values{"": {string(options.SampleKey), strconv.FormatFloat(options.DefaultPercent, 'g', -1, 64)}}
	for _, name := range read {
		source[name] = values[name]
	}
	return sha256.Sum256([]byte(source.Encode()))
}
