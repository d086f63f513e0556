package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Connection is an open stream, on any node.
type Connection struct {
	ID          string    `json:"id"`
	Node        string    `json:"node"`
	Token       string    `json:"token"`
	Route       string    `json:"route"`
	Remote      string    `json:"remote"`
	ConnectedAt time.Time `json:"connected_at"`
	Lag
}

// Lag is how far a stream is behind its node's head.
type Lag struct {
	Events uint64 `json:"lag_events"`
	Millis int64  `json:"lag_ms"`
}

// Errors of the connection records.
var (
	ErrTooManyConnections = errors.New("the token is at its connection cap: close one of its streams, or add replace=true to displace the oldest")
	ErrNoConnection       = errors.New("no connection has that id")
)

const (
	connectionsKey = prefix + "connections"
	// maxClaims connections are recorded by one script.
	maxClaims = 100
)

var connectionsScript = NewScript(sources, "connections.lua")

// Node is one server's lease on its connection records.
type Node struct {
	store  *Store
	id     string
	count  atomic.Uint64
	claims queue[*claim]
}

// NewNode returns a node with an id of its own. Its lease starts with the first Beat.
func (s *Store) NewNode() *Node { return &Node{store: s, id: strings.ToLower(rand.Text()[:8])} }

// NewConnectionID returns an id for one of the node's connections.
func (n *Node) NewConnectionID() string { return n.id + "-" + strconv.FormatUint(n.count.Add(1), 10) }

// Acquire records a connection if its token is live and under its cap. With
// replace, the token's oldest connection makes room.
func (n *Node) Acquire(ctx context.Context, connection Connection, token Token, replace bool) error {
	own, err := n.newClaim(connection, token, replace)
	if err != nil {
		return err
	}
	err = n.claims.do(ctx, own, n.acquire)
	switch own.verdict {
	case "revoked":
		return ErrNoToken
	case "full":
		return ErrTooManyConnections
	}
	return err
}

// Restore records again a connection that is open, whatever the cap, unless its
// token has gone. It ends with ctx, which the queue would not: the node's beats wait for it.
func (n *Node) Restore(ctx context.Context, connection Connection, token Token) error {
	token.MaxConnections = 0
	own, err := n.newClaim(connection, token, false)
	if err == nil {
		_, err = n.acquire(ctx, []*claim{own})
	}
	return err
}

// claim is one connection's part of the script's arguments, and its answer.
type claim struct {
	args    []any
	verdict string
}

func (n *Node) newClaim(connection Connection, token Token, replace bool) (*claim, error) {
	connection.Node, connection.Token = n.id, token.Name
	record, err := json.Marshal(connection)
	return &claim{args: []any{connection.ID, token.Name, token.ID, token.MaxConnections, replace, connection.ConnectedAt.UnixMicro(), record}}, err
}

func (n *Node) acquire(ctx context.Context, waiting []*claim) (int, error) {
	waiting = waiting[:min(len(waiting), maxClaims)]
	args := []any{"acquire", n.id}
	for _, each := range waiting {
		args = append(args, each.args...)
	}
	answer, err := n.store.Run(ctx, connectionsScript, args...)
	for _, each := range waiting {
		each.verdict = answer.Text()
	}
	return len(waiting), err
}

// Release removes the records of some of the node's connections.
func (n *Node) Release(ctx context.Context, ids []string) error {
	for chunk := range slices.Chunk(ids, scanStep) {
		args := []any{"release", n.id}
		for _, id := range chunk {
			args = append(args, id)
		}
		if _, err := n.store.Run(ctx, connectionsScript, args...); err != nil {
			return err
		}
	}
	return nil
}

// Recorded returns the token's id for each connection that Redis has for this node.
func (n *Node) Recorded(ctx context.Context) (map[string]string, error) {
	return n.store.allFields(ctx, prefix+"node:"+n.id+":connections")
}

// Pulse is what a node learns by renewing its lease.
type Pulse struct {
	// Lapsed means that the lease had run out, so records may be missing.
	Lapsed bool
	// Reaping means that a dead node has records left, and another Beat would help.
	Reaping bool
	// Revision changes whenever a token is revoked.
	Revision string
	// Displaced and Closed are connections that the node must end.
	Displaced, Closed []string
}

// Beat renews the node's lease. lags, unless nil, replaces its report of the streams that are behind.
func (n *Node) Beat(ctx context.Context, lease time.Duration, lags map[string]Lag) (Pulse, error) {
	var report []byte
	if lags != nil {
		report, _ = json.Marshal(lags) // Strings and integers always encode.
	}
	answer, err := n.store.Run(ctx, connectionsScript, "beat", n.id, lease.Milliseconds(), report)
	pulse := Pulse{Lapsed: answer.Text() == "lapsed", Reaping: answer.Text() == "more", Revision: answer.Text()}
	for len(answer) > 0 {
		if id := answer.Text(); answer.Text() == "displaced" {
			pulse.Displaced = append(pulse.Displaced, id)
		} else {
			pulse.Closed = append(pulse.Closed, id)
		}
	}
	return pulse, err
}

// CloseConnection tells a connection's node to end it.
func (s *Store) CloseConnection(ctx context.Context, id string) error {
	answer, err := s.Run(ctx, connectionsScript, "close", "", id)
	if answer.Text() == "missing" {
		return ErrNoConnection
	}
	return err
}

// Connections returns about limit connections of all nodes, and where the
// next page starts. The first page starts at zero, and so does none after the last.
func (s *Store) Connections(ctx context.Context, page uint64, limit int) ([]Connection, uint64, error) {
	pairs, next, err := s.client.HScan(ctx, connectionsKey, page, "", int64(limit)).Result()
	if err != nil {
		return nil, 0, Failure(err)
	}
	connections := []Connection{}
	lags := make(map[string]map[string]Lag)
	for pair := range slices.Chunk(pairs, 2) {
		connection, err := decodeRecord[Connection](pair[1])
		if err == nil && lags[connection.Node] == nil {
			lags[connection.Node], err = s.lagsOf(ctx, connection.Node)
		}
		if err != nil {
			return nil, 0, err
		}
		connection.Lag = lags[connection.Node][connection.ID]
		connections = append(connections, connection)
	}
	slices.SortFunc(connections, func(a, b Connection) int { return a.ConnectedAt.Compare(b.ConnectedAt) })
	return connections, next, nil
}

func (s *Store) lagsOf(ctx context.Context, node string) (map[string]Lag, error) {
	report, err := s.client.Get(ctx, prefix+"node:"+node+":lags").Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return nil, Failure(err)
	}
	return decodeRecord[map[string]Lag](cmp.Or(report, "{}"))
}
