package stream

import (
	"context"
	"errors"
	"time"

	"firehose/storage"
)

// Range says where in the log a stream starts and ends. Of the starts, the
// first that is set counts; without one, the stream starts now. Nothing from
// before StartTime is carried in any case.
type Range struct {
	Cursor    storage.Cursor
	Oldest    bool
	StartTime time.Time
	// Back is a number of events before the head. Shards give equal parts of it.
	Back uint64

	// EndTime is the first moment that the stream leaves out.
	EndTime   time.Time
	EndAtHead bool
	// SkipGaps goes on past lost history, with a gap message, instead of failing.
	SkipGaps bool
}

// ErrCursorAhead is a cursor from further on than the log has come.
var ErrCursorAhead = errors.New("the cursor is ahead of the log: it comes from another firehose")

// ExpiredError is a start in history that is no longer there.
type ExpiredError struct {
	// Lost tells history that Redis lost from history that retention trimmed.
	Lost   bool
	Oldest storage.Cursor
}

func (e *ExpiredError) Error() string {
	cause := "retention has trimmed the events after that start"
	if e.Lost {
		cause = "storage has lost the history that the cursor belongs to"
	}
	return cause + ": add on_gap=skip to go on from what is kept, or start from cursor=oldest"
}

// span is a Range laid on the log.
type span struct {
	start storage.Cursor
	ends  []uint64
	// startTime and endTime are those bounds that start and ends do not settle.
	startTime, endTime int64
	// gapReason is set if the stream starts with a gap, from asked.
	gapReason string
	asked     storage.Cursor
}

func (s *span) empty() bool {
	for i, end := range s.ends {
		if s.start[i].Seq < end {
			return false
		}
	}
	return s.gapReason == ""
}

// lay finds a range in a journal.
func (h *Hub) lay(ctx context.Context, r Range, journal storage.Journal, extent storage.Extent) (*span, error) {
	if r.Cursor != nil && len(r.Cursor) != len(extent) {
		return nil, storage.ErrCursorInvalid
	}
	oldest := extent.Cursor(func(state storage.State) uint64 { return state.Trimmed(journal).Seq })
	s := &span{start: stepBack(extent.Head(), oldest, r.Back), ends: make([]uint64, len(extent)), asked: r.Cursor}
	if s.asked == nil {
		s.asked = extent.Cursor(func(storage.State) uint64 { return 0 })
	}
	for i, state := range extent {
		start, err := s.layStart(ctx, h.shards[i], r, journal, state)
		if err == nil {
			s.start[i].Seq = max(start, oldest[i].Seq)
			s.ends[i], err = s.layEnd(ctx, h.shards[i], r, journal, state)
		}
		if err != nil {
			return nil, err
		}
	}
	if s.gapReason != "" && !r.SkipGaps {
		return nil, &ExpiredError{Lost: s.gapReason == gapLost, Oldest: oldest}
	}
	return s, nil
}

// stepBack moves a cursor back by count events, as evenly over the shards as oldest allows.
func stepBack(cursor, oldest storage.Cursor, count uint64) storage.Cursor {
	for moved := true; moved && count > 0; {
		moved = false
		each := max(1, count/uint64(len(cursor)))
		for i := range cursor {
			step := min(each, count, cursor[i].Seq-oldest[i].Seq)
			cursor[i].Seq, count, moved = cursor[i].Seq-step, count-step, moved || step > 0
		}
	}
	return cursor
}

func (s *span) layStart(ctx context.Context, in *shard, r Range, journal storage.Journal, state storage.State) (uint64, error) {
	trimmed := state.Trimmed(journal)
	switch startTime := r.StartTime.UnixMilli(); {
	case r.Cursor != nil && in.MayPrecede(state, r.Cursor[in.index].Epoch):
		return 0, errTailBehind // Another node has heard of a failover first.
	case r.Cursor != nil:
		s.startTime = max(0, startTime) // The cursor may be from before it.
		return s.layPosition(r.Cursor[in.index], trimmed.Seq, state)
	case r.Oldest:
		return 0, nil
	case r.StartTime.IsZero():
		return s.start[in.index].Seq, nil
	case trimmed.Seq > 0 && startTime <= trimmed.Time:
		s.gapReason = gapTrimmed
		return 0, nil
	case startTime > state.Now:
		s.startTime = startTime
		return state.Head, nil
	default:
		return in.SeqBefore(ctx, journal, startTime, state)
	}
}

func (s *span) layPosition(position storage.Position, trimmed uint64, state storage.State) (uint64, error) {
	survived, known := state.Survived(position.Epoch)
	switch {
	case position.Epoch > state.Epoch || position.Epoch == state.Epoch && position.Seq > state.Head:
		return 0, ErrCursorAhead
	case !known || position.Seq > survived:
		s.gapReason = gapLost
		return survived, nil
	case position.Seq < trimmed && s.gapReason == "":
		s.gapReason = gapTrimmed
	}
	return position.Seq, nil
}

func (s *span) layEnd(ctx context.Context, in *shard, r Range, journal storage.Journal, state storage.State) (uint64, error) {
	switch endTime := r.EndTime.UnixMilli(); {
	case r.EndTime.IsZero():
	case endTime > state.Now:
		s.endTime = endTime
	default:
		return in.SeqBefore(ctx, journal, endTime, state)
	}
	if r.EndAtHead {
		return state.Head, nil
	}
	return noEnd, nil
}
