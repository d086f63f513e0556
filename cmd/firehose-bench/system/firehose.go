package system

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"

	"firehose/cmd/firehose-bench/corpus"
)

// FirehoseServer is our own system, driven as a user would: by its binary and HTTP.
type FirehoseServer struct {
	*site
	token Token
	// metrics is valid if Config.Inspect is set.
	metrics netip.AddrPort
}

// Token is a JWT.
type Token string

func startFirehose(ctx context.Context, site *site) (*FirehoseServer, error) {
	if err := site.startRedis(ctx); err != nil {
		return nil, err
	}
	f := &FirehoseServer{site: site}
	arguments := append([]string{"serve", "--listen", f.Address.String(), "--redis", f.redisURL()}, f.Config.Flags...)
	if f.Config.Inspect {
		f.metrics = f.takeAddress()
		arguments = append(arguments, "--metrics-listen", f.metrics.String())
	}
	ready := answering(Request{Address: f.Address, Target: "/readyz"})
	err := f.launch(ctx, command(ctx, f.Config.Firehose, arguments...), ready)
	if err == nil {
		f.token, err = f.CreateToken(ctx, "bench", "firehose,publish")
	}
	return f, err
}

func (f *FirehoseServer) redisURL() string { return "redis://" + f.Redis.String() }

// CreateToken issues a token that has no cap on connections.
func (f *FirehoseServer) CreateToken(ctx context.Context, name, scopes string) (Token, error) {
	create := command(ctx, f.Config.Firehose,
		"token", "create", "--redis", f.redisURL(), "--name", name, "--scope", scopes, "--max-connections", "0")
	var complaint bytes.Buffer
	create.Stderr = &complaint
	token, err := create.Output()
	if err != nil {
		return "", unexpected("firehose token create: "+err.Error(), complaint.Bytes())
	}
	return Token(bytes.TrimSpace(token)), nil
}

func (f *FirehoseServer) request(token Token, target, header string) Request {
	return Request{f.Address, target, "Authorization: Bearer " + string(token) + "\r\n" + header}
}

// Subscribe implements Server.
func (f *FirehoseServer) Subscribe(keyword string) Request {
	if keyword == "" {
		return f.request(f.token, "/1.1/statuses/firehose.json", acceptSSE)
	}
	return f.request(f.token, "/1.1/statuses/filter.json?track="+url.QueryEscape(keyword), acceptSSE)
}

// Publisher implements Server.
func (f *FirehoseServer) Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	conn, err := dial(ctx, f.Address)
	return &ingester{conn: conn, request: f.request(f.token, "/v1/ingest", ""), statuses: statuses}, err
}

type ingester struct {
	conn     *connection
	request  Request
	statuses *corpus.Corpus
	body     []byte
}

func (p *ingester) Publish(first, end int) error {
	p.body = p.body[:0]
	for seq := first; seq < end; seq++ {
		p.body = append(p.statuses.Append(p.body, seq), '\n')
	}
	reply, err := p.conn.exchange(http.MethodPost, p.request, p.body)
	if err != nil {
		return err
	}
	var summary struct{ Accepted int }
	if json.Unmarshal(reply, &summary) != nil || summary.Accepted != end-first {
		return unexpected(fmt.Sprintf("ingest did not accept all %d statuses", end-first), reply)
	}
	return nil
}
