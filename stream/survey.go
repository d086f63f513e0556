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
	MatchesPerMinute float64
	// Window is the time that the scanned statuses stand for.
	Window time.Duration
	// Examples holds the JSON of the latest matches.
	Examples []string
}

// Survey matches a filter against the newest events, as a replay would.
func (h *Hub) Survey(ctx context.Context, filter filters.Filter, extent storage.Extent) (Survey, error) {
	if err := h.surveys.Acquire(ctx, 1); err != nil {
		return Survey{}, errTailBehind
	}
	defer h.surveys.Release(1)
	h.mu.Lock()
	err := h.await(ctx, extent.Head())
	h.mu.Unlock()

	var survey Survey
	for i := 0; i < len(extent) && err == nil; i++ {
		before := survey.Matched
		var window time.Duration
		window, err = h.surveyShard(ctx, h.shards[i], extent[i], filter, &survey)
		survey.Window = max(survey.Window, window)
		survey.MatchesPerMinute += float64(survey.Matched-before) / window.Minutes()
	}
	return survey, err
}

// surveyShard adds a shard's part to a survey, and returns the time that it stands for.
func (h *Hub) surveyShard(ctx context.Context, shard *shard, state storage.State, filter filters.Filter, survey *Survey) (time.Duration, error) {
	var subject filters.Subject
	var p page
	start, room := state.Head-min(state.Head, uint64(surveyEvents/len(h.shards))), surveyBytes/len(h.shards)
	first, last := state.Now, state.Now
	for after := start; after < state.Head && room > 0; after = p.last {
		if err := h.surveyPage(ctx, shard, &p, after, state.Head); err != nil {
			return 0, err
		}
		for _, event := range p.events {
			if first, room = min(first, event.Time), room-len(event.JSON); room <= 0 {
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
	window := time.Duration(last-first+1) * time.Millisecond
	if start == 0 && room > 0 && state.Trimmed(storage.Events).Seq == 0 {
		window = max(window, time.Second) // The first milliseconds of a log say nothing about a minute.
	}
	return window, nil
}

// surveyPage reads a page of its own from Redis, so that it can be matched without the lock.
func (h *Hub) surveyPage(ctx context.Context, shard *shard, p *page, after, through uint64) error {
	batches, _, err := shard.Read(ctx, storage.Events, after, replayPageBytes)
	if err != nil {
		return err
	}
	if len(batches) > 0 {
		through = min(through, run(batches).last())
	}
	p.fill(batches, after, through, math.MaxInt, math.MaxInt)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err = h.withhold(ctx, shard, p); err == nil {
		// What is trimmed by now may have lost its tombstones.
		p.events = p.events[p.countThrough(shard.trimmed(storage.Events)):]
	}
	return err
}
