package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"firehose/storage"
	"firehose/storage/private"
)

type backupCommand struct {
	Store storeFlags `embed:""`
	File  string     `arg:"" optional:"" default:"-" help:"The file to write, or - for standard output (the default). It holds the signing key and private data."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	// A misspelt directory would otherwise be created, and its emptiness backed up.
	if _, err := os.Stat(c.Store.Data); c.Store.Redis == "" && err != nil {
		return fmt.Errorf("there is nothing to back up: name a server's --data or --redis: %w", err)
	}
	return c.Store.withStore(ctx, private.Borrow, slog.Default(), func(store *storage.Store) error {
		var records int
		write := func(to io.Writer) (err error) {
			records, err = store.Backup(ctx, to)
			return err
		}
		var err error
		if c.File == "-" {
			err = write(os.Stdout)
		} else {
			err = writeWhole(c.File, write)
		}
		if err == nil {
			fmt.Fprintf(os.Stderr, "backed up %d records\n", records)
		}
		return err
	})
}

// writeWhole replaces a file only once all of the new one is on disk. Only its owner may read it.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

type restoreCommand struct {
	Store storeFlags `embed:""`
	File  *os.File   `arg:"" optional:"" default:"-" help:"The backup to read, or - for standard input (the default)."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	c.Store.restoring = true
	return c.Store.withStore(ctx, private.Start, slog.Default(), func(store *storage.Store) error {
		records, err := store.Restore(ctx, c.File)
		if err == nil {
			fmt.Fprintf(os.Stderr, "restored %d records\n", records)
		}
		return err
	})
}
