package report

import (
	"errors"
	"strings"
	"testing"
	"time"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/load"
	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

// atRates returns a round of two seconds for each rate, with one delivery a status.
func atRates(rates ...int) []workload.Result {
	var results []workload.Result
	for _, rate := range rates {
		results = append(results, workload.Result{Run: load.Run{
			Statuses: 2 * rate, Deliveries: 2 * rate, Elapsed: 2 * time.Second,
			Watched: 2 * time.Second, ServerCPU: time.Second, GeneratorCPU: time.Second / 2,
		}})
	}
	return results
}

func expect(t *testing.T, results Results, wanted ...string) {
	t.Helper()
	tables := results.Markdown()
	for _, want := range wanted {
		if !strings.Contains(tables, want) {
			t.Errorf("%q is not in:\n%s", want, tables)
		}
	}
}

func TestRatiosAreOfMedians(t *testing.T) {
	expect(t, Results{
		{workload.Broadcast1000, system.Firehose}:   atRates(9e6, 1e6, 5e6),
		{workload.Broadcast1000, system.Centrifugo}: atRates(400e3, 900e3, 500e3),
		{workload.Broadcast100, system.Firehose}:    atRates(2e6, 3e6),
		{workload.Broadcast100, system.Centrifugo}:  atRates(500e3),
	},
		"| 5.00M | 500k | 10.0x Centrifugo | ≥ 10x Centrifugo | yes |",
		"| 2.50M | 500k | 5.00x Centrifugo | ≥ 6x Centrifugo | **no** |",
		"| broadcast-100 | 0.50 / 0.25 | 0.50 / 0.25 |")
}

func TestEveryPartOfATargetMustBeMeasuredAndMet(t *testing.T) {
	results := Results{
		{workload.Selective, system.Firehose}:   atRates(20e3),
		{workload.Selective, system.Centrifugo}: atRates(4e3),
	}
	expect(t, results, "| 5.00x Centrifugo | ≥ 4x Centrifugo, > 1x Nchan (memory) | - |")
	results[Key{workload.Selective, system.NchanMemory}] = atRates(20e3)
	expect(t, results, "5.00x Centrifugo, 1.00x Nchan (memory) |", "**no**")
}

func TestLessIsBetterForMemoryAndLatency(t *testing.T) {
	paced := load.Run{P99: 30 * time.Millisecond, Watched: time.Second, ServerCPU: 700 * time.Millisecond}
	expect(t, Results{
		{workload.Idle, system.Firehose}:        {{BytesEach: 2000}},
		{workload.Idle, system.NchanMemory}:     {{BytesEach: 10_000}},
		{workload.Idle, system.NchanRedis}:      {{BytesEach: 8000}},
		{workload.Latency1000, system.Firehose}: {{Run: paced}},
	},
		"| 0.20x Nchan (memory), 0.25x Nchan (Redis) | ≤ 0.5x Nchan (memory), ≤ 0.5x Nchan (Redis) | yes |",
		"| 30.0 ms, 0.70 of the core | < 50 ms, ≤ 0.6 of the core | **no** |")
}

func TestAPeersFaultsAreNotedAndOursMissTheTarget(t *testing.T) {
	ours, theirs := atRates(100e3, 100e3, 100e3), atRates(10e3, 20e3, 99e3)
	theirs[0].Faults, theirs[2].Err = check.Faults{Reordered: 7}, errors.New("crashed")
	results := Results{{workload.Ingest, system.Firehose}: ours, {workload.Ingest, system.Centrifugo}: theirs}
	expect(t, results, "| 100k | 15.0k (fails in 1 of 3; 7 reordered) | 6.67x Centrifugo | ≥ 4x Centrifugo | yes |")
	ours[1].Faults.Repeated = 1
	expect(t, results, "| 100k (1 repeated) |", "**no**")
}

func TestRulesAreComparedWithTheirBaselines(t *testing.T) {
	expect(t, Results{
		{workload.RulesNone, system.Firehose}: atRates(125e3),
		{workload.Rules1k, system.Firehose}:   atRates(80e3),
		{workload.Rules100k, system.Firehose}: atRates(50e3),
	},
		"| 10.0 | 6.25 | 1.60x | ≤ 2x | yes |",
		"| 50.0k | 125k | 0.40x | ≥ 0.5x | **no** |")
}

func TestEachCommandIsHeldToHalfOfRawHTTP(t *testing.T) {
	expect(t, Results{
		{workload.FilesRaw, system.Firehose}:      {{Files: workload.FilesResult{Publish: 40}}},
		{workload.FilesCommands, system.Firehose}: {{Files: workload.FilesResult{Publish: 20, Tail: 100, RawTail: 300}}},
	},
		"| 20.0 | 40.0 | 0.50x | ≥ 0.5x | yes |",
		"| 100 | 300 | 0.33x | ≥ 0.5x | **no** |")
}

func TestEveryWorkloadHasARow(t *testing.T) {
	for _, each := range workload.All {
		if Summary(each.Name, workload.Result{}) == "" {
			t.Errorf("%s has none", each.Name)
		}
	}
}
