package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func newParser() *Parser {
	return &Parser{
		Limits: Limits{Bytes: 256 << 10, Nesting: 64},
		NewID:  func() ID { return 99 },
		Now:    time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
	}
}

// whole holds all that a status needs, so that nothing is added to it.
const whole = `"id":1,"id_str":"1","text":"hi","created_at":"Mon Jan 02 15:04:05 -0700 2006","in_reply_to_status_id":null,` +
	`"retweet_count":0,"user":{"id":7,"id_str":"7","protected":false}`

func TestALineIsCompletedAndOtherwiseUntouched(t *testing.T) {
	for line, want := range map[string]string{
		`{"text":"hi","user":{"id_str":"7"}}`: `{"text":"hi","user":{"id_str":"7","id":7,"protected":false},"id":99,"id_str":"99",` +
			`"created_at":"Sat Jan 02 03:04:05 +0000 2027","in_reply_to_status_id":null,"retweet_count":0}`,
		`{ "x" : [1.50, 1e400, "\/\u00e9"], ` + whole + ` }`: "",
		`{"x":{"source":null,"cursor":1},` + whole + `}`:     "",

		`{"cursor":"a","source":null,` + whole + `}`:                                                                   `{` + whole + `}`,
		`{` + whole + `, "retweeted_status" : null,"quoted_status":null }`:                                             `{` + whole + ` }`,
		`{` + whole + `,"quoted_status":{"source":null,"user":null}}`:                                                  `{` + whole + `,"quoted_status":{}}`,
		`{"quoted_status":{"user":{"protected":true}},` + whole + `}`:                                                  `{` + whole + `}`,
		`{"x":"a` + "\u2028" + `b",` + "\r" + whole + `}`:                                                              `{"x":"a\u2028b", ` + whole + `}`,
		`{"x":"\ud83d\ude00\ud83d \\ud83d \ude00",` + whole + `}`:                                                      `{"x":"\ud83d\ude00\ufffd \\ud83d \ufffd",` + whole + `}`,
		`{` + whole + `,"quoted_status":{"created_at":"2020-02-03T05:00:00.5+01:00"}}`:                                 `{` + whole + `,"quoted_status":{"created_at":"Mon Feb 03 04:00:00 +0000 2020"}}`,
		`{` + whole + `,"retweeted_status":{"quoted_status":{"retweeted_status":{"user":{"protected":true}}},"id":2}}`: `{` + whole + `,"retweeted_status":{"id":2}}`,

		strings.Replace(`{`+whole+`}`, `"id":1,"id_str":"1"`, `"id":1.4362785134185226e18,"id_str":"1436278513418522631"`, 1): strings.Replace(
			`{`+whole+`}`, `"id":1,"id_str":"1"`, `"id":1436278513418522631,"id_str":"1436278513418522631"`, 1),
		strings.Replace(`{`+whole+`}`, `"id":1,"id_str":"1"`, `"id":"1","id_str":null`, 1): `{` + whole + `}`,

		`{"delete":{"status":{"id":5,"user_id_str":"7"},"timestamp_ms":"12"}}`: NewDelete(5, 7, 12).JSON,
		NewDelete(5, 0, 12).JSON:         "",
		`{"user_delete":{"id_str":"7"}}`: `{"user_delete":{"id_str":"7","id":7}}`,
	} {
		if want == "" {
			want = line
		}
		if event, err := newParser().Parse([]byte(line)); err != nil || event.JSON != want {
			t.Errorf("%s\n got %s, %v\nwant %s", line, event.JSON, err, want)
		}
	}
}

func manyMembers(count int) string {
	var members strings.Builder
	for i := range count {
		fmt.Fprintf(&members, `"m%d":0,`, i)
	}
	return members.String()
}

