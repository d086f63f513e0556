package convert

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
)

const (
	v2Sample = `{"data":[
		{"id":"11","author_id":"1","created_at":"2024-05-01T10:00:00.000Z","lang":"en","text":"Short…",
		 "note_tweet":{"text":"@bo long &amp; whole #tea https://t.co/a https://t.co/m","entities":{"hashtags":[{"start":21,"end":25,"tag":"tea"}],
		  "mentions":[{"start":0,"end":3,"username":"BO"}],"urls":[{"url":"https://t.co/a","expanded_url":"https://example.org/a"},{"url":"https://t.co/m","media_key":"3_1"}]}},
		 "attachments":{"media_keys":["3_1"]},"geo":{"place_id":"p","coordinates":{"type":"Point","coordinates":[2.5,48.5]}},
		 "in_reply_to_user_id":"2","referenced_tweets":[{"type":"replied_to","id":"20"},{"type":"quoted","id":"21"}]},
		{"id":"12","author_id":"1","text":"RT @bo: first","referenced_tweets":[{"type":"retweeted","id":"21"}]},
		{"id":"13","author_id":"1","text":"RT @cy: secret","referenced_tweets":[{"type":"retweeted","id":"22"}]},
		{"id":"14","author_id":"1","text":"look","referenced_tweets":[{"type":"quoted","id":"22"}]},
		{"id":"15","author_id":"3","text":"secret"},
		{"id":"16","author_id":"1","text":"RT @bo: cut…","referenced_tweets":[{"type":"retweeted","id":"23"}]},
		{"id":"17","author_id":"1","text":"RT @bo: gone","referenced_tweets":[{"type":"retweeted","id":"24"}]},
		{"id":"18","text":"whose?"},
		{"id":"19","author_id":"1","text":7}],
	"includes":{"users":[{"id":"1","username":"ada","public_metrics":{"followers_count":12.0}},{"id":"2","username":"bo"},{"id":"3","username":"cy","protected":true}],
		"tweets":[{"id":"21","author_id":"2","text":"first","referenced_tweets":[{"type":"quoted","id":"21"}]},{"id":"22","author_id":"3","text":"secret"}],
		"places":[{"id":"p","country_code":"FR","geo":{"bbox":[2,48,3,49]}}],"media":[{"media_key":"3_1","type":"video"}]},
	"errors":[{"resource_type":"tweet","resource_id":"24","title":"Not Found Error"}]}`

	flatSample = `{"id":"31","text":"RT @bo: x","author":{"id":"1","username":"ada"},"geo":{"place_id":"p","country_code":"FR","geo":{"bbox":[2,48,3,49]}},
		"referenced_tweets":[{"type":"retweeted","id":"32","text":"x \ud83d","author":{"id":"2","username":"bo"}}]}`

	blueskySample = `{"did":"did:plc:ada","time_us":1700000000123456,"kind":"commit","commit":{"operation":"create","collection":"app.bsky.feed.post","rkey":"k1",
		"record":{"text":"é & @bo.example #茶 example.org/a...","createdAt":"yesterday","langs":["pt-BR","en"],"tags":["extra"],
		"facets":[{"index":{"byteStart":17,"byteEnd":21},"features":[{"tag":"茶"}]},{"index":{"byteStart":5,"byteEnd":16},"features":[{"did":"did:plc:bo"}]},
		 {"index":{"byteStart":22,"byteEnd":38},"features":[{"uri":"https://example.org/about"}]},{"index":{"byteStart":90,"byteEnd":-1},"features":[{"tag":"astray"}]}],
		"reply":{"parent":{"uri":"at://did:plc:bo/app.bsky.feed.post/k0"}},
		"embed":{"record":{"record":{"uri":"at://did:plc:bo/app.bsky.feed.post/k9"}},"media":{"images":[{"alt":"a cup"}]}}}}}`

	mastodonSample = `{"id":"41","created_at":"2024-05-01 12:00:00.500000+02:00","visibility":"public","language":"de","spoiler_text":"Food",
		"in_reply_to_id":"40","in_reply_to_account_id":2,"account":{"id":"1","acct":"ada","locked":true,"followers_count":"12","note":"<p>a &amp; b</p>"},
		"content":"<p><span><a href=\"https://b.example/@bo\">@<span>bo</span></a></span> 1 &lt; 2 <a href=\"https://a.example/tags/tea\">#<span>Tea</span></a><br>it&#39;s</p>\n<p><a href=\"https://example.org/?a=1&amp;b=2\"><span class=\"invisible\">https://</span><span>example.org</span></a></p><script>x</script>",
		"mentions":[{"id":"2","username":"bo","acct":"bo@b.example","url":"https://b.example/@bo"}],"tags":[{"name":"tea"},{"name":"extra"}],
		"media_attachments":[{"type":"image","url":"https://a.example/1.png"}]}`
)

