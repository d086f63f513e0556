package wire

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
)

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

func TestV2ReadsWhatIngestAccepts(t *testing.T) {
	for _, c := range []struct{ member, path, want string }{
		{`"created_at":"Mon Feb 03 04:00:00 \u002B0000 2020"`, "data.created_at", `"2020-02-03T04:00:00.000Z"`},
		{`"possibly_sensitive":1`, "data.possibly_sensitive", "true"},
		{`"possibly_sensitive":"True"`, "data.possibly_sensitive", "true"},
		{`"possibly_sensitive":0`, "data.possibly_sensitive", "false"},
		{
			`"place":{"id":"p","bounding_box":{"coordinates":[[[177,-20],[177,-16],[-178,-16],[-178,-20]]]}}`,
			"includes.places.0.geo.bbox", "[177,-20,-178,-16]",
		},
	} {
		got, err := v2Of(`{"text":"a","user":{"id":1},` + c.member + `}`)
		if value := gjson.Get(got, c.path).Raw; value != c.want {
			t.Errorf("%s became %s, want %s (%v)", c.member, value, c.want, err)
		}
	}
}

func TestV2LeavesOutAPointThatIsNone(t *testing.T) {
	for _, position := range []string{`["NaN",1]`, `[1,1e999]`, `[null,null]`, `[1]`, `[]`, `[[1,2]]`, `[181,0]`} {
		if got, err := v2Of(`{"text":"a","user":{"id":1},"coordinates":{"coordinates":` + position + `}}`); err != nil || strings.Contains(got, "geo") {
			t.Errorf("%s became %s, %v", position, got, err)
		}
	}
}

func TestCompliance(t *testing.T) {
	const at = `"event_at":"1970-01-01T00:00:00.000Z"}}}`
	for line, want := range map[string]string{
		`{"delete":{"status":{"id":1,"user_id":7}}}`:                                   `{"data":{"delete":{"tweet":{"id":"1","author_id":"7"},` + at,
		`{"scrub_geo":{"user_id":7,"up_to_status_id":5}}`:                              `{"data":{"scrub_geo":{"user":{"id":"7"},"up_to_tweet_id":"5",` + at,
		`{"status_withheld":{"id":1,"user_id":7,"withheld_in_countries":["DE",null]}}`: `{"data":{"withheld":{"tweet":{"id":"1","author_id":"7"},"withheld_in_countries":["DE"],` + at,
	} {
		if got, err := v2Of(line); got != want {
			t.Errorf("%s became %s, %v", line, got, err)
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

func TestAConversionAllocatesOnlyItsResult(t *testing.T) {
	c := &converter{included: map[inclusion]bool{}}
	event := strings.NewReplacer(`"name":null`, `"screen_name":"bob"`, `"media"`, `"none"`,
		"2020-02-03T05:00:00+01:00", "Mon Feb 03 04:00:00 +0000 2020").Replace(richStatus)
	if allocations := testing.AllocsPerRun(10, func() {
		c.reset(event)
		c.status()
	}); allocations > 0 {
		t.Errorf("%v allocations before the result is copied out", allocations)
	}
}
