package stream

import (
	"context"

	"firehose/storage"
	"firehose/storage/status"
)

// fetchesEachPart bounds the batches that a round fetches for its deletes' originals. Each takes about 0.3 ms.
const fetchesEachPart = 4

// recallOriginals finds in the ring the originals of a page's deletes, and returns those that only Redis
// has. If they are too many for a round of so many parts, fits is how many of the page's events it has dealt with.
func (s *shard) recallOriginals(p *page, parts int) (missing storage.Origins, fits int) {
	for i, event := range p.events {
		if event.Origin <= s.trimmed(storage.Events) {
			continue
		}
		if p.originals == nil {
			p.originals = make(map[status.ID]*status.Event)
		}
		switch held := s.ring.find(event.Origin - 1); {
		case len(held) > 0 && held[0].Last == event.Origin:
			p.originals[event.ID] = held[0].Original(event.ID)
		case missing == nil:
			missing = storage.Origins{event.Origin: {event.ID}}
		case len(missing) < fetchesEachPart*parts || missing[event.Origin] != nil:
			missing[event.Origin] = append(missing[event.Origin], event.ID)
		default:
			return missing, i
		}
	}
	return missing, len(p.events)
}

// fetchOriginals adds the missing originals to a page. It gives up the lock while it asks.
func (h *Hub) fetchOriginals(ctx context.Context, shard *shard, p *page, missing storage.Origins) error {
	if len(missing) == 0 {
		return nil
	}
	return h.ask(func() error { return shard.FetchOriginals(ctx, missing, p.originals) }, shard)
}

// routeOf returns what filters judge a delete by: its original, or else its
// own ids. It is nil if the original has been trimmed since, when nobody can
// tell which streams had it.
func (r *round) routeOf(event *storage.Event) *status.Event {
	switch {
	case event.Origin == 0:
		return &event.Event
	case event.Origin <= r.shard.trimmed(storage.Events):
		return nil
	default:
		return r.page.originals[event.ID]
	}
}
