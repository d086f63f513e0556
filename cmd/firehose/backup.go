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
	"firehose/stream/client/source"
)

const nothingToBackUp = "there is nothing to back up: name a server's --data or --redis"

type backupCommand struct {
	Store storeFlags `embed:""`
	File  string     `arg:"" optional:"" default:"-" help:"The file to write, or - for standard output (the default). It holds the signing key and private data."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	// A misspelt directory would otherwise be created, and its emptiness backed up.
	if _, err := os.Stat(c.Store.Data); c.Store.Redis == "" && err != nil {
		return fmt.Errorf("%s: %w", nothingToBackUp, err)
	}
	return c.Store.withStore(ctx, private.Borrow, slog.Default(), func(store *storage.Store) error {
		var records int
		write := func(to io.Writer) (err error) {
			if records, err = store.Backup(ctx, to); err == nil && records == 0 {
				return errors.New(nothingToBackUp) // It must not take the place of a good backup.
			}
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
	// A rename would put a file in the place of a pipe or a device.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(pipe), pipe.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

type restoreCommand struct {
	Store storeFlags `embed:""`
	File  *os.File   `arg:"" optional:"" default:"-" help:"The backup to read, plain or compressed, or - for standard input (the default)."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	text, err := source.Text(c.File)
	if err != nil {
		return err
	}
	defer text.Close()
	c.Store.restoring = true
	return c.Store.withStore(ctx, private.Start, slog.Default(), func(store *storage.Store) error {
		records, err := store.Restore(ctx, text)
		if err == nil {
			fmt.Fprintf(os.Stderr, "restored %d records\n", records)
		}
		return err
	})
}
