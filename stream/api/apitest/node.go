// Package apitest runs real nodes for tests, and talks to them over real HTTP.
package apitest

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/storage/redistest"
	"firehose/storage/social"
	"firehose/storage/status"
	"firehose/stream"
	"firehose/stream/api"
	"firehose/stream/client"
)

// Node is a running server with a token that may do everything.
type Node struct {
	Caller
	Redis     *redistest.Server
	Authority *auth.Authority
	// Stop shuts the node down gracefully. The test's end does too.
	Stop func()

	log *logBuffer
}

// Option changes a node's settings.
type Option func(*api.Options)

// TLS serves HTTPS and HTTP/2.
func TLS(options *api.Options) { options.TLS = &tls.Config{Certificates: testTLS().certificates} }

type testCertificate struct {
	certificates []tls.Certificate
	trust        *tls.Config
}

// testTLS borrows httptest's certificate for 127.0.0.1.
var testTLS = sync.OnceValue(func() testCertificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return testCertificate{server.TLS.Certificates, server.Client().Transport.(*http.Transport).TLSClientConfig}
})

func defaults() api.Options {
	return api.Options{
		Shards:    1,
		Listen:    "127.0.0.1:0",
		Retention: storage.Retention{Age: time.Hour, Bytes: 1 << 30, DeleteAge: time.Hour, Deletes: 1e7},
		Streams:   stream.Options{Heartbeat: 10 * time.Second, StallTimeout: 10 * time.Minute, RingBytes: 64 << 20},
		Social:    social.Options{FanoutLimit: 10000, MaxFollowing: 100000, TagBytes: 32 << 20},
		Limits: api.Limits{
			Status:      status.Limits{Bytes: 256 << 10, Nesting: 64},
			Filters:     filters.Limits{Phrases: 10000, Users: 100000, Boxes: 1000, RuleLength: 2048, Nesting: 64},
			IngestBytes: 64 << 20, FilterBytes: 4 << 20, Rules: 25000,
		},
	}
}

// Start runs a node on a Redis of its own.
func Start(t testing.TB, options ...Option) *Node {
	t.Helper()
	return StartOn(t, redistest.Start(t), options...)
}

// StartOn runs one more node on a Redis.
func StartOn(t testing.TB, redis *redistest.Server, changes ...Option) *Node {
	t.Helper()
	options := defaults()
	for _, change := range changes {
		change(&options)
	}
	node := &Node{Redis: redis, log: new(logBuffer)}
	store, err := storage.Open(t.Context(), redis.URL(), storage.Options{})
	must(t, err)
	node.Authority, err = auth.NewAuthority(store, options.JWTSecret)
	must(t, err)
	server, err := api.New(t.Context(), store, options, slog.New(slog.NewTextHandler(node.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	must(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx) }()
	transport := &http.Transport{TLSClientConfig: testTLS().trust.Clone(), ForceAttemptHTTP2: true, DisableCompression: true}
	node.Stop = sync.OnceFunc(func() {
		transport.CloseIdleConnections()
		cancel()
		must(t, <-served)
		must(t, store.Close())
	})
	t.Cleanup(func() {
		node.Stop()
		if transport.CloseIdleConnections(); t.Failed() {
			logs := node.Logs()
			t.Log("the node's log ends:\n" + logs[max(0, len(logs)-2000):])
		}
	})
	node.Caller = Caller{T: t, URL: server.URL(), HTTP: &http.Client{Transport: transport}}
	node.Caller = node.With(auth.Spec{Scopes: []string{"firehose", "publish", "admin"}})
	return node
}

// HTTP1 returns the node's caller with a client that does not offer HTTP/2.
func (n *Node) HTTP1() Caller {
	caller := n.Caller
	caller.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: testTLS().trust.Clone(), DisableCompression: true, DisableKeepAlives: true}}
	return caller
}

// With returns a caller with a new token. The spec needs no name or TTL.
func (n *Node) With(spec auth.Spec) Caller {
	n.T.Helper()
	if spec.Name == "" {
		spec.Name = rand.Text()
	}
	if spec.TTL == 0 {
		spec.TTL = time.Hour
	}
	signed, _, err := n.Authority.Create(context.Background(), spec)
	must(n.T, err)
	return n.As(signed)
}

// Logs returns all that the node has logged.
func (n *Node) Logs() string {
	n.log.mu.Lock()
	defer n.log.mu.Unlock()
	return n.log.text.String()
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Caller sends requests to a server with one token.
type Caller struct {
	T     testing.TB
	URL   string
	HTTP  *http.Client
	Token string
}

// As returns the caller with another token, or none.
func (c Caller) As(token string) Caller {
	c.Token = token
	return c
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request. headers are names and values in turn.
func (c Caller) Send(method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.HTTP.Do(request)
}

// Do makes a request and reads its whole response.
func (c Caller) Do(method, path, body string, headers ...string) Reply {
	c.T.Helper()
	response, err := c.Send(method, path, body, headers...)
	must(c.T, err)
	defer response.Body.Close()
	defer time.AfterFunc(redistest.Patience, func() { _ = response.Body.Close() }).Stop()
	text, err := io.ReadAll(response.Body)
	must(c.T, err)
	return Reply{response.StatusCode, response.Header, string(text)}
}

// Ingest publishes lines, all of which must be good.
func (c Caller) Ingest(lines ...string) client.Receipt {
	c.T.Helper()
	reply := c.Do(http.MethodPost, "/v1/ingest", strings.Join(lines, "\n"))
	if reply.Status != http.StatusOK {
		c.T.Fatalf("ingest answered %d: %s", reply.Status, reply.Body)
	}
	return Decode[client.Receipt](c.T, reply.Body)
}

// Refused checks that a reply is a problem document with a status and a code, and returns its detail.
func (c Caller) Refused(reply Reply, status int, code string) string {
	c.T.Helper()
	if reply.Status != status || reply.Header.Get("Content-Type") != "application/problem+json" {
		c.T.Fatalf("got %d as %s, want a %d problem: %.500s", reply.Status, reply.Header.Get("Content-Type"), status, reply.Body)
	}
	problem := Decode[client.Problem](c.T, reply.Body)
	if problem.Status != status || problem.Code != code || problem.Detail == "" {
		c.T.Fatalf("want code %s with a detail: %.500s", code, reply.Body)
	}
	return problem.Detail
}

// Decode reads JSON that must fit T.
func Decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %.500s", err, text)
	}
	return value
}

// Status returns the line of a status by user 7.
func Status(id int, text string) string { return StatusBy(7, id, text) }

// StatusBy returns the line of a status.
func StatusBy(user, id int, text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"id_str":"%d","text":%s,"user":{"id_str":"%d"}}`, id, quoted, user)
}

// Embed returns a status's line with another as its member, such as retweeted_status.
func Embed(line, member, embedded string) string {
	return fmt.Sprintf(`%s,%q:%s}`, line[:len(line)-1], member, embedded)
}

// Delete returns the line that deletes a status by user 7.
func Delete(id int) string {
	return fmt.Sprintf(`{"delete":{"status":{"id_str":"%d","user_id_str":"7"}}}`, id)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