func toot(id int, visibility, more string) string {
	return fmt.Sprintf(`{"id":"%d","visibility":%q,"content":"<p>toot %[1]d</p>","account":{"id":"1","acct":"ada"}%[3]s}`, id, visibility, more)
}

func jetstream(rest string) string {
	return `{"did":"did:plc:ada","time_us":1700000000123456,` + rest + `}`
}

func hashed(text string) string { return status.HashID([]byte(text)).String() }

func ingest(line []byte) (status.Event, error) {
	parser := status.Parser{Limits: status.Limits{Bytes: 1 << 20, Nesting: 64}, NewID: func() status.ID { return 1 }}
	return parser.Parse(line)
}

// expect checks a record's items as ingest leaves them. Each is wanted as "path=value" pairs
// between " | ", or as a reason to skip, or as "error: " and part of the message.
func expect(t *testing.T, record string, wants ...string) {
	t.Helper()
	items := slices.Collect(Auto.Items([]byte(record)))
	if len(items) != len(wants) {
		t.Fatalf("got %d items, want %d: %.80s", len(items), len(wants), record)
	}
	for i, item := range items {
		if part, refused := strings.CutPrefix(wants[i], "error: "); item.Line == nil || refused {
			if string(item.Skipped) != wants[i] && (!refused || !strings.Contains(fmt.Sprint(item.Err), part)) {
				t.Errorf("item %d: got %s%s %v, want %s", i, item.Line, item.Skipped, item.Err, wants[i])
			}
			continue
		}
		event, err := ingest(item.Line)
		if err != nil {
			t.Fatalf("item %d: %v: %s", i, err, item.Line)
		}
		for pair := range strings.SplitSeq(wants[i], " | ") {
			path, want, isPair := strings.Cut(pair, "=")
			if got := gjson.Get(event.JSON, path).String(); got != want || !isPair {
				t.Errorf("item %d: %s is %q, want %q", i, path, got, want)
			}
		}
	}
}

func TestV2PostsAreJoinedWithWhatTheirPageIncludes(t *testing.T) {
	expect(t, v2Sample,
		"id_str=11 | created_at=Wed May 01 10:00:00 +0000 2024 | text=@bo long &amp; whole #tea https://t.co/a https://t.co/m | user.screen_name=ada | "+
			`user.followers_count=12 | entities.hashtags.0.text=tea | entities.user_mentions.0.id_str=2 | entities.urls.#.expanded_url=["https://example.org/a"] | `+
			"entities.media.0.type=video | coordinates.coordinates=[2.5,48.5] | place.bounding_box.coordinates=[[[2,48],[2,49],[3,49],[3,48]]] | "+
			"in_reply_to_status_id_str=20 | in_reply_to_screen_name=bo | quoted_status.text=first",
		"retweeted_status.id_str=21 | retweeted_status.user.screen_name=bo",
		string(NotPublic),
		"is_quote_status=true | quoted_status=",
		string(NotPublic),
		"retweeted_status.id_str=23 | retweeted_status.text=cut… | retweeted_status.user.id_str=2",
		string(NotPublic),
		"error: expansions=author_id",
		`error: "/text"`)
	expect(t, flatSample, "user.id_str=1 | place.country_code=FR | retweeted_status.user.id_str=2 | retweeted_status.text=x \ufffd")
	expect(t, `{"meta":{"result_count":0}}`, string(NotAPost))
	expect(t, `{"data": {"author_id": "1"`, "error: cut off")
	expect(t, `{"data":{"id":1.2e18,"author_id":"1","text":"rounded"}}`, `error: "/id" is a floating-point`)
	expect(t, `{"id":"1.2e+18","author_id":"1","text":"rounded"}`, `error: "/id" is a floating-point`)
	expect(t, `{"id":"5","author_id":"12.0","text":"rounded"}`, `error: "/author_id" is a floating-point`)
	expect(t, `{"id":" 5 ","author_id":"1","text":"padded"}`, "id_str=5")
}

