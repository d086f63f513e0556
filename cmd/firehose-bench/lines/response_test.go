package lines

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	plainHead   = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	chunkedHead = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"

	sampleBody = "\r\nid: 1\ndata: one\n\n{\"two\":2}\r\ndata: cut off"
)

// split cuts text into pieces whose lengths cycle through sizes, each plus one.
func split(text string, sizes []byte) []string {
	var pieces []string
	for i := 0; text != ""; i++ {
		size := len(text)
		if len(sizes) > 0 {
			size = min(size, int(sizes[i%len(sizes)])+1)
		}
		pieces, text = append(pieces, text[:size]), text[size:]
	}
	return pieces
}

func chunked(body string, sizes []byte) string {
	var wire strings.Builder
	wire.WriteString(chunkedHead)
	for _, chunk := range split(body, sizes) {
		fmt.Fprintf(&wire, "%x;note\r\n%s\r\n", len(chunk), chunk)
	}
	return wire.String()
}

// decode wipes each piece after feeding it, as reusing a read buffer would.
func decode(wire string, sizes []byte) ([]string, error) {
	var messages []string
	response := NewResponse(func(data []byte) { messages = append(messages, string(data)) })
	for _, piece := range split(wire, sizes) {
		buffer := []byte(piece)
		if err := response.Feed(buffer); err != nil {
			return messages, err
		}
		clear(buffer)
	}
	return messages, nil
}

func naiveLines(body string) []string {
	lines := strings.Split(body, "\n")
	return slices.DeleteFunc(lines[:len(lines)-1], func(line string) bool { return line == "" })
}

func TestOnlyWholeLinesArePassedOn(t *testing.T) {
	want := []string{"\r", "id: 1", "data: one", "{\"two\":2}\r"}
	for size := range byte(255) {
		got, err := decode(chunked(sampleBody, []byte{6, 40}), []byte{size})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("reads of %d bytes gave %q, %v; want %q", size+1, got, err, want)
		}
	}
}

func TestBrokenResponsesAreErrors(t *testing.T) {
	for name, wire := range map[string]string{
		"refusal":      "HTTP/1.1 401 Unauthorized\r\n\r\n",
		"not HTTP":     "hello\r\n\r\n",
		"bad size":     chunkedHead + "xyz\r\n",
		"long chunk":   chunkedHead + "1\r\nab\r\n",
		"endless head": strings.Repeat("a", maxHeldBytes+1),
		"endless line": plainHead + strings.Repeat("a", maxHeldBytes+1),
	} {
		if _, err := decode(wire, nil); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if _, err := decode(chunkedHead+"0\r\n\r\n", nil); !errors.Is(err, ErrEnded) {
		t.Errorf("the last chunk gave %v", err)
	}
}

func FuzzAnySplitGivesTheSameLines(f *testing.F) {
	f.Add(sampleBody, []byte{0}, []byte{0})
	f.Add(sampleBody, []byte{30, 2}, []byte{11, 0, 90})
	f.Fuzz(func(t *testing.T, body string, chunkSizes, readSizes []byte) {
		want := naiveLines(body)
		for _, wire := range []string{plainHead + body, chunked(body, chunkSizes)} {
			if got, err := decode(wire, readSizes); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}
