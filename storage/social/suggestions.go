package social

import (
	"context"
	"maps"
	"strings"

	"firehose/storage/status"
)

// Suggestions weigh the actor's latest follows, until they have this many edges or friends.
const (
	maxSuggestionEdges   = 200_000
	maxSuggestionFriends = 5000
)

// suggestion is a user, and how many of those whom the actor follows follow them.
type suggestion struct {
	user   *User
	shared uint64
}

func (s suggestion) AppendJSON(out []byte) []byte {
	return s.user.members(out).count("shared_count", s.shared).close()
}

// Suggestions lists friends of friends whom the actor does not follow yet, most shared first.
func (n *Network) Suggestions(ctx context.Context, actor status.ID, page Page) error {
	shared, err := n.friendsOfFriends(ctx, actor)
	if err != nil {
		return err
	}
	ranked := ranking(maps.All(shared), uint64(len(shared)))
	read := readStep(func(in *reader) suggestion {
		user := in.user()
		return suggestion{user, shared[user.id]}
	})
	return page.write(endless, func(from uint64, scan, wanted int) (step, error) {
		args := []any{from, scan, wanted}
		for _, each := range window(ranked, from, scan) {
			args = append(args, each.key)
		}
		return read(n.run(ctx, listsScript, "strangers", actor, args...))
	})
}

// friendsOfFriends counts here rather than in Redis, which only hands over the edges, a few at a time.
func (n *Network) friendsOfFriends(ctx context.Context, actor status.ID) (map[status.ID]uint64, error) {
	shared := make(map[status.ID]uint64)
	var from uint64
	for edges, friends := 0, 0; edges < maxSuggestionEdges && friends < maxSuggestionFriends; {
		in, err := n.run(ctx, listsScript, "friends_of_friends", actor, from, maxStepItems, maxStepItems)
		if err != nil {
			return nil, err
		}
		from, _ = in.Number(), in.Number()
		for _, theirs := range in.Reply {
			for digits := range strings.FieldsSeq(theirs) {
				id, _ := status.ParseID(digits)
				shared[id]++
				edges++
			}
		}
		if friends += len(in.Reply); from == 0 {
			break
		}
	}
	return shared, nil
}
