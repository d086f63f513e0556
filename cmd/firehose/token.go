package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"firehose/auth"
	"firehose/storage"
	"firehose/storage/private"
	"firehose/storage/status"
)

type tokenCommand struct {
	Store storeFlags `embed:""`

	Create tokenCreateCommand `cmd:"" help:"Create a token, and print its JWT."`
	List   tokenListCommand   `cmd:"" help:"List the live tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke a token, and end its streams."`
}

func (c *tokenCommand) withAuthority(ctx context.Context, use func(*auth.Authority) error) error {
	return c.Store.withStore(ctx, private.Borrow, slog.Default(), func(store *storage.Store) error {
		authority, err := auth.NewAuthority(store, jwtSecret())
		if err != nil {
			return err
		}
		return use(authority)
	})
}

type tokenCreateCommand struct {
	Name           string        `required:"" help:"A name that no live token has."`
	Scope          []string      `required:"" help:"What it may do: sample, filter, firehose, publish, user, social, admin."`
	User           status.ID     `placeholder:"ID" help:"The user whom the user scope acts as."`
	TTL            time.Duration `name:"ttl" default:"${ttl}" help:"How long it lasts."`
	MaxConnections int           `default:"${max_connections}" help:"Its open streams, across nodes. 0 is no cap."`
	MaxPercent     float64       `default:"${max_percent}" help:"Its largest sample, unless it has the firehose scope. 0 is no cap."`
	MaxRate        float64       `default:"0" help:"Statuses a second on each of its streams. 0 is no cap."`
}

func (c *tokenCreateCommand) Run(ctx context.Context, token *tokenCommand) error {
	for i, scope := range c.Scope {
		c.Scope[i] = strings.TrimSpace(scope)
	}
	return token.withAuthority(ctx, func(authority *auth.Authority) error {
		signed, _, err := authority.Create(ctx, auth.Spec{
			Name: c.Name, Scopes: c.Scope, TTL: c.TTL, User: c.User,
			MaxConnections: c.MaxConnections, MaxPercent: c.MaxPercent, MaxRate: c.MaxRate,
		})
		if err == nil {
			_, err = fmt.Println(signed)
		}
		return err
	})
}

type tokenListCommand struct{}

func (*tokenListCommand) Run(ctx context.Context, token *tokenCommand) error {
	return token.withAuthority(ctx, func(authority *auth.Authority) error {
		tokens, err := authority.List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tSCOPES\tEXPIRES\tCONNECTIONS\tPERCENT\tRATE\tUSER")
		for _, t := range tokens {
			if auth.Allows(&t, auth.Firehose) {
				t.MaxPercent = 0 // That scope lifts the cap.
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", t.Name, strings.Join(t.Scopes, ","), t.ExpiresAt.Format(time.RFC3339),
				capText(float64(t.MaxConnections)), capText(t.MaxPercent), capText(t.MaxRate), cmp.Or(t.User, "-"))
		}
		return table.Flush()
	})
}

func capText(limit float64) string {
	if limit == 0 {
		return "any"
	}
	return fmt.Sprint(limit)
}

type tokenRevokeCommand struct {
	Name string `arg:"" help:"The token's name."`
}

func (c *tokenRevokeCommand) Run(ctx context.Context, token *tokenCommand) error {
	return token.withAuthority(ctx, func(authority *auth.Authority) error { return authority.Revoke(ctx, c.Name) })
}
