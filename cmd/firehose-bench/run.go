package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/report"
	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

// turn is one measurement to take.
type turn struct {
	round    int
	workload workload.Workload
	system   system.Name
}

// turns interleaves the systems. Each round starts with a different one, so that
// none always follows the same neighbour's clean-up.
func (o *options) turns() []turn {
	var turns []turn
	for round := range o.Rounds {
		for _, each := range workload.All {
			for i := range system.Names {
				name := system.Names[(i+round)%len(system.Names)]
				chosen := slices.Contains(o.Workloads, each.Name) && slices.Contains(o.Systems, name)
				if chosen && (name == system.Firehose || !each.Rules && !each.Social) {
					turns = append(turns, turn{round + 1, each, name})
				}
			}
		}
	}
	return turns
}

// prepare finds what is missing before any time is spent.
func (o *options) prepare(ctx context.Context, turns []turn) (system.Config, error) {
	config := system.Config{
		Firehose: o.Firehose, Centrifugo: o.Centrifugo, Nginx: o.Nginx, NchanModule: o.NchanModule, Redis: o.RedisServer,
	}
	if len(turns) == 0 {
		return config, errors.New("nothing to measure: only firehose runs the rules and social workloads")
	}
	var err error
	if config.Core, err = host.Claim(); err != nil {
		return config, err
	}
	for _, name := range system.Names {
		if !slices.ContainsFunc(turns, func(t turn) bool { return t.system == name }) {
			continue
		}
		if err := config.Check(ctx, name); err != nil {
			return config, fmt.Errorf("%w (or leave %s out of --systems)", err, name)
		}
	}
	if o.Profiles != "" {
		err = os.MkdirAll(o.Profiles, 0o755)
	}
	return config, err
}

// run prints progress to stderr and the tables to stdout, even if it is interrupted.
func run(ctx context.Context, opts options) error {
	turns := opts.turns()
	config, err := opts.prepare(ctx, turns)
	if err != nil {
		return err
	}
	bench := workload.NewBench(config, opts.Seed, opts.Duration)
	results := report.Results{}
	var failures []error
	for i, turn := range turns {
		name, profilePath := turn.workload.Name, ""
		if opts.Profiles != "" {
			profilePath = filepath.Join(opts.Profiles, fmt.Sprintf("%s-%d.pprof", name, turn.round))
		}
		result := bench.Measure(ctx, turn.workload, turn.system, profilePath)
		if ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted: the tables are incomplete"))
			break
		}
		key := report.Key{Workload: name, System: turn.system}
		results[key] = append(results[key], result)

		summary := report.Summary(name, result)
		if result.Err != nil {
			summary = result.Err.Error()
		}
		fmt.Fprintf(os.Stderr, "[%d/%d] %-14s %-12s %s\n", i+1, len(turns), name, turn.system, summary)
		if turn.system == system.Firehose && !result.Sound() {
			failures = append(failures, fmt.Errorf("firehose failed %s in round %d: %s", name, turn.round, summary))
		}
	}
	fmt.Print(results.Markdown())
	return errors.Join(failures...)
}
