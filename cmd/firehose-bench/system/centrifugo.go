package system

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/golang-jwt/jwt/v5"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/loopback"
)

type centrifugo struct {
	*site
	// token is empty unless the setup is Resumable.
	token string
}

// centrifugoKey is the API key and the signing key in centrifugo.json.tmpl.
const centrifugoKey = "bench"

func startCentrifugo(ctx context.Context, site *site) (c centrifugo, err error) {
	c.site = site
	if c.Config.Resumable {
		c.token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{Subject: "bench"}).SignedString([]byte(centrifugoKey))
		if err != nil {
			return c, err
		}
	}
	if err := c.startRedis(ctx); err != nil {
		return c, err
	}
	c.Address = loopback.FreeAddress()
	return c, c.launchPeer(ctx, "centrifugo.json", &loopback.Process{
		Program: c.Config.Centrifugo, Args: []string{"--config", "centrifugo.json"}, Ready: loopback.Listening(c.Address),
		// Collecting less often is worth much throughput to it.
		Env: []string{"GOGC=400"},
	})
}

func (c centrifugo) Subscribe(keyword string) Request {
	return c.subscribe(cmp.Or(keyword, everyStatus), "{}")
}

func (c centrifugo) Resume(context.Context) (Request, error) {
	return c.subscribe(everyStatus, `{"recover":true,"offset":0}`), nil
}

func (centrifugo) Greeting() string { return `"recoverable":true` }

func (c centrifugo) subscribe(channel, options string) Request {
	connect := `{"token":"` + c.token + `","subs":{"` + channel + `":` + options + `}}`
	return c.to("/connection/uni_sse?cf_connect="+url.QueryEscape(connect), acceptSSE)
}

func (c centrifugo) Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	conn, err := dial(ctx, c.Address, c.trust)
	request := c.to("/api/batch", "X-API-Key: "+centrifugoKey+"\r\n"+contentJSON)
	return &centrifugoBatcher{conn: conn, request: request, statuses: statuses}, err
}

// centrifugoBatcher uses parallel batches: Centrifugo's fastest mode, which gives up order.
type centrifugoBatcher struct {
	conn     *connection
	request  Request
	statuses *corpus.Corpus
	body     []byte
}

func (p *centrifugoBatcher) Publish(first, end int) error {
	p.body = append(p.body[:0], `{"parallel":true,"commands":[`...)
	for seq := first; seq < end; seq++ {
		if seq > first {
			p.body = append(p.body, ',')
		}
		// A broadcast carries the status once for all its channels.
		keywords := p.statuses.Keywords(seq)
		before, after := `{"publish":{"channel":"`, `","data":`
		if len(keywords) > 1 {
			before, after = `{"broadcast":{"channels":["`, `"],"data":`
		}
		p.body = append(appendChannels(append(p.body, before...), keywords, `","`), after...)
		p.body = append(p.statuses.Append(p.body, seq), "}}"...)
		if p.statuses.DeleteFollows(seq) {
			p.body = append(p.body, `,{"publish":{"channel":"`+everyStatus+`","data":`...)
			p.body = append(p.statuses.AppendFollowingDelete(p.body, seq), "}}"...)
		}
	}
	p.body = append(p.body, "]}"...)
	reply, err := p.conn.exchange(http.MethodPost, p.request, p.body)
	if at := bytes.Index(reply, []byte(`"error"`)); at >= 0 {
		return unexpected("a command was refused", reply[at:])
	}
	return err
}
