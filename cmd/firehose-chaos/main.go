// Command firehose-chaos builds the server, runs it through faults on loopback,
// and exits 1 if anything is lost, repeated or reordered without an announcement.
//
// Start at package fault. Each fault sets up a rig, starts load, strikes, and has check judge the records.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"firehose/cmd/firehose-chaos/fault"
	"firehose/cmd/firehose-chaos/rig"
)

type command struct {
	Faults []string      `default:"${names}" enum:"${names}" placeholder:"NAME" help:"The faults and planted bugs to run (default: all). They are ${listed}."`
	Seed   uint64        `default:"1" help:"Decides topics, deletes, and which node each request goes to."`
	Scale  float64       `default:"1" help:"Multiplies the crowds of readers and their traffic."`
	Soak   time.Duration `default:"20m" help:"How long the soak lasts."`
	Binary string        `type:"existingfile" placeholder:"FILE" help:"Run this firehose instead of building one. Planted bugs are still built."`
}

func main() {
	var names []string
	for _, f := range fault.Faults {
		names = append(names, f.Name)
	}
	for _, bug := range fault.Bugs {
		names = append(names, bug.Name)
	}
	var c command
	parsed := kong.Parse(&c, kong.Description("Runs firehose through faults, with real processes on loopback."),
		kong.Vars{"names": strings.Join(names, ","), "listed": strings.Join(names, ", ")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := c.run(ctx, os.Stdout)
	stop()
	parsed.FatalIfErrorf(err)
}

func (c *command) Validate() error {
	if !(c.Scale > 0) || c.Soak <= 0 {
		return errors.New("--scale and --soak must be more than 0")
	}
	return nil
}

func (c *command) run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "firehose-chaos-")
	if err != nil {
		return err
	}
	failed, err := c.runIn(ctx, dir, out)
	if err == nil && len(failed) > 0 {
		return fmt.Errorf("%s failed with --seed %d: the logs are in %s", strings.Join(failed, ", "), c.Seed, dir)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func (c *command) runIn(ctx context.Context, dir string, out io.Writer) (failed []string, err error) {
	binary, options := c.Binary, fault.Options{Seed: c.Seed, Scale: c.Scale, Soak: c.Soak, Dir: dir}
	if binary == "" {
		binary = filepath.Join(dir, "firehose")
		if err := rig.Build(ctx, binary, nil); err != nil {
			return nil, err
		}
	}
	table := startTable(out)
	for _, f := range fault.Faults {
		if slices.Contains(c.Faults, f.Name) && ctx.Err() == nil {
			if result := f.Run(ctx, binary, options); !table.addFault(result) {
				failed = append(failed, f.Name)
			}
		}
	}
	for _, bug := range fault.Bugs {
		if slices.Contains(c.Faults, bug.Name) && ctx.Err() == nil {
			result, caught, err := bug.Run(ctx, options)
			if err != nil {
				return nil, err
			}
			if table.addBug(result, caught); !caught {
				failed = append(failed, bug.Name)
			}
		}
	}
	return failed, context.Cause(ctx)
}
