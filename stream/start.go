package stream

import (
	"context"
	"errors"
	"time"

	"firehose/storage"
)

// Range says where in the log a stream starts and ends. Of the starts, the
// first that is set counts; without one, the stream starts now.
type Range struct {
	Cursor    *storage.Cursor
	Oldest    bool
	StartTime time.Time
	// Back is a number of events before the head.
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
	start, end uint64
	// startTime and endTime are those bounds that have not come yet.
	startTime, endTime int64
	atOldest           bool
	// gapReason is set if the stream starts with a gap, from gapFrom.
	gapReason string
	gapFrom   storage.Cursor
}

// lay finds a range in a journal.
func (h *Hub) lay(ctx context.Context, r Range, journal storage.Journal, state storage.State) (span, error) {
	s, err := h.layStart(ctx, r, journal, state)
	if err != nil {
		return span{}, err
	}
	oldest := state.Trimmed(journal).Seq
	if s.gapReason != "" && !r.SkipGaps {
		return span{}, &ExpiredError{Lost: s.gapReason == gapLost, Oldest: state.At(oldest)}
	}
	s.start, s.end = max(s.start, oldest), noEnd
	s.atOldest = s.start == oldest && r.Cursor == nil && r.StartTime.IsZero()

	if r.EndAtHead {
		s.end = state.Head
	}
	switch endTime := r.EndTime.UnixMilli(); {
	case r.EndTime.IsZero():
	case endTime > state.Now:
		s.endTime = endTime
	default:
		s.end, err = h.log.SeqBefore(ctx, journal, endTime, state)
	}
	return s, err
}

func (h *Hub) layStart(ctx context.Context, r Range, journal storage.Journal, state storage.State) (span, error) {
	trimmed := state.Trimmed(journal)
	switch startTime := r.StartTime.UnixMilli(); {
	case r.Cursor != nil:
		return layCursor(*r.Cursor, trimmed.Seq, state)
	case r.Oldest:
		return span{}, nil
	case r.StartTime.IsZero():
		return span{start: state.Head - min(r.Back, state.Head)}, nil
	case trimmed.Seq > 0 && startTime <= trimmed.Time:
		return span{gapReason: gapTrimmed, gapFrom: state.At(0)}, nil
	case startTime > state.Now:
		return span{start: state.Head, startTime: startTime}, nil
	default:
		start, err := h.log.SeqBefore(ctx, journal, startTime, state)
		return span{start: start}, err
	}
}

func layCursor(cursor storage.Cursor, trimmed uint64, state storage.State) (span, error) {
	survived, known := state.Survived(cursor.Epoch)
	switch {
	case cursor.Epoch > state.Epoch || cursor.Epoch == state.Epoch && cursor.Seq > state.Head:
		return span{}, ErrCursorAhead
	case !known || cursor.Seq > survived:
		return span{start: survived, gapReason: gapLost, gapFrom: cursor}, nil
	case cursor.Seq < trimmed:
		return span{gapReason: gapTrimmed, gapFrom: cursor}, nil
	default:
		return span{start: cursor.Seq}, nil
	}
}
