package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

const (
	firehosePath = "/1.1/statuses/firehose.json"
	samplePath   = "/1.1/statuses/sample.json"
	filterPath   = "/1.1/statuses/filter.json"
	deletesPath  = "/1.1/statuses/deletes.json"
)

func TestMain(m *testing.M) {
	// net/http lingers for a moment over a connection whose request it did not read to the end.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*conn).closeWriteAndWait"))
}

// noRing makes every replay read from Redis.
func noRing(options *api.Options) { options.Streams.RingBytes = 1 }

func wantLabels(t *testing.T, messages []apitest.Message, want ...string) {
	t.Helper()
	if got := apitest.Labels(messages); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %.1000s", part, text)
		}
	}
}

// statuses returns the lines and labels of the statuses from..to, each with about size bytes of text.
func statuses(from, to, size int) (lines, labels []string) {
	for id := from; id <= to; id++ {
		var text strings.Builder
		// Varied enough that packing cannot make it vanish.
		for word := uint64(id); text.Len() < size; word = word*6364136223846793005 + 1442695040888963407 {
			fmt.Fprintf(&text, "%x ", word)
		}
		lines, labels = append(lines, apitest.Status(id, "hi "+text.String())), append(labels, fmt.Sprint(id))
	}
	return lines, labels
}
