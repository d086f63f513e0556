package wire

import (
	"cmp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"firehose/storage/status"
	"firehose/storage/status/scan"
)

// Shape is the JSON in which a stream carries its events.
type Shape uint8

const (
	// V1 is the events as they are logged.
	V1 Shape = iota
	// V2 is X's v2 posts. Deletes stay as they are, since clients take all that is under "data" for a post.
	V2
	// Compliance is X's v2 compliance events.
	Compliance
)

// V2Time is the only form of time that tweepy reads.
const V2Time = "2006-01-02T15:04:05.000Z"

// Of returns an event's JSON in the shape. It arrived at a time in Unix milliseconds.
func (s Shape) Of(event *status.Event, arrived int64) string {
	if s == V1 || s == V2 && event.Kind != status.KindStatus {
		return event.JSON
	}
	c := converters.Get().(*converter)
	c.reset(event.JSON)
	if s == V2 {
		c.status()
	} else {
		c.compliance(event, cmp.Or(event.DeletedAt, arrived))
	}
	shaped := string(c.message.out)
	if len(event.JSON) <= maxPooledEvent {
		converters.Put(c)
	}
	return shaped
}

// marshal encodes values of this package's own types, which always can be.
func marshal[T any](value T) string {
	text, _ := json.Marshal(value, jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// MatchingRule returns one item of a message's matching_rules. Clients need the tag even if it is empty.
func MatchingRule(id, tag string) string { return `{"id":"` + id + `","tag":` + marshal(tag) + `}` }

// converter turns one event at a time into a v2 message.
type converter struct {
	in      scan.Scanner
	event   v1Value
	message v2Writer
	// The lists under "includes" grow as the status is read.
	users, posts, places, media v2Writer
	included                    map[inclusion]bool
}

type inclusion struct {
	list *v2Writer
	id   string
}

// maxPooledEvent is the largest event whose buffers are kept for the next.
const maxPooledEvent = 32 << 10

var converters = sync.Pool{New: func() any { return &converter{included: map[inclusion]bool{}} }}

func (c *converter) reset(event string) {
	c.in.Trust(event)
	c.event = appendValue(c.event[:0], &c.in, "")
	for _, w := range [...]*v2Writer{&c.message, &c.users, &c.posts, &c.places, &c.media} {
		w.out = w.out[:0]
	}
	clear(c.included)
}

// isNew reports whether an object has an id, and has not been put in its list before.
func (c *converter) isNew(list *v2Writer, id string) bool {
	if id == "" || c.included[inclusion{list, id}] {
		return false
	}
	c.included[inclusion{list, id}] = true
	return true
}

func (c *converter) status() {
	w, post := &c.message, c.readPost(c.event)
	w.object("", func() {
		w.object("data", func() { post.write(w) })
		w.object("includes", func() {
			w.array("users", func() { w.copy(&c.users) })
			w.array("tweets", func() { w.copy(&c.posts) })
			w.array("places", func() { w.copy(&c.places) })
			w.array("media", func() { w.copy(&c.media) })
		})
	})
}

// v2Post is a status with the ids of all that it refers to.
type v2Post struct {
	v1, extended, entities, media       v1Value
	id, author, place, reposted, quoted string
}

// fullest prefers a member of extended_tweet to its truncated twin.
func (p *v2Post) fullest(name string) v1Value { return p.extended.get(name).or(p.v1.get(name)) }

// readPost includes all that a status refers to.
func (c *converter) readPost(v1 v1Value) v2Post {
	p := v2Post{v1: v1, extended: v1.get("extended_tweet"), id: v1.id("id"), author: c.includeUser(v1.get("user")), place: c.includePlace(v1.get("place"))}
	p.entities = p.fullest("entities")
	p.media = p.fullest("extended_entities").get("media").or(p.entities.get("media"))
	for item := range p.media.items {
		c.includeMedia(item)
	}
	// v1.1 repeats a repost's quote, which v2 does not.
	if p.reposted = c.includePost(v1.get("retweeted_status")); p.reposted == "" {
		p.quoted = cmp.Or(c.includePost(v1.get("quoted_status")), v1.id("quoted_status_id"))
	}
	return p
}

func (c *converter) includePost(v1 v1Value) (id string) {
	if v1.raw() != "{" {
		return ""
	}
	post := c.readPost(v1)
	if c.isNew(&c.posts, post.id) {
		c.posts.object("", func() { post.write(&c.posts) })
	}
	return post.id
}

func (p *v2Post) write(w *v2Writer) {
	v1 := p.v1
	w.quote("id", p.id)
	w.raw("text", cmp.Or(p.extended.text("full_text"), v1.text("full_text", "text"), `""`))
	w.array("edit_history_tweet_ids", func() { w.quote("", p.id) })
	w.quote("author_id", p.author)
	w.date("created_at", v1.get("created_at"))
	w.raw("lang", v1.text("lang"))
	w.quote("in_reply_to_user_id", v1.id("in_reply_to_user_id"))
	w.array("referenced_tweets", func() {
		writeReference(w, "replied_to", v1.id("in_reply_to_status_id"))
		writeReference(w, "retweeted", p.reposted)
		writeReference(w, "quoted", p.quoted)
	})
	w.object("entities", func() { writeEntities(w, p.entities) })
	w.object("attachments", func() {
		w.array("media_keys", func() {
			for item := range p.media.items {
				w.quote("", mediaKey(item))
			}
		})
	})
	w.object("geo", func() {
		w.raw("place_id", p.place)
		writePoint(w, v1.get("coordinates"))
	})
	w.object("public_metrics", func() {
		w.integer("retweet_count", v1.get("retweet_count").number())
		w.integer("reply_count", v1.get("reply_count").number())
		w.integer("like_count", v1.get("favorite_count").number())
		w.integer("quote_count", v1.get("quote_count").number())
	})
	w.flag("possibly_sensitive", v1.get("possibly_sensitive"))
}

func writeReference(w *v2Writer, kind, id string) {
	if id != "" {
		w.object("", func() {
			w.quote("type", kind)
			w.quote("id", id)
		})
	}
}

func (c *converter) includeUser(v1 v1Value) (id string) {
	w, id := &c.users, v1.id("id")
	if !c.isNew(w, id) {
		return id
	}
	w.object("", func() {
		w.quote("id", id)
		// Clients need both names, which the least v1.1 user lacks.
		username := v1.text("screen_name")
		if username == "" {
			username = `"` + id + `"`
		}
		w.raw("name", cmp.Or(v1.text("name"), username))
		w.raw("username", username)
		w.date("created_at", v1.get("created_at"))
		w.raw("description", v1.text("description"))
		w.raw("location", v1.text("location"))
		w.raw("url", v1.text("url"))
		w.raw("profile_image_url", v1.text("profile_image_url_https", "profile_image_url"))
		w.raw("protected", "false")
		w.flag("verified", v1.get("verified"))
		counts := [...]float64{v1.get("followers_count").number(), v1.get("friends_count").number(), v1.get("statuses_count").number(), v1.get("listed_count").number()}
		if slices.Max(counts[:]) > 0 {
			w.object("public_metrics", func() {
				for i, name := range [...]string{"followers_count", "following_count", "tweet_count", "listed_count"} {
					w.integer(name, counts[i])
				}
			})
		}
	})
	return id
}
