package wire

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"firehose/storage/status"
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
	switch {
	case s == V2 && event.Kind == status.KindStatus:
		message := v2Message{Includes: v2Includes{seen: make(map[[2]string]bool)}}
		message.Data = message.Includes.post(gjson.Parse(event.JSON))
		return marshal(&message)
	case s == Compliance:
		return complianceOf(event, cmp.Or(event.DeletedAt, arrived))
	default:
		return event.JSON
	}
}

// marshal encodes values of this package's own types, which always can be.
func marshal[T any](value T) string {
	text, _ := json.Marshal(value, jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// MatchingRule returns one item of a message's matching_rules. Clients need the tag even if it is empty.
func MatchingRule(id, tag string) string { return `{"id":"` + id + `","tag":` + marshal(tag) + `}` }

// Clients fail on a null, so every member that may be missing is left out instead.
type v2Message struct {
	Data     v2Post     `json:"data"`
	Includes v2Includes `json:"includes"`
}

type v2Includes struct {
	Users  []v2User  `json:"users,omitempty"`
	Posts  []v2Post  `json:"tweets,omitempty"`
	Places []v2Place `json:"places,omitempty"`
	Media  []v2Media `json:"media,omitempty"`

	seen map[[2]string]bool
}

// isNew reports whether an object of a kind has an id, and has not been included before.
func (in *v2Includes) isNew(kind, id string) bool {
	key := [2]string{kind, id}
	if id == "" || in.seen[key] {
		return false
	}
	in.seen[key] = true
	return true
}

type v2Post struct {
	ID          string        `json:"id"`
	Text        string        `json:"text"`
	EditHistory [1]string     `json:"edit_history_tweet_ids"`
	AuthorID    string        `json:"author_id,omitempty"`
	CreatedAt   string        `json:"created_at,omitempty"`
	Lang        string        `json:"lang,omitempty"`
	ReplyToUser string        `json:"in_reply_to_user_id,omitempty"`
	Referenced  []v2Reference `json:"referenced_tweets,omitempty"`
	Entities    v2Entities    `json:"entities,omitzero"`
	Attachments struct {
		MediaKeys []string `json:"media_keys"`
	} `json:"attachments,omitzero"`
	Geo struct {
		PlaceID string   `json:"place_id,omitempty"`
		Point   *v2Point `json:"coordinates,omitempty"`
	} `json:"geo,omitzero"`
	Metrics struct {
		Reposts int64 `json:"retweet_count"`
		Replies int64 `json:"reply_count"`
		Likes   int64 `json:"like_count"`
		Quotes  int64 `json:"quote_count"`
	} `json:"public_metrics"`
	Sensitive bool `json:"possibly_sensitive"`
}

type v2Reference struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

// v1Object is the members of a v1.1 object, found in one pass.
type v1Object []v1Member

type v1Member struct {
	name  string
	value gjson.Result
}

func objectOf(value gjson.Result) (object v1Object) {
	if value.IsObject() {
		for name, member := range value.ForEach {
			if member.Type != gjson.Null {
				object = append(object, v1Member{name.Str, member})
			}
		}
	}
	return object
}

func (o v1Object) get(name string) gjson.Result {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return gjson.Result{}
}

// id returns the digits of an id, from its string or else its number, or "".
func (o v1Object) id(name string) string {
	for _, value := range []gjson.Result{o.get(name + "_str"), o.get(name)} {
		if id, ok := status.ParseID(cmp.Or(value.Str, value.Raw)); ok && id != 0 {
			return id.String()
		}
	}
	return ""
}

func (o v1Object) time(name string) string {
	parsed, err := time.Parse(time.RubyDate, o.get(name).Str)
	if year := parsed.UTC().Year(); err != nil || year < 1 || year > 9999 {
		return ""
	}
	return parsed.UTC().Format(V2Time)
}

// post converts a status, and includes all that it refers to.
func (in *v2Includes) post(value gjson.Result) v2Post {
	v1 := objectOf(value)
	extended := objectOf(v1.get("extended_tweet"))
	fullest := func(name string) gjson.Result {
		if own := extended.get(name); own.Exists() {
			return own
		}
		return v1.get(name)
	}
	post := v2Post{
		ID: v1.id("id"), Text: cmp.Or(fullest("full_text").Str, v1.get("text").Str),
		AuthorID: in.user(objectOf(v1.get("user"))), CreatedAt: v1.time("created_at"), Lang: v1.get("lang").Str,
		ReplyToUser: v1.id("in_reply_to_user_id"), Sensitive: v1.get("possibly_sensitive").Bool(),
	}
	post.EditHistory[0] = post.ID
	post.Metrics.Reposts, post.Metrics.Replies = v1.get("retweet_count").Int(), v1.get("reply_count").Int()
	post.Metrics.Likes, post.Metrics.Quotes = v1.get("favorite_count").Int(), v1.get("quote_count").Int()
	post.Geo.PlaceID, post.Geo.Point = in.place(objectOf(v1.get("place"))), pointOf(v1.get("coordinates"))

	entities := objectOf(fullest("entities"))
	post.Entities = entitiesOf(entities)
	media := fullest("extended_entities").Get("media")
	if !media.Exists() {
		media = entities.get("media")
	}
	post.Attachments.MediaKeys = in.media(media)

	refer := func(kind, id string) {
		if id != "" {
			post.Referenced = append(post.Referenced, v2Reference{kind, id})
		}
	}
	refer("replied_to", v1.id("in_reply_to_status_id"))
	if reposted := in.embedded(v1.get("retweeted_status")); reposted != "" {
		refer("retweeted", reposted) // v1.1 repeats its quote here, which v2 does not.
	} else {
		refer("quoted", cmp.Or(in.embedded(v1.get("quoted_status")), v1.id("quoted_status_id")))
	}
	return post
}

func (in *v2Includes) embedded(value gjson.Result) (id string) {
	if !value.IsObject() {
		return ""
	}
	post := in.post(value)
	if in.isNew("post", post.ID) {
		in.Posts = append(in.Posts, post)
	}
	return post.ID
}

type v2User struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Username    string `json:"username"`
	CreatedAt   string `json:"created_at,omitempty"`
	Description string `json:"description,omitempty"`
	Location    string `json:"location,omitempty"`
	URL         string `json:"url,omitempty"`
	Image       string `json:"profile_image_url,omitempty"`
	Protected   bool   `json:"protected"`
	Verified    bool   `json:"verified"`
	Metrics     struct {
		Followers int64 `json:"followers_count"`
		Following int64 `json:"following_count"`
		Posts     int64 `json:"tweet_count"`
		Listed    int64 `json:"listed_count"`
	} `json:"public_metrics,omitzero"`
}

func (in *v2Includes) user(v1 v1Object) (id string) {
	id = v1.id("id")
	if !in.isNew("user", id) {
		return id
	}
	// Clients need both names, which the least v1.1 user lacks.
	username := cmp.Or(v1.get("screen_name").Str, id)
	user := v2User{
		ID: id, Name: cmp.Or(v1.get("name").Str, username), Username: username, CreatedAt: v1.time("created_at"),
		Description: v1.get("description").Str, Location: v1.get("location").Str, URL: v1.get("url").Str,
		Image: cmp.Or(v1.get("profile_image_url_https").Str, v1.get("profile_image_url").Str), Verified: v1.get("verified").Bool(),
	}
	user.Metrics.Followers, user.Metrics.Following = v1.get("followers_count").Int(), v1.get("friends_count").Int()
	user.Metrics.Posts, user.Metrics.Listed = v1.get("statuses_count").Int(), v1.get("listed_count").Int()
	in.Users = append(in.Users, user)
	return id
}
