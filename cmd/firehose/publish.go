package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"firehose/stream/client/convert"
	"firehose/stream/client/publish"
	"firehose/stream/client/relay"
	"firehose/stream/client/source"
)

const defaultRetryFor = 30 * time.Second

type publishCommand struct {
	Server   serverFlags    `embed:""`
	Format   convert.Format `default:"auto" help:"What the records are: v1, v2, bluesky or mastodon. auto judges each by its members."`
	RetryFor *time.Duration `placeholder:"30s" help:"How long to keep trying while the server is unreachable or busy. 0 is for ever, as with --from."`
	Verbose  bool           `short:"v" help:"List each skipped line, as well as each rejected one."`

	Rate     *float64 `group:"Files" xor:"pace" placeholder:"N" help:"Send at most this many statuses and deletes a second."`
	Realtime bool     `group:"Files" xor:"pace" help:"Space the statuses as their own times do."`
	Skip     uint32   `group:"Files" placeholder:"N" help:"Pass over this many items of the first file. An interrupted run prints the number."`
	Key      string   `group:"Files" placeholder:"NAME" help:"Name the first file in place of its path, so that a pipe's statuses without ids are not doubled by a second run."`

	From       string `group:"Live streams" placeholder:"URL" help:"Relay a Bluesky Jetstream (wss://) or a Mastodon stream (https://) instead of files."`
	FromToken  string `group:"Live streams" placeholder:"TOKEN" help:"The source's own access token."`
	FromCursor string `group:"Live streams" placeholder:"CURSOR" help:"Where in the source to go on from. A stopped relay prints it."`

	Files []string `arg:"" optional:"" name:"file" help:"Files of posts, plain or compressed. - is standard input."`
}

func (c *publishCommand) Help() string {
	return `Reads Twitter v1.1 statuses, X v2 and twarc2 output, Jetstream events and Mastodon statuses, as lines or arrays, and leaves out what is not public. Running it again adds no duplicates. It exits 1 if a line was rejected.

    firehose publish tweets.jsonl.gz toots.json
    twarc2 search coffee | firehose publish -
    firehose publish --rate 100 capture.jsonl.zst
    firehose publish --from wss://jetstream.example/subscribe`
}

// Validate is called by kong.
func (c *publishCommand) Validate() error {
	switch {
	case (len(c.Files) == 0) == (c.From == ""):
		return errors.New("name files to send (- is standard input), or else a live stream with --from")
	case c.From != "" && (c.Skip > 0 || c.Realtime || c.Key != ""):
		return errors.New("--skip, --key and --realtime are for files, not for --from")
	case c.Rate != nil && !(*c.Rate >= 1e-6):
		return errors.New("--rate must be above 0")
	}
	return nil
}

func (c *publishCommand) Run(ctx context.Context) error {
	patience, send := defaultRetryFor, c.sendFiles
	if c.From != "" {
		patience, send = 0, c.relay
	}
	bar := new(progress)
	server, err := c.Server.connect("publish", *cmp.Or(c.RetryFor, &patience), bar.note)
	if err != nil {
		return err
	}
	publisher := publish.Publisher{Client: server, Format: c.Format, Summary: new(publish.Summary)}
	if c.Realtime {
		publisher.Pace = publish.Realtime()
	} else if c.Rate != nil {
		publisher.Pace = publish.Rate(*c.Rate)
	}
	// A misspelt name should stop the run before it starts, not in the middle.
	for _, name := range c.Files {
		if err := checkInput(name); err != nil {
			return err
		}
	}
	err = send(ctx, publisher, bar)
	bar.finish()
	fmt.Println(publisher.Summary)
	if err == nil && publisher.Summary.Rejected > 0 {
		err = errors.New("some lines were rejected; all the others are stored")
	}
	return err
}

// tellOmissions prints each omission after a prefix that ends where its line number goes.
func (c *publishCommand) tellOmissions(prefix string, bar *progress) func(publish.Omission) {
	return func(omitted publish.Omission) {
		if omitted.Skipped == "" {
			bar.note(fmt.Sprintf("%s%d: %s", prefix, omitted.Line, omitted.Message))
		} else if c.Verbose {
			bar.note(fmt.Sprintf("%s%d: skipped: %s", prefix, omitted.Line, omitted.Skipped))
		}
	}
}

func (c *publishCommand) sendFiles(ctx context.Context, publisher publish.Publisher, bar *progress) error {
	skip, key := int(c.Skip), c.Key
	for i, name := range c.Files {
		in, err := openInput(name)
		if err != nil {
			return err
		}
		if key == "" && in.path == "" {
			key = rand.Text() // What comes down a pipe is new.
		}
		publisher.Key, publisher.Skip, publisher.OnOmit = cmp.Or(key, in.path), skip, c.tellOmissions(name+":", bar)
		done, err := publisher.Publish(ctx, source.Records(io.TeeReader(in, bar.start(name, in.size))))
		_ = in.Close() // It was only read.
		if err != nil && done.Items == 0 && i == 0 {
			return fmt.Errorf("%s: %w", name, err)
		} else if err != nil {
			return fmt.Errorf("%s: stopped%s: %w\nto go on, run it again with: %s", name, afterLine(done), err, resumeArguments(done, key, c.Files[i:]))
		}
		skip, key = 0, ""
	}
	return nil
}

func afterLine(done publish.Position) string {
	if done.Line == 0 {
		return ""
	}
	return fmt.Sprintf(" after line %d", done.Line)
}

func resumeArguments(done publish.Position, key string, files []string) string {
	words := []string{"--skip", fmt.Sprint(done.Items)}
	if key != "" {
		words = append(words, "--key", shellQuote(key))
	}
	for _, name := range files {
		if name != "-" && strings.HasPrefix(name, "-") {
			name = "." + string(os.PathSeparator) + name
		}
		words = append(words, shellQuote(name))
	}
	return strings.Join(words, " ")
}

func (c *publishCommand) relay(ctx context.Context, publisher publish.Publisher, bar *progress) error {
	address, err := relay.ParseURL(c.From)
	if err != nil {
		return err
	}
	// A wrong token or server should show now, not when the source first speaks.
	if _, err := publisher.Client.Ingest(ctx, nil, ""); err != nil {
		return err
	}
	from := relay.Source{URL: address, Token: c.FromToken, Cursor: c.FromCursor, OnRetry: tellRetries(bar.note)}
	publisher.Key, publisher.OnOmit = rand.Text(), c.tellOmissions(address.Host+": message ", bar)
	bar.note("relaying " + address.Host + " until Ctrl-C")
	live, stop := context.WithCancel(ctx)
	defer stop()
	done, err := publisher.Publish(ctx, bar.count(address.Host, from.Records(live)))
	if done.Cursor != "" {
		bar.note("to go on, run it again with: --from-cursor " + shellQuote(done.Cursor))
	}
	if ctx.Err() != nil {
		return nil // That is how a relay ends.
	}
	return err
}
