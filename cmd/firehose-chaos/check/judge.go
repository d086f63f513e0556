package check

import (
	"cmp"
	"fmt"
	"slices"

	"firehose/storage"
)

const maxExamples = 8

// Verdict counts what happened. Lost, Repeated and Reordered count an event once
// for each reader, and leave out what an announcement covered.
type Verdict struct {
	Acknowledged, Lost, Repeated, Reordered int
	// Announced counts the true announcements, and Misled the false and the missing ones.
	Announced, Misled int
	// Destroyed counts the acknowledged events that the fault was allowed to take from storage.
	Destroyed int
	// Examples describe the first breaches.
	Examples []string
}

// Held reports whether the promise held.
func (v Verdict) Held() bool { return v.Lost+v.Repeated+v.Reordered+v.Misled == 0 }

type judge struct {
	Verdict
	events []Event
	audit  Audit
	loss   Loss
	// logged has the place of each event in the audit, and seen its place as any reader had it.
	logged, seen []uint64
}

// holding is what a reader has once its gaps are applied.
type holding struct {
	Trace
	has map[ID]bool
	// shards holds each shard's events in order of arrival.
	shards [][]Step
	gaps   []*Gap
}

// Judge compares the readers and the audit with the ledger.
func (l *Ledger) Judge(readers []Trace, audit Audit, loss Loss) Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := &judge{events: l.events, audit: audit, loss: loss, logged: make([]uint64, len(l.events)), seen: make([]uint64, len(l.events))}
	j.Acknowledged = l.acknowledged
	for _, step := range audit.Steps {
		j.logged[step.Event] = step.Seq
	}
	j.checkOrder(j.follow(Trace{Name: "the log", Steps: audit.Steps}))
	holdings := make([]*holding, len(readers))
	for i, reader := range readers {
		holdings[i] = j.follow(reader)
	}
	due := j.checkStorage()
	for _, held := range holdings {
		j.checkOrder(held)
		j.checkHeld(held)
		j.checkDue(held, due)
	}
	return j.Verdict
}

func (j *judge) breach(count *int, who, what string, id ID) {
	if *count++; len(j.Examples) == maxExamples {
		return
	}
	if event := j.events[id]; id != 0 {
		what += fmt.Sprintf(": event %d (shard %d, place %d, acknowledged in epoch %d)", id, event.shard, j.place(id), event.ackEpoch)
	}
	j.Examples = append(j.Examples, who+" "+what)
}

func (j *judge) place(id ID) uint64 { return cmp.Or(j.logged[id], j.seen[id]) }

// kept reports whether storage has an event, or had it until retention or a delete took it.
func (j *judge) kept(id ID) bool {
	event := &j.events[id]
	return j.logged[id] != 0 || event.DeletedBy != 0 || j.seen[id] != 0 && j.seen[id] <= j.audit.Oldest[event.shard].Seq
}

func (j *judge) follow(trace Trace) *holding {
	held := &holding{Trace: trace, has: make(map[ID]bool), shards: make([][]Step, len(j.audit.Oldest))}
	// A gap must bear out each alarm. It may come late, from a node that has yet to hear of a failover.
	var alarms []storage.Cursor
	for _, step := range trace.Steps {
		switch {
		case step.Alarm != nil:
			alarms = append(alarms, step.Alarm)
		case step.Gap != nil:
			alarms = slices.DeleteFunc(alarms, step.Gap.concerns)
			j.applyGap(held, step.Gap)
		case held.has[step.Event]:
			j.breach(&j.Repeated, trace.Name, "got twice", step.Event)
		default:
			shard := j.events[step.Event].shard
			held.has[step.Event], held.shards[shard] = true, append(held.shards[shard], step)
		}
	}
	for range alarms {
		j.breach(&j.Misled, trace.Name, "was told of a loss that no gap bore out", 0)
	}
	for _, steps := range held.shards {
		for _, step := range steps {
			j.seen[step.Event] = step.Seq
		}
	}
	return held
}

