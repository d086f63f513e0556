package wire

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http/httputil"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
)

func TestFraming(t *testing.T) {
	for form, want := range map[Form]string{
		{}:                "{\"a\":1,\"b\":2,\"cursor\":\"c\"}\r\n",
		{Delimited: true}: "28\r\n{\"a\":1,\"b\":2,\"cursor\":\"c\"}\r\n",
		{SSE: true}:       "event: gap\nid: c\ndata: {\"a\":1,\"b\":2,\"cursor\":\"c\"}\n\n",
	} {
		var buffer Buffer
		buffer.Reset(form)
		buffer.Add(Message{Name: "gap", JSON: `{"a":1}`, Extra: `,"b":2`, Cursor: "c"})
		if buffer.Seal(); string(buffer.Bytes) != want {
			t.Errorf("%+v: got %q, want %q", form, buffer.Bytes, want)
		}
	}
}

// A connection that stops after any segment, and goes on from another buffer, still has a sound body.
func TestABodyMayBeCutAtAnySegment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, form := range []Form{{}, {Gzip: true}, {Chunked: true}, {Gzip: true, Chunked: true}} {
		var buffer Buffer
		var want strings.Builder
		body := Body{Form: form}
		sent := body.Start(nil)
		for round := range uint64(20) {
			texts := rand.New(rand.NewPCG(round%3, 1)) // Some segments come again.
			buffer.Reset(form)
			var lines []string
			for i := range 1 + random.IntN(50) {
				text := fmt.Sprintf(`{"n":%d,"text":"%s"`, i, strings.Repeat(fmt.Sprint(texts.Uint32()), texts.IntN(1000)))
				buffer.Add(Message{JSON: text + "}", Cursor: fmt.Sprint(i)})
				lines = append(lines, fmt.Sprintf(`%s,"cursor":"%d"}`+"\r\n", text, i))
			}
			buffer.Seal()
			last := buffer.Segments[random.IntN(len(buffer.Segments))]
			sent = append(sent, buffer.Bytes[:last.End]...)
			body.Sent(&buffer, last)
			want.WriteString(strings.Join(lines[:last.Messages], ""))
		}

		var reader io.Reader = bytes.NewReader(body.End(sent))
		if form.Chunked {
			reader = httputil.NewChunkedReader(reader)
		}
		if form.Gzip {
			var err error
			if reader, err = gzip.NewReader(reader); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(reader); err != nil || string(got) != want.String() {
			t.Errorf("%+v: %d bytes, want %d: %v", form, len(got), want.Len(), err)
		}
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	message := Message{JSON: `{"text":"` + strings.Repeat("x", 400) + `"}`, Cursor: "c"}
	for _, form := range []Form{{SSE: true, Chunked: true}, {Delimited: true, Gzip: true}} {
		var buffer Buffer
		allocations := testing.AllocsPerRun(10, func() {
			buffer.Reset(form)
			for range 200 {
				buffer.Add(message)
			}
			buffer.Seal()
		})
		if allocations != 0 {
			t.Errorf("%+v: %v allocations", form, allocations)
		}
	}
}

func v2Of(line string) (string, error) {
	parser := status.Parser{Limits: status.Limits{Bytes: 1 << 20, Nesting: 64}, Now: time.Unix(0, 0), NewID: func() status.ID { return 9 }}
	event, err := parser.Parse([]byte(line))
	if err != nil {
		return "", err
	}
	if event.Kind.IsRemoval() {
		return Compliance.Of(&event, 0), nil
	}
	return V2.Of(&event, 0), nil
}

const richStatus = `{"id":1,"text":"short","lang":null,"created_at":"2020-02-03T05:00:00+01:00","in_reply_to_status_id":5,"in_reply_to_user_id":6,
	"extended_tweet":{"full_text":"long #go\u2028","entities":{"hashtags":[{"text":"go","indices":[5,8]}],"user_mentions":[{"screen_name":"ada","id":8}]},
		"extended_entities":{"media":[{"id_str":"3","type":"video","media_url_https":"https://example.com/a"}]}},
	"user":{"id":7,"name":null},"coordinates":{"coordinates":[1,2]},
	"place":{"id":"p","name":"Here","bounding_box":{"coordinates":[[[1,2],[1,4],[3,4],[3,2]]]}},
	"quoted_status":{"id":2,"text":"q","user":{"id":8,"screen_name":"ada","name":"Ada"}}}`

func TestV2(t *testing.T) {
	got, err := v2Of(richStatus)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"data.[id,text,edit_history_tweet_ids,created_at,in_reply_to_user_id]": `["1","long #go\u2028",["1"],"2020-02-03T04:00:00.000Z","6"]`,
		"data.referenced_tweets":      `[{"type":"replied_to","id":"5"},{"type":"quoted","id":"2"}]`,
		"data.entities":               `{"hashtags":[{"start":5,"end":8,"tag":"go"}],"mentions":[{"username":"ada","id":"8"}]}`,
		"data.geo":                    `{"place_id":"p","coordinates":{"type":"Point","coordinates":[1,2]}}`,
		"includes.users.#.[id,name]":  `[["7","7"],["8","Ada"]]`,
		"includes.tweets.#.author_id": `["8"]`,
		"includes.places.0":           `{"id":"p","full_name":"Here","name":"Here","geo":{"type":"Feature","bbox":[1,2,3,4],"properties":{}}}`,
		"includes.media":              `[{"media_key":"7_3","type":"video","preview_image_url":"https://example.com/a"}]`,
	} {
		if value := gjson.Get(got, path).Raw; value != want {
			t.Errorf("%s is %s, want %s", path, value, want)
		}
	}
}

func FuzzV2(f *testing.F) {
	f.Add(richStatus)
	f.Add(`{"status_withheld":{"id":1,"user_id":2,"withheld_in_countries":["DE"]}}`)
	f.Add(`{"text":"a","user":{"id":1},"coordinates":{"coordinates":["NaN",1e999]},"entities":{"urls":7}}`)
	f.Fuzz(func(t *testing.T, line string) {
		got, err := v2Of(line)
		if err == nil && (!gjson.Valid(got) || !gjson.Get(got, "data").IsObject() || strings.ContainsAny(got, "\r\n\u2028")) {
			t.Fatalf("%s became %q", line, got)
		}
	})
}
