package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"firehose/stream/client"
	"firehose/stream/client/archive"
	"firehose/stream/client/display"
)

type tailCommand struct {
	Server serverFlags `embed:""`
	Stream streamFlags `embed:""`

	JSON     bool   `group:"Output" name:"json" xor:"json" help:"Print JSON lines to a terminal too."`
	Out      string `group:"Output" xor:"json,dir" placeholder:"DIR" help:"Write hourly files to this archive, and go on from what it holds."`
	Compress bool   `group:"Output" help:"Write them as .jsonl.zst."`
	Scrub    string `group:"Output" xor:"json,dir" placeholder:"DIR" help:"Rewrite this archive without what has been deleted, and stop."`

	RetryFor time.Duration `group:"Connection" placeholder:"DURATION" help:"Give up after the server has been unreachable this long. The default is never."`
	Silence  time.Duration `group:"Connection" default:"${stall_timeout}" help:"Reconnect after this much silence. Keep it above the server's --heartbeat."`
	Gzip     bool          `group:"Connection" help:"Ask for the stream compressed."`
}

func (c *tailCommand) Help() string {
	return `Reconnects and resumes by itself. A terminal gets statuses for reading, and a pipe JSON lines. An archive gets every event exactly once, even if either side is killed.

    firehose tail --track 'coffee,flat white' --language en
    firehose tail --percent 1 | jq -r .text
    firehose tail --cursor oldest --live=false > everything.jsonl
    firehose tail --locations -10,35,30,60 --out europe --compress
    firehose tail --scrub europe`
}

// Validate is called by kong.
func (c *tailCommand) Validate() error {
	switch {
	case c.Compress && c.Out == "" && c.Scrub == "":
		return errors.New("--compress is for an archive: add --out DIR")
	case c.Stream.selects() && c.Stream.Route != "" && c.Stream.Route != string(client.Filter):
		return errors.New("--track, --follow, --locations and rules need the filter stream: leave --stream out")
	case c.Silence <= 0:
		return errors.New("--silence must be above 0")
	}
	return nil
}

func (c *tailCommand) Run(ctx context.Context) error {
	if c.Scrub != "" {
		return c.scrub(ctx)
	}
	server, err := c.Server.connect("firehose", c.RetryFor, note)
	if err != nil {
		return err
	}
	stream := c.Stream.stream()
	stream.Gzip, stream.StallTimeout = c.Gzip, c.Silence
	if c.Out != "" {
		err = c.collect(ctx, server, stream)
	} else {
		err = c.print(ctx, server, stream)
	}
	if ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err())) {
		return nil // That is how a live stream ends.
	}
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status == http.StatusForbidden && stream.Route == "" {
		return fmt.Errorf("%w\nwithout a filter such as --track, or --percent, tail reads the whole firehose", err)
	}
	return err
}

func (c *tailCommand) print(ctx context.Context, server *client.Client, stream client.Stream) error {
	form := display.JSON
	if isTerminal(os.Stdout) && c.JSON {
		form = display.SafeJSON
	} else if isTerminal(os.Stdout) {
		form = display.Readable
	}
	printer := display.NewPrinter(os.Stdout, form)
	for event, err := range server.Events(ctx, stream) {
		if err == nil {
			tellNotice(event)
			err = printer.Print(event)
		}
		if err != nil {
			return cmp.Or(printer.Flush(), err)
		}
	}
	return printer.Flush()
}

func (c *tailCommand) collect(ctx context.Context, server *client.Client, stream client.Stream) error {
	var opening string
	events := 0
	collector := archive.Collector{
		Client: server, Stream: stream, Dir: c.Out, Compress: c.Compress, OnRepair: note,
		OnStart: func(asked client.Stream) {
			opening = fmt.Sprintf("collecting the %s stream in %s", asked.Route, c.Out)
			if asked.Cursor != "" {
				opening += ", after cursor " + asked.Cursor
			}
		},
		OnEvent: func(event client.Event) {
			if opening != "" {
				note(opening)
				opening = ""
			}
			if tellNotice(event); event.Kind.Logged() {
				events++
			}
		},
	}
	err := collector.Collect(ctx)
	if err == nil || ctx.Err() != nil {
		note(fmt.Sprintf("%d events added to %s", events, c.Out))
	}
	return err
}

func tellNotice(event client.Event) {
	switch event.Kind {
	case client.KindGap:
		gap := event.Gap()
		note(fmt.Sprintf("gap: the server no longer has the events from cursor %s to %s (%s)", gap.From, gap.To, gap.Reason))
	case client.KindWarning:
		note("warning: " + event.Warning())
	}
}

func (c *tailCommand) scrub(ctx context.Context) error {
	server, err := c.Server.connect("sample", cmp.Or(c.RetryFor, defaultRetryFor), note)
	if err != nil {
		return err
	}
	scrubber := archive.Scrubber{Client: server, Dir: c.Scrub, OnWarning: note}
	done, err := scrubber.Scrub(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%d statuses removed, %d quotes cut, %d files rewritten\n", done.Removed, done.Cut, done.Files)
	if done.Incomplete {
		return errors.New("the scrub is incomplete: deletes.json no longer reaches back to the last scrub (or, before a first one, to the archive's start), " +
			"so deleted statuses may remain; scrub more often than the server's --delete-retention")
	}
	if done.Unread > 0 {
		return fmt.Errorf("%d lines could not be read and may hold deleted statuses: mend or remove them, and scrub again", done.Unread)
	}
	return nil
}
