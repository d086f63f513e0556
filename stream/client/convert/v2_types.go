package convert

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// v2Record is a page, a lookup, a message of a stream, or a post by itself.
type v2Record struct {
	v2Post
	Data     v2Data         `json:"data"`
	Meta     jsontext.Value `json:"meta"`
	Includes struct {
		Posts  []*v2Post  `json:"tweets"`
		Users  []*v2User  `json:"users"`
		Places []*v2Place `json:"places"`
		Media  []*v2Media `json:"media"`
	} `json:"includes"`
	Errors []struct {
		Type string `json:"resource_type"`
		ID   string `json:"resource_id"`
	} `json:"errors"`
}

// v2Data is one post or event, or an array of them. Each is decoded later, so that a fault costs only itself.
type v2Data struct {
	values []jsontext.Value
	given  bool
}

func (d *v2Data) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if d.given = true; decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, &d.values)
	}
	d.values = make([]jsontext.Value, 1)
	return json.UnmarshalDecode(decoder, &d.values[0])
}

// v2Post is a post as the API gives it, or as twarc2 flattens it: with each included object where its id was.
type v2Post struct {
	v2Text
	ID           foreignID      `json:"id"`
	Long         *v2Text        `json:"note_tweet"`
	CreatedAt    moment         `json:"created_at"`
	Lang         string         `json:"lang"`
	Source       string         `json:"source"`
	Sensitive    bool           `json:"possibly_sensitive"`
	Conversation foreignID      `json:"conversation_id"`
	Annotations  jsontext.Value `json:"context_annotations"`
	AuthorID     foreignID      `json:"author_id"`
	Author       *v2User        `json:"author"`
	ReplyToID    foreignID      `json:"in_reply_to_user_id"`
	ReplyTo      *v2User        `json:"in_reply_to_user"`
	References   []*v2Post      `json:"referenced_tweets"`
	// Relation is set on a reference.
	Relation string `json:"type"`

	Geo struct {
		v2Place
		PlaceID string `json:"place_id"`
		Point   point  `json:"coordinates"`
	} `json:"geo"`
	Attachments struct {
		Keys  []string   `json:"media_keys"`
		Media []*v2Media `json:"media"`
	} `json:"attachments"`
	Metrics struct {
		Reposts count `json:"retweet_count"`
		Likes   count `json:"like_count"`
		Replies count `json:"reply_count"`
		Quotes  count `json:"quote_count"`
	} `json:"public_metrics"`
	Withheld struct {
		Countries []string `json:"country_codes"`
	} `json:"withheld"`
}

type v2Text struct {
	Text     *string `json:"text"`
	Entities struct {
		Hashtags []v2Entity `json:"hashtags"`
		Cashtags []v2Entity `json:"cashtags"`
		Mentions []v2Entity `json:"mentions"`
		Links    []v2Entity `json:"urls"`
	} `json:"entities"`
}

type v2Entity struct {
	Start    count     `json:"start"`
	End      count     `json:"end"`
	Tag      string    `json:"tag"`
	ID       foreignID `json:"id"`
	Username string    `json:"username"`
	URL      string    `json:"url"`
	Expanded string    `json:"expanded_url"`
	Display  string    `json:"display_url"`
	MediaKey string    `json:"media_key"`
}

type v2User struct {
	ID          foreignID `json:"id"`
	Name        string    `json:"name"`
	Username    string    `json:"username"`
	Description string    `json:"description"`
	Location    string    `json:"location"`
	URL         string    `json:"url"`
	Image       string    `json:"profile_image_url"`
	CreatedAt   moment    `json:"created_at"`
	Protected   bool      `json:"protected"`
	Verified    bool      `json:"verified"`
	Metrics     struct {
		Followers *count `json:"followers_count"`
		Following *count `json:"following_count"`
		Posts     *count `json:"tweet_count"`
		Listed    *count `json:"listed_count"`
	} `json:"public_metrics"`
}

type v2Place struct {
	ID          string `json:"id"`
	Type        string `json:"place_type"`
	Name        string `json:"name"`
	FullName    string `json:"full_name"`
	Country     string `json:"country"`
	CountryCode string `json:"country_code"`
	Geo         struct {
		Box []degrees `json:"bbox"`
	} `json:"geo"`
}

type v2Media struct {
	Key     string `json:"media_key"`
	Type    string `json:"type"`
	URL     string `json:"url"`
	Preview string `json:"preview_image_url"`
	Alt     string `json:"alt_text"`
}

// v2Compliance is the body of an event on a compliance stream.
type v2Compliance struct {
	Post struct {
		ID     foreignID `json:"id"`
		Author foreignID `json:"author_id"`
	} `json:"tweet"`
	User struct {
		ID foreignID `json:"id"`
	} `json:"user"`
	UpTo       foreignID `json:"up_to_tweet_id"`
	WithheldIn []string  `json:"withheld_in_countries"`
	At         moment    `json:"event_at"`
}