// applyGap takes back what a gap says is lost. A gap is true if it covers
// something, and nothing that storage still has.
func (j *judge) applyGap(held *holding, gap *Gap) {
	covers, honest := false, true
	for shard, from := range gap.From {
		to := gap.To[shard]
		covers = covers || to.Seq != from.Seq
		if to.Seq > from.Seq && to.Seq > j.audit.Oldest[shard].Seq || to.Seq < from.Seq && j.loss == LosesNothing {
			honest = false
		}
		held.shards[shard] = slices.DeleteFunc(held.shards[shard], func(step Step) bool {
			if step.Seq <= to.Seq {
				return false
			}
			// An acknowledged event is never sent again, so if it is in the log it never left.
			if acked := j.events[step.Event].ackEpoch; acked != 0 && acked <= from.Epoch && j.logged[step.Event] != 0 {
				honest = false
			}
			delete(held.has, step.Event)
			return true
		})
	}
	if held.gaps = append(held.gaps, gap); covers && honest {
		j.Announced++
	} else {
		j.breach(&j.Misled, held.Name, fmt.Sprintf("was told of a loss that it did not have, from %v to %v", []storage.Position(gap.From), []storage.Position(gap.To)), 0)
	}
}

// checkStorage finds what storage has lost, and returns by topic what readers are due.
// A deleted status is due to nobody, since a replay withholds it.
func (j *judge) checkStorage() map[int][]ID {
	due := make(map[int][]ID)
	for id := ID(1); int(id) < len(j.events); id++ {
		switch event := &j.events[id]; {
		case event.DeletedBy != 0:
			if j.logged[id] != 0 && j.logged[event.DeletedBy] != 0 {
				j.breach(&j.Lost, "the log", "replays a deleted status", id)
			}
		case j.kept(id):
			due[event.Topic] = append(due[event.Topic], id)
		case event.ackEpoch == 0:
		case j.loss == LosesAcknowledged && event.ackEpoch < j.audit.Oldest[event.shard].Epoch:
			j.Destroyed++
		default:
			j.breach(&j.Lost, "the log", "lacks what was acknowledged", id)
		}
	}
	return due
}

// checkOrder holds each shard to its cursors' order, and to each publisher's.
func (j *judge) checkOrder(held *holding) {
	for _, steps := range held.shards {
		var last uint64
		latest := make(map[int]ID)
		for _, step := range steps {
			publisher, logged := j.events[step.Event].Publisher, j.logged[step.Event]
			if step.Seq <= last || step.Event < latest[publisher] || logged != 0 && logged != step.Seq {
				j.breach(&j.Reordered, held.Name, fmt.Sprintf("got at place %d, after %d", step.Seq, last), step.Event)
			}
			last, latest[publisher] = step.Seq, step.Event
		}
	}
}

func (j *judge) checkHeld(held *holding) {
	for _, steps := range held.shards {
		for _, step := range steps {
			if !held.Filter.takes(&j.events[step.Event]) {
				j.breach(&j.Misled, held.Name, "got what it did not ask for", step.Event)
			} else if !j.kept(step.Event) {
				j.breach(&j.Misled, held.Name, "was not told that storage lost", step.Event)
			}
		}
	}
}

func (j *judge) checkDue(held *holding, due map[int][]ID) {
	check := func(ids []ID) {
		for _, id := range ids {
			shard, place := j.events[id].shard, j.place(id)
			skips := func(gap *Gap) bool { return gap.From[shard].Seq < place && place <= gap.To[shard].Seq }
			if held.Filter.takes(&j.events[id]) && !held.has[id] && !slices.ContainsFunc(held.gaps, skips) {
				j.breach(&j.Lost, held.Name, "never got", id)
			}
		}
	}
	if topic := held.Filter.Topic; topic != 0 {
		check(due[topic])
		check(due[0]) // Deletes have no topic.
		return
	}
	for _, ids := range due {
		check(ids)
	}
}
