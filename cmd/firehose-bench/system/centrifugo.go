package system

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"

	"firehose/cmd/firehose-bench/corpus"
)

type centrifugo struct{ *site }

func startCentrifugo(ctx context.Context, site *site) (centrifugo, error) {
	c := centrifugo{site}
	if err := c.startRedis(ctx); err != nil {
		return c, err
	}
	config, err := c.writeConfig("centrifugo.json")
	if err != nil {
		return c, err
	}
	server := command(ctx, c.Config.Centrifugo, "--config", config)
	// Collecting less often is worth much throughput to it.
	server.Env = append(server.Env, "GOGC=400")
	return c, c.launch(ctx, server, listening(c.Address))
}

func (c centrifugo) Subscribe(keyword string) Request {
	connect := `{"subs":{"` + cmp.Or(keyword, everyStatus) + `":{}}}`
	return c.to("/connection/uni_sse?cf_connect="+url.QueryEscape(connect), acceptSSE)
}

func (c centrifugo) Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error) {
	conn, err := dial(ctx, c.Address, c.trust)
	request := c.to("/api/batch", "X-API-Key: bench\r\n"+contentJSON)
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
