package corpus

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// Needle is a word in one real-shaped status of needleEvery, none of which is ever deleted.
	Needle      = "needle0"
	needleEvery = 200

	// A real status is seldom outside these sizes, so a draft that is gets drawn again.
	leastRealBytes, mostRealBytes = 4000, 7000
	// shortWords of a longer text stand in "text", and all of them in "extended_tweet".
	shortWords = 16
	// placeReach is the degrees from the middle of a place to its edges.
	placeReach = 0.05
)

// Real returns statuses with the shape, size and escapes of Twitter's v1.1 streams,
// and a delete after every fourth.
func Real(seed uint64) *Corpus { return firstReal(seed, Size) }

// firstReal has only the first count bodies.
func firstReal(seed uint64, count int) *Corpus {
	d := newDice(seed, 2)
	c := &Corpus{seed: seed, languages: newLanguages(d), bodies: make([]body, count), deletes: true}
	w := &realWriter{dice: d, corpus: c, profiles: map[int]string{}}
	headBytes := len(appendHead(nil, 0, firstID))
	for index := range c.bodies {
		w.now = time.Date(2026, time.March, 14, 9, 0, index/100, 0, time.UTC)
		// What is located is settled first, since drawing again favours some sizes.
		located := d.IntN(5) == 0
		for size := 0; size < leastRealBytes || size > mostRealBytes; size = headBytes + len(c.bodies[index].json) {
			c.bodies[index] = w.body(located, index%needleEvery == 1)
		}
	}
	return c
}

// Needles returns the statuses that hold the Needle.
func Needles() Selection {
	var needles Selection
	for index := 1; index < Size; index += needleEvery {
		needles.add(index)
	}
	return needles
}

// realWriter writes one body at a time, and notes in it what filters can find.
type realWriter struct {
	dice
	corpus   *Corpus
	now      time.Time
	profiles map[int]string

	draft body
	json  []byte
}

func (w *realWriter) printf(format string, values ...any) {
	w.json = fmt.Appendf(w.json, format, values...)
}

func (w *realWriter) body(located, needle bool) body {
	w.draft = body{language: w.language(w.corpus.languages), user: w.someone(), idNoise: w.Int64N(1 << idNoiseBits)}
	w.draft.followed, w.json = []int{w.draft.user}, w.json[:0]
	own := post{author: w.draft.user, created: w.now, located: located, text: w.text()}
	switch roll := w.IntN(10); {
	case roll < 5 && !located:
		original := w.earlier(own.text)
		if roll == 0 {
			original.quotes = w.earlier(w.text())
		}
		own.reposts, own.text = original, own.text.repostOf(w.mention(original.author))
		w.draft.repost, w.draft.followed = true, append(w.draft.followed, original.author)
	case roll < 7:
		own.quotes = w.earlier(w.text())
	case roll < 9:
		own.repliesTo = new(w.someone())
		own.text = slices.Insert(own.text, 0, w.mention(*own.repliesTo))
		w.draft.followed = append(w.draft.followed, *own.repliesTo)
	}
	if needle {
		own.text = append(own.text, piece{text: " " + Needle + " "})
	}
	w.members(own)
	w.printf(`,"timestamp_ms":"%d"}`, w.now.UnixMilli()+w.Int64N(1000))
	w.draft.json = string(w.json)
	return w.draft
}

// post is a status, or one inside another.
type post struct {
	author          int
	created         time.Time
	text            text
	located         bool
	repliesTo       *int
	reposts, quotes *post
}

func (w *realWriter) someone() int { return w.zipf(100, userCount) - 100 }

func (w *realWriter) earlier(text text) *post {
	return &post{author: w.someone(), created: w.now.Add(-time.Duration(w.zipf(1, 1e6)) * time.Second), text: text}
}

// foreignID is the id of something that the corpus never publishes.
func (d dice) foreignID() int64 { return firstID - 1 - d.Int64N(1e16) }

var sources = []string{"iPhone", "Android", "iPad", "Mac"}

// members writes all of a status but its id and braces.
func (w *realWriter) members(p post) {
	short := p.text[:min(len(p.text), shortWords)]
	if p.reposts != nil {
		short = p.text
	}
	source := w.pick(sources)
	w.printf(`"created_at":"%s","text":"%s","source":"\u003ca href=\"http:\/\/twitter.com\/download\/%s\" rel=\"nofollow\"\u003eTwitter for %s\u003c\/a\u003e","truncated":%t,`,
		p.created.Format(time.RubyDate), short, strings.ToLower(source), source, len(short) < len(p.text))
	if p.repliesTo == nil {
		w.printf(`"in_reply_to_status_id":null,"in_reply_to_status_id_str":null,"in_reply_to_user_id":null,"in_reply_to_user_id_str":null,"in_reply_to_screen_name":null,`)
	} else {
		w.printf(`"in_reply_to_status_id":%d,"in_reply_to_status_id_str":"%[1]d","in_reply_to_user_id":%d,"in_reply_to_user_id_str":"%[2]d","in_reply_to_screen_name":"%s",`,
			w.foreignID(), userID(*p.repliesTo), w.corpus.screenName(*p.repliesTo))
	}
	w.printf(`"user":%s,`, w.profile(p.author))
	w.location(p.located)
	w.embed("retweeted_status", p.reposts)
	w.embed("quoted_status", p.quotes)
	if len(short) < len(p.text) {
		w.printf(`"extended_tweet":{"full_text":"%s","display_text_range":[0,%d],"entities":%s},`, p.text, p.text.length(), p.text.entities())
	}
	// Only a status that has been out for a while has been counted.
	fame := 1 + int(w.now.Sub(p.created).Seconds())/100
	w.printf(`"contributors":null,"is_quote_status":%t,"quote_count":%d,"reply_count":%d,"retweet_count":%d,"favorite_count":%d,`+
		`"entities":%s,"favorited":false,"retweeted":false,"filter_level":"low","lang":"%s"`,
		p.quotes != nil, w.zipf(0, fame), w.zipf(0, fame), w.IntN(fame), w.IntN(fame), short.entities(), w.draft.language.code)
}

