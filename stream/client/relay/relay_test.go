package relay

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"firehose/stream/client"
)

func sourceAt(t *testing.T, scheme, path string, handler http.HandlerFunc) Source {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := ParseURL(strings.Replace(server.URL, "http", scheme, 1) + path)
	if err != nil {
		t.Fatal(err)
	}
	return Source{URL: address}
}

func take(t *testing.T, from Source, count int) (records []string) {
	t.Helper()
	for record, err := range from.Records(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if records = append(records, string(record.JSON)); len(records) == count {
			break
		}
	}
	return records
}

func TestAJetstreamIsResumedAtItsCursor(t *testing.T) {
	from := sourceAt(t, "ws", "/subscribe?wantedDids=did:plc:a&cursor=10", func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Get("wantedDids") != "did:plc:a" || query.Get("wantedCollections") != "app.bsky.feed.post" {
			t.Errorf("asked for %s", r.URL)
		}
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		cursor, _ := strconv.Atoi(r.URL.Query().Get("cursor"))
		for at := cursor; at < cursor+2; at++ {
			_ = socket.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, "{\"time_us\":%d}\n", at))
		}
		_ = socket.Close(websocket.StatusGoingAway, "")
	})
	if got := strings.Join(take(t, from, 4), ""); got != `{"time_us":10}{"time_us":11}{"time_us":11}{"time_us":12}` {
		t.Errorf("got %s", got)
	}
}

func TestServerSentEventsOutliveRefusalsCutsAndStalls(t *testing.T) {
	var connections atomic.Int32
	var stalled atomic.Bool
	from := sourceAt(t, "http", "/api/v1/streaming/public", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer own" {
			t.Errorf("authorized by %q", r.Header.Get("Authorization"))
		}
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		switch {
		case connections.Add(1) == 1:
			w.WriteHeader(http.StatusBadGateway)
		case r.Header.Get("Last-Event-ID") == "":
			fmt.Fprint(w, ":)\nid: 5\nevent: delete\ndata: 1\n\nevent: delete\ndata: 2")
		case !stalled.Load():
			<-r.Context().Done()
		default:
			fmt.Fprint(w, ":thump\nevent: delete\r\ndata: 22\r\n\r\n")
		}
	})
	from.Token, from.StallTimeout = "own", 300*time.Millisecond
	from.OnRetry = func(cause error, _ time.Duration) {
		stalled.CompareAndSwap(false, errors.Is(cause, client.ErrStalled))
	}
	if got := take(t, from, 2); !slices.Equal(got, []string{`{"event":"delete","payload":"1"}`, `{"event":"delete","payload":"22"}`}) {
		t.Errorf("got %q", got)
	}
}

func TestALastingRefusalEndsTheRelayAndShowsNoToken(t *testing.T) {
	for _, c := range []struct {
		scheme string
		status int
		want   string
	}{{"ws", 401, "token of its own"}, {"http", 404, "404"}, {"http", 200, "not server-sent events"}, {"https", 200, "HTTP response to HTTPS"}} {
		var last error
		for _, err := range sourceAt(t, c.scheme, "/?access_token=secret", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) }).Records(t.Context()) {
			last = err
		}
		if text := fmt.Sprint(last); !strings.Contains(text, c.want) || strings.Contains(text, "secret") {
			t.Errorf("%+v: got %s", c, text)
		}
	}
}
