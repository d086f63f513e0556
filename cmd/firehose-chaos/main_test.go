package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/fault"
	"firehose/cmd/firehose-chaos/rig"
)

// shortRun holds faults that wait for conditions and never judge by the clock.
var shortRun = []string{
	"node-kill", "rolling-restart", "shard-count", "redis-rollback", "redis-flush", "redis-full", "redis-tls-acl",
	"sentinel-failover", "slot-migration", "overtaken", "ignore-epoch",
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := loopback.Find(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestTheShortRunPasses(t *testing.T) {
	need(t, "redis-server")
	binary := filepath.Join(t.TempDir(), "firehose")
	if err := rig.Build(t.Context(), binary, nil); err != nil {
		t.Fatal(err)
	}
	for _, name := range shortRun {
		t.Run(name, func(t *testing.T) {
			if name == "rolling-restart" {
				need(t, "nginx")
			}
			t.Parallel()
			var table strings.Builder
			err := (&command{Faults: []string{name}, Seed: 1, Scale: 1, Binary: binary}).run(t.Context(), &table)
			if t.Log(&table); err != nil || !strings.Contains(table.String(), name) {
				t.Fatal("it did not pass:", err)
			}
		})
	}
}

func TestEveryPlantedBugStillHasItsAnchor(t *testing.T) {
	for _, bug := range fault.Bugs {
		if _, _, err := bug.Patch.Apply(t.Context()); err != nil {
			t.Error(err)
		}
		bug.Patch.Old += " and more"
		if _, _, err := bug.Run(t.Context(), fault.Options{Dir: t.TempDir()}); err == nil {
			t.Errorf("%s ran without its anchor", bug.Name)
		}
	}
}
