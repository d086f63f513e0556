package social

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"firehose/storage/status"
)

const (
	// homeLength is HOME_SIZE in model.lua.
	homeLength = 1000
	endless    = math.MaxInt32
	// Suggestions weigh the actor's latest follows, until they have this many edges or friends.
	maxSuggestionEdges   = 200_000
	maxSuggestionFriends = 5000
)

var listsScript = newScript("page.lua", "lists.lua")

func (n *Network) users(ctx context.Context, op string, actor, subject status.ID, paging Paging) (Page[*User], error) {
	return collect(paging, endless, n.steps(ctx, listsScript, op, actor, subject), (*reader).user)
}

func (n *Network) statuses(ctx context.Context, op string, actor, subject status.ID, paging Paging) (Page[*Status], error) {
	return collect(paging, endless, n.steps(ctx, listsScript, op, actor, subject), (*reader).status)
}

// Followers lists those who follow a user.
func (n *Network) Followers(ctx context.Context, actor, user status.ID, paging Paging) (Page[*User], error) {
	return n.users(ctx, "followers", actor, user, paging)
}

// Following lists those whom a user follows.
func (n *Network) Following(ctx context.Context, actor, user status.ID, paging Paging) (Page[*User], error) {
	return n.users(ctx, "following", actor, user, paging)
}

// Common lists those whom both the actor and a user follow.
func (n *Network) Common(ctx context.Context, actor, user status.ID, paging Paging) (Page[*User], error) {
	return n.users(ctx, "common", actor, user, paging)
}

// Requests lists those who have asked to follow the actor.
func (n *Network) Requests(ctx context.Context, actor status.ID, paging Paging) (Page[*User], error) {
	return n.users(ctx, "requests", actor, actor, paging)
}

// TopUsers ranks users by their followers.
func (n *Network) TopUsers(ctx context.Context, actor status.ID, paging Paging) (Page[*User], error) {
	return n.users(ctx, "top_users", actor, actor, paging)
}

// Timeline lists a user's statuses and reposts.
func (n *Network) Timeline(ctx context.Context, actor, user status.ID, paging Paging) (Page[*Status], error) {
	return n.statuses(ctx, "statuses", actor, user, paging)
}

// Replies lists the direct replies to a status.
func (n *Network) Replies(ctx context.Context, actor, id status.ID, paging Paging) (Page[*Status], error) {
	return n.statuses(ctx, "replies", actor, id, paging)
}

// Reposts lists the reposts of a status.
func (n *Network) Reposts(ctx context.Context, actor, id status.ID, paging Paging) (Page[*Status], error) {
	return n.statuses(ctx, "reposts", actor, id, paging)
}

// Favorites lists the statuses that the actor has marked.
func (n *Network) Favorites(ctx context.Context, actor status.ID, paging Paging) (Page[*Status], error) {
	return n.statuses(ctx, "favorites", actor, actor, paging)
}

// TopStatuses ranks statuses by their views.
func (n *Network) TopStatuses(ctx context.Context, actor status.ID, paging Paging) (Page[*Status], error) {
	return n.statuses(ctx, "top_statuses", actor, actor, paging)
}

// Home lists the newest statuses of the actor and of those whom they follow.
func (n *Network) Home(ctx context.Context, actor status.ID, paging Paging) (Page[*Status], error) {
	return collect(paging, homeLength, n.steps(ctx, listsScript, "home", actor, actor), (*reader).status)
}

// Suggestion is a user, and how many of those whom the actor follows follow them.
type Suggestion struct {
	User
	Shared int `json:"shared_count"`
}

// Suggestions lists friends of friends whom the actor does not follow yet, most shared first.
func (n *Network) Suggestions(ctx context.Context, actor status.ID, paging Paging) (Page[Suggestion], error) {
	shared, err := n.friendsOfFriends(ctx, actor)
	if err != nil {
		return Page[Suggestion]{}, err
	}
	ranked := ranking(shared)
	return collect(paging, endless, func(from uint64, scan, wanted int) (*reader, error) {
		args := []any{from, scan, wanted}
		for _, id := range window(ranked, from, scan) {
			args = append(args, id)
		}
		return n.run(ctx, listsScript, "strangers", actor, args...)
	}, func(in *reader) Suggestion {
		user := in.user()
		return Suggestion{*user, shared[user.ID]}
	})
}

// friendsOfFriends counts here rather than in Redis, which only hands over the edges, a few at a time.
func (n *Network) friendsOfFriends(ctx context.Context, actor status.ID) (map[status.ID]int, error) {
	shared := make(map[status.ID]int)
	take := n.steps(ctx, listsScript, "friends_of_friends", actor, actor)
	var from uint64
	for edges, friends := 0, 0; edges < maxSuggestionEdges && friends < maxSuggestionFriends; {
		in, err := take(from, maxStepItems, maxStepItems)
		if err != nil {
			return nil, err
		}
		for from = in.Number(); len(in.Reply) > 0; friends++ {
			for range in.Number() {
				shared[in.id()]++
				edges++
			}
			in.Number() // The friend's position.
		}
		if from == 0 {
			break
		}
	}
	return shared, nil
}

// ranking returns the keys by falling count, and equals in their own order.
func ranking[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// window returns up to count items after the first from.
func window[T any](items []T, from uint64, count int) []T {
	rest := items[min(from, uint64(len(items))):]
	return rest[:min(count, len(rest))]
}
