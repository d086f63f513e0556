package system

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/host"
)

// FirehoseServer is our own system, driven as a user would: by its binary and HTTP.
type FirehoseServer struct {
	*site
	token Token
	// reading is the node that has the readers, which is the last process.
	reading netip.AddrPort
	// metrics is that node's, and is valid if Config.Inspect is set.
	metrics netip.AddrPort
}

const ingestTarget = "/v1/ingest"

// Token is a JWT.
type Token string

func startFirehose(ctx context.Context, site *site) (*FirehoseServer, error) {
	if !site.Config.PrivateRedis {
		if err := site.startRedis(ctx); err != nil {
			return nil, err
		}
	}
	f := &FirehoseServer{site: site, reading: site.Address}
	if f.Config.Inspect {
		f.metrics = f.takeAddress()
	}
	if f.Config.Follower {
		f.reading = f.takeAddress()
		if err := f.serve(ctx, f.Address); err != nil {
			return nil, err
		}
	}
	err := f.serve(ctx, f.reading)
	if err == nil {
		f.token, err = f.CreateToken(ctx, "bench", "firehose,publish")
	}
	return f, err
}

func (f *FirehoseServer) serve(ctx context.Context, address netip.AddrPort) error {
	arguments := append([]string{"serve", "--listen", address.String(), f.storageFlag()}, f.Config.Flags...)
	if f.Config.Inspect && address == f.reading {
		arguments = append(arguments, "--metrics-listen", f.metrics.String())
	}
	if f.Config.TLS {
		arguments = append(arguments, "--tls-cert", f.Certificate, "--tls-key", f.Key)
	}
	return f.launch(ctx, command(ctx, f.Config.Firehose, arguments...), answering(Request{Address: address, Target: "/readyz", TLS: f.trust}))
}

func (f *FirehoseServer) storageFlag() string {
	if f.Config.PrivateRedis {
		return "--data=" + filepath.Join(f.Dir, "data")
	}
	return "--redis=redis://" + f.Redis.String()
}

// CreateToken issues a token that has no cap on connections.
func (f *FirehoseServer) CreateToken(ctx context.Context, name, scopes string) (Token, error) {
	create := command(ctx, f.Config.Firehose,
		"token", "create", f.storageFlag(), "--name", name, "--scope", scopes, "--max-connections", "0")
	var complaint bytes.Buffer
	create.Stderr = &complaint
	token, err := create.Output()
	if err != nil {
		return "", unexpected("firehose token create: "+err.Error(), complaint.Bytes())
	}
	return Token(bytes.TrimSpace(token)), nil
}

func (f *FirehoseServer) request(token Token, target, header string) Request {
	return f.to(target, "Authorization: Bearer "+string(token)+"\r\n"+header)
}

func (f *FirehoseServer) stream(target, header string) Request {
	request := f.request(f.token, target, header)
	request.Address = f.reading
	return request
}

// ReadingUsage covers only the node that has the readers.
func (f *FirehoseServer) ReadingUsage() (host.Usage, error) {
	return host.UsageOf(f.processes[len(f.processes)-1:])
}

// Events returns the request for a stream as SSE.
func (f *FirehoseServer) Events(target string) Request { return f.stream(target, acceptSSE) }

// Lines returns the request for a stream as JSON lines.
func (f *FirehoseServer) Lines(target string) Request { return f.stream(target, "") }

// Subscribe implements Server.
func (f *FirehoseServer) Subscribe(keyword string) Request {
	if keyword == "" {
		return f.Events("/1.1/statuses/firehose.json")
	}
	return f.Events("/1.1/statuses/filter.json?track=" + url.QueryEscape(keyword))
}

// Resume implements Resumer.
func (f *FirehoseServer) Resume(ctx context.Context) (Request, error) {
	cursor, err := f.Head(ctx)
	request := f.Subscribe("")
	request.Header += "Last-Event-ID: " + cursor + "\r\n"
	return request, err
}

// Greeting implements Resumer.
func (*FirehoseServer) Greeting() string { return `"checkpoint":` }

// Publisher implements Server.
func (f *FirehoseServer) Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	conn, err := dial(ctx, f.Address, f.trust)
	return &ingester{conn: conn, request: f.request(f.token, ingestTarget, ""), statuses: statuses}, err
}

type ingester struct {
	conn     *connection
	request  Request
	statuses *corpus.Corpus
	body     []byte
}

func (p *ingester) Publish(first, end int) error {
	p.body = p.body[:0]
	want := receipt{Accepted: end - first}
	for seq := first; seq < end; seq++ {
		p.body = append(p.statuses.Append(p.body, seq), '\n')
		if p.statuses.DeleteFollows(seq) {
			p.body = append(p.statuses.AppendFollowingDelete(p.body, seq), '\n')
			want.Deleted++
		}
	}
	reply, err := p.conn.exchange(http.MethodPost, p.request, p.body)
	if err != nil {
		return err
	}
	return want.check(reply)
}

// receipt is what ingest should say that it took.
type receipt struct{ Accepted, Deleted int }

func (want receipt) check(reply []byte) error {
	var got receipt
	if json.Unmarshal(reply, &got) != nil || got != want {
		return unexpected(fmt.Sprintf("ingest did not take all of %d statuses and %d deletes", want.Accepted, want.Deleted), reply)
	}
	return nil
}
