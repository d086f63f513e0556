package system

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/loopback"
)

// FirehoseServer is our own system, driven as a user would: by its binary and HTTP.
type FirehoseServer struct {
	*site
	// Reading is the node that has the readers.
	Reading *loopback.Node
	token   Token
}

// FirehoseTarget is the stream of all statuses.
const FirehoseTarget = "/1.1/statuses/firehose.json"

// FilterTarget lacks only a query.
const FilterTarget = "/1.1/statuses/filter.json?"

// Token is a JWT.
type Token string

func startFirehose(ctx context.Context, site *site) (*FirehoseServer, error) {
	f := &FirehoseServer{site: site}
	if !f.Config.PrivateRedis {
		if err := f.startRedis(ctx); err != nil {
			return nil, err
		}
	}
	err := f.addNode(ctx)
	if err != nil {
		return nil, err
	}
	if f.Address = f.Reading.Address; f.Config.Follower {
		if err := f.addNode(ctx); err != nil {
			return nil, err
		}
	}
	f.token, err = f.CreateToken(ctx, "bench", "firehose,publish")
	return f, err
}

func (f *FirehoseServer) addNode(ctx context.Context) (err error) {
	if f.Reading, err = f.Node(ctx, f.Certificate, append([]string{f.storageFlag()}, f.Config.Flags...)...); err == nil {
		f.processes = append(f.processes, &f.Reading.Process)
	}
	return err
}

func (f *FirehoseServer) storageFlag() string {
	if f.Config.PrivateRedis {
		return "--data=" + filepath.Join(f.Dir, "data")
	}
	return "--redis=redis://" + f.Store.Address.String()
}

// CreateToken issues a token that has no cap on connections.
func (f *FirehoseServer) CreateToken(ctx context.Context, name, scopes string) (Token, error) {
	token, err := f.Site.CreateToken(ctx, name, scopes, f.storageFlag())
	return Token(token), err
}

// Client runs a command that talks to the server, such as publish, and returns its summary.
func (f *FirehoseServer) Client(ctx context.Context, args ...string) (string, error) {
	return f.Run(ctx, append(args, "--url", "http://"+f.Address.String(), "--token", string(f.token), "--retry-for", "10s")...)
}

func (f *FirehoseServer) request(token Token, target, header string) Request {
	return f.to(target, "Authorization: Bearer "+string(token)+"\r\n"+header)
}

func (f *FirehoseServer) stream(target, header string) Request {
	request := f.request(f.token, target, header)
	request.Address = f.Reading.Address
	return request
}

// Events returns the request for a stream as SSE.
func (f *FirehoseServer) Events(target string) Request { return f.stream(target, acceptSSE) }

// Lines returns the request for a stream as JSON lines.
func (f *FirehoseServer) Lines(target string) Request { return f.stream(target, "") }

// Subscribe implements Server.
func (f *FirehoseServer) Subscribe(keyword string) Request {
	if keyword == "" {
		return f.Events(FirehoseTarget)
	}
	return f.Events(FilterTarget + "track=" + url.QueryEscape(keyword))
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
	return &ingester{conn: conn, request: f.ingestRequest(), statuses: statuses}, err
}

func (f *FirehoseServer) ingestRequest() Request { return f.request(f.token, "/v1/ingest", "") }

// Ingest sends lines on a connection of their own, and checks that all were taken.
func (f *FirehoseServer) Ingest(ctx context.Context, lines []byte, want Receipt) error {
	reply, err := call(ctx, http.MethodPost, f.ingestRequest(), lines)
	if err != nil {
		return err
	}
	return want.check(reply)
}

type ingester struct {
	conn     *connection
	request  Request
	statuses *corpus.Corpus
	body     []byte
}

func (p *ingester) Publish(first, end int) error {
	p.body = p.body[:0]
	want := Receipt{Accepted: end - first}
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

// Receipt is what ingest should say that it took.
type Receipt struct{ Accepted, Deleted int }

func (want Receipt) check(reply []byte) error {
	var got Receipt
	if json.Unmarshal(reply, &got) != nil || got != want {
		return unexpected(fmt.Sprintf("ingest did not take all of %d statuses and %d deletes", want.Accepted, want.Deleted), reply)
	}
	return nil
}
