package loopback

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"
)

// Node is a firehose server.
type Node struct {
	Process
	Address netip.AddrPort
	metrics string
}

// Node starts a server with some flags, and waits until it is ready. It speaks TLS unless secure is nil.
func (s *Site) Node(ctx context.Context, secure *Certificate, flags ...string) (*Node, error) {
	dir, err := s.Home("node")
	if err != nil {
		return nil, err
	}
	address, metrics := FreeAddress(), FreeAddress().String()
	args, ready := []string{"serve", "--listen", address.String(), "--metrics-listen", metrics}, Answering("http://"+address.String(), nil)
	if secure != nil {
		args, ready = append(args, "--tls-cert", secure.File, "--tls-key", secure.KeyFile), Answering("https://"+address.String(), secure.Trust)
	}
	node := &Node{Process{Dir: dir, Program: s.Firehose, Args: append(args, flags...), Ready: ready}, address, "http://" + metrics}
	return node, s.Launch(ctx, &node.Process)
}

// Answering is a check that /readyz answers 200.
func Answering(origin string, trust *tls.Config) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := get(ctx, origin+"/readyz", trust)
		return err
	}
}

// Run runs a command of firehose to its end, and returns what that printed.
func (s *Site) Run(ctx context.Context, args ...string) (string, error) {
	command, err := isolated(ctx, s.Dir, s.Firehose, args, nil)
	if err != nil {
		return "", err
	}
	var printed, complaint bytes.Buffer
	command.Stdout, command.Stderr = &printed, &complaint
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("firehose %s: %w: %.*s", args[0], err, maxQuotedBytes, bytes.TrimSpace(complaint.Bytes()))
	}
	return printed.String(), nil
}

// CreateToken issues a token that has no cap on connections, in the storage that some flags name.
func (s *Site) CreateToken(ctx context.Context, name, scopes string, storage ...string) (string, error) {
	token, err := s.Run(ctx, append([]string{"token", "create", "--name", name, "--scope", scopes, "--max-connections", "0"}, storage...)...)
	return strings.TrimSpace(token), err
}

// Metric scrapes the node for a series, by its name and labels as written.
func (n *Node) Metric(ctx context.Context, series string) (float64, error) {
	page, err := get(ctx, n.metrics+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(page)) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("the node has no metric %s", series)
}

// LiveHeap collects the node's garbage, and returns the bytes that remain.
func (n *Node) LiveHeap(ctx context.Context) (float64, error) {
	// What a sync.Pool holds survives one collection.
	for range 2 {
		if _, err := get(ctx, n.metrics+"/debug/pprof/heap?gc=1", nil); err != nil {
			return 0, err
		}
	}
	return n.Metric(ctx, "go_memstats_heap_alloc_bytes")
}

// SaveProfile records the node's CPU profile for a duration, rounded up to seconds.
func (n *Node) SaveProfile(ctx context.Context, path string, duration time.Duration) error {
	profile, err := get(ctx, fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", n.metrics, math.Ceil(duration.Seconds())), nil)
	if err != nil {
		return err
	}
	return os.WriteFile(path, profile, 0o644)
}

func get(ctx context.Context, url string, trust *tls.Config) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: Patience, Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
