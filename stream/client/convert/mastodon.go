package convert

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const aMastodonStatus = "a Mastodon status"

type mastodonStatus struct {
	ID          foreignID       `json:"id"`
	URI         string          `json:"uri"`
	CreatedAt   moment          `json:"created_at"`
	Content     string          `json:"content"`
	Warning     string          `json:"spoiler_text"`
	Language    string          `json:"language"`
	Visibility  string          `json:"visibility"`
	LocalOnly   bool            `json:"local_only"`
	Sensitive   bool            `json:"sensitive"`
	Account     mastodonAccount `json:"account"`
	ReplyTo     foreignID       `json:"in_reply_to_id"`
	ReplyToUser foreignID       `json:"in_reply_to_account_id"`
	Reposts     count           `json:"reblogs_count"`
	Likes       count           `json:"favourites_count"`
	Replies     count           `json:"replies_count"`
	Quotes      count           `json:"quotes_count"`
	Reblog      *mastodonStatus `json:"reblog"`
	Quote       *mastodonQuote  `json:"quote"`

	Mentions    []mastodonAccount `json:"mentions"`
	Tags        []named           `json:"tags"`
	Application named             `json:"application"`
	Card        struct {
		URL string `json:"url"`
	} `json:"card"`
	Media []struct {
		Type string `json:"type"`
		URL  string `json:"url"`
		Alt  string `json:"description"`
	} `json:"media_attachments"`
}

type named struct {
	Name string `json:"name"`
}

// mastodonQuote wraps the quoted status. Some servers put the status itself in its place.
type mastodonQuote struct {
	mastodonStatus
	State    string          `json:"state"`
	Quoted   *mastodonStatus `json:"quoted_status"`
	QuotedID foreignID       `json:"quoted_status_id"`
}

type mastodonAccount struct {
	ID        foreignID `json:"id"`
	Username  string    `json:"username"`
	Address   string    `json:"acct"`
	Name      string    `json:"display_name"`
	Note      string    `json:"note"`
	URL       string    `json:"url"`
	Avatar    string    `json:"avatar"`
	CreatedAt moment    `json:"created_at"`
	Suspended bool      `json:"suspended"`
	Followers *count    `json:"followers_count"`
	Following *count    `json:"following_count"`
	Posts     *count    `json:"statuses_count"`
}

func (a mastodonAccount) screenName() string { return cmp.Or(a.Address, a.Username) }

var mastodonMedia = map[string]string{"image": "photo", "gifv": "animated_gif"}

// fromMastodon reads a status, or an event of the streaming API.
func fromMastodon(text []byte) Item {
	var record struct {
		mastodonStatus
		Event   string         `json:"event"`
		Payload jsontext.Value `json:"payload"`
	}
	if err := decode(text, &record, aMastodonStatus); err != nil {
		return Item{Err: err}
	}
	// The payload is JSON inside a string, unless a tool has unpacked it.
	payload := []byte(record.Payload)
	if record.Payload.Kind() == '"' {
		payload, _ = jsontext.AppendUnquote(nil, payload) // It mends the only fault that decode lets pass.
	}
	switch record.Event {
	case "":
		return record.item()
	case "update", "status.update":
		var from mastodonStatus
		if err := decode(payload, &from, aMastodonStatus); err != nil {
			return Item{Err: err}
		}
		return from.item()
	case "delete":
		// An id in a string is bare, or has quotes of its own.
		if !bytes.HasPrefix(payload, []byte(`"`)) {
			payload = record.Payload
		}
		var id foreignID
		if err := decode(payload, &id, "a Mastodon delete"); err != nil {
			return Item{Err: err}
		}
		return deletion(id, "", 0)
	default:
		return Item{Skipped: NotAPost}
	}
}

func (m *mastodonStatus) item() Item {
	switch {
	case m.ID == "":
		return missing(aMastodonStatus, "id")
	case m.Account.ID == "":
		return missing(aMastodonStatus, "account.id")
	case m.Visibility == "":
		return missing(aMastodonStatus, "visibility")
	}
	if p := m.convert(0); p != nil {
		return encode(p)
	}
	return Item{Skipped: NotPublic}
}

// convert returns nil for a status that is not public, or boosts one that is not.
// A locked account only screens its followers: its public statuses are public.
func (m *mastodonStatus) convert(depth int) *post {
	if m == nil || depth > maxEmbedding || m.Visibility != "public" || m.LocalOnly || m.Account.Suspended {
		return nil
	}
	p := &post{
		identity: m.ID.identity(), URI: m.URI, CreatedAt: m.CreatedAt, UnixMilli: m.CreatedAt.unixMilli(),
		Lang: m.Language, Source: m.Application.Name, Sensitive: m.Sensitive, User: m.Account.convert(),
		Reposts: m.Reposts, Likes: m.Likes, Replies: m.Replies, Quotes: m.Quotes,
	}
	text, shown := new(composer), m
	if m.Reblog != nil {
		if p.Reposted = m.Reblog.convert(depth + 1); p.Reposted == nil {
			return nil
		}
		shown, p.Lang = m.Reblog, cmp.Or(p.Lang, p.Reposted.Lang)
		text.write("RT ")
		name := shown.Account.screenName()
		text.Mentions = append(text.Mentions, mention{shown.Account.ID.identity(), name, text.write("@" + name)})
		text.write(": ")
	}
	shown.compose(text)
	p.Text, p.Entities = text.text.String(), text.entities
	for _, attached := range shown.Media {
		// The file's address is no link of the author's, and filters should not find words in it.
		p.attach(media{link{Span: text.end()}, cmp.Or(mastodonMedia[attached.Type], attached.Type), attached.URL, attached.Alt})
	}

	parent := m.Account
	if i := slices.IndexFunc(m.Mentions, func(a mastodonAccount) bool { return a.ID == m.ReplyToUser }); i >= 0 {
		parent = m.Mentions[i]
	} else if parent.ID != m.ReplyToUser {
		parent = mastodonAccount{}
	}
	p.replyTo(m.ReplyTo, m.ReplyToUser, parent.screenName())

	// A quote in any other state lacks its author's consent.
	if q := m.Quote; q != nil && (q.State == "accepted" || q.State == "") {
		quoted := cmp.Or(q.Quoted, &q.mastodonStatus)
		p.quote(cmp.Or(quoted.ID, q.QuotedID), quoted.convert(depth+1))
	}
	return p
}

func (m *mastodonStatus) compose(text *composer) {
	if m.Warning != "" {
		text.write(m.Warning + "\n\n")
	}
	writeHTML(text, m.Content, m.Mentions)
	names := make([]string, len(m.Tags))
	for i, tag := range m.Tags {
		names[i] = tag.Name
	}
	text.addTags(names)
	text.addCard(m.Card.URL)
	inText := make(map[identity]bool)
	for _, mention := range text.Mentions {
		inText[mention.identity] = true
	}
	for _, account := range m.Mentions {
		if !inText[account.ID.identity()] {
			text.Mentions = append(text.Mentions, mention{account.ID.identity(), account.screenName(), text.end()})
		}
	}
}

func (a mastodonAccount) convert() *user {
	return &user{
		identity: a.ID.identity(), Name: cmp.Or(a.Name, a.Username), ScreenName: a.screenName(), Description: plainText(a.Note),
		URL: a.URL, Image: a.Avatar, CreatedAt: a.CreatedAt.orNone(), Followers: a.Followers, Following: a.Following, Posts: a.Posts,
	}
}
