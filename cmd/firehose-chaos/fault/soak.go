package fault

import (
	"time"

	"firehose/cmd/firehose-chaos/check"
	"firehose/cmd/firehose-chaos/load"
)

const (
	soakSamples = 60
	// Retention is this part of the soak, so that the log and the tombstones are full well before the first comparison.
	soakRetentions   = 12
	minSoakRetention = 5 * time.Second
	// A gauge has levelled off if it has grown by no more than this part, plus its slack.
	soakGrowth = 0.1
)

// gauge is something that must level off.
type gauge struct {
	name    string
	slack   float64
	read    func() float64
	samples []float64
}

// soak runs light traffic while streams, filters, rules and tokens come and go.
// It compares the median of each gauge in the middle third with that in the last.
func soak(t *trial) {
	server := t.redis()
	retention := max(t.Soak/soakRetentions, minSoakRetention)
	t.serve(2, "--shards", "2", "--ring-bytes", "2MiB", "--retention", retention.String(), "--delete-retention", (2 * retention).String())
	t.begin(load.Traffic{Rate: t.scaled(200) + 50, Publishers: 2, Topics: 20, Padding: 200})
	for i := range t.scaled(40) {
		t.crew.Read(load.Habits{Filter: check.Filter{Topic: 1 + i%20}, SSE: i%2 == 0, Gzip: i%3 == 0, Hop: minSoakRetention / 2})
	}
	t.crew.Churn(time.Second)

	gauges := []*gauge{
		{name: "heap MiB", slack: 2, read: t.heap},
		{name: "resident MiB", slack: 8, read: func() float64 { return t.metric(residentBytes) / mebibyte }},
		{name: "goroutines", slack: 10, read: func() float64 { return t.metric("go_goroutines") }},
		{name: "descriptors", slack: 10, read: func() float64 { return t.metric("process_open_fds") }},
		{name: "Redis keys", slack: 3, read: func() float64 {
			keys, err := server.Client.DBSize(t.ctx).Result()
			t.must(err)
			return float64(keys)
		}},
		{name: "Redis MiB", slack: 1, read: func() float64 { return float64(t.usedMemory(server)) / mebibyte }},
	}
	started := time.Now()
	for i := range soakSamples {
		t.sleep(time.Until(started.Add(t.Soak * time.Duration(i+1) / soakSamples)))
		for _, g := range gauges {
			g.samples = append(g.samples, g.read())
		}
	}
	t.figure("%v, %.0f connections", t.Soak, t.metric("firehose_connects_total"))
	for _, g := range gauges {
		middle, last := percentile(g.samples[soakSamples/3:2*soakSamples/3], 50), percentile(g.samples[2*soakSamples/3:], 50)
		t.figure("%s %.0f → %.0f", g.name, middle, last)
		t.expect(last <= middle*(1+soakGrowth)+g.slack, "%s did not level off: %.1f", g.name, g.samples)
	}
}
