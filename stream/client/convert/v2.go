package convert

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const aV2Post = "an X v2 post"

// v2Page holds what a reply includes, by id. A flattened post has an empty one.
type v2Page struct {
	posts  map[foreignID]*v2Post
	users  map[foreignID]*v2User
	names  map[string]*v2User
	places map[string]*v2Place
	media  map[string]*v2Media
	// refused has the posts that X would not include: deleted, suspended or protected ones.
	refused map[foreignID]bool
}

func index[K comparable, V any](values []*V, key func(*V) K) map[K]*V {
	byKey := make(map[K]*V, len(values))
	for _, value := range values {
		if value != nil {
			byKey[key(value)] = value
		}
	}
	return byKey
}

func (r *v2Record) page() *v2Page {
	page := &v2Page{
		posts:   index(r.Includes.Posts, func(p *v2Post) foreignID { return p.ID }),
		users:   index(r.Includes.Users, func(u *v2User) foreignID { return u.ID }),
		names:   index(r.Includes.Users, func(u *v2User) string { return strings.ToLower(u.Username) }),
		places:  index(r.Includes.Places, func(p *v2Place) string { return p.ID }),
		media:   index(r.Includes.Media, func(m *v2Media) string { return m.Key }),
		refused: make(map[foreignID]bool),
	}
	for _, refusal := range r.Errors {
		if refusal.Type == "tweet" {
			page.refused[foreignID(refusal.ID)] = true
		}
	}
	return page
}

func eachOfV2(text []byte, yield func(Item) bool) bool {
	var record v2Record
	switch err := decode(text, &record, "an X v2 post or reply"); {
	case err != nil:
		return yield(Item{Err: err})
	case !record.Data.given && (record.ID != "" || record.Meta == nil && record.Errors == nil):
		return yield(new(v2Page).item(&record.v2Post, text))
	}
	page := record.page()
	for _, value := range record.Data.values {
		var from v2Post
		item := Item{Err: decode(value, &from, aV2Post)}
		if item.Err == nil {
			item = page.item(&from, value)
		}
		if !yield(item) {
			return false
		}
	}
	return len(record.Data.values) > 0 || yield(Item{Skipped: NotAPost})
}

// item converts a value that has been decoded as a post, though it may be a compliance event.
func (page *v2Page) item(from *v2Post, value []byte) Item {
	switch {
	case from.ID == "" && gjson.GetBytes(value, "*.event_at").Exists():
		return fromCompliance(value)
	case from.ID == "":
		return missing(aV2Post, "id")
	case from.Text == nil:
		return missing(aV2Post, "text")
	}
	switch p := page.convert(from, 0); {
	case p == nil:
		return Item{Skipped: NotPublic}
	case p.User == nil:
		return Item{Err: errors.New("post " + string(from.ID) + " has no author: collect it with expansions=author_id")}
	default:
		return encode(p)
	}
}

// convert returns nil for a post that is not public, or reposts one that is not.
func (page *v2Page) convert(from *v2Post, depth int) *post {
	author := cmp.Or(page.users[from.AuthorID], from.Author, new(v2User))
	if author.Protected {
		return nil
	}
	p := &post{
		identity: from.ID.identity(), CreatedAt: from.CreatedAt, UnixMilli: from.CreatedAt.unixMilli(), Lang: from.Lang, Source: from.Source,
		User: author.convert(cmp.Or(from.AuthorID, author.ID)), Sensitive: from.Sensitive, WithheldIn: from.Withheld.Countries,
		Reposts: from.Metrics.Reposts, Likes: from.Metrics.Likes, Replies: from.Metrics.Replies, Quotes: from.Metrics.Quotes,
		Conversation: from.Conversation.id(), Annotations: from.Annotations,
	}
	if at := from.Geo.Point.Position; known(at, 2) {
		p.Coordinates = &point{"Point", at}
	}
	if id := from.Geo.PlaceID; id != "" {
		p.Place = cmp.Or(page.places[id], &from.Geo.v2Place).convert(id)
	}
	page.setText(p, from)

	parentAuthor := cmp.Or(page.users[from.ReplyToID], from.ReplyTo, new(v2User))
	p.replyTo(page.reference(from, "replied_to").ID, from.ReplyToID, parentAuthor.Username)
	if quoted := page.reference(from, "quoted"); quoted.Text != nil && depth < maxEmbedding {
		p.quote(quoted.ID, page.convert(quoted, depth+1))
	} else if quoted.ID != "" {
		p.quote(quoted.ID, nil)
	}
	switch original := page.reference(from, "retweeted"); {
	case original.ID == "":
	case original.Text != nil && depth < maxEmbedding:
		if p.Reposted = page.convert(original, depth+1); p.Reposted == nil {
			return nil
		}
	case page.refused[original.ID]:
		return nil
	default:
		if p.Reposted = page.originalOf(p, original.ID); p.Reposted.User != nil && p.Reposted.User.Protected {
			return nil
		}
	}
	return p
}