func TestV2LocationsMayBeTextButAreNeverGuessed(t *testing.T) {
	const located = `{"id":"5","author_id":"1","text":"here","geo":{"place_id":"p","coordinates":{"coordinates":[%s,48.5]},"geo":{"bbox":[%[1]s,48,3,49]}}}`
	expect(t, fmt.Sprintf(located, `"2.5"`), "coordinates.coordinates=[2.5,48.5] | place.bounding_box.coordinates.0.0=[2.5,48]")
	expect(t, fmt.Sprintf(located, `null`), "coordinates= | place.id=p | place.bounding_box=")
	expect(t, fmt.Sprintf(located, `"n/a"`), `error: "/geo/coordinates/coordinates/0"`)
}

func TestAPostThatMultipliesItsTextIsRejected(t *testing.T) {
	const size = 100_000
	features := strings.Repeat(`{"uri":"a"},`, size) + "{}"
	record := fmt.Sprintf(`{"text":%q,"facets":[{"index":{"byteEnd":%d},"features":[%s]}]}`, strings.Repeat("x", size), size, features)
	expect(t, jetstream(`"commit":{"collection":"app.bsky.feed.post","rkey":"k1","record":`+record+`}`), "error: converts to more than")
}

func TestV2ComplianceEventsBecomeDeletesAndNotices(t *testing.T) {
	const post, author = `"tweet":{"id":"5","author_id":"7"}`, `"user":{"id":"7"}`
	for _, c := range [][3]string{
		{"delete", post, "delete.status.id_str=5 | delete.status.user_id_str=7 | delete.timestamp_ms=1000"},
		{"user_delete", author, "user_delete.id_str=7 | user_delete.timestamp_ms=1000"},
		{"user_suspend", author, "user_protect.id_str=7"},
		{"scrub_geo", author + `,"up_to_tweet_id":"9"`, "scrub_geo.user_id_str=7 | scrub_geo.up_to_status_id_str=9"},
		{"withheld", post + `,"withheld_in_countries":["DE"]`, "status_withheld.id_str=5 | status_withheld.withheld_in_countries.0=DE"},
		{"user_unprotect", author, string(NotAPost)},
	} {
		expect(t, fmt.Sprintf(`{"data":{%q:{%s,"event_at":"1970-01-01T00:00:01.000Z"}}}`, c[0], c[1]), c[2])
	}
}

func TestBlueskyIDsTieEventsTogether(t *testing.T) {
	id, author := hashed("at://did:plc:ada/app.bsky.feed.post/k1"), hashed("did:plc:ada")
	expect(t, blueskySample, "id_str="+id+" | user.id_str="+author+" | text=é &amp; @bo.example #茶 example.org/a... | lang=pt-BR | "+
		`created_at=Tue Nov 14 22:13:20 +0000 2023 | entities.hashtags.#.text=["茶","astray","extra"] | entities.hashtags.0.indices=[20,22] | `+
		"entities.user_mentions.0.screen_name=bo.example | entities.urls.0.expanded_url=https://example.org/about | entities.media.#=1 | "+
		"in_reply_to_user_id_str="+hashed("did:plc:bo")+" | quoted_status_id_str="+hashed("at://did:plc:bo/app.bsky.feed.post/k9"))
	for rest, want := range map[string]string{
		`"commit":{"operation":"delete","collection":"app.bsky.feed.post","rkey":"k1"}`:   "delete.status.id_str=" + id + " | delete.status.user_id_str=" + author,
		`"commit":{"operation":"delete","collection":"app.bsky.feed.like","rkey":"k1"}`:   string(NotAPost),
		`"commit":{"operation":"create","collection":"app.bsky.feed.repost","rkey":"k1"}`: string(BareRepost),
		`"commit":{"operation":"create","collection":"app.bsky.feed.post","rkey":"k1"}`:   "error: commit.record",
		`"account":{"active":false,"status":"deleted"}`:                                   "user_delete.id_str=" + author + " | user_delete.timestamp_ms=1700000000123",
		`"account":{"active":false,"status":"takendown"}`:                                 "user_protect.id_str=" + author,
		`"account":{"active":false,"status":"throttled"}`:                                 string(NotAPost),
		`"account":{"active":true}`:                                                       string(NotAPost),
	} {
		expect(t, jetstream(rest), want)
	}
}

