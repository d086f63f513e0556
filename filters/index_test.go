package filters

import (
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"firehose/storage/status"
)

func candidates(index *Index[int], event *status.Event) (count int) {
	index.Match(subjectOf(event), func(int) bool { count++; return false }, nil)
	return count
}

func TestRulesThatShareACommonWordAreNotAllProposed(t *testing.T) {
	var index Index[int]
	shapes := []string{"because x%d", `"because %d"`, "東京%d", "because from:1%d", "because (x%d OR y%[1]d)"}
	for i := range 5000 {
		index.Add(mustRule(t, fmt.Sprintf(shapes[i%len(shapes)], i)), i)
	}
	// A guard's bits may collide with the status's own, but hardly ever.
	if count := candidates(&index, textEvent(t, "because of 東京")); count > 20 {
		t.Errorf("%d rules are proposed", count)
	}
}

func TestALongListProposesOnlyItsMatches(t *testing.T) {
	f := mustParse(t, url.Values{"track": numbered(10_000, func(i int) string { return fmt.Sprint("common word", i) })})
	count := 0
	f.root().(*list).postings.search(subjectOf(textEvent(t, "common word9999")), func(struct{}) bool { count++; return false }, nil)
	if count < 1 || count > 5 {
		t.Errorf("%d phrases are proposed", count)
	}
}

func TestLargeFiltersShareTheirLookUps(t *testing.T) {
	const count, users = 2*bankSeats + 1, maxPostings + 1
	var index Index[int]
	following := func(first int) Filter {
		return mustParse(t, url.Values{"follow": numbered(users, func(i int) string { return fmt.Sprint(first + i) })})
	}
	var entries []*Entry[int]
	for i := range count {
		entries = append(entries, index.Add(following(1+i*users), i))
	}
	index.Remove(entries[3])
	entries[3] = index.Add(following(1), count)
	for author, want := range map[int][]int{1: {0, count}, 4 * users: nil, 5 * users: {4}, count * users: {count - 1}} {
		event := parseEvent(t, fmt.Sprintf(`{"text":"","user":{"id":%d}}`, author))
		var got []int
		index.Match(subjectOf(event), nil, func(i int) { got = append(got, i) })
		if slices.Sort(got); !slices.Equal(got, want) || candidates(&index, event) > 10 {
			t.Errorf("user %d has the followers %v among %d proposed, want %v", author, got, candidates(&index, event), want)
		}
	}
	last := following(1)
	if allocations := testing.AllocsPerRun(10, func() { index.Remove(index.Add(last, 0)) }); allocations > 2 {
		t.Errorf("adding a large filter allocates %v times", allocations)
	}
	for _, entry := range entries {
		index.Remove(entry)
	}
	if len(index.banks) > 0 {
		t.Errorf("%d banks are left", len(index.banks))
	}
}

func TestOnlySamplesThatDrawAStatusAreProposed(t *testing.T) {
	var index Index[int]
	for i := range 1000 {
		index.Add(mustQuery(t, fmt.Sprint("percent=1&language=en&seed=", i)).Filter, i)
	}
	if count := candidates(&index, textEvent(t, "hi")); count < 1 || count > 30 {
		t.Errorf("%d samples are proposed", count)
	}
}

func TestARuleHasNoMoreKeysThanTerms(t *testing.T) {
	var index Index[int]
	rule := strings.Join(numbered(100, func(i int) string { return fmt.Sprintf("(a%d OR b%[1]d)", i) }), " ")
	if keys := len(index.Add(mustRule(t, rule), 0).places); keys != 2 {
		t.Errorf("the rule has %d keys", keys)
	}
}

func heapInUse() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestRulesAreSmallAndMemoryGoesBack(t *testing.T) {
	const count = 20_000
	c, entries := newCorpus(), make([]*Entry[int], count)
	var index Index[int]
	index.Add(mustRule(t, "stays"), 0)
	before := heapInUse()
	for i := range entries {
		entries[i] = index.Add(mustRule(t, c.rule()), i)
	}
	each := (heapInUse() - before) / count
	for i, entry := range entries {
		index.Remove(entry)
		index.Remove(entry)
		entries[i] = nil
	}
	left := heapInUse() - before
	if t.Logf("a rule takes %d bytes", each); each >= 1000 || left > 10*count {
		t.Errorf("%d bytes are left", left)
	}
	if candidates(&index, textEvent(t, "stays")) != 1 {
		t.Error("the last rule is lost")
	}
	runtime.KeepAlive(entries)
}

func TestMatchingDoesNotAllocate(t *testing.T) {
	c := newCorpus()
	var index Index[int]
	for i := range 1000 {
		index.Add(mustRule(t, c.rule()), i)
	}
	for _, query := range []string{
		"?follow=ada,1", "?rule=%23go+OR+url:example+has:links+OR+point_radius:[0+0+1km]", "percent=50&language=en",
		"?follow=" + strings.Join(numbered(maxPostings+1, func(i int) string { return fmt.Sprint(i + 1) }), ","),
		"?fold_accents=true&track=" + strings.Join(numbered(50, func(i int) string { return fmt.Sprint("cafe+", i) }), ","),
	} {
		index.Add(mustQuery(t, query).Filter, 0)
	}
	events := []*status.Event{
		c.status(t), c.status(t), new(status.NewDelete(1, 1, 0)),
		parseEvent(t, `{"text":"Cafe\u0301 7 &amp; #Go @Ada 東京 กรุงเทพวันนี้ 👍🏽™ https://example.com https://t.co/x","lang":"EN","user":{"id":7},
			"coordinates":{"coordinates":[0,0]},"entities":{"urls":[{"url":"https://t.co/x","expanded_url":"https://example.com"}]}}`),
	}
	var s Subject
	if allocations := testing.AllocsPerRun(10, func() {
		for _, event := range events {
			s.Reset(event)
			index.Match(&s, nil, func(int) {})
		}
	}); allocations > 0 {
		t.Errorf("matching allocates %v times", allocations)
	}
}

func TestIDsAreJudgedWithoutParsing(t *testing.T) {
	var index Index[int]
	for _, query := range []string{"", "percent=50&sample_by=author", "partition=1&partitions=2", "percent=0.001&language=en", "?rule=from:7"} {
		index.Add(mustQuery(t, query).Filter, 0)
	}
	event := status.Event{Kind: status.KindStatus, ID: 1, Author: 7, JSON: textEvent(t, "hi").JSON}
	untouched := event
	if index.Match(subjectOf(&event), nil, func(int) {}); !reflect.DeepEqual(event, untouched) {
		t.Error("the status was parsed")
	}
}

func TestGoroutinesMatchAtOnce(t *testing.T) {
	var index Index[int]
	index.Add(mustParse(t, url.Values{"track": numbered(50, func(i int) string { return fmt.Sprint("λόγος ", i) })}), 0)
	var readers sync.WaitGroup
	for range 4 {
		s := subjectOf(textEvent(t, "ΛΌΓΟΣ 7 ქართული"))
		readers.Go(func() {
			visits := 0
			if index.Match(s, nil, func(int) { visits++ }); visits != 1 {
				t.Errorf("%d visits", visits)
			}
		})
	}
	readers.Wait()
}
