package publish

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"firehose/stream/api"
	"firehose/stream/api/apitest"
	"firehose/stream/client"
	"firehose/stream/client/convert"
	"firehose/stream/client/source"
)

const unnamed = `{"text":"the same again","user":{"id_str":"7"}}` + "\n"

func publisherOn(node *apitest.Node, key string) *Publisher {
	return &Publisher{Client: &client.Client{URL: node.URL, Token: node.Token, HTTP: node.HTTP}, Key: key, Summary: new(Summary)}
}

func send(t *testing.T, p *Publisher, text, want string) Position {
	t.Helper()
	done, err := p.Publish(t.Context(), source.Records(strings.NewReader(text)))
	if err != nil || !strings.HasPrefix(p.Summary.String(), want) {
		t.Fatalf("got %v and %v, want %s", p.Summary, err, want)
	}
	return done
}

func TestStatusesWithoutIDsAreNotDoubledHoweverARunIsCut(t *testing.T) {
	node := apitest.Start(t)
	small := apitest.StartOn(t, node.Redis, func(o *api.Options) { o.Limits.IngestBytes = 8 << 10 })
	small.Token = node.Token
	notice := `{"scrub_geo":{"user_id_str":"9"}}` + "\n"

	done := send(t, publisherOn(node, "a"), notice+strings.Repeat(unnamed, 1233), "1233 accepted, 1 deleted, 0 duplicates")
	whole := notice + strings.Repeat(unnamed, 2100)
	resumed := publisherOn(node, "a")
	resumed.Skip = done.Items - 100
	send(t, resumed, whole, "867 accepted, 0 deleted, 100 duplicates")
	send(t, publisherOn(small, "a"), whole, "0 accepted, 0 deleted, 2101 duplicates")
	send(t, publisherOn(node, "b"), unnamed+unnamed, "2 accepted")
}

func TestOmissionsNameTheSourcesLinesInOrder(t *testing.T) {
	node := apitest.Start(t, func(o *api.Options) { o.Limits.IngestBytes = 64 << 10 })
	lines := slices.Repeat([]string{""}, 2500)
	var want []string
	wantParts := make(map[int]string)
	for i := range lines {
		if i%10 != 0 {
			lines[i] = apitest.Status(i+1, "hi")
		}
	}
	for _, bad := range []struct {
		line       int
		text, want string
	}{
		{2, `{"text":`, "cut off"},
		{1112, `{"did":"did:plc:a","time_us":1,"kind":"identity"}`, string(convert.NotAPost)},
		{1113, apitest.Status(1113, strings.Repeat("x", 70_000)), "past the limit"},
		{1114, `{"data":[{"id":"9001","author_id":"1","text":"fine"},{"id":"9002","text":"whose?"}]}`, "no author"},
		{2500, `{"text":"whose?"}`, "no author"},
	} {
		lines[bad.line-1], want = bad.text, append(want, fmt.Sprint(bad.line, " true"))
		wantParts[bad.line] = bad.want
	}
	p := publisherOn(node, "a")
	var got []string
	p.OnOmit = func(o Omission) {
		got = append(got, fmt.Sprint(o.Line, " ", strings.Contains(o.Message+string(o.Skipped), wantParts[o.Line])))
	}
	done := send(t, p, strings.Join(lines, "\n"), "2246 accepted, 0 deleted, 0 duplicates, 1 skipped, 4 rejected")
	if !slices.Equal(got, want) || done != (Position{Items: 2251, Line: 2500}) {
		t.Errorf("got %q at %+v, want %q", got, done, want)
	}
}

func TestAPipesLineGoesAtOnceAndAnInterruptSaysWhere(t *testing.T) {
	node := apitest.Start(t)
	stream := node.Open("/1.1/statuses/firehose.json")
	from, pipe := io.Pipe()
	defer pipe.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	stopped := make(chan Position)
	go func() {
		done, err := publisherOn(node, "a").Publish(ctx, source.Records(from))
		if err == nil {
			t.Error("an interrupted run succeeded")
		}
		stopped <- done
	}()
	for id := 1; id <= 2; id++ {
		fmt.Fprintln(pipe, apitest.Status(id, "hi"))
		stream.Expect(fmt.Sprint(id))
	}
	interrupt()
	if done := <-stopped; done.Items < 1 || done.Items > 2 || done.Line != done.Items {
		t.Errorf("stopped at %+v", done)
	}
}

func TestPacesKeepTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := func(pace Pace, lines ...string) (offsets []time.Duration) {
			start := time.Now()
			for _, line := range lines {
				if line == "hold-up" {
					time.Sleep(time.Minute)
				} else if err := pace(t.Context(), []byte(line)); err != nil {
					t.Fatal(err)
				}
				offsets = append(offsets, time.Since(start))
			}
			return offsets
		}
		if got := fmt.Sprint(run(Rate(2), "", "", "", "hold-up", "", "")); got != "[0s 500ms 1s 1m1s 1m1s 1m1.4s]" {
			t.Errorf("at a rate: %s", got)
		}
		got := fmt.Sprint(run(Realtime(), `{}`, `{"timestamp_ms":"10000"}`, `{"created_at":"Thu Jan 01 00:00:12 +0000 1970"}`,
			`{"timestamp_ms":"5000"}`, `{"delete":{"timestamp_ms":"12500"}}`, `{"created_at":"1970-01-01T00:01:10Z"}`, `{"created_at":"2070-01-01T00:00:00Z"}`))
		if got != "[0s 0s 2s 2s 2.5s 1m0s 2m0s]" {
			t.Errorf("in real time: %s", got)
		}
	})
}
