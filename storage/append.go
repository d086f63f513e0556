package storage

import (
	"context"
	"slices"

	"firehose/storage/status"
)

// Outcome is what became of an event.
type Outcome uint8

const (
	// Logged events are in the log.
	Logged Outcome = iota
	// Duplicate events name an id that is in the log or has a tombstone.
	Duplicate
	// Withheld events repost a deleted status, or are from before their author's tombstone.
	Withheld
)

// Append logs events in order, and returns once Redis has them, with what
// became of each and a cursor at or after the last. It may change the events.
// Concurrent calls share commits. After an error some events may be logged, and
// it is safe to append them all again.
func (l *Log) Append(ctx context.Context, events []status.Event) ([]Outcome, Cursor, error) {
	outcomes, cursor := make([]Outcome, len(events)), make(Cursor, len(l.shards))
	if len(l.shards) == 1 {
		var err error
		cursor[0], err = l.shards[0].append(ctx, events, outcomes)
		return outcomes, cursor, err
	}
	if err := l.withholdAcrossShards(ctx, events, outcomes); err != nil {
		return nil, nil, err
	}
	shares := l.shareOut(events, outcomes)
	err := l.each(func(shard *Shard) (err error) {
		share := &shares[shard.index]
		share.outcomes = make([]Outcome, len(share.events))
		cursor[shard.index], err = shard.append(ctx, share.events, share.outcomes)
		return err
	})
	// The first shard has the last word on what went to all.
	for _, share := range slices.Backward(shares) {
		for i, place := range share.places {
			outcomes[place] = share.outcomes[i]
		}
	}
	return outcomes, cursor, err
}

// Repeat logs an event in every shard but the first, where a script has logged
// its own. The cursor's first position is left for the caller.
func (l *Log) Repeat(ctx context.Context, event status.Event) (Cursor, error) {
	cursor := make(Cursor, len(l.shards))
	return cursor, l.each(func(shard *Shard) (err error) {
		if shard.index > 0 {
			cursor[shard.index], err = shard.append(ctx, []status.Event{event}, make([]Outcome, 1))
		}
		return err
	})
}

// share is one shard's part of the events of an Append, with their places among them.
type share struct {
	events   []status.Event
	places   []int
	outcomes []Outcome
}

func (l *Log) shareOut(events []status.Event, outcomes []Outcome) []share {
	shares := make([]share, len(l.shards))
	for place := range events {
		takers := l.shards
		if event := &events[place]; !goesToAll(event) {
			takers = []*Shard{l.shardOf(event.ID)}
		}
		for _, shard := range takers {
			if share := &shares[shard.index]; outcomes[place] != Withheld {
				share.events, share.places = append(share.events, events[place]), append(share.places, place)
			}
		}
	}
	return shares
}

// goesToAll reports whether an event leaves an author's tombstone, which each
// shard needs in its own order of events.
func goesToAll(event *status.Event) bool {
	tombstone, leaves := status.TombstoneOf(event)
	return leaves && tombstone.Reach != status.OnStatus
}

// IsCopy reports whether one of the shard's events only repeats the first shard's. No stream carries it.
func (s *Shard) IsCopy(event *status.Event) bool { return s.index > 0 && goesToAll(event) }

// withholdAcrossShards does for embedded statuses what a commit does within its
// own shard, since their tombstones may be in any.
func (l *Log) withholdAcrossShards(ctx context.Context, events []status.Event, outcomes []Outcome) error {
	var asked []status.Tombstone
	for i := range events {
		for _, ref := range events[i].Embedded {
			asked = append(asked, status.Tombstone{Reach: status.OnStatus, ID: ref.ID})
		}
	}
	found, err := l.shards[0].Tombstones(ctx, asked)
	if err != nil {
		return err
	}
	known := knowledge{deleted: make(map[status.ID]bool)}
	for tombstone := range found {
		known.deleted[tombstone.ID] = true
	}
	for i := range events {
		if events[i].Kind == status.KindDelete {
			known.deleted[events[i].ID] = true
		} else if !known.withhold(&events[i]) {
			outcomes[i] = Withheld
		}
	}
	return nil
}
