package check

import (
	"time"

	"firehose/storage"
)

// Trace is all that one reader got, across its connections. Every reader starts before the first event.
type Trace struct {
	Name   string
	Filter Filter
	Steps  []Step
}

// Filter says which events a reader asked for. The zero value takes all.
type Filter struct {
	// Topic, unless zero, is the only one whose statuses it takes.
	Topic     int
	NoDeletes bool
}

func (f Filter) takes(event *Event) bool {
	if event.Target != 0 {
		return !f.NoDeletes
	}
	return f.Topic == 0 || f.Topic == event.Topic
}

// Step is an event's arrival, a gap or an alarm.
type Step struct {
	Event ID
	// Seq is the event's place in its shard, by its cursor.
	Seq   uint64
	Made  time.Time
	Delay time.Duration

	Gap *Gap
	// Alarm is the reader's cursor at a 410, or at a disconnect for lost or trimmed history. It then asks for the gap.
	Alarm storage.Cursor
}

// Gap moves a reader forward over trimmed history, or back over history that storage lost.
type Gap struct{ From, To storage.Cursor }

// concerns reports whether the gap takes something from a reader at a cursor.
func (g *Gap) concerns(at storage.Cursor) bool {
	for shard, from := range g.From {
		seq, to := at[shard].Seq, g.To[shard].Seq
		if to < seq && seq <= from.Seq || seq == from.Seq && seq < to {
			return true
		}
	}
	return false
}

// Audit is a replay of the whole log once the run is over.
type Audit struct {
	Oldest storage.Cursor
	Steps  []Step
}

// Loss is what a fault may cost storage.
type Loss int

const (
	// LosesNothing allows no announcement of lost history.
	LosesNothing Loss = iota
	// LosesUnacknowledged is a failover: readers may have seen what the replicas had not.
	LosesUnacknowledged
	// LosesAcknowledged is a Redis that is emptied or goes back to a snapshot.
	LosesAcknowledged
)
