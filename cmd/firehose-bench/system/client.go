package system

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Transport is how a stream travels, beyond the TLS that its Request may have.
type Transport struct{ Gzip, HTTP2 bool }

// Open requests a stream through net/http, on a connection of its own, and returns
// its unpacked body. A server that does not use the transport is an error.
func (r Request) Open(ctx context.Context, via Transport) (io.ReadCloser, error) {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+r.Address.String()+r.Target, nil)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(r.Header) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		request.Header.Set(name, value)
	}
	if via.Gzip {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	transport := &http.Transport{TLSClientConfig: r.TLS.Clone(), ForceAttemptHTTP2: via.HTTP2, DisableCompression: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := &streamBody{Reader: response.Body, packed: response.Body, transport: transport}
	got := Transport{Gzip: response.Header.Get("Content-Encoding") == "gzip", HTTP2: response.ProtoMajor == 2}
	if response.StatusCode != http.StatusOK || got != via {
		err = fmt.Errorf("a stream was answered %s with %+v, not 200 with %+v", response.Status, got, via)
	} else if via.Gzip {
		body.Reader, err = gzip.NewReader(response.Body)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return body, nil
}

type streamBody struct {
	io.Reader
	packed    io.Closer
	transport *http.Transport
}

func (b *streamBody) Close() error {
	defer b.transport.CloseIdleConnections()
	return b.packed.Close()
}
