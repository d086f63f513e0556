package convert

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"firehose/storage/status"
)

// maxEmbedding is how deep posts are embedded: a repost of a quote of a quote.
const maxEmbedding = 3

// identity is an id in both of v1.1's forms.
type identity struct {
	ID     status.ID `json:"id,omitzero"`
	IDText status.ID `json:"id_str,string,omitzero"`
}

func (f foreignID) identity() identity { return identity{f.id(), f.id()} }

// post is a v1.1 status. Ingest rewrites its RFC 3339 times.
type post struct {
	identity
	CreatedAt moment   `json:"created_at,omitempty"`
	Text      string   `json:"text"`
	Truncated bool     `json:"truncated"`
	Source    string   `json:"source,omitempty"`
	Lang      string   `json:"lang,omitempty"`
	User      *user    `json:"user,omitzero"`
	Entities  entities `json:"entities"`
	Extended  struct {
		Media []media `json:"media"`
	} `json:"extended_entities,omitzero"`
	Coordinates *point `json:"coordinates"`
	Place       *place `json:"place"`

	ReplyTo         *status.ID `json:"in_reply_to_status_id"`
	ReplyToText     *status.ID `json:"in_reply_to_status_id_str,string"`
	ReplyToUser     *status.ID `json:"in_reply_to_user_id"`
	ReplyToUserText *status.ID `json:"in_reply_to_user_id_str,string"`
	ReplyToName     string     `json:"in_reply_to_screen_name,omitempty"`

	IsQuote      bool      `json:"is_quote_status"`
	QuotedID     status.ID `json:"quoted_status_id,omitzero"`
	QuotedIDText status.ID `json:"quoted_status_id_str,string,omitzero"`
	Quoted       *post     `json:"quoted_status,omitzero"`
	Reposted     *post     `json:"retweeted_status,omitzero"`

	Reposts    count    `json:"retweet_count"`
	Likes      count    `json:"favorite_count"`
	Replies    count    `json:"reply_count"`
	Quotes     count    `json:"quote_count"`
	Sensitive  bool     `json:"possibly_sensitive"`
	WithheldIn []string `json:"withheld_in_countries,omitempty"`
	UnixMilli  int64    `json:"timestamp_ms,string,omitzero"`

	// These are not v1.1's. URI is the post's name on its own network.
	URI          string         `json:"uri,omitempty"`
	Conversation status.ID      `json:"conversation_id_str,string,omitzero"`
	Annotations  jsontext.Value `json:"context_annotations,omitempty"`
}

func (p *post) replyTo(parent, author foreignID, name string) {
	if id := parent.id(); id != 0 {
		p.ReplyTo, p.ReplyToText = &id, &id
	}
	if id := author.id(); id != 0 {
		p.ReplyToUser, p.ReplyToUserText, p.ReplyToName = &id, &id, name
	}
}

// quote marks the post as a quote. quoted is nil if it is unknown or not public.
func (p *post) quote(id foreignID, quoted *post) {
	p.IsQuote, p.QuotedID, p.QuotedIDText, p.Quoted = true, id.id(), id.id(), quoted
}

func (p *post) attach(m media) {
	p.Entities.Media = append(p.Entities.Media, m)
	p.Extended.Media = p.Entities.Media
}

type user struct {
	identity
	Name        string `json:"name"`
	ScreenName  string `json:"screen_name"`
	Description string `json:"description,omitempty"`
	Location    string `json:"location,omitempty"`
	URL         string `json:"url,omitempty"`
	Image       string `json:"profile_image_url_https,omitempty"`
	CreatedAt   moment `json:"created_at,omitempty"`
	Protected   bool   `json:"protected"`
	Verified    bool   `json:"verified"`
	// A count that the record does not give is left out, since it is not zero.
	Followers *count `json:"followers_count,omitzero"`
	Following *count `json:"friends_count,omitzero"`
	Posts     *count `json:"statuses_count,omitzero"`
	Listed    *count `json:"listed_count,omitzero"`
}

type entities struct {
	Hashtags []tag     `json:"hashtags"`
	Cashtags []tag     `json:"symbols"`
	Mentions []mention `json:"user_mentions"`
	Links    []link    `json:"urls"`
	Media    []media   `json:"media,omitempty"`
}

// span is where an entity stands in the text, in code points. It is empty for one that is not in the text.
type span [2]int

type tag struct {
	Text string `json:"text"`
	Span span   `json:"indices"`
}

type mention struct {
	identity
	ScreenName string `json:"screen_name"`
	Span       span   `json:"indices"`
}

type link struct {
	URL      string `json:"url,omitempty"`
	Expanded string `json:"expanded_url,omitempty"`
	Display  string `json:"display_url,omitempty"`
	Span     span   `json:"indices"`
}

type media struct {
	link
	Type string `json:"type"`
	File string `json:"media_url_https,omitempty"`
	Alt  string `json:"ext_alt_text,omitempty"`
}

type point struct {
	Type     string    `json:"type"`
	Position []degrees `json:"coordinates"`
}

type place struct {
	ID          string   `json:"id"`
	Type        string   `json:"place_type,omitempty"`
	Name        string   `json:"name,omitempty"`
	FullName    string   `json:"full_name,omitempty"`
	Country     string   `json:"country,omitempty"`
	CountryCode string   `json:"country_code,omitempty"`
	Box         *polygon `json:"bounding_box"`
}

type polygon struct {
	Type  string           `json:"type"`
	Rings [1][4][2]degrees `json:"coordinates"`
}

// removal is a delete or a compliance notice, by its key.
type removal map[string]removed

type removed struct {
	subject
	Status     *subject  `json:"status,omitzero"`
	UpTo       status.ID `json:"up_to_status_id_str,string,omitzero"`
	WithheldIn []string  `json:"withheld_in_countries,omitempty"`
	// With its time, a notice is logged once however often it is sent.
	UnixMilli int64 `json:"timestamp_ms,string,omitzero"`
}

type subject struct {
	ID   status.ID `json:"id_str,string,omitzero"`
	User status.ID `json:"user_id_str,string,omitzero"`
}

func deletion(id, author foreignID, unixMilli int64) Item {
	return encode(removal{"delete": {Status: &subject{id.id(), author.id()}, UnixMilli: unixMilli}})
}

func userNotice(name string, user foreignID, unixMilli int64) Item {
	return encode(removal{name: {subject: subject{ID: user.id()}, UnixMilli: unixMilli}})
}

func missing(what, member string) Item {
	return Item{Err: errors.New("the record is not " + what + ": it has no " + strconv.Quote(member))}
}
