package client_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/goleak"

	"firehose/auth"
	"firehose/storage/status"
	"firehose/stream/api/apitest"
	"firehose/stream/client"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type body struct {
	io.Reader
	io.Closer
}

// scripted answers each request in turn with a function of its form.
func scripted(replies ...func(ctx context.Context, form url.Values) (int, io.Reader)) *client.Client {
	return &client.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: transport(func(request *http.Request) (*http.Response, error) {
		if err := request.ParseForm(); err != nil {
			return nil, err
		}
		status, text := replies[0](request.Context(), request.PostForm)
		if len(replies) > 1 {
			replies = replies[1:]
		}
		header := http.Header{"Firehose-Cursor": {"start"}}
		if status == http.StatusTooManyRequests {
			header.Set("Retry-After", "30")
		}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(text)}, nil
	})}}
}

func collect(ctx context.Context, c *client.Client, stream client.Stream) (labels []string, _ error) {
	for event, err := range c.Events(ctx, stream) {
		if err != nil {
			return labels, err
		}
		if event.Kind != client.KindCheckpoint {
			labels = append(labels, string(event.Kind)+" "+event.ID)
		}
	}
	return labels, nil
}

func TestEveryEventComesOnceWhereverConnectionsBreak(t *testing.T) {
	node := apitest.Start(t)
	lines, want := []string{apitest.Status(999, "before the start")}, []string(nil)
	for id := 1; id <= 100; id++ {
		lines = append(lines, apitest.Embed(apitest.Status(id, "hi"), "disconnect", `{"code":9}`), apitest.Delete(1000+id))
		want = append(want, fmt.Sprint("status ", id), fmt.Sprint("delete ", 1000+id))
	}
	node.Ingest(append(lines, `{"scrub_geo":{"user_id_str":"8"},"gap":{},"id_str":"5"}`)...)
	want = append(want, "scrub_geo ")

	dice, connections := rand.New(rand.NewPCG(3, 4)), 0
	breaking := transport(func(request *http.Request) (*http.Response, error) {
		response, err := node.HTTP.Transport.RoundTrip(request)
		if err == nil {
			connections++
			response.Body = body{io.MultiReader(io.LimitReader(response.Body, dice.Int64N(8000)), iotest.ErrReader(io.ErrClosedPipe)), response.Body}
		}
		return response, err
	})
	c := &client.Client{URL: node.URL, Token: node.Token, HTTP: &http.Client{Transport: breaking}}
	got, err := collect(t.Context(), c, client.Stream{Params: url.Values{"count": {"-201"}}})
	if err != nil || !slices.Equal(got, want) || connections < 5 {
		t.Errorf("after %d connections got %v and %q", connections, err, got)
	}
}

func TestARedirectThatDropsTheCursorIsRefused(t *testing.T) {
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "hi"))
	for code, want := range map[int]string{http.StatusMovedPermanently: "redirects to " + node.URL, http.StatusPermanentRedirect: "[status 1] <nil>"} {
		proxy := httptest.NewServer(http.RedirectHandler(node.URL+"/1.1/statuses/firehose.json", code))
		c := &client.Client{URL: proxy.URL, Token: node.Token, HTTP: node.HTTP}
		if got := fmt.Sprint(collect(t.Context(), c, client.Stream{Cursor: client.Oldest, Params: url.Values{"live": {"false"}}})); !strings.Contains(got, want) {
			t.Errorf("after a %d: got %s, want %s", code, got, want)
		}
		proxy.Close()
	}
}

func TestWhatCannotPassIsNotRetried(t *testing.T) {
	node := apitest.Start(t)
	c := client.Client{URL: node.URL, Token: node.Token, HTTP: node.HTTP, OnRetry: func(cause error, _ time.Duration) { t.Fatalf("retried %v", cause) }}
	_, err := collect(t.Context(), &c, client.Stream{Route: client.Filter})
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Code != "bad_filter" {
		t.Errorf("without a filter: %v", err)
	}

	c.Token = node.With(auth.Spec{Name: "brief", Scopes: []string{"firehose"}}).Token
	for event, failure := range c.Events(t.Context(), client.Stream{}) {
		if err = failure; strings.HasPrefix(event.JSON, `{"checkpoint"`) {
			node.Do(http.MethodDelete, "/v1/tokens/brief", "")
		}
	}
	if disconnect, ok := errors.AsType[*client.Disconnect](err); !ok || disconnect.Code != 6 {
		t.Errorf("with a revoked token: %v", err)
	}

	c.URL = strings.TrimPrefix(node.URL, "http://")
	if _, err := c.Ingest(t.Context(), nil, ""); err == nil || !strings.Contains(err.Error(), "write it like http://") {
		t.Errorf("without a scheme: %v", err)
	}
}

