// Command firehose is a streaming HTTP server for statuses, with the tools to feed and run it.
package main

import (
	"context"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/alecthomas/kong"

	"firehose/auth"
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Run a throwaway server with generated traffic. Needs no Redis."`
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Token   tokenCommand   `cmd:"" help:"Create, list and revoke tokens."`
	Publish publishCommand `cmd:"" help:"Send files of statuses to a server."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	command := kong.Parse(new(commands),
		kong.Name("firehose"),
		kong.Description("A streaming HTTP server for statuses: every event once, in order, or a plain word that something is missing."),
		kong.DefaultEnvars("FIREHOSE"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.ShortUsageOnError(),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{
			"ttl":             auth.DefaultTTL.String(),
			"max_connections": strconv.Itoa(auth.DefaultMaxConnections),
			"max_percent":     strconv.Itoa(auth.DefaultMaxPercent),
		},
	)
	command.FatalIfErrorf(command.Run())
}
