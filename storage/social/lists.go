package social

import (
	"context"

	"firehose/storage/status"
)

// homeLength is HOME_SIZE in model.lua.
const homeLength = 1000

var (
	listsScript = newScript("page.lua", "lists.lua")
	homeScript  = newScript("page.lua", "home.lua")
)

func (n *Network) users(ctx context.Context, op string, actor, subject status.ID, page Page) error {
	return page.write(endless, n.list(ctx, listsScript, op, actor, subject, readUsers))
}

func (n *Network) statuses(ctx context.Context, op string, actor, subject status.ID, page Page) error {
	return page.write(endless, n.list(ctx, listsScript, op, actor, subject, readStatuses))
}

// Followers lists those who follow a user.
func (n *Network) Followers(ctx context.Context, actor, user status.ID, page Page) error {
	return n.users(ctx, "followers", actor, user, page)
}

// Following lists those whom a user follows.
func (n *Network) Following(ctx context.Context, actor, user status.ID, page Page) error {
	return n.users(ctx, "following", actor, user, page)
}

// Common lists those whom both the actor and a user follow.
func (n *Network) Common(ctx context.Context, actor, user status.ID, page Page) error {
	return n.users(ctx, "common", actor, user, page)
}

// Requests lists those who have asked to follow the actor.
func (n *Network) Requests(ctx context.Context, actor status.ID, page Page) error {
	return n.users(ctx, "requests", actor, actor, page)
}

// TopUsers ranks users by their followers.
func (n *Network) TopUsers(ctx context.Context, actor status.ID, page Page) error {
	return n.users(ctx, "top_users", actor, actor, page)
}

// Timeline lists a user's statuses and reposts.
func (n *Network) Timeline(ctx context.Context, actor, user status.ID, page Page) error {
	return n.statuses(ctx, "statuses", actor, user, page)
}

// Replies lists the direct replies to a status.
func (n *Network) Replies(ctx context.Context, actor, id status.ID, page Page) error {
	return n.statuses(ctx, "replies", actor, id, page)
}

// Reposts lists the reposts of a status.
func (n *Network) Reposts(ctx context.Context, actor, id status.ID, page Page) error {
	return n.statuses(ctx, "reposts", actor, id, page)
}

// Favorites lists the statuses that the actor has marked.
func (n *Network) Favorites(ctx context.Context, actor status.ID, page Page) error {
	return n.statuses(ctx, "favorites", actor, actor, page)
}

// TopStatuses ranks statuses by their views.
func (n *Network) TopStatuses(ctx context.Context, actor status.ID, page Page) error {
	return n.statuses(ctx, "top_statuses", actor, actor, page)
}

// Home lists the newest statuses of the actor and of those whom they follow.
func (n *Network) Home(ctx context.Context, actor status.ID, page Page) error {
	return page.write(homeLength, n.list(ctx, homeScript, "home", actor, actor, readStatuses))
}
