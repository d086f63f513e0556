// Command firehose is a streaming HTTP server for statuses, with the tools to feed and run it.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"firehose/auth"
	"firehose/stream/client"
	"firehose/stream/client/display"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

const description = `A streaming HTTP server for statuses: every event once, in order, or a plain word that something is missing.

To try it, with nothing else installed:

    firehose demo

To keep data:

    firehose serve &
    export FIREHOSE_TOKEN=$(firehose token create --name me --scope firehose,publish)
    firehose publish posts.jsonl.gz
    firehose tail --cursor oldest --track coffee

Every flag is also a variable: --url is FIREHOSE_URL.`

type commands struct {
	Version kong.VersionFlag `env:"-" help:"Show the version."`

	Demo    demoCommand    `cmd:"" help:"Run a throwaway server with generated traffic. Needs no Redis."`
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Token   tokenCommand   `cmd:"" help:"Create, list and revoke tokens."`
	Publish publishCommand `cmd:"" help:"Send files of posts, or a live Bluesky or Mastodon stream, to a server."`
	Tail    tailCommand    `cmd:"" help:"Read a stream, to the terminal, a pipe or an archive."`
	Backup  backupCommand  `cmd:"" help:"Write all data to a file, while nodes run or not."`
	Restore restoreCommand `cmd:"" help:"Load a backup into an empty Redis."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	unsetEmptyVariables()
	command := kong.Parse(new(commands),
		kong.Name("firehose"),
		kong.Description(description),
		kong.DefaultEnvars("FIREHOSE"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.ShortUsageOnError(),
		kong.WithHyphenPrefixedParameters(true), // As in --count -100.
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{
			"version":         fmt.Sprintf("firehose %s (%s, %s/%s)", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH),
			"ttl":             auth.DefaultTTL.String(),
			"max_connections": strconv.Itoa(auth.DefaultMaxConnections),
			"max_percent":     strconv.Itoa(auth.DefaultMaxPercent),
			"stall_timeout":   client.DefaultStallTimeout.String(),
		},
	)
	if err := command.Run(); err != nil {
		// An error may quote a file or a server.
		lines := strings.Split(err.Error(), "\n")
		for i, line := range lines {
			lines[i] = display.Safe(line)
		}
		command.Fatalf("%s", strings.Join(lines, "\n"))
	}
}

// unsetEmptyVariables lets a flag keep its default. Templates leave variables
// empty, and an empty address is every interface, as an empty path is this directory.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "FIREHOSE_") {
			_ = os.Unsetenv(name) // The name came from the environment, so it is valid.
		}
	}
}

func buildVersion() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = strings.Trim(info.Main.Version, "()")
	}
	return cmp.Or(version, module, "devel")
}

// serverFlags are for the commands that talk to a running server.
type serverFlags struct {
	URL   string `name:"url" default:"http://127.0.0.1:8080" help:"The server."`
	Token string `placeholder:"JWT" help:"A token, from \"firehose token create\"."`
}

// connect returns a client that tells of its retries through warn.
func (f serverFlags) connect(scope string, patience time.Duration, warn func(string)) (*client.Client, error) {
	if f.Token == "" {
		return nil, fmt.Errorf(`give --token or set FIREHOSE_TOKEN: "firehose token create --name NAME --scope %s" prints one`, scope)
	}
	return &client.Client{URL: f.URL, Token: f.Token, Patience: cmp.Or(patience, client.Forever), OnRetry: tellRetries(warn)}, nil
}

func tellRetries(warn func(string)) func(error, time.Duration) {
	return func(cause error, wait time.Duration) {
		warn(fmt.Sprintf("%v; trying again in %v", cause, wait.Round(10*time.Millisecond)))
	}
}

// note writes a line to standard error.
func note(text string) { fmt.Fprintln(os.Stderr, display.Safe(text)) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
