package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"firehose/stream/client"
)

type publishCommand struct {
	URL      string        `name:"url" default:"http://127.0.0.1:8080" help:"The server."`
	Token    string        `required:"" help:"A token with the publish scope."`
	RetryFor time.Duration `default:"30s" help:"How long to keep trying while the server is unreachable or busy."`
	Files    []string      `arg:"" name:"file" help:"Files of v1.1 statuses and deletes, one JSON object a line. - is standard input."`
}

func (c *publishCommand) Run(ctx context.Context) error {
	// A misspelt name should stop the run before it starts, not in the middle.
	for _, name := range c.Files {
		if info, err := os.Stat(name); name != "-" && err != nil {
			return err
		} else if name != "-" && info.IsDir() {
			return fmt.Errorf("%s is a directory: name the files in it", name)
		}
	}
	var total client.Receipt
	var err error
	for i := 0; i < len(c.Files) && err == nil; i++ {
		err = c.publish(ctx, c.Files[i], &total)
	}
	fmt.Printf("%d accepted, %d deleted, %d duplicates, %d skipped, %d rejected\n",
		total.Accepted, total.Deleted, total.Duplicates, total.Skipped, total.Rejected)
	if err == nil && total.Rejected > 0 {
		err = errors.New("some lines were rejected; all the others are stored")
	}
	return err
}

func (c *publishCommand) publish(ctx context.Context, name string, total *client.Receipt) error {
	source, path, size, err := openSource(name)
	if err != nil {
		return err
	}
	defer source.Close()
	bar := progressbar.DefaultBytesSilent(size)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar = progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(name),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	defer bar.Close()
	warn := func(text string) {
		_ = bar.Clear() // The bar is only for show.
		fmt.Fprintln(os.Stderr, text)
	}

	publisher := client.Publisher{
		File: path,
		Client: &client.Client{URL: c.URL, Token: c.Token, Patience: c.RetryFor, OnRetry: func(cause error, wait time.Duration) {
			warn(fmt.Sprintf("%v; trying again in %v", cause, wait.Round(10*time.Millisecond)))
		}},
		OnReceipt: func(receipt client.Receipt) {
			total.Accepted += receipt.Accepted
			total.Deleted += receipt.Deleted
			total.Duplicates += receipt.Duplicates
			total.Skipped += receipt.Skipped
			total.Rejected += receipt.Rejected
			for _, line := range receipt.Errors {
				warn(fmt.Sprintf("%s:%d: %s", name, line.Line, line.Message))
			}
		},
	}
	done, err := publisher.Publish(ctx, io.TeeReader(source, bar))
	switch {
	case err == nil:
		return nil
	case done == 0:
		return fmt.Errorf("%s: %w", name, err)
	case path == "":
		return fmt.Errorf("%s: stopped after line %d: %w", name, done, err)
	default:
		return fmt.Errorf("%s: stopped after line %d; publish it again to go on, which adds no duplicates: %w", name, done, err)
	}
}

// openSource opens a file or standard input. A pipe has no path, and a size of -1.
func openSource(name string) (file *os.File, path string, size int64, err error) {
	if name == "-" {
		return os.Stdin, "", -1, nil
	}
	if path, err = filepath.Abs(name); err != nil {
		return nil, "", 0, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, "", 0, err
	}
	if size = info.Size(); !info.Mode().IsRegular() || size == 0 {
		path, size = "", -1
	}
	file, err = os.Open(name)
	return file, path, size, err
}