func TestABadLineIsRefusedWithItsCause(t *testing.T) {
	const user = `"user":{"id":7}`
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	if _, err := newParser().Parse([]byte(`{"x":` + nested(63) + `,"y":[` + strings.Repeat("{},", 99) + `{}],` + manyMembers(200) + whole + `}`)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for line, cause := range map[string]string{
		`[]`:                                         "not a JSON object",
		`{"text":"hi"`:                               "cut off",
		`{"text":"hi",` + user + `}{}`:               "one object a line",
		`{"text":"hi","text":"x",` + user + `}`:      "duplicate",
		"{\"text\":\"caf\xe9\"," + user + `}`:        "UTF-8",
		`{` + user + `}`:                             `no "text"`,
		`{"text":5,` + user + `}`:                    `"text" must be a string`,
		`{"text":"hi","t\u0065xt":"x",` + user + `}`: "duplicate",
		`{"text":"hi","user":{"id":7,` + manyMembers(200) + `"m150":1}}`: `"user" must be an object without duplicate`,
		`{"text":"hi",}`:             "not valid JSON",
		`{"text":"hi"}`:              "no author",
		`{"text":"hi","user":"ada"}`: `"user" must be an object`,
		`{"text":"hi","user":{"id":7,"protected":"true"}}`:                    `"user.protected" must be true or false`,
		`{"text":"hi","id":1.5e18,` + user + `}`:                              `"id" must be a decimal integer`,
		`{"text":"hi","id_str":"9223372036854775808",` + user + `}`:           `"id_str" must be a decimal integer`,
		`{"text":"hi","id":-1,` + user + `}`:                                  `"id" must be a decimal integer`,
		`{"text":"hi","created_at":"01/02/2024",` + user + `}`:                `"created_at" must be a time`,
		`{"text":"hi","created_at":"9999-12-31T23:59:59-08:00",` + user + `}`: `"created_at" must be a time`,
		`{"x":` + nested(64) + `,` + whole + `}`:                              "limit of 64",
		strings.Repeat(`{"quoted_status":`, 70):                               "limit of 64",
		`{"delete":{"status":{}}}`:                                            "names no status",
		`{"scrub_geo":{}}`:                                                    "names nobody",
	} {
		if _, err := newParser().Parse([]byte(line)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.100s: got %v, want %q", line, err, cause)
		}
	}
}

func TestWhatIsNotPublicIsSkipped(t *testing.T) {
	for _, line := range []string{
		`{"limit":{"track":1}}`,
		`{"checkpoint":{},"cursor":"a"}`,
		`{"text":"hi","user":{"id":7,"protected":true}}`,
		`{` + whole + `,"retweeted_status":{"retweeted_status":{"user":{"protected":true}}}}`,
	} {
		if _, err := newParser().Parse([]byte(line)); !errors.Is(err, ErrSkipped) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestFields(t *testing.T) {
	event, err := newParser().Parse([]byte(`{"id":1,"text":"short","lang":"en","in_reply_to_user_id":1e9,"in_reply_to_user_id_str":"42",
		"extended_tweet":{"full_text":"long \u00e9","entities":{"hashtags":[{"text":"go"}],"user_mentions":[{"screen_name":"ada"}],
			"urls":[{"url":"https://t.co/a","expanded_url":null}],"media":[{"url":"https://t.co/b","expanded_url":"https://example.com"}]}},
		"entities":{"hashtags":[{"text":"cut"}]},"user":{"id":7,"screen_name":"bob","followers_count":12,"verified":true},
		"coordinates":{"coordinates":[10,200]},
		"place":{"country_code":"FJ","bounding_box":{"coordinates":[[[177,-20],[177,-16],[-178,-16],[-178,-20]]]}},
		"quoted_status":{"id_str":"2","text":"q","user":{"id":8},"coordinates":{"coordinates":[1.5,-2]}}}`))
	want := &Status{
		ID: 1, Author: User{ID: 7, ScreenName: "bob", Followers: 12, Verified: true}, CreatedAt: newParser().Now,
		Text: "long é", Lang: "en", ReplyToUser: 42, IsQuote: true,
		Entities: Entities{
			Hashtags: []string{"go"}, Mentions: []string{"ada"}, HasMedia: true,
			Links: []Link{{Short: "https://t.co/a"}, {"https://t.co/b", "https://example.com"}},
		},
		Place:  &Place{"FJ", &Box{West: 177, South: -20, East: -178, North: -16}},
		Quoted: &Status{ID: 2, Author: User{ID: 8}, Text: "q", Point: &Point{1.5, -2}},
	}
	if err != nil || !reflect.DeepEqual(event.Status(), want) || !reflect.DeepEqual(event.Embedded, []Ref{{2, 8}}) {
		t.Errorf("got %+v with %v, %v", event.Status(), event.Embedded, err)
	}
}

// checkStable holds the parser to what the log relies on: its output is one
// line of JSON, and reads again, on any node, as the same event.
func checkStable(t *testing.T, line []byte) {
	event, err := newParser().Parse(line)
	if err != nil {
		(&Event{JSON: string(line)}).Status() // A damaged log must not bring a node down.
		return
	}
	if !json.Valid([]byte(event.JSON)) || strings.ContainsAny(event.JSON, "\r\n\u2028\u2029") || !strings.HasSuffix(event.JSON, "}") {
		t.Fatalf("not one line of JSON: %q", event.JSON)
	}
	parser := newParser()
	parser.Limits.Bytes *= 2
	again, err := parser.Parse([]byte(event.JSON))
	if err != nil || again.JSON != event.JSON || again.ID != event.ID || again.Author != event.Author || !reflect.DeepEqual(again.Embedded, event.Embedded) {
		t.Fatalf("%s reads again as %s, %v", event.JSON, again.JSON, err)
	}
	if event.Kind == KindStatus {
		first, _ := json.Marshal(event.Status())
		if lazy, _ := json.Marshal((&Event{JSON: event.JSON}).Status()); string(first) != string(lazy) {
			t.Fatalf("another node reads %s as %s", first, lazy)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{` + whole + `}`, `{"source":null,"text":"\ud83d","user":{"id":"07"},"created_at":"2020-02-03T05:00:00Z","cursor":1}`,
		`{"text":"a","user":{"id":1},"quoted_status":{"id":2,"user":{"protected":true}},"place":{"bounding_box":{"coordinates":[[[1,2]]]}}}`,
		`{"text":"a","user":{"id":1,"created_at":"0000-01-01T00:00:00+08:00"}}`,
		`{"user":{"id":1,"id_str":"1","screen_name":"a","protected":false,"verified":true,"followers_count":2,"x":"},"},"text":"\"\\"}`,
		`{"delete":{"status":{"id":1}}}`, `{"scrub_geo":{"user_id":1,"timestamp_ms":1}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkStable)
}

func FuzzIDsAndDatesAreReadAsTheLibraryReadsThem(f *testing.F) {
	for _, seed := range []string{
		"", "007", "9223372036854775807", "9223372036854775808", "18446744073709551617", "-1",
		"Sat Feb 29 23:59:59 +0000 2020", "Sat Feb 29 00:00:00 +0000 2021", "Sat Jan 00 24:60:60 +0000 0000", "mon jan 02 15:04:05 -0700 2006",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number, err := strconv.ParseUint(text, 10, 63)
		if id, ok := ParseID(text); ok != (err == nil) || ok && id != ID(number) {
			t.Errorf("the id %q is %d, %v", text, id, ok)
		}
		want, err := time.Parse(time.RubyDate, text)
		if date, ok := ParseDate(text); ok != (err == nil) || !date.Equal(want) {
			t.Errorf("the date %q is %v, %v", text, date, ok)
		}
	})
}

func TestRealStatusesKeepTheirBytes(t *testing.T) {
	dir := os.Getenv("FIREHOSE_TEST_DATA")
	if dir == "" {
		t.Skip("FIREHOSE_TEST_DATA does not name a folder of real posts")
	}
	text, err := os.ReadFile(filepath.Join(dir, "twitter-v1-shapes.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if event, err := newParser().Parse([]byte(line)); err != nil || event.JSON != line {
			t.Errorf("%v: %.100s became %.100s", err, line, event.JSON)
		}
		checkStable(t, []byte(line))
	}
}

func TestOnlyWhatAnEventKeepsIsAllocated(t *testing.T) {
	own := strings.Replace(whole, "-0700", "+0000", 1)
	original := `{"full_text":"\u6771\u4eac \ud83d\ude00","in_reply_to_user_id":null,"sizes":[{"w":1.5}],` +
		`"entities":{"hashtags":[],"urls":[{"url":"https:\/\/t.co\/a","expanded_url":"https:\/\/example.com"}]},` + own + `}`
	for line, want := range map[string]float64{
		`{` + own + `}`: 2, // The line and its fields,
		`{"retweeted_status":` + original + `,` + own + `}`: 5, // then the original's fields, its links and the list of what is embedded.
	} {
		parser, line := newParser(), []byte(line)
		if got := testing.AllocsPerRun(100, func() { _, _ = parser.Parse(line) }); got != want {
			t.Errorf("%s: %v allocations, want %v", line, got, want)
		}
	}
}

func TestGoroutinesThatAskAtOnceShareOneStatus(t *testing.T) {
	event := Event{Kind: KindStatus, JSON: `{` + whole + `}`}
	var got [8]*Status
	var askers sync.WaitGroup
	for i := range got {
		askers.Go(func() { got[i] = event.Status() })
	}
	askers.Wait()
	for _, status := range got {
		if status != got[0] || status.Text != "hi" {
			t.Fatalf("got %p %+v beside %p", status, status, got[0])
		}
	}
}
