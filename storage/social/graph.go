package social

import (
	"context"
	"errors"
	"fmt"

	"firehose/storage/status"
)

// Relationship is how the actor stands to another user.
type Relationship struct {
	Following, FollowedBy bool
	// Requested means that the actor's request awaits the other, and RequestedBy the reverse.
	Requested, RequestedBy bool
}

// AppendJSON implements Object.
func (r Relationship) AppendJSON(out []byte) []byte {
	return open(out).flag("following", r.Following).flag("followed_by", r.FollowedBy).
		flag("following_requested", r.Requested).flag("following_received", r.RequestedBy).close()
}

var graphScript = newScript("edges.lua", "graph.lua")

func (n *Network) relate(ctx context.Context, op string, actor, other status.ID) (Relationship, error) {
	run := n.change
	if op == "relationship" {
		run = n.run
	}
	return read(func(in *reader) Relationship {
		return Relationship{in.flag(), in.flag(), in.flag(), in.flag()}
	})(run(ctx, graphScript, op, actor, other, n.options.MaxFollowing))
}

// Relationship returns how the actor stands to a user.
func (n *Network) Relationship(ctx context.Context, actor, other status.ID) (Relationship, error) {
	return n.relate(ctx, "relationship", actor, other)
}

// Follow follows a user and back-fills the actor's home, or asks to if the user is protected.
func (n *Network) Follow(ctx context.Context, actor, other status.ID) (Relationship, error) {
	if actor == other {
		return Relationship{}, invalid("users cannot follow themselves")
	}
	relationship, err := n.relate(ctx, "follow", actor, other)
	if errors.Is(err, errTooMany) {
		err = fmt.Errorf("%w: a user may follow, or ask to follow, %d others: unfollow some first", ErrTooLarge, n.options.MaxFollowing)
	}
	return relationship, err
}

// Unfollow ends a follow and clears the actor's home of it, or takes back a request.
func (n *Network) Unfollow(ctx context.Context, actor, other status.ID) (Relationship, error) {
	return n.relate(ctx, "unfollow", actor, other)
}

// Approve makes a follower of a user who asked to be one.
func (n *Network) Approve(ctx context.Context, actor, other status.ID) (Relationship, error) {
	return n.relate(ctx, "approve", actor, other)
}

// Reject drops a user's request, if there is one.
func (n *Network) Reject(ctx context.Context, actor, other status.ID) (Relationship, error) {
	return n.relate(ctx, "reject", actor, other)
}

// RemoveFollower makes a user unfollow the actor.
func (n *Network) RemoveFollower(ctx context.Context, actor, other status.ID) (Relationship, error) {
	return n.relate(ctx, "remove_follower", actor, other)
}
