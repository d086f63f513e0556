package convert

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	blueskyPosts   = "app.bsky.feed.post"
	blueskyReposts = "app.bsky.feed.repost"
	aJetstream     = "a Jetstream event"
)

type jetstreamEvent struct {
	DID       foreignID `json:"did"`
	UnixMicro count     `json:"time_us"`
	Commit    struct {
		Operation  string `json:"operation"`
		Collection string `json:"collection"`
		Key        string `json:"rkey"`
		// Record has another shape in each collection.
		Record jsontext.Value `json:"record"`
	} `json:"commit"`
	Account struct {
		Active bool   `json:"active"`
		Status string `json:"status"`
		Time   moment `json:"time"`
	} `json:"account"`
}

type blueskyPost struct {
	Text      string         `json:"text"`
	CreatedAt moment         `json:"createdAt"`
	Langs     []string       `json:"langs"`
	Tags      []string       `json:"tags"`
	Facets    []blueskyFacet `json:"facets"`
	Embed     blueskyEmbed   `json:"embed"`
	Reply     struct {
		Parent blueskyRef `json:"parent"`
		Root   blueskyRef `json:"root"`
	} `json:"reply"`
	Labels struct {
		Values []struct {
			Name string `json:"val"`
		} `json:"values"`
	} `json:"labels"`
}

type blueskyRef struct {
	URI foreignID `json:"uri"`
	// Record holds the reference of an embed that has media too.
	Record *blueskyRef `json:"record"`
}

type blueskyFacet struct {
	Index struct {
		Start count `json:"byteStart"`
		End   count `json:"byteEnd"`
	} `json:"index"`
	Features []struct {
		URI string    `json:"uri"`
		DID foreignID `json:"did"`
		Tag string    `json:"tag"`
	} `json:"features"`
}

type blueskyEmbed struct {
	External struct {
		URI string `json:"uri"`
	} `json:"external"`
	Images []struct {
		Alt string `json:"alt"`
	} `json:"images"`
	Video  jsontext.Value `json:"video"`
	Alt    string         `json:"alt"`
	Record blueskyRef     `json:"record"`
	Media  *blueskyEmbed  `json:"media"`
}

// accountNotices has the states in which an account's posts are no longer public.
var accountNotices = map[string]string{
	"deleted": "user_delete", "takendown": "user_protect", "suspended": "user_protect", "deactivated": "user_protect",
}

func fromBluesky(record []byte) Item {
	var event jetstreamEvent
	if err := decode(record, &event, aJetstream); err != nil {
		return Item{Err: err}
	}
	commit, notice, seen := event.Commit, accountNotices[event.Account.Status], time.UnixMicro(int64(event.UnixMicro))
	uri := "at://" + event.DID + "/" + blueskyPosts + "/" + foreignID(commit.Key)
	switch {
	case event.DID == "":
		return missing(aJetstream, "did")
	case notice != "" && !event.Account.Active:
		// The account's own time is the same on every Jetstream.
		return userNotice(notice, event.DID, cmp.Or(event.Account.Time.unixMilli(), seen.UnixMilli()))
	case commit.Collection == blueskyReposts:
		return Item{Skipped: BareRepost}
	case commit.Collection != blueskyPosts:
		return Item{Skipped: NotAPost}
	case commit.Key == "":
		return missing(aJetstream, "commit.rkey")
	case commit.Operation == "delete":
		return deletion(uri, event.DID, seen.UnixMilli())
	case commit.Record.Kind() != '{':
		return missing(aJetstream, "commit.record")
	}
	var from blueskyPost
	if err := decode(commit.Record, &from, "a Bluesky post"); err != nil {
		return Item{Err: err}
	}
	return from.convert(uri, event.DID, seen)
}

func (b *blueskyPost) convert(uri, author foreignID, seen time.Time) Item {
	embed := cmp.Or(b.Embed.Media, &b.Embed)
	text := b.compose()
	text.addTags(b.Tags)
	text.addCard(embed.External.URI)
	p := &post{
		identity: uri.identity(), URI: string(uri), Text: text.text.String(), Entities: text.entities, Source: "Bluesky",
		CreatedAt: cmp.Or(b.CreatedAt.orNone(), moment(seen.UTC().Format(time.RFC3339))), UnixMilli: seen.UnixMilli(),
		// An event does not carry its author's handle.
		User:         &user{identity: author.identity(), Name: string(author), ScreenName: string(author)},
		Conversation: b.Reply.Root.URI.id(),
	}
	for _, label := range b.Labels.Values {
		if label.Name == "!no-unauthenticated" {
			return Item{Skipped: NotPublic}
		}
		p.Sensitive = true
	}
	if len(b.Langs) > 0 {
		p.Lang = b.Langs[0]
	}
	parentAuthor, _, _ := strings.Cut(strings.TrimPrefix(string(b.Reply.Parent.URI), "at://"), "/")
	p.replyTo(b.Reply.Parent.URI, foreignID(parentAuthor), parentAuthor)
	// Feeds and lists are embedded in the same way as posts.
	if quoted := cmp.Or(b.Embed.Record.Record, &b.Embed.Record).URI; strings.Contains(string(quoted), "/"+blueskyPosts+"/") {
		p.quote(quoted, nil)
	}
	for _, image := range embed.Images {
		p.attach(media{link: link{Span: text.end()}, Type: "photo", Alt: image.Alt})
	}
	if embed.Video.Kind() == '{' {
		p.attach(media{link: link{Span: text.end()}, Type: "video", Alt: embed.Alt})
	}
	return encode(p)
}

// compose turns facets, which count bytes, into entities. Any client may have
// written them, so one whose range is impossible keeps its meaning and loses its place.
func (b *blueskyPost) compose() *composer {
	text, done := new(composer), 0
	isEdge := func(i int) bool { return i == len(b.Text) || i < len(b.Text) && utf8.RuneStart(b.Text[i]) }
	slices.SortStableFunc(b.Facets, func(x, y blueskyFacet) int { return cmp.Compare(x.Index.Start, y.Index.Start) })
	for _, facet := range b.Facets {
		shown := ""
		if start, end := int(facet.Index.Start), int(facet.Index.End); done <= start && start < end && isEdge(start) && isEdge(end) {
			text.write(b.Text[done:start])
			shown, done = b.Text[start:end], end
		}
		at := text.write(shown)
		for _, feature := range facet.Features {
			switch {
			case feature.URI != "":
				text.Links = append(text.Links, linkTo(feature.URI, cmp.Or(shown, feature.URI), at))
			case feature.DID != "":
				text.Mentions = append(text.Mentions, mention{feature.DID.identity(), cmp.Or(strings.TrimPrefix(shown, "@"), string(feature.DID)), at})
			case strings.HasPrefix(feature.Tag, "$"):
				text.Cashtags = append(text.Cashtags, tag{feature.Tag[1:], at})
			case feature.Tag != "":
				text.Hashtags = append(text.Hashtags, tag{feature.Tag, at})
			}
		}
	}
	text.write(b.Text[done:])
	return text
}