func (w *realWriter) embed(name string, inner *post) {
	if inner != nil {
		w.printf(`"%s":{"id":%d,"id_str":"%[2]d",`, name, w.foreignID())
		w.members(*inner)
		w.printf("},")
	}
}

// location gives a located status a place, and one in four of them a point as well.
func (w *realWriter) location(located bool) {
	if !located {
		w.printf(`"geo":null,"coordinates":null,"place":null,`)
		return
	}
	at := w.nearCity()
	low, high := point{at.longitude - placeReach, at.latitude - placeReach}, point{at.longitude + placeReach, at.latitude + placeReach}
	if w.IntN(4) == 0 {
		w.draft.corners = []point{at}
		w.printf(`"geo":{"type":"Point","coordinates":[%.4[2]f,%.4[1]f]},"coordinates":{"type":"Point","coordinates":[%.4[1]f,%.4[2]f]},`, at.longitude, at.latitude)
	} else {
		w.draft.corners = []point{low, {low.longitude, high.latitude}, high, {high.longitude, low.latitude}}
		w.printf(`"geo":null,"coordinates":null,`)
	}
	w.printf(`"place":{"id":"%016[1]x","url":"https:\/\/api.twitter.com\/1.1\/geo\/id\/%016[1]x.json","place_type":"city","name":"%[2]s","full_name":"%[2]s, %[3]s",`+
		`"country_code":"%[3]s","country":"%[4]s","bounding_box":{"type":"Polygon","coordinates":[[[%.4[5]f,%.4[6]f],[%.4[5]f,%.4[8]f],[%.4[7]f,%.4[8]f],[%.4[7]f,%.4[6]f]]]},"attributes":{}},`,
		w.Uint64(), w.prose(w.draft.language, 1), w.pick([]string{"US", "JP", "BR", "GB", "ES"}), w.prose(w.draft.language, 1),
		low.longitude, low.latitude, high.longitude, high.latitude)
}

// profile returns a user's object, which is the same wherever it appears. Its random
// tokens are as long as it takes for the corpus to pack no better than a capture.
func (w *realWriter) profile(user int) string {
	if known, found := w.profiles[user]; found {
		return known
	}
	spoken, id := w.language(w.corpus.languages), userID(user)
	colour := func() string { return fmt.Sprintf("%06X", w.IntN(1<<24)) }
	sometimes := func(value string) string {
		if w.IntN(2) == 0 {
			return "null"
		}
		return `"` + value + `"`
	}
	w.profiles[user] = fmt.Sprintf(`{"id":%[1]d,"id_str":"%[1]d","name":"%[2]s","screen_name":"%[3]s","location":%[4]s,"url":%[5]s,"description":"%[6]s",`+
		`"translator_type":"none","protected":false,"verified":%[7]t,"followers_count":%[8]d,"friends_count":%[9]d,"listed_count":%[10]d,"favourites_count":%[11]d,`+
		`"statuses_count":%[12]d,"created_at":"%[13]s","utc_offset":null,"time_zone":null,"geo_enabled":%[14]t,"lang":null,"contributors_enabled":false,"is_translator":false,`+
		`"profile_background_color":"%[15]s","profile_background_image_url":"http:\/\/pbs.twimg.com\/profile_background_images\/%[16]s.png",`+
		`"profile_background_image_url_https":"https:\/\/pbs.twimg.com\/profile_background_images\/%[16]s.png","profile_background_tile":false,"profile_link_color":"%[17]s",`+
		`"profile_sidebar_border_color":"%[21]s","profile_sidebar_fill_color":"%[22]s","profile_text_color":"333333","profile_use_background_image":true,`+
		`"profile_image_url":"http:\/\/pbs.twimg.com\/profile_images\/%[18]d\/%[19]s_normal.jpg","profile_image_url_https":"https:\/\/pbs.twimg.com\/profile_images\/%[18]d\/%[19]s_normal.jpg",`+
		`"profile_banner_url":"https:\/\/pbs.twimg.com\/profile_banners\/%[1]d\/%[20]d","default_profile":%[14]t,"default_profile_image":false,`+
		`"following":null,"follow_request_sent":null,"notifications":null}`,
		id, w.prose(spoken, 2), w.corpus.screenName(user), sometimes(w.prose(spoken, 2)), sometimes(`https:\/\/example.org\/`+w.token(24)),
		w.prose(spoken, 6+w.IntN(20))+` https:\/\/example.org\/`+w.token(72),
		w.IntN(50) == 0, w.zipf(10, 1e6), w.zipf(10, 5000), w.zipf(0, 500), w.zipf(0, 1e5),
		w.zipf(10, 1e5), time.Unix(1.2e9+w.Int64N(5e8), 0).UTC().Format(time.RubyDate), w.IntN(3) == 0,
		colour(), w.token(48), colour(), w.foreignID(), w.token(28), 15e8+w.Int64N(2e8), colour(), colour())
	return w.profiles[user]
}
