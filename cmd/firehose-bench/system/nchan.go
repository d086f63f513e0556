package system

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/loopback"
)

const (
	installNchan = "install it with `apt install nginx-light libnginx-mod-nchan`"
	nchanPublish = "/pub?channels="
)

var nginxModulesPath = regexp.MustCompile(`--modules-path=(\S+)`)

func (c Config) nchanModule(ctx context.Context) (string, error) {
	path := c.NchanModule
	if path == "" {
		nginx, _ := loopback.Find(c.Nginx)
		build, _ := exec.CommandContext(ctx, nginx, "-V").CombinedOutput() // Without output, the module is not found.
		if match := nginxModulesPath.FindSubmatch(build); match != nil {
			path = filepath.Join(string(match[1]), "ngx_nchan_module.so")
		}
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("nginx's Nchan module was not found: %s, or give --nchan-module", installNchan)
	}
	return filepath.Abs(path)
}

type nchan struct{ *site }

func startNchan(ctx context.Context, site *site, withRedis bool) (n nchan, err error) {
	n = nchan{site}
	if n.Config.NchanModule, err = n.Config.nchanModule(ctx); err != nil {
		return n, err
	}
	if withRedis {
		if err := n.startRedis(ctx); err != nil {
			return n, err
		}
	}
	n.Address = loopback.FreeAddress()
	return n, n.launchPeer(ctx, "nginx.conf", &loopback.Process{
		Program: n.Config.Nginx, Args: []string{"-p", n.Dir, "-c", "nginx.conf", "-e", "stderr"},
		// Only a publication shows that the worker has reached its store.
		Ready: func(ctx context.Context) error {
			_, err := call(ctx, http.MethodPost, n.to(nchanPublish+"ready", ""), []byte("ready"))
			return err
		},
	})
}

func (n nchan) Subscribe(keyword string) Request {
	return n.to("/sub?channel="+cmp.Or(keyword, everyStatus), acceptSSE)
}

func (n nchan) Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	if len(statuses.Keywords(0)) > 0 {
		return n.router(ctx, statuses)
	}
	conn, err := dial(ctx, n.Address, n.trust)
	if err != nil {
		return nil, err
	}
	if _, err := conn.exchange(http.MethodGet, n.to(nchanPublish+everyStatus, upgradeToWebSocket), nil); err != nil {
		return nil, err
	}
	// Nchan answers every message. Reading ends when ctx closes the connection.
	go func() {
		for answers := make([]byte, answerBytes); ; time.Sleep(answerPause) {
			if _, err := conn.replies.Read(answers); err != nil {
				return
			}
		}
	}()
	return &nchanSocket{conn: conn, statuses: statuses}, nil
}

const (
	upgradeToWebSocket = "Connection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ZmlyZWhvc2UtYmVuY2gtMQ==\r\n"

	// Answers are discarded in bulk, since waking for each would slow the generator.
	answerBytes = 1 << 20
	answerPause = 2 * time.Millisecond
)

// statusFrame heads a final text frame with a 16-bit length and a mask of zeros.
var statusFrame = []byte{0x81, 0x80 | 126, corpus.StatusBytes >> 8, corpus.StatusBytes & 0xff, 0, 0, 0, 0}

// nchanSocket publishes over a WebSocket, Nchan's fastest way to one channel. It
// frames messages itself, to send a batch in one write: with a library's write for
// each message, the generator would be the limit.
type nchanSocket struct {
	conn     *connection
	statuses *corpus.Corpus
}

func (p *nchanSocket) Publish(first, end int) error {
	for seq := first; seq < end; seq++ {
		p.conn.queued = p.statuses.Append(append(p.conn.queued, statusFrame...), seq)
	}
	return p.conn.flush()
}

// nchanRouter publishes by pipelined HTTP. A WebSocket is tied to its channels,
// while one request can name all the channels of a status.
type nchanRouter struct {
	nchan
	conns        []*connection
	statuses     *corpus.Corpus
	target, body []byte
}

// nchanRedisConnections lets round trips to Redis overlap, since nginx takes a
// connection's requests one by one. It gives up order. The memory store never
// waits, so it keeps one connection and its order.
const nchanRedisConnections = 50

func (n nchan) router(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	router := &nchanRouter{nchan: n, statuses: statuses, conns: make([]*connection, 1)}
	if n.Store != nil {
		router.conns = make([]*connection, nchanRedisConnections)
	}
	for i := range router.conns {
		var err error
		if router.conns[i], err = dial(ctx, n.Address, n.trust); err != nil {
			return nil, err
		}
	}
	return router, nil
}

func (p *nchanRouter) Publish(first, end int) error {
	for seq := first; seq < end; seq++ {
		p.target = appendChannels(append(p.target[:0], nchanPublish...), p.statuses.Keywords(seq), ",")
		p.body = p.statuses.Append(p.body[:0], seq)
		p.conns[seq%len(p.conns)].queue(http.MethodPost, Request{Address: p.Address, Target: string(p.target)}, p.body)
	}
	for _, conn := range p.conns {
		if err := conn.flush(); err != nil {
			return err
		}
	}
	for seq := first; seq < end; seq++ {
		if _, err := p.conns[seq%len(p.conns)].receive(); err != nil {
			return err
		}
	}
	return nil
}
