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

func (o *options) chose(workloads string, on system.Name) bool {
	return slices.Contains(o.Workloads, workloads) && slices.Contains(o.Systems, on)
}

// turns interleaves the systems. Each round starts with a different one, so that
// none always follows the same neighbour's clean-up.
func (o *options) turns() []turn {
	var turns []turn
	for round := range o.Rounds {
		for _, each := range workload.All {
			if each.Once && round > 0 {
				continue
			}
			for i := range system.Names {
				name := system.Names[(i+round)%len(system.Names)]
				if (o.chose(string(each.Name), name) || o.chose(string(each.Group), name)) && each.RunsOn(name) {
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
		return config, errors.New("nothing to measure: none of those systems runs those workloads")
	}
	var err error
	if config.GeneratorCore, config.Core, err = host.Claim(); err != nil {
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
	bench.LogStatuses, bench.FileBytes = opts.LogStatuses, opts.FileBytes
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
		fmt.Fprintf(os.Stderr, "[%d/%d] %-21s %-12s %s\n", i+1, len(turns), name, turn.system, summary)
		if turn.system == system.Firehose && !result.Sound() {
			failures = append(failures, fmt.Errorf("firehose failed %s in round %d: %s", name, turn.round, summary))
		}
	}
	fmt.Print(results.Markdown())
	return errors.Join(failures...)
}
