package filters

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"testing"

	"firehose/storage/status"
)

var testOptions = Options{
	Limits:    Limits{Phrases: 10_000, Users: 100_000, Boxes: 1000, RuleLength: 2048, Nesting: 64},
	SampleKey: []byte("a secret for tests"),
	Select:    true,
}

// fataler is what testing and rapid have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parseEvent(t fataler, line string) *status.Event {
	t.Helper()
	parser := status.Parser{Limits: status.Limits{Bytes: 1 << 20, Nesting: 64}, NewID: func() status.ID { return 1 }}
	event, err := parser.Parse([]byte(line))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return &event
}

func subjectOf(event *status.Event) *Subject {
	s := new(Subject)
	s.Reset(event)
	return s
}

// judge returns the verdict of a filter, and fails unless an index and an explanation agree.
func judge(t fataler, f Filter, event *status.Event) bool {
	t.Helper()
	want := f == nil || f.Match(subjectOf(event))
	var index Index[int]
	index.Add(f, 0)
	visits := 0
	index.Match(subjectOf(event), nil, func(int) { visits++ })
	explanation := Explain(f, subjectOf(event))
	if visits > 1 || (visits == 1) != want || explanation.Matched != want {
		t.Fatalf("on %.300s the filter says %v, the index visits %d times, and the explanation is %+v", event.JSON, want, visits, explanation)
	}
	return want
}

func refusalCode(err error) int {
	refusal, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return 0
	case refusal.TooLarge:
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusNotAcceptable
}

type workedCase struct {
	Why         string
	Params      map[string]string
	Match, Miss []json.RawMessage
	Refuse      int
}

func workedCases(t fataler) (cases []workedCase) {
	for _, name := range []string{"testdata/filters.jsonl", "testdata/rules.jsonl"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatalf("%v", err)
		}
		for line := range bytes.Lines(data) {
			var c workedCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatalf("%v", err)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (c workedCase) values() url.Values {
	values := url.Values{}
	for name, value := range c.Params {
		values.Set(name, value)
	}
	return values
}

func TestWorkedCases(t *testing.T) {
	for _, c := range workedCases(t) {
		t.Run(c.Why, func(t *testing.T) {
			query, err := Parse(c.values(), testOptions)
			if refusalCode(err) != c.Refuse {
				t.Fatalf("got error %v, want code %d", err, c.Refuse)
			}
			for want, lines := range map[bool][]json.RawMessage{true: c.Match, false: c.Miss} {
				for _, line := range lines {
					if judge(t, query.Filter, parseEvent(t, string(line))) != want {
						t.Errorf("%v on %s: want %v", c.Params, line, want)
					}
				}
			}
		})
	}
}
