package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"firehose/stream/api/apitest"
)

type workedCase struct {
	Why         string
	Params      map[string]string
	Match, Miss []json.RawMessage
	Refuse      int
}

// All the cases' streams are open at once, so that they share the index.
func TestWorkedCasesPassLiveAndOnReplay(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	type openCase struct {
		workedCase
		path   string
		reader *apitest.Reader
	}
	var cases []openCase
	for _, file := range []string{"filters.jsonl", "rules.jsonl"} {
		text, err := os.ReadFile("../../filters/testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			c, query := apitest.Decode[workedCase](t, line), make(url.Values)
			for name, value := range c.Params {
				query.Set(name, value)
			}
			if path := filterPath + "?" + query.Encode(); c.Refuse != 0 {
				node.Refused(node.Do(http.MethodGet, path, ""), c.Refuse, "bad_filter")
			} else {
				cases = append(cases, openCase{c, path, node.Open(path + "&deletes=all")})
			}
		}
	}

	for i, c := range cases {
		var lines []string
		for j, status := range append(c.Match, c.Miss...) {
			lines = append(lines, fmt.Sprintf(`{"id":%d,"case":%d,%s`, 1000*(i+1)+j, i, status[1:]))
		}
		node.Ingest(lines...)
	}
	node.Ingest(apitest.Delete(1))

	for i, c := range cases {
		var live []apitest.Message
		for message := c.reader.Next(); message.Label() != "-1"; message = c.reader.Next() {
			live = append(live, message)
		}
		t.Run(c.Why, func(t *testing.T) {
			wantLabels(t, node.Replay(c.path+"&deletes=none"), apitest.Labels(live)...)
			var own []apitest.Message
			for _, message := range live {
				if int(message.Get("case").Int()) == i {
					own = append(own, message)
				}
			}
			var want []string
			for j := range c.Match {
				want = append(want, fmt.Sprint(1000*(i+1)+j))
			}
			wantLabels(t, own, want...)
		})
	}
}
