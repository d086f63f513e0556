package check

import (
	"fmt"
	"testing"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/lines"
)

var statuses = corpus.English(1, 0, 0)

func TestEveryFaultIsNoticed(t *testing.T) {
	all, some := corpus.Everything(), corpus.Selection{1, 3}
	const lap = corpus.Size
	for name, test := range map[string]struct {
		owed      corpus.Selection
		published int
		arrivals  []int
		want      Faults
	}{
		"none":                {all, 4, []int{0, 1, 2, 3}, Faults{}},
		"first lost":          {all, 4, []int{1, 2, 3}, Faults{Lost: 1}},
		"many lost":           {all, 200, []int{0, 199}, Faults{Lost: 198}},
		"last missing":        {all, 4, []int{0, 1, 2}, Faults{Undelivered: 1}},
		"repeat":              {all, 3, []int{0, 1, 1, 2}, Faults{Repeated: 1}},
		"repeat hides a loss": {all, 3, []int{0, 2, 0}, Faults{Lost: 1, Repeated: 1}},
		"swap":                {all, 4, []int{0, 2, 1, 3}, Faults{Reordered: 1}},
		"never published":     {all, 1, []int{0, 1}, Faults{Stray: 1}},
		"filtered, none":      {some, lap + 3, []int{1, 3, lap + 1}, Faults{}},
		"filtered, lost":      {some, lap + 3, []int{1, lap + 1}, Faults{Lost: 1}},
		"filtered, not owed":  {some, 4, []int{1, 2, 3}, Faults{Stray: 1}},
	} {
		checker := Checker{Owed: test.owed}
		for _, seq := range test.arrivals {
			checker.Receive(statuses.Append(nil, seq), test.published)
		}
		if got := checker.Faults(test.published); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyWholeStatusesCountHoweverTheyAreWrapped(t *testing.T) {
	checker := Checker{Owed: corpus.Everything()}
	for _, message := range [][]byte{
		[]byte(`{"connect":{}}`),
		statuses.Append(nil, 0),
		statuses.Append([]byte(`{"channel":"all","pub":{"data":`), 1),
		statuses.Append(nil, 2)[:corpus.StatusBytes-1],
	} {
		checker.Receive(message, 3)
	}
	if got, want := checker.Faults(3), (Faults{Stray: 1, Undelivered: 1}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkDelivery is all that the generator does for a delivery, outside the kernel.
func BenchmarkDelivery(b *testing.B) {
	const batch = 100
	var events []byte
	for seq := range batch {
		events = fmt.Appendf(events, "id: %024d\ndata: %s\n\n", seq, statuses.Append(nil, seq))
	}
	chunk := fmt.Appendf(nil, "%x\r\n%s\r\n", len(events), events)
	checker := Checker{Owed: corpus.Everything()}
	response := lines.NewResponse(func(message []byte) { checker.Receive(message, batch) })
	err := response.Feed([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"))
	for err == nil && b.Loop() {
		clear(checker.seen)
		err = response.Feed(chunk)
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch), "ns/delivery")
}

func TestASampleIsHeldToItsShare(t *testing.T) {
	for every, sound := range map[int]bool{5: false, 10: true, 20: false} {
		checker := Checker{Owed: corpus.Everything(), SamplePercent: 10}
		for seq := 0; seq < 10_000; seq += every {
			checker.Receive(statuses.Append(nil, seq), 10_000)
		}
		if faults := checker.Faults(10_000); (faults == Faults{}) != sound {
			t.Errorf("one status in %d: %+v", every, faults)
		}
	}
}
