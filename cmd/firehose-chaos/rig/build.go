package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Patch replaces the one occurrence of Old in a file of the module.
type Patch struct{ File, Old, New string }

// Apply returns the file's path and its patched text, and changes nothing.
func (p Patch) Apply(ctx context.Context) (path, text string, err error) {
	root, err := goCommand(ctx, "list", "-m", "-f", "{{.Dir}}", "firehose")
	if err != nil {
		return "", "", fmt.Errorf("run the suite inside the firehose repository: %w", err)
	}
	path = filepath.Join(root, p.File)
	source, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	if n := strings.Count(string(source), p.Old); n != 1 {
		return "", "", fmt.Errorf("%s has %q %d times, not once: move the planted bug to where that code is now", p.File, p.Old, n)
	}
	return path, strings.Replace(string(source), p.Old, p.New, 1), nil
}

// Build compiles the server to binary. A patch, unless nil, is applied to a copy of its file.
func Build(ctx context.Context, binary string, patch *Patch) error {
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", binary}
	if patch != nil {
		path, text, err := patch.Apply(ctx)
		if err != nil {
			return err
		}
		patched, overlay := binary+".patched", binary+".json"
		replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: patched}})
		if err := errors.Join(err, os.WriteFile(patched, []byte(text), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	_, err := goCommand(ctx, append(args, "firehose/cmd/firehose")...)
	return err
}

func goCommand(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "go", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w: %s", args[0], err, failed.Stderr)
	}
	return strings.TrimSpace(string(output)), err
}
