package publish

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"firehose/stream/client/internal/redial"
)

// Pace waits until a line is due. It has a memory, so sources that share one are paced as a whole.
type Pace func(ctx context.Context, line []byte) error

const (
	// maxCatchUp bounds the burst after a hold-up. Time lost beyond it is not made up.
	maxCatchUp = 100 * time.Millisecond
	// maxPause keeps one wrong date, or the seam between two captures, from stopping a replay for years.
	maxPause = time.Minute
)

// schedule keeps its own time, so that coarse timers do not slow a high rate.
type schedule struct{ due time.Time }

func (s *schedule) advance(ctx context.Context, by time.Duration) error {
	now := time.Now()
	if s.due.IsZero() {
		s.due = now
		return nil
	}
	if s.due = s.due.Add(by); now.Sub(s.due) > maxCatchUp {
		s.due = now.Add(-maxCatchUp)
	}
	if s.due.After(now) {
		return redial.Sleep(ctx, s.due.Sub(now))
	}
	return nil
}

// Rate spaces lines evenly.
func Rate(perSecond float64) Pace {
	var s schedule
	return func(ctx context.Context, _ []byte) error {
		return s.advance(ctx, time.Duration(float64(time.Second)/perSecond))
	}
}

// Realtime spaces lines as their own times do, up to a minute apart. A line that
// has no time, or one before the latest so far, goes at once.
func Realtime() Pace {
	var s schedule
	var latest time.Time
	return func(ctx context.Context, line []byte) error {
		at := timeOf(line)
		if !at.After(latest) {
			return nil
		}
		step := min(at.Sub(latest), maxPause)
		latest = at
		return s.advance(ctx, step)
	}
}

func timeOf(line []byte) time.Time {
	for _, path := range []string{"timestamp_ms", "delete.timestamp_ms"} {
		if millis := gjson.GetBytes(line, path).Int(); millis > 0 {
			return time.UnixMilli(millis)
		}
	}
	created := gjson.GetBytes(line, "created_at").Str
	at, err := time.Parse(time.RubyDate, created)
	if err != nil {
		at, _ = time.Parse(time.RFC3339, created) // Ingest rejects a time that is neither.
	}
	return at
}
