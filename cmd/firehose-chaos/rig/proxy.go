package rig

import (
	"context"
	"fmt"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"firehose/cmd/firehose-bench/loopback"
)

// Proxy is a toxiproxy in front of a Redis.
type Proxy struct {
	URL   string
	proxy *toxiproxy.Proxy
}

// Toxic is a toxiproxy toxic's type and attributes, in JSON.
type Toxic struct{ Type, Attributes string }

// Proxy starts one that does no harm yet.
func (r *Rig) Proxy(server *Redis) (*Proxy, error) {
	listen := loopback.FreeAddress().String()
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "redis", listen, server.Address.String())
	r.OnClose(proxy.Stop)
	return &Proxy{URL: "redis://" + login + listen, proxy: proxy}, proxy.Start()
}

// Spoil applies a toxic to Redis's replies. Requests still arrive, so Redis does work that nobody hears of.
func (p *Proxy) Spoil(toxic Toxic) error {
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(
		fmt.Sprintf(`{"type":%q,"stream":"downstream","attributes":%s}`, toxic.Type, toxic.Attributes)))
	return err
}

// Heal removes the toxics.
func (p *Proxy) Heal(ctx context.Context) { p.proxy.Toxics.ResetToxics(ctx) }