type silence struct{ ctx context.Context }

func (s silence) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestAStallIsNoticedButASlowConsumerIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := scripted(
			func(ctx context.Context, _ url.Values) (int, io.Reader) {
				return http.StatusOK, io.MultiReader(strings.NewReader(`{"id_str":"1","text":"","cursor":"a"}`+"\r\n"), strings.NewReader(`{"checkpoint":{},"cursor":"b"}`+"\r\n"), silence{ctx})
			},
			func(_ context.Context, form url.Values) (int, io.Reader) {
				if form.Get("cursor") != "b" || form.Has("start_time") || form.Get("track") != "tea" {
					t.Errorf("resumed with %v", form)
				}
				return http.StatusOK, strings.NewReader(`{"disconnect":{"code":9},"cursor":"c"}` + "\r\n")
			})
		start, stalls := time.Now(), []time.Duration(nil)
		c.OnRetry = func(cause error, _ time.Duration) {
			if errors.Is(cause, client.ErrStalled) {
				stalls = append(stalls, time.Since(start))
			}
		}
		cursors := ""
		for event, err := range c.Events(t.Context(), client.Stream{Params: url.Values{"track": {"tea"}, "start_time": {"1999-01-01T00:00:00Z"}}}) {
			if cursors += event.Cursor; err != nil {
				t.Fatal(err)
			} else if event.Kind == client.KindStatus {
				time.Sleep(time.Hour)
			}
		}
		if cursors != "abc" || !slices.Equal(stalls, []time.Duration{time.Hour + client.DefaultStallTimeout}) {
			t.Errorf("got cursors %s, and stalls at %v", cursors, stalls)
		}
	})
}

func TestWaitsGrowWithJitterAndHeedTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := func(status int) func(context.Context, url.Values) (int, io.Reader) {
			return func(context.Context, url.Values) (int, io.Reader) { return status, strings.NewReader("<html>") }
		}
		c := scripted(answer(http.StatusTooManyRequests), answer(http.StatusBadGateway))
		var waits []time.Duration
		c.Patience, c.OnRetry = 5*time.Minute, func(_ error, wait time.Duration) { waits = append(waits, wait) }
		start := time.Now()
		_, err := collect(t.Context(), c, client.Stream{})
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusBadGateway || time.Since(start) != c.Patience {
			t.Fatalf("after %v: %v", time.Since(start), err)
		}
		late := waits[15 : len(waits)-1]
		if waits[0] < 30*time.Second || waits[1] > time.Second || slices.Min(late) < 2*time.Second || slices.Max(late) > 8*time.Second || slices.Min(late) == slices.Max(late) {
			t.Errorf("waited %v", waits)
		}
	})
}

func FuzzParseEvent(f *testing.F) {
	f.Add(`{"id_str":"1","user":{"cursor":"x"},"text":",\"cursor\":\"y","cursor":"z"}`)
	f.Add(`{"cursor":"z","delete":{"status":{"id_str":"1"},"cursor":"x"}}`)
	f.Add(`{"id":1,"id_str":"1","text":"{","cursor":"z"}`)
	f.Add(`{"id":1,"id_str":"1","user_delete":{"id":1,"text":""},"a":",\"text\":\"","cursor":"z"}`)
	f.Fuzz(func(t *testing.T, line string) {
		event, err := client.ParseEvent(line)
		if err != nil {
			return
		}
		if event.Cursor == "" || event.JSON != line || event.Kind == "" {
			t.Errorf("got %+v", event)
		}
		var message struct {
			ID       string  `json:"id_str"`
			Text     *string `json:"text"`
			FullText *string `json:"full_text"`
			Extended struct {
				Text *string `json:"full_text"`
			} `json:"extended_tweet"`
		}
		if json.Unmarshal([]byte(line), &message) != nil {
			return
		}
		_, hasID := status.ParseID(message.ID)
		hasText := cmp.Or(message.Text, message.FullText, message.Extended.Text) != nil
		if hasID && (hasText != (event.Kind == client.KindStatus) || hasText && event.ID != message.ID) {
			t.Errorf("got %+v", event)
		}
	})
}