// reference returns the post that another refers to, as fully as it is known, or an empty one.
func (page *v2Page) reference(from *v2Post, relation string) *v2Post {
	for _, reference := range from.References {
		if reference != nil && reference.Relation == relation {
			return cmp.Or(page.posts[reference.ID], reference)
		}
	}
	return new(v2Post)
}

// originalOf makes what can be known of an original from its repost's "RT @name: text",
// so that the repost is filtered as one, and goes when the original is deleted.
func (page *v2Page) originalOf(repost *post, id foreignID) *post {
	original := &post{identity: id.identity(), Truncated: strings.HasSuffix(repost.Text, "…")}
	credit, text, _ := strings.Cut(repost.Text, ": ")
	name, credited := strings.CutPrefix(credit, "RT @")
	if !credited {
		return original
	}
	original.Text, original.User = text, &user{Name: name, ScreenName: name}
	if author := page.names[strings.ToLower(name)]; author != nil {
		original.User = author.convert(author.ID)
	} else if mentions := repost.Entities.Mentions; len(mentions) > 0 && strings.EqualFold(mentions[0].ScreenName, name) {
		original.User.identity = mentions[0].identity
	}
	return original
}

func (page *v2Page) setText(p *post, from *v2Post) {
	text := &from.v2Text
	if from.Long != nil && from.Long.Text != nil {
		text = from.Long
	}
	p.Text = *text.Text
	for _, e := range text.Entities.Hashtags {
		p.Entities.Hashtags = append(p.Entities.Hashtags, tag{e.Tag, e.span()})
	}
	for _, e := range text.Entities.Cashtags {
		p.Entities.Cashtags = append(p.Entities.Cashtags, tag{e.Tag, e.span()})
	}
	for _, e := range text.Entities.Mentions {
		id := cmp.Or(e.ID, cmp.Or(page.names[strings.ToLower(e.Username)], new(v2User)).ID)
		p.Entities.Mentions = append(p.Entities.Mentions, mention{id.identity(), e.Username, e.span()})
	}
	// v2 lists the link to a post's own media with the others, and v1.1 does not.
	var mediaLink link
	for _, e := range text.Entities.Links {
		l := link{e.URL, cmp.Or(e.Expanded, e.URL), e.Display, e.span()}
		if len(from.Attachments.Keys) > 0 && (e.MediaKey != "" || strings.HasPrefix(e.Display, "pic.")) {
			mediaLink = l
		} else {
			p.Entities.Links = append(p.Entities.Links, l)
		}
	}
	flattened := index(from.Attachments.Media, func(m *v2Media) string { return m.Key })
	for _, key := range slices.Compact(from.Attachments.Keys) {
		m := cmp.Or(page.media[key], flattened[key], new(v2Media))
		p.attach(media{mediaLink, cmp.Or(m.Type, "photo"), cmp.Or(m.URL, m.Preview), m.Alt})
	}
}

func (e v2Entity) span() span { return span{int(e.Start), int(e.End)} }

func (u *v2User) convert(id foreignID) *user {
	if id == "" {
		return nil
	}
	return &user{
		identity: id.identity(), Name: u.Name, ScreenName: u.Username, Description: u.Description, Location: u.Location,
		URL: u.URL, Image: u.Image, CreatedAt: u.CreatedAt.orNone(), Protected: u.Protected, Verified: u.Verified,
		Followers: u.Metrics.Followers, Following: u.Metrics.Following, Posts: u.Metrics.Posts, Listed: u.Metrics.Listed,
	}
}

func (p *v2Place) convert(id string) *place {
	converted := &place{ID: id, Type: p.Type, Name: p.Name, FullName: p.FullName, Country: p.Country, CountryCode: p.CountryCode}
	if box := p.Geo.Box; known(box, 4) {
		west, south, east, north := box[0], box[1], box[2], box[3]
		converted.Box = &polygon{"Polygon", [1][4][2]degrees{{{west, south}, {west, north}, {east, north}, {east, south}}}}
	}
	return converted
}

func fromCompliance(value []byte) Item {
	var event map[string]v2Compliance
	if err := decode(value, &event, "an X v2 compliance event"); err != nil {
		return Item{Err: err}
	}
	if len(event) != 1 {
		return Item{Err: errors.New("the record holds several compliance events: write one a line")}
	}
	for name, e := range event {
		body := removed{subject: subject{ID: e.User.ID.id()}, WithheldIn: e.WithheldIn, UnixMilli: e.At.unixMilli()}
		switch name {
		case "delete":
			return deletion(e.Post.ID, e.Post.Author, body.UnixMilli)
		case "user_delete", "user_protect", "user_withheld":
			return encode(removal{name: body})
		case "user_suspend":
			return encode(removal{"user_protect": body})
		case "scrub_geo":
			body.subject, body.UpTo = subject{User: e.User.ID.id()}, e.UpTo.id()
			return encode(removal{name: body})
		case "withheld":
			body.subject = subject{e.Post.ID.id(), e.Post.Author.id()}
			return encode(removal{"status_withheld": body})
		}
	}
	return Item{Skipped: NotAPost}
}