func TestMastodonHTMLBecomesTextAndEntities(t *testing.T) {
	expect(t, mastodonSample, "id_str=41 | text=Food\n\n@bo 1 &lt; 2 #Tea\nit's\n\nhttps://example.org | created_at=Wed May 01 10:00:00 +0000 2024 | "+
		`entities.hashtags.#.text=["Tea","extra"] | entities.hashtags.0.indices=[19,23] | entities.user_mentions.#.screen_name=["bo@b.example"] | `+
		"entities.urls.#=1 | entities.urls.0.expanded_url=https://example.org/?a=1&b=2 | entities.media.0.type=photo | "+
		"in_reply_to_user_id_str=2 | in_reply_to_screen_name=bo@b.example | user.protected=false | user.followers_count=12 | user.description=a & b")
}

func TestOnlyPublicMastodonStatusesPass(t *testing.T) {
	for _, visibility := range []string{"unlisted", "private", "direct", "local"} {
		hidden := toot(2, visibility, "")
		expect(t, hidden, string(NotPublic))
		expect(t, toot(1, "public", `,"reblog":`+hidden), string(NotPublic))
		expect(t, toot(1, "public", `,"quote":{"state":"accepted","quoted_status":`+hidden+`}`), "id_str=1 | quoted_status=")
	}
	shown := toot(2, "public", "")
	expect(t, toot(1, "public", `,"local_only":true`), string(NotPublic))
	expect(t, toot(1, "", ""), "error: visibility")
	expect(t, toot(1, "public", `,"reblog":`+shown), "text=RT @ada: toot 2 | retweeted_status.id_str=2")
	expect(t, toot(1, "public", `,"quote":{"state":"accepted","quoted_status":`+shown+`}`), "quoted_status.text=toot 2")
	expect(t, toot(1, "public", `,"quote":`+shown), "quoted_status.text=toot 2")
	expect(t, toot(1, "public", `,"quote":{"state":"revoked","quoted_status":`+shown+`}`), "quoted_status=")
}

func TestMastodonEventsCarryStatusesAndDeletes(t *testing.T) {
	expect(t, `{"event":"update","payload":`+strconv.Quote(strings.Replace(toot(1, "public", ""), `"1"`, `"01HXYZ"`, 1))+`}`, "id_str="+hashed("01HXYZ"))
	expect(t, `{"event":"delete","payload":"01HXYZ"}`, "delete.status.id_str="+hashed("01HXYZ"))
	expect(t, `{"event":"delete","payload":"\"41\""}`, "delete.status.id_str=41")
	expect(t, `{"event":"delete","payload":{"id":"41"}}`, "error: not a Mastodon delete")
	expect(t, `{"event":"delete","payload":41}`, "delete.status.id_str=41")
	expect(t, `{"event":"notification","payload":`+strconv.Quote(toot(1, "public", ""))+`}`, string(NotAPost))
}

func TestV1PassesUntouchedWhateverElseItHolds(t *testing.T) {
	for _, line := range []string{
		`{"data":1,"did":"x","time_us":1,"account":{},"content":"","text":"hi","user":{"id_str":"7"}}`, `{"limit":{"track":1}}`, `nonsense`,
	} {
		if items := slices.Collect(Auto.Items([]byte(line))); len(items) != 1 || string(items[0].Line) != line {
			t.Errorf("%s became %+v", line, items)
		}
	}
	expect(t, `{"statuses":[{"id":5,"text":"hi","user":{"id":7}}],"search_metadata":{}}`, "id_str=5")
	expect(t, "["+toot(1, "public", "")+","+toot(2, "direct", "")+"]", "id_str=1", string(NotPublic))
}

func TestANamedFormatRejectsOthers(t *testing.T) {
	for _, format := range []Format{V2, Bluesky, Mastodon} {
		if items := slices.Collect(format.Items([]byte(`{"text":"hi","user":{"id_str":"7"}}`))); len(items) != 1 || items[0].Err == nil {
			t.Errorf("%s made %+v", format, items)
		}
	}
}

func FuzzItems(f *testing.F) {
	for _, seed := range []string{v2Sample, flatSample, blueskySample, mastodonSample, `{"event":"delete","payload":"1"}`, `[{"data":[null]}]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		record = bytes.ReplaceAll(record, []byte("\n"), nil)
		for _, format := range []Format{Auto, V2, Bluesky, Mastodon} {
			items := slices.Collect(format.Items(record))
			unsound := slices.ContainsFunc(items, func(item Item) bool {
				return bytes.Contains(item.Line, []byte("\n")) || format != Auto && item.Skipped == "" && item.Err == nil && !gjson.ValidBytes(item.Line)
			})
			if len(items) == 0 || unsound {
				t.Fatalf("%s made %+v", format, items)
			}
		}
	})
}
