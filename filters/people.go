package filters

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"firehose/filters/text"
	"firehose/storage/status"
)

// relation is a set of ways in which a status concerns a user.
type relation uint8

const (
	byAuthor relation = 1 << iota
	byReply
	byRepost
	// byFollowing takes in mentions too, for a user given by name.
	byFollowing = byAuthor | byReply | byRepost
)

var relationOperators = map[relation]string{byAuthor: "from:", byReply: "to:", byRepost: "retweets_of:"}

// people matches the statuses that concern any of some users. Its relation is
// a single one or byFollowing.
type people struct {
	// ids and names are sorted, and names folded.
	ids      []status.ID
	names    []string
	relation relation
}

func newPeople(how relation, users []string) (*people, error) {
	p := &people{relation: how}
	for _, user := range users {
		if strings.Trim(user, "0123456789") == "" {
			id, ok := status.ParseID(user)
			if !ok || id == 0 {
				return nil, fmt.Errorf("%s is not a user id: ids run from 1 to 2^63-1, and a screen name of digits needs its @", quote(user))
			}
			p.ids = append(p.ids, id)
			continue
		}
		name := strings.TrimPrefix(text.Fold(user, text.KeepAccents), "@")
		if !isScreenName(name) {
			return nil, fmt.Errorf("%s is neither a user id nor a screen name: write a user like 42 or @ada", quote(user))
		}
		p.names = append(p.names, name)
	}
	slices.Sort(p.ids)
	slices.Sort(p.names)
	p.ids, p.names = slices.Compact(p.ids), slices.Compact(p.names)
	return p, nil
}

// isScreenName also admits other networks' handles, like ada.example.org and ada@example.org.
func isScreenName(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.In(r, unicode.L, unicode.N, unicode.M) && (i == 0 || !strings.ContainsRune(".-@", r)) {
			return false
		}
	}
	return name != ""
}

// party is a user whom a status concerns.
type party struct {
	relation relation
	id       status.ID
	name     string
}

func partiesTo(st *status.Status) [3]party {
	parties := [3]party{{byAuthor, st.Author.ID, st.Author.ScreenName}, {byReply, st.ReplyToUser, st.ReplyToName}}
	if st.Reposted != nil {
		parties[2] = party{byRepost, st.Reposted.Author.ID, st.Reposted.Author.ScreenName}
	}
	return parties
}

func contains[S ~[]E, E status.ID | string](sorted S, value E) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}

func (p *people) wrote(s *Subject) bool {
	return p.relation&byAuthor != 0 && contains(p.ids, s.event.Author)
}

// onlyAuthorIDs reports whether the author's id is all there is to ask.
func (p *people) onlyAuthorIDs() bool { return p.relation == byAuthor && len(p.names) == 0 }

func (p *people) holds(s *Subject) bool {
	if wrote := p.wrote(s); wrote || p.onlyAuthorIDs() {
		return wrote
	}
	for _, party := range partiesTo(s.status()) {
		if p.relation&party.relation != 0 &&
			(contains(p.ids, party.id) || len(p.names) > 0 && contains(p.names, s.fold(party.name))) {
			return true
		}
	}
	if p.relation == byFollowing && len(p.names) > 0 {
		for name := range s.mentions {
			if contains(p.names, name) {
				return true
			}
		}
	}
	return false
}

func (p *people) judgeIDs(s *Subject) verdict {
	switch {
	case p.wrote(s):
		return claimed
	case p.onlyAuthorIDs():
		return failed
	}
	return unknown
}

// mentions yields the folded names that the status mentions.
func (s *Subject) mentions(yield func(string) bool) {
	d := s.document(text.KeepAccents).extract()
	for _, entity := range d.entities {
		if entity.Kind == text.Mention && !yield(entity.In(d.text())[len("@"):]) {
			return
		}
	}
}

func idKey(how relation, id status.ID) key    { return join(key(how), key(id)) }
func nameKey(how relation, folded string) key { return join(key(how), textKey(folded)) }

func (p *people) plan(pl *planner) plan {
	idSource, nameSource := fromRelatedIDs, fromNames
	switch p.relation {
	case byAuthor:
		idSource = fromAuthorID
	case byFollowing:
		nameSource = fromMentions
	}
	needs := make([]need, 0, len(p.ids)+len(p.names))
	for _, id := range p.ids {
		needs = append(needs, pl.need(idKey(p.relation, id), idSource, oddsPerson))
	}
	for _, name := range p.names {
		needs = append(needs, pl.need(nameKey(p.relation, name), nameSource, oddsPerson))
	}
	return requireAny(needs)
}

func (s *Subject) appendPeopleKeys(keys []key, from source) []key {
	if from == fromAuthorID {
		return append(keys, idKey(byAuthor, s.event.Author))
	}
	for _, party := range partiesTo(s.status()) {
		switch {
		case from == fromRelatedIDs && party.id != 0:
			keys = append(keys, idKey(party.relation, party.id), idKey(byFollowing, party.id))
		case from == fromNames && party.name != "":
			keys = append(keys, nameKey(party.relation, s.fold(party.name)))
		case from == fromMentions && party.name != "":
			keys = append(keys, nameKey(byFollowing, s.fold(party.name)))
		}
	}
	if from == fromMentions {
		for name := range s.mentions {
			keys = append(keys, nameKey(byFollowing, name))
		}
	}
	return keys
}

// spelledOut returns the operators of a rule that together mean following these users.
func (p *people) spelledOut() (alternatives anyOf) {
	relations := []relation{byAuthor, byReply, byRepost}
	for i := range p.ids {
		for _, how := range relations {
			alternatives = append(alternatives, &people{ids: p.ids[i : i+1], relation: how})
		}
	}
	for i, name := range p.names {
		for _, how := range relations {
			alternatives = append(alternatives, &people{names: p.names[i : i+1], relation: how})
		}
		alternatives = append(alternatives, &tag{"@" + name, textKey("@" + name), text.Mention, text.KeepAccents})
	}
	return alternatives
}

func (p *people) String() string {
	switch {
	case p.relation == byFollowing:
		return p.spelledOut().String()
	case len(p.ids) > 0:
		return relationOperators[p.relation] + p.ids[0].String()
	}
	return relationOperators[p.relation] + "@" + p.names[0]
}
