package rig

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Node is a firehose server.
type Node struct {
	Process
	Address string
	metrics string
}

// Node starts a server with some flags, and waits until it is ready.
func (r *Rig) Node(ctx context.Context, flags ...string) (*Node, error) {
	dir, err := r.home("node")
	if err != nil {
		return nil, err
	}
	node := &Node{Address: address(freePort()), metrics: address(freePort())}
	node.Process = Process{
		dir: dir, program: r.binary, ready: node.Ready,
		args: append([]string{"serve", "--listen", node.Address, "--metrics-listen", node.metrics}, flags...),
	}
	return node, r.launch(ctx, &node.Process)
}

// Firehose runs a command of the binary to its end. It returns what that printed, and its complaint in the error.
func (r *Rig) Firehose(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var complaint bytes.Buffer
	command := isolated(ctx, r.binary, args...)
	command.Dir, command.Stderr = r.Dir, &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("firehose %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}

// Ready reports whether /readyz answers 200.
func (n *Node) Ready(ctx context.Context) bool {
	_, err := get(ctx, n.Address, "/readyz")
	return err == nil
}

// Metrics are a node's series, by their names and labels as written.
type Metrics map[string]float64

// Metrics scrapes the node.
func (n *Node) Metrics(ctx context.Context) (Metrics, error) {
	page, err := get(ctx, n.metrics, "/metrics")
	metrics := make(Metrics)
	for line := range strings.Lines(page) {
		if fields := strings.Fields(line); len(fields) == 2 {
			metrics[fields[0]], _ = strconv.ParseFloat(fields[1], 64)
		}
	}
	return metrics, err
}

// Collect has the node collect its garbage, so that its heap then shows what it holds.
func (n *Node) Collect(ctx context.Context) error {
	_, err := get(ctx, n.metrics, "/debug/pprof/heap?gc=1")
	return err
}

var prober = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func get(ctx context.Context, host, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+path, nil)
	if err != nil {
		return "", err
	}
	response, err := prober.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s", path, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
