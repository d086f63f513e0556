package report

import (
	"fmt"

	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

// bound is a condition on a number.
type bound struct {
	text  string
	holds func(float64) bool
}

func atLeast(limit float64) bound {
	return bound{fmt.Sprintf("≥ %g", limit), func(value float64) bool { return value >= limit }}
}

func above(limit float64) bound {
	return bound{fmt.Sprintf("> %g", limit), func(value float64) bool { return value > limit }}
}

func atMost(limit float64) bound {
	return bound{fmt.Sprintf("≤ %g", limit), func(value float64) bool { return value <= limit }}
}

func under(limit float64) bound {
	return bound{fmt.Sprintf("< %g", limit), func(value float64) bool { return value < limit }}
}

// target is a bound on a quantity drawn from a row's measurements.
type target struct {
	bound
	// unit follows the quantity and the bound alike.
	unit     string
	quantity func(Results, row) float64
}

// row is a figure of one workload on firehose, and what is asked of it.
type row struct {
	title    string
	workload workload.Name
	figure   figure
	// baseline is the workload that a row of a table of firehose alone is compared with, if any.
	baseline workload.Name
	// against, if set, is another figure of the same workload, to compare with instead.
	against figure
	targets []target
}

func (r row) ours(results Results) rounds { return results[Key{r.workload, system.Firehose}] }

// compared returns what the row is held against.
func (r row) compared(results Results) (rounds, figure) {
	if r.against != nil {
		return r.ours(results), r.against
	}
	return results.of(r.baseline, system.Firehose), r.figure
}

func timesPeer(peer system.Name, bound bound) target {
	return target{bound, "x " + titles[peer], func(results Results, r row) float64 {
		return r.ours(results).median(r.figure) / results.of(r.workload, peer).median(r.figure)
	}}
}

func timesBaseline(bound bound) target {
	return target{bound, "x", func(results Results, r row) float64 {
		baseline, of := r.compared(results)
		return r.ours(results).median(r.figure) / baseline.median(of)
	}}
}

func own(of figure, bound bound, unit string) target {
	return target{bound, " " + unit, func(results Results, r row) float64 { return r.ours(results).median(of) }}
}

var titles = map[system.Name]string{
	system.Firehose:    "firehose",
	system.NchanMemory: "Nchan (memory)",
	system.NchanRedis:  "Nchan (Redis)",
	system.Centrifugo:  "Centrifugo",
}

var peerRows = []row{
	{
		title: "Broadcast to 1,000, deliveries/s", workload: workload.Broadcast1000, figure: deliveryRate,
		targets: []target{timesPeer(system.Centrifugo, atLeast(10))},
	},
	{
		title: "Broadcast to 100, deliveries/s", workload: workload.Broadcast100, figure: deliveryRate,
		targets: []target{timesPeer(system.Centrifugo, atLeast(6))},
	},
	{
		title: "Selective, 5,000 keywords, statuses/s", workload: workload.Selective, figure: statusRate,
		targets: []target{timesPeer(system.Centrifugo, atLeast(4)), timesPeer(system.NchanMemory, above(1))},
	},
	{
		title: "Ingest to one reader, statuses/s", workload: workload.Ingest, figure: statusRate,
		targets: []target{timesPeer(system.Centrifugo, atLeast(4))},
	},
	{
		title: "Bytes for each of 10,000 idle connections", workload: workload.Idle, figure: bytesEach,
		targets: []target{timesPeer(system.NchanMemory, atMost(0.5)), timesPeer(system.NchanRedis, atMost(0.5))},
	},
	{
		title: "p99 ms at 6,000/s to 10", workload: workload.Latency10, figure: p99Millis,
		targets: []target{timesPeer(system.Centrifugo, atMost(0.25))},
	},
	{
		title: "p99 ms at 200/s to 1,000", workload: workload.Latency1000, figure: p99Millis,
		targets: []target{own(p99Millis, under(50), "ms"), own(serverShare, atMost(0.6), "of the core")},
	},
}

// recordSecond is the most statuses that Twitter took in one second.
const recordSecond = 143_199

var ruleRows = []row{
	{
		title: "Server CPU a status, µs: 100,000 rules against 1,000", workload: workload.Rules100k, figure: microsPerStatus,
		baseline: workload.Rules1k, targets: []target{timesBaseline(atMost(2))},
	},
	{
		title: "Statuses/s: 100,000 rules against a plain stream", workload: workload.Rules100k, figure: statusRate,
		baseline: workload.RulesNone, targets: []target{timesBaseline(atLeast(0.5))},
	},
	{
		title: "Statuses/s: 100,000 rules against Twitter's record second", workload: workload.Rules100k, figure: statusRate,
		against: func(workload.Result) float64 { return recordSecond },
	},
	{
		title: "Deliveries a status: 100,000 rules against 1,000", workload: workload.Rules100k, figure: deliveriesPerStatus,
		baseline: workload.Rules1k,
	},
	{
		title: "Bytes of heap for each of 100,000 rules", workload: workload.Rules100k, figure: bytesEach,
		targets: []target{own(bytesEach, under(1000), "bytes")},
	},
	{
		title: "p99 ms: changing 1,000 rules against no changes", workload: workload.RulesChurn, figure: p99Millis,
		baseline: workload.RulesSteady,
	},
	{
		title: "Longest delivery gap, ms: changing 1,000 rules against no changes", workload: workload.RulesChurn, figure: gapMillis,
		baseline: workload.RulesSteady, targets: []target{own(gapMillis, under(50), "ms")},
	},
}

var socialRows = []row{
	{
		title: "Posting, ms: 1,000,000 followers against 100", workload: workload.Account1M, figure: postMillis,
		baseline: workload.Account100, targets: []target{timesBaseline(atMost(2))},
	},
	{
		title: "A follower's home page, ms: 1,000,000 followers against 100", workload: workload.Account1M, figure: homeMillis,
		baseline: workload.Account100, targets: []target{timesBaseline(atMost(2))},
	},
	{
		title: "A home page, ms: following 1,000 large accounts against an ordinary one", workload: workload.MergedHome, figure: homeMillis,
		baseline: workload.Account100, targets: []target{timesBaseline(atMost(10))},
	},
	{
		title: "Homes/s of 9,999 followers: against one Redis command at a time", workload: workload.FanOut, figure: homesEachSecond,
		baseline: workload.SerialFanOut, targets: []target{timesBaseline(atLeast(10))},
	},
	{
		title: "Stream p99 ms at 1,000/s to 10, during those fan-outs", workload: workload.FanOut, figure: p99Millis,
		targets: []target{own(p99Millis, under(10), "ms")},
	},
	{title: "Follows/s", workload: workload.SocialRates, figure: func(r workload.Result) float64 { return r.Social.Follows }},
	{title: "Posts/s, each sent to 20 homes", workload: workload.SocialRates, figure: func(r workload.Result) float64 { return r.Social.Posts }},
	{title: "Home pages of 30/s", workload: workload.SocialRates, figure: func(r workload.Result) float64 { return r.Social.Reads }},
}

var fileRows = []row{
	{
		title: "`publish`, MB/s: against raw HTTP", workload: workload.FilesCommands, baseline: workload.FilesRaw,
		figure: func(r workload.Result) float64 { return r.Files.Publish }, targets: []target{timesBaseline(atLeast(0.5))},
	},
	{
		title: "`tail --out` of half of that, MB/s: against raw HTTP, not synced", workload: workload.FilesCommands,
		figure:  func(r workload.Result) float64 { return r.Files.Tail },
		against: func(r workload.Result) float64 { return r.Files.RawTail }, targets: []target{timesBaseline(atLeast(0.5))},
	},
}
