package social

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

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
	id                                            status.ID
	screenName, name, description, company, image string
	protected                                     bool
	createdAt                                     string
	followers, following, statuses, favorites     uint64
}

func (u *User) members(out []byte) members {
	return open(out).identity(u.id).text("screen_name", u.screenName).text("name", u.name).
		text("description", u.description).text("company", u.company).text("profile_image_url", u.image).
		flag("protected", u.protected).text("created_at", u.createdAt).
		count("followers_count", u.followers).count("friends_count", u.following).
		count("statuses_count", u.statuses).count("favourites_count", u.favorites)
}

// AppendJSON implements Object.
func (u *User) AppendJSON(out []byte) []byte { return u.members(out).close() }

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
	id status.ID
	// content is the JSON of a Content.
	content                            string
	user                               *User
	reposts, favorites, replies, views uint64
	reposted, favorited                bool
	original, quoted                   *Status
}

// AppendJSON implements Object.
func (s *Status) AppendJSON(out []byte) []byte {
	m := open(out).identity(s.id).stored(s.content).object("user", s.user).
		count("retweet_count", s.reposts).count("favorite_count", s.favorites).
		count("reply_count", s.replies).count("view_count", s.views).
		flag("retweeted", s.reposted).flag("favorited", s.favorited)
	if s.original != nil {
		m = m.object("retweeted_status", s.original)
	}
	if s.quoted != nil {
		m = m.object("quoted_status", s.quoted)
	}
	return m.close()
}

// repeat gives a repost the words of its original. It stores none of them, so that they go with the original.
func (s *Status) repeat() error {
	var theirs Content
	if err := json.Unmarshal([]byte(s.original.content), &theirs); err != nil {
		return fmt.Errorf("the stored status %d is corrupt: %w", s.original.id, err)
	}
	author := s.original.user
	prefix := "RT @" + author.screenName + ": "
	mention := Mention{identity(author.id), author.screenName, Indices{len("RT "), len(prefix) - len(": ")}}
	content, err := json.Marshal(&Content{
		CreatedAt: gjson.Get(s.content, "created_at").Str,
		Text:      prefix + theirs.Text, Lang: theirs.Lang, Entities: theirs.Entities.after(len(prefix), mention),
	})
	s.content = string(content)
	return err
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

// fields returns a reader of what put_fields joined.
func (r *reader) fields() reader { return reader{Reply: strings.Split(r.Text(), "\xff")} }

func (r *reader) user() *User {
	id := r.id()
	if r.users == nil {
		r.users = make(map[status.ID]*User)
	}
	if r.users[id] == nil {
		in := r.fields()
		r.users[id] = &User{
			id: id, screenName: in.Text(), name: in.Text(), description: in.Text(), company: in.Text(), image: in.Text(),
			protected: in.flag(), createdAt: in.Text(),
			followers: in.Number(), following: in.Number(), statuses: in.Number(), favorites: in.Number(),
		}
	}
	return r.users[id]
}

// status returns nil where the script put none.
func (r *reader) status() *Status {
	in := r.fields()
	id := in.id()
	if id == 0 {
		return nil
	}
	s := &Status{
		id: id, reposts: in.Number(), favorites: in.Number(), replies: in.Number(), views: in.Number(),
		reposted: in.flag(), favorited: in.flag(), content: r.Text(), user: r.user(),
	}
	if isRepost := in.flag(); isRepost {
		s.original = r.status()
		r.err = cmp.Or(r.err, s.repeat())
	}
	if quotes := in.flag(); quotes {
		s.quoted = r.status()
	}
	return s
}
