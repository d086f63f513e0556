package filters

import (
	"fmt"
	"net/url"
	"runtime"
	"testing"

	workload "firehose/cmd/firehose-bench/corpus"
	"firehose/storage/status"
)

// These benchmarks are the matching in firehose-bench's workloads, by itself.

func eventsOf(b *testing.B, c *workload.Corpus) []*status.Event {
	events := make([]*status.Event, 4000)
	for seq := range events {
		events[seq] = parseEvent(b, string(c.Append(nil, seq)))
	}
	return events
}

func BenchmarkThousandStreams(b *testing.B) {
	statuses := workload.Real(1)
	events := eventsOf(b, statuses)
	for _, parameter := range []workload.Parameter{workload.Track, workload.Follow, workload.Locations, workload.ByRule} {
		b.Run(string(parameter), func(b *testing.B) {
			var index Index[int]
			for i, f := range statuses.Filters(parameter, 1000, 10) {
				index.Add(mustQuery(b, "?"+f.Query).Filter, i)
			}
			benchmarkIndex(b, &index, events)
		})
	}
	b.Run("seed", func(b *testing.B) {
		var index Index[int]
		for i := range 1000 {
			index.Add(mustQuery(b, fmt.Sprint("percent=1&seed=", i)).Filter, i)
		}
		benchmarkIndex(b, &index, events)
	})
	b.Run("crowds", func(b *testing.B) {
		var index Index[int]
		for i := range 1000 {
			users := numbered(10_000, func(j int) string { return fmt.Sprint(10_000_000 + (i*10_000+j)*7) })
			index.Add(mustParse(b, url.Values{"follow": users}), i)
		}
		benchmarkIndex(b, &index, events)
	})
}

func BenchmarkStoredRules(b *testing.B) {
	small := workload.Multilingual(1)
	var index Index[int]
	for i, rule := range small.Rules(1000, 99_000) {
		index.Add(mustRule(b, rule.Value), i)
	}
	for name, events := range map[string][]*status.Event{"small": eventsOf(b, small), "real": eventsOf(b, workload.Real(1))} {
		runtime.GC()
		b.Run(name, func(b *testing.B) { benchmarkIndex(b, &index, events) })
	}
}
