package stream

import "time"

// A filter within the limits can still take milliseconds for each status. Such
// a feed is marked costly: it leaves the live rounds, and the replay serves it
// alone and rests after it, so that it holds back only its own streams.
const (
	// An event is slow if it takes this long to match, and slowEachByte more for its size.
	slowEvent, slowEachByte = 250 * time.Microsecond, 20 * time.Nanosecond
	// A feed is costly after this many more slow events than quick ones, which chance alone does not give.
	maxStrikes = 8
	// A costly feed rests this many times as long as its round took.
	costlyRest = 3
)

// audit finds out whose filter makes events slow. It looks closer only after a slow one.
type audit struct {
	active bool
	// judging is the target whose filter has been running since since.
	judging target
	since   time.Time
	spent   map[*feed]time.Duration
	// verdicts wait until all matchers have stopped, since only one goroutine may change a feed.
	verdicts []verdict
}

// verdict says whether a feed's filter was slow on one event.
type verdict struct {
	feed *feed
	slow bool
}

// judge notes that a target's filter starts to run, or with none that the last has ended.
func (a *audit) judge(next target) {
	now := time.Now()
	feeds := []*feed{a.judging.feed}
	if a.judging.rule != nil {
		feeds = a.judging.rule.set.feeds
	}
	for _, shared := range feeds {
		if shared != nil {
			a.spent[shared] += now.Sub(a.since)
		}
	}
	a.judging, a.since = next, now
}

// finish ends an event of a size that took some time.
func (a *audit) finish(took time.Duration, size int) {
	slow := slowEvent + time.Duration(size)*slowEachByte
	if a.active {
		a.judge(target{})
		for shared, spent := range a.spent {
			a.verdicts = append(a.verdicts, verdict{shared, spent >= slow})
		}
		clear(a.spent)
	}
	if a.active = took >= slow; a.active && a.spent == nil {
		a.spent = make(map[*feed]time.Duration)
	}
}

// sentence applies an audit's verdicts, whichever lane they come from.
func (h *Hub) sentence(a *audit) {
	for _, v := range a.verdicts {
		if shared := v.feed; !v.slow {
			shared.strikes = max(0, shared.strikes-1)
		} else if shared.strikes++; shared.strikes >= maxStrikes && !shared.costly {
			shared.costly = true
			for _, stream := range shared.streams {
				h.logger.Warn("a filter is too costly to stay live", "connection", stream.id, "token", stream.name)
				stream.leaveLive()
			}
		}
	}
	a.verdicts = nil
}
