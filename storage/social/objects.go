package social

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"firehose/storage"
	"firehose/storage/status"
)

// Identity is an id in both of its v1.1 forms.
type Identity struct {
	ID    status.ID `json:"id,omitzero"`
	IDStr string    `json:"id_str,omitzero"`
}

func identity(id status.ID) Identity {
	if id == 0 {
		return Identity{}
	}
	return Identity{id, id.String()}
}

// User is a profile, which anyone may see.
type User struct {
	Identity
	ScreenName      string `json:"screen_name"`
	Name            string `json:"name"`
	Description     string `json:"description"`
	Company         string `json:"company"`
	ProfileImageURL string `json:"profile_image_url"`
	Protected       bool   `json:"protected"`
	CreatedAt       string `json:"created_at"`
	Followers       uint64 `json:"followers_count"`
	Following       uint64 `json:"friends_count"`
	Statuses        uint64 `json:"statuses_count"`
	Favorites       uint64 `json:"favourites_count"`
}

// Content is the part of a status that never changes. Its JSON is stored.
type Content struct {
	CreatedAt   string   `json:"created_at"`
	Text        string   `json:"text"`
	Title       string   `json:"title,omitzero"`
	Lang        string   `json:"lang,omitzero"`
	Entities    Entities `json:"entities"`
	Coordinates *Point   `json:"coordinates"`

	ReplyToStatus    *status.ID `json:"in_reply_to_status_id"`
	ReplyToStatusStr *string    `json:"in_reply_to_status_id_str"`
	ReplyToUser      *status.ID `json:"in_reply_to_user_id"`
	ReplyToUserStr   *string    `json:"in_reply_to_user_id_str"`
	ReplyToName      *string    `json:"in_reply_to_screen_name"`

	IsQuote     bool      `json:"is_quote_status"`
	QuotedID    status.ID `json:"quoted_status_id,omitzero"`
	QuotedIDStr string    `json:"quoted_status_id_str,omitzero"`
}

// Status is a status as one viewer sees it.
type Status struct {
	Identity
	Content
	User      *User   `json:"user"`
	Reposts   uint64  `json:"retweet_count"`
	Favorites uint64  `json:"favorite_count"`
	Replies   uint64  `json:"reply_count"`
	Views     uint64  `json:"view_count"`
	Reposted  bool    `json:"retweeted"`
	Favorited bool    `json:"favorited"`
	Original  *Status `json:"retweeted_status,omitzero"`
	Quoted    *Status `json:"quoted_status,omitzero"`
}

// repeat makes the status a repost. A repost stores none of its original's words, so that they go with it.
func (s *Status) repeat(original *Status) {
	name := original.User.ScreenName
	prefix := "RT @" + name + ": "
	s.Original, s.Text, s.Lang = original, prefix+original.Text, original.Lang
	author := Mention{original.User.Identity, name, Indices{len("RT "), len(prefix) - len(": ")}}
	s.Entities = original.Entities.after(len(prefix), author)
}

func timestamp() string { return time.Now().UTC().Format(time.RubyDate) }

// reader reads what a script put.
type reader struct {
	storage.Reply
	users map[status.ID]*User
	err   error
}

func (r *reader) id() status.ID { return status.ID(r.Number()) }

func (r *reader) flag() bool { return r.Text() != "" }

func decode[T any](r *reader) (value T) {
	if err := json.Unmarshal([]byte(r.Text()), &value); err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("a stored %T is corrupt: %w", value, err))
	}
	return value
}

func (r *reader) user() *User {
	id := r.id()
	if r.users == nil {
		r.users = make(map[status.ID]*User)
	}
	if r.users[id] == nil {
		r.users[id] = &User{
			Identity: identity(id), ScreenName: r.Text(), Name: r.Text(), Description: r.Text(), Company: r.Text(),
			ProfileImageURL: r.Text(), Protected: r.flag(), CreatedAt: r.Text(),
			Followers: r.Number(), Following: r.Number(), Statuses: r.Number(), Favorites: r.Number(),
		}
	}
	return r.users[id]
}

// status returns nil where the script put none.
func (r *reader) status() *Status {
	id := r.id()
	if id == 0 {
		return nil
	}
	s := &Status{
		Identity: identity(id), Content: decode[Content](r),
		Reposts: r.Number(), Favorites: r.Number(), Replies: r.Number(), Views: r.Number(),
		Reposted: r.flag(), Favorited: r.flag(), User: r.user(),
	}
	if original := r.status(); original != nil {
		s.repeat(original)
	}
	s.Quoted = r.status()
	return s
}
