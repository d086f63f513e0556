package stream

import (
	"time"

	"golang.org/x/time/rate"

	"firehose/storage/status"
)

// A paced stream is served about this often, and may save up twice as much.
const paceStep = 100 * time.Millisecond

// pacer holds a stream to its token's rate of statuses. A nil pacer allows everything.
type pacer struct{ *rate.Limiter }

func newPacer(perSecond float64) *pacer {
	if perSecond == 0 {
		return nil
	}
	return &pacer{rate.NewLimiter(rate.Limit(perSecond), int(2*perSecond*paceStep.Seconds())+1)}
}

// allow returns how many of events may go now. Deletes are free.
func (p *pacer) allow(events []hit, now time.Time) int {
	if p == nil {
		return len(events)
	}
	left := int(p.TokensAt(now))
	for i, event := range events {
		if event.Kind == status.KindStatus {
			if left--; left < 0 {
				return i
			}
		}
	}
	return len(events)
}

func (p *pacer) spend(events []hit, now time.Time) {
	if p == nil {
		return
	}
	statuses := 0
	for _, event := range events {
		if event.Kind == status.KindStatus {
			statuses++
		}
	}
	p.ReserveN(now, statuses)
}

// readyAt returns when there is enough saved up to be worth a round.
func (p *pacer) readyAt(now time.Time) time.Time {
	if p == nil {
		return time.Time{}
	}
	missing := float64(max(1, p.Burst()/2)) - p.TokensAt(now)
	return now.Add(time.Duration(missing / float64(p.Limit()) * float64(time.Second)))
}
