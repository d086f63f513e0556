package filters

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"firehose/storage/status"
)

// parseQuery reads a query string as a firehose token would have it read: by
// filter.json if it starts with "?", and otherwise by a route that only narrows.
func parseQuery(t testing.TB, encoded string) (Query, error) {
	t.Helper()
	opts := testOptions
	opts.Unanchored = true
	encoded, opts.Select = strings.CutPrefix(encoded, "?")
	params, err := url.ParseQuery(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return Parse(params, opts)
}

func mustQuery(t testing.TB, encoded string) Query {
	t.Helper()
	query, err := parseQuery(t, encoded)
	if err != nil {
		t.Fatalf("%s: %v", encoded, err)
	}
	return query
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		query string
		code  int
		says  string
	}{
		{"?language=en", 406, "give track, follow, locations or rule"},
		{"?track=a+_", 406, `"_" has no letter`},
		{"?track=caf%E9", 406, "not UTF-8"},
		{"?follow=1+2", 406, "neither a user id nor a screen name"},
		{"?follow=9223372036854775808", 406, "not a user id"},
		{"?locations=36.8,-122.75,37.8,-121.75", 406, "swapped"},
		{"?locations=0,0,181,1", 406, "longitude 181"},
		{"?locations=0,0,0x1p2,1", 406, "not a number"},
		{"?locations=0,0,1,1&geo=near", 406, "overlap or within or point"},
		{"percent=1&percent=2", 406, "give it once"},
		{"percent=NaN", 406, "0.001 to 100"},
		{"hot_percent=101", 406, "hot_percent"},
		{"partition=1", 406, "give both"},
		{"partition=5&partitions=4", 406, "from 1 to 4"},
		{"partition=-1&partitions=4", 406, "whole number"},
		{"language=en+US", 406, "not a language"},
		{"fold_accents=maybe", 406, "not a choice"},
		{"?track=" + strings.Repeat("a,", 10_001), 413, "limit of 10000"},
		{"?follow=" + strings.Repeat("1,", 100_001), 413, "limit of 100000"},
		{"?locations=" + strings.Repeat("0,0,1,1,", 1001), 413, "limit of 1000"},
		{"?rule=" + strings.Repeat("東", 2049), 413, "limit of 2048"},
		{"?rule=" + strings.Repeat("(", 65) + "a" + strings.Repeat(")", 65), 413, "limit of 64"},
	} {
		if _, err := parseQuery(t, c.query); refusalCode(err) != c.code || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.60s: got %v, want %d with %q", c.query, err, c.code, c.says)
		}
	}
}

func TestALimitItselfIsAllowed(t *testing.T) {
	mustQuery(t, "?track="+strings.Repeat("a,", 10_000)+"&follow="+strings.Repeat("1,", 100_000)+
		"&locations="+strings.Repeat("0,0,1,1,", 1000)+"&rule="+strings.Repeat("東", 2048)+
		"&rule="+strings.Repeat("(", 64)+"a"+strings.Repeat(")", 64))
}

func TestQueryReportsWhatTookEffect(t *testing.T) {
	for _, c := range []struct {
		query, read string
		share       Share
		filters     bool
	}{
		{"track=a&seed=b&other=c", "", Share{Percent: 100}, false},
		{"percent=100&partition=1&partitions=1", "partition partitions percent", Share{Percent: 100}, false},
		{"percent=2&percent=2&hot_followers=5", "percent", Share{Percent: 2}, true},
		{"hot_percent=5&seed=b&sample_by=Author", "hot_percent sample_by seed", Share{100, 5, true, true}, true},
		{"?track=a&follow=&geo=point&fold_accents=True&fold_accents=TRUE", "fold_accents track", Share{Percent: 100}, true},
	} {
		query := mustQuery(t, c.query)
		slices.Sort(query.Read)
		if strings.Join(query.Read, " ") != c.read || query.Share != c.share || (query.Filter != nil) != c.filters {
			t.Errorf("%s: got %+v", c.query, query)
		}
	}
}

func TestADeleteWithoutItsOriginalGoesWhereIDsDecide(t *testing.T) {
	event := status.NewDelete(1, 42, 0)
	// The status is in the sample of 99 percent and not in that of 0.001.
	for want, queries := range map[bool][]string{
		true: {
			"", "language=ja", "percent=99", "percent=99&language=ja", "percent=0.001&hot_percent=99",
			"?follow=42", "?follow=42&language=ja", "?follow=42&track=cat", "?follow=42&track=cat&match=all",
			"?rule=from:42+cat", "?rule=(from:42+OR+dog)+elephant", "?rule=from:42+-cat", "?rule=sample:99+has:media",
			"?rule=-(from:42+cat)",
		},
		false: {
			"percent=0.001", "percent=0.001&language=ja", "?track=cat", "?track=cat&percent=99", "?track=cat&language=ja",
			"?follow=7", "?follow=ada", "?follow=42&percent=0.001", "?locations=-180,-90,180,90", "?rule=to:42",
			"?rule=cat+sample:99", "?rule=cat+-from:7", "?rule=-from:42", "?rule=from:42+from:7", "?rule=from:42+-sample:99",
		},
	} {
		for _, query := range queries {
			if judge(t, mustQuery(t, query).Filter, &event) != want {
				t.Errorf("%s: want %v", query, want)
			}
		}
	}
}
