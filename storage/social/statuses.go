package social

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"firehose/storage/status"
)

var (
	statusesScript = newScript("erase.lua", "statuses.lua")
	readStatus     = read((*reader).status)
)

// nonce tells a script that runs twice from a second call.
func nonce() int64 { return rand.Int64() }

// View returns a status, and counts a view of it.
func (n *Network) View(ctx context.Context, actor, id status.ID) (*Status, error) {
	return readStatus(n.run(ctx, statusesScript, "view", actor, id, nonce()))
}

// Delete erases one of the actor's statuses. If the status was logged, so is its delete, in the same step.
func (n *Network) Delete(ctx context.Context, actor, id status.ID) error {
	defer n.wake()
	args := n.log.EntryArgs([]any{id, nonce()}, status.NewDelete(id, actor, time.Now().UnixMilli()))
	_, err := n.change(ctx, statusesScript, "delete", actor, args...)
	return err
}

// Unrepost deletes the actor's repost of a status, if there is one.
func (n *Network) Unrepost(ctx context.Context, actor, id status.ID) error {
	// An earlier try may have deleted it without the replicas.
	repost, err := read((*reader).id)(n.change(ctx, statusesScript, "own_repost", actor, id))
	if err != nil || repost == 0 {
		return err
	}
	if err := n.Delete(ctx, actor, repost); !errors.Is(err, ErrDeleted) {
		return err
	}
	return nil
}

// Favorite marks a status, and returns it.
func (n *Network) Favorite(ctx context.Context, actor, id status.ID) (*Status, error) {
	return readStatus(n.change(ctx, statusesScript, "favorite", actor, id))
}

// Unfavorite takes the actor's mark off a status, if it has one.
func (n *Network) Unfavorite(ctx context.Context, actor, id status.ID) error {
	_, err := n.change(ctx, statusesScript, "unfavorite", actor, id)
	return err
}
