package stream

import (
	"context"
	"math"
	"time"

	"firehose/filters"
	"firehose/storage"
	"firehose/storage/status"
)

const (
	// A survey reads this much of the newest history at most.
	surveyEvents = 10000
	surveyBytes  = 64 << 20
	maxExamples  = 5
	// maxSurveys run at once, so that they cannot crowd out delivery.
	maxSurveys = 1
)

// Survey is how a filter would have fared on recent history.
type Survey struct {
	Scanned, Matched int
	// Window is the time that the scanned statuses stand for.
	Window time.Duration
	// Examples holds the JSON of the latest matches.
	Examples []string
}

// Survey matches a filter against the newest events, as a replay would.
func (h *Hub) Survey(ctx context.Context, filter filters.Filter, state storage.State) (Survey, error) {
	if err := h.surveys.Acquire(ctx, 1); err != nil {
		return Survey{}, errTailBehind
	}
	defer h.surveys.Release(1)
	h.mu.Lock()
	err := h.await(ctx, state.At(state.Head))
	h.mu.Unlock()
	if err != nil {
		return Survey{}, err
	}

	var survey Survey
	var subject filters.Subject
	var p page
	start := state.Head - min(state.Head, surveyEvents)
	first, last := state.Now, state.Now
	for bytes, after := 0, start; after < state.Head && bytes < surveyBytes; after = p.last {
		if err := h.surveyPage(ctx, &p, after, state.Head); err != nil {
			return Survey{}, err
		}
		for _, event := range p.events {
			first, bytes = min(first, event.Time), bytes+len(event.JSON)
			if bytes >= surveyBytes {
				last = event.Time
			}
			if event.Kind != status.KindStatus {
				continue
			}
			subject.Reset(&event.Event)
			if survey.Scanned++; filter == nil || filter.Match(&subject) {
				survey.Matched++
				survey.Examples = append(survey.Examples[max(0, len(survey.Examples)+1-maxExamples):], event.JSON)
			}
		}
	}
	survey.Window = time.Duration(last-first+1) * time.Millisecond
	if start == 0 && last == state.Now && state.Trimmed(storage.Events).Seq == 0 {
		survey.Window = max(survey.Window, time.Minute) // Nothing came before, which counts too.
	}
	return survey, nil
}

// surveyPage reads a page of its own from Redis, so that it can be matched without the lock.
func (h *Hub) surveyPage(ctx context.Context, p *page, after, through uint64) error {
	batches, _, err := h.log.Read(ctx, storage.Events, after, replayPageBytes)
	if err != nil {
		return err
	}
	if len(batches) > 0 {
		through = min(through, run(batches).last())
	}
	p.fill(batches, after, through, math.MaxInt, math.MaxInt)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err = h.withhold(ctx, p); err == nil {
		// What is trimmed by now may have lost its tombstones.
		p.events = p.events[p.countThrough(h.trimmed(storage.Events)):]
	}
	return err
}
