package filters

import (
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestRuleErrorsGiveThePositionAndTheCause(t *testing.T) {
	for _, c := range []struct {
		rule     string
		position int
		says     string
	}{
		{" ", 1, "empty"},
		{"東京 (cat", 4, "never closed"},
		{"cat) dog", 4, "closes no group"},
		{"cat ( )", 5, "group is empty"},
		{`cat "dog\"`, 5, "quote is never closed"},
		{"OR cat", 1, "nothing before"},
		{"(cat OR) dog", 6, "nothing after"},
		{"cat AND dog", 5, "AND is not an operator"},
		{"cat - dog", 5, "negates nothing"},
		{`"a b"~x`, 6, "number of words"},
		{"cat !!!", 5, "no letter"},
		{"cat form:ada", 5, "unknown operator"},
		{"cat is:sad", 5, "is:quote, is:reply"},
		{"from: ada", 1, "no value"},
		{"bounding_box:[1 2 3", 14, "[ is never closed"},
		{"bounding_box:[1 2 3]", 1, "[west south east north]"},
		{"point_radius:[1 2 3]", 1, "16km"},
		{"point_radius:[37 -122 3km]", 1, "swapped"},
		{"a followers_count:9..1", 3, "rising range"},
		{"a sample:0", 3, "percentage"},
		{"place_country:USA", 1, "two-letter"},
		{"-cat", 1, "firehose scope"},
		{"cat OR lang:ja has:media", 8, "firehose scope"},
		{"(cat OR -dog) is:reply", 1, "firehose scope"},
	} {
		_, err := ParseRule(c.rule, false, testOptions)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Position != c.position || !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s: got %v, want %q at %d", c.rule, err, c.says, c.position)
		}
	}
}

func placeIn(corners string) string {
	return `"text":"","place":{"country_code":"fj","bounding_box":{"coordinates":[` + corners + `]}}`
}

func TestOperators(t *testing.T) {
	const link = `,"entities":{"urls":[{"url":"https://t.co/x","expanded_url":"https://example.com/a"}]}`
	for _, c := range []struct{ rule, match, miss string }{
		{`"rock & roll"`, `"text":"Rock  &amp; roll"`, `"text":"rock roll &"`},
		{`"coca cola"`, `"text":"Coca-Cola"`, `"text":"coca 🔥 cola"`},
		{`"say \"hi\""`, `"text":"say \"hi\""`, `"text":"say hi"`},
		{`"a b c"~2`, `"text":"a x x a x b x c"`, `"text":"a x b x x c"`},
		{`"a b"~9`, `"text":"a https://t.co/x b"` + link, `"text":"b a","quoted_status":{"text":"b"}`},
		{`"a b"`, `"text":"a b https://t.co/x"` + link, `"text":"a https://t.co/x b"` + link},
		{`東京`, `"text":"東京"`, `"text":"東","quoted_status":{"text":"京"}`},
		{`a b`, `"text":"a","retweeted_status":{"text":"","quoted_status":{"text":"b"}}`, `"text":"a"`},
		{`t.co`, `"text":"https://t.co/xy"` + link, `"text":"見てhttps://t.co/xです"` + link},
		{`&lt`, `"text":"&amp;lt;"`, `"text":"&lt;"`},
		{`12:30 https://a.com`, `"text":"https://a.com at 12:30"`, `"text":"a.com 12:30"`},
		{`#東京 $t @ada`, `"text":"＠Ａda $T","entities":{"hashtags":[{"text":"東京"}]}`, `"text":"$T @ada a.com/#東京"`},
		{`#️⃣`, `"text":"a#⃣"`, `"text":"#a"`},
		{`url:example.com`, `"text":"see www.example.com/a"`, `"text":"me@example.com"`},
		{`to:ADA`, `"text":"","in_reply_to_screen_name":"ada"`, `"text":"@ada"`},
		{`retweets_of:@42`, `"text":"","retweeted_status":{"user":{"screen_name":"42"}}`, `"text":"","retweeted_status":{"user":{"id":42}}`},
		{`lang:pt`, `"text":"","lang":"pt-BR"`, `"text":"","lang":"ptx"`},
		{`is:reply`, `"text":"","in_reply_to_status_id":5`, `"text":"@ada"`},
		{`is:quote -is:verified`, `"text":"","is_quote_status":true`, `"text":""`},
		{`has:hashtags has:cashtags has:mentions`, `"text":"#a $b @c"`, `"text":"#1 $b @c"`},
		{`has:media`, `"text":"","retweeted_status":{"entities":{"media":[{}]}}`, `"text":""` + link},
		{`followers_count:0..5`, `"text":""`, `"text":"","user":{"id":7,"followers_count":6}`},
		{`place_country:FJ has:geo`, placeIn(""), `"text":"fj"`},
		{`bounding_box:[170 -20 -170 0]`, placeIn("[177,-19],[-178,-16]"), placeIn("[160,-19],[175,-16]")},
		{`bounding_box:[170 -1 180 1]`, placeIn("[-180,0]"), placeIn("[-179.9,0]")},
		{`point_radius:[0 89.9 20mi]`, placeIn("[180,89.9]"), placeIn("[180,89.7]")},
		{`point_radius:[0 0 19000km]`, placeIn("[-20,-20],[20,20]"), placeIn("[160,-20],[-160,20]")},
	} {
		for fields, want := range map[string]bool{c.match: true, c.miss: false} {
			if !strings.Contains(fields, `"id":7`) {
				fields += `,"user":{"id":7}`
			}
			if judge(t, mustRule(t, c.rule), parseEvent(t, "{"+fields+"}")) != want {
				t.Errorf("%s on %s: want %v", c.rule, fields, want)
			}
		}
	}
}

func TestExplainSaysWhereEachTermStands(t *testing.T) {
	event := parseEvent(t, `{"text":"#Cat","user":{"id":7},"quoted_status":{"text":"see dog.com"}}`)
	got, _ := json.Marshal(Explain(mustRule(t, "(CAT OR from:8) -dog"), subjectOf(event)))
	want := `{"condition":"(cat OR from:8) -dog","matched":false,"all":[` +
		`{"condition":"cat OR from:8","matched":true,"any":[` +
		`{"condition":"cat","matched":true,"found_in":"hashtag"},{"condition":"from:8","matched":false}]},` +
		`{"condition":"-dog","matched":false,"found_in":"quoted link"}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestExplainKeepsTheMatchesOfALongList(t *testing.T) {
	f := mustParse(t, url.Values{"track": numbered(1000, strconv.Itoa)})
	got := Explain(f, subjectOf(textEvent(t, "900")))
	if len(got.Any) != 1 || got.Any[0].Condition != "900" || got.Omitted != 999 {
		t.Errorf("got %+v", got)
	}
}
