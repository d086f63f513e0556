package private

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// programFile records which server wrote the directory, since Redis and Valkey
// cannot load each other's files.
const programFile = "redis.program"

var errNotInstalled = errors.New("neither redis-server nor valkey-server is installed. " +
	"Install one (apt install redis-server, or brew install redis), or name a running one with --redis URL")

// chooseProgram returns the path of the server that suits the directory.
func chooseProgram(dir string) (string, error) {
	record := filepath.Join(dir, programFile)
	writer, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		// Valkey also installs itself as redis-server, so the name tells nothing.
		version, err := exec.Command(path, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("run %s --version: %w", path, err)
		}
		kind, _, _ := strings.Cut(string(version), " ")
		if len(writer) == 0 {
			return path, os.WriteFile(record, []byte(kind), 0o600)
		}
		if kind == string(writer) {
			return path, nil
		}
	}
	if len(writer) > 0 {
		return "", fmt.Errorf("%s wrote the data in %s and is not installed. Install it: no other server can load its files", writer, dir)
	}
	return "", errNotInstalled
}
