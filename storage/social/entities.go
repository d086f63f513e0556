package social

import (
	"strings"
	"unicode/utf8"

	"firehose/filters/text"
)

// Indices are where an entity starts and ends in its text, in code points.
// They are both zero for a tag that is not in the text.
type Indices [2]int

// Entities are the hashtags, cashtags, mentions and links of a text.
type Entities struct {
	Hashtags []Tag     `json:"hashtags"`
	Cashtags []Tag     `json:"symbols"`
	Mentions []Mention `json:"user_mentions"`
	Links    []Link    `json:"urls"`
}

// Tag is a hashtag or a cashtag, without its sign.
type Tag struct {
	Text    string  `json:"text"`
	Indices Indices `json:"indices"`
}

// Mention is a screen name. It has an id if a user had the name when the status was posted.
type Mention struct {
	Identity
	ScreenName string  `json:"screen_name"`
	Indices    Indices `json:"indices"`
}

// Link is a link as it was written, with a scheme, and without one.
type Link struct {
	URL      string  `json:"url"`
	Expanded string  `json:"expanded_url"`
	Display  string  `json:"display_url"`
	Indices  Indices `json:"indices"`
}

// extract finds the entities of a text, and adds those of tags that it lacks.
func extract(words string, tags []string) (entities Entities) {
	done, points := 0, 0
	for _, found := range text.AppendEntities(nil, words, 0) {
		whole := words[found.Start:found.End]
		start := points + utf8.RuneCountInString(words[done:found.Start])
		done, points = int(found.End), start+utf8.RuneCountInString(whole)
		switch at := (Indices{start, points}); found.Kind {
		case text.Hashtag:
			entities.Hashtags = append(entities.Hashtags, Tag{unsigned(whole), at})
		case text.Cashtag:
			entities.Cashtags = append(entities.Cashtags, Tag{unsigned(whole), at})
		case text.Mention:
			entities.Mentions = append(entities.Mentions, Mention{ScreenName: unsigned(whole), Indices: at})
		case text.Link:
			entities.Links = append(entities.Links, newLink(whole, at))
		}
	}
	if len(tags) == 0 {
		return entities
	}
	present := make(map[string]bool)
	for _, tag := range entities.Hashtags {
		present[foldTag(tag.Text)] = true
	}
	for _, tag := range tags {
		if folded := foldTag(tag); !present[folded] {
			present[folded], entities.Hashtags = true, append(entities.Hashtags, Tag{Text: tag})
		}
	}
	return entities
}

func unsigned(entity string) string {
	_, size := utf8.DecodeRuneInString(entity)
	return entity[size:]
}

// foldTag makes hashtags equal that a filter does not tell apart.
func foldTag(tag string) string { return text.Fold(tag, text.KeepAccents) }

func newLink(written string, at Indices) Link {
	if scheme, rest, found := strings.Cut(written, "://"); found && !strings.Contains(scheme, ".") {
		return Link{written, written, rest, at}
	}
	return Link{written, "http://" + written, written, at}
}

// after returns the entities of the same text behind a prefix that holds one mention.
func (e Entities) after(prefix int, mention Mention) Entities {
	tagIndices := func(t *Tag) *Indices { return &t.Indices }
	return Entities{
		Hashtags: shifted(nil, e.Hashtags, prefix, tagIndices),
		Cashtags: shifted(nil, e.Cashtags, prefix, tagIndices),
		Mentions: shifted([]Mention{mention}, e.Mentions, prefix, func(m *Mention) *Indices { return &m.Indices }),
		Links:    shifted(nil, e.Links, prefix, func(l *Link) *Indices { return &l.Indices }),
	}
}

func shifted[T any](out, entities []T, by int, indices func(*T) *Indices) []T {
	for _, entity := range entities {
		if at := indices(&entity); *at != (Indices{}) {
			*at = Indices{at[0] + by, at[1] + by}
		}
		out = append(out, entity)
	}
	return out
}
