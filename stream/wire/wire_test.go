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
			body.Sent(last)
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
