package check_test

import (
	"testing"

	"firehose/cmd/firehose-chaos/check"
	"firehose/storage"
)

type (
	steps = []check.Step
	// verdict leaves out what the tests do not compare.
	verdict struct{ lost, repeated, reordered, announced, misled, destroyed int }
)

func at(epoch, seq uint64) storage.Cursor { return storage.Cursor{{Epoch: epoch, Seq: seq}} }

// got is the arrival of an event at a place.
func got(id check.ID, seq uint64) check.Step { return check.Step{Event: id, Seq: seq} }

func gap(from, to storage.Cursor) check.Step { return check.Step{Gap: &check.Gap{From: from, To: to}} }

func TestTheJudgeCountsEachBreachAndNothingElse(t *testing.T) {
	one, two, three, alarm := got(1, 1), got(2, 2), got(3, 3), check.Step{Alarm: at(1, 2)}
	all, rollback := steps{one, two, three}, gap(at(1, 2), at(2, 1))
	// Events 1 and 3 are one publisher's, on topic 1. Event 2 is another's, on topic 2.
	for _, c := range []struct {
		name        string
		reader, log steps
		filter      check.Filter
		// acked holds the epoch that acknowledged each event, and is all ones by default.
		acked   []uint64
		trimmed uint64
		loss    check.Loss
		want    verdict
	}{
		{name: "all is well", reader: all, log: all},
		{name: "a skipped event", reader: steps{one, three}, log: all, want: verdict{lost: 1}},
		{name: "a missing end", reader: steps{one}, log: all, want: verdict{lost: 2}},
		{name: "a repeat", reader: steps{one, two, two, three}, log: all, want: verdict{repeated: 1}},
		{name: "a swap", reader: steps{two, one, three}, log: all, want: verdict{reordered: 1}},
		{name: "a swap under rising cursors", reader: steps{got(2, 1), got(1, 2), three}, log: all, want: verdict{reordered: 2}},
		{name: "a log out of its publisher's order", reader: steps{got(3, 1), two, got(1, 3)}, log: steps{got(3, 1), two, got(1, 3)}, want: verdict{reordered: 2}},
		{name: "a filter", reader: steps{one, three}, log: all, filter: check.Filter{Topic: 1}},
		{name: "a filter that misses", reader: steps{one}, log: all, filter: check.Filter{Topic: 1}, want: verdict{lost: 1}},
		{name: "a filter that leaks", reader: all, log: all, filter: check.Filter{Topic: 1}, want: verdict{misled: 1}},
		{name: "an event never acknowledged or logged", reader: steps{one, two}, log: steps{one, two}, acked: []uint64{1, 1, 0}},
		{name: "an event logged but not acknowledged is due", reader: steps{one, two}, log: all, acked: []uint64{1, 1, 0}, want: verdict{lost: 1}},
		{
			name: "a failover takes an acknowledged event", loss: check.LosesUnacknowledged,
			reader: steps{one, two, rollback, got(3, 2)}, log: steps{one, got(3, 2)}, want: verdict{lost: 1, announced: 1},
		},
		{
			name: "a snapshot takes one", loss: check.LosesAcknowledged, acked: []uint64{1, 1, 2},
			reader: steps{one, two, alarm, rollback, got(3, 2)}, log: steps{one, got(3, 2)}, want: verdict{announced: 1, destroyed: 1},
		},
		{
			name: "a snapshot excuses no later loss", loss: check.LosesAcknowledged, acked: []uint64{1, 1, 2},
			reader: steps{one, two}, log: steps{one, two}, want: verdict{lost: 1},
		},
		{
			name: "a rollback in silence", loss: check.LosesAcknowledged, acked: []uint64{1, 1, 2},
			reader: steps{one, two}, log: steps{one, got(3, 2)}, want: verdict{lost: 1, misled: 1, destroyed: 1},
		},
		{
			name: "a retry comes again after a gap", loss: check.LosesUnacknowledged, acked: []uint64{1, 2, 2},
			reader: steps{one, two, alarm, rollback, two, three}, log: all, want: verdict{announced: 1},
		},
		{
			name: "a gap over what survived", loss: check.LosesUnacknowledged,
			reader: steps{one, two, rollback, two, three}, log: all, want: verdict{misled: 1},
		},
		{name: "a gap where nothing can be lost", acked: []uint64{1, 2, 2}, reader: steps{one, two, rollback, two, three}, log: all, want: verdict{misled: 1}},
		{name: "an empty gap", reader: steps{one, gap(at(1, 1), at(2, 1)), two, three}, log: all, want: verdict{misled: 1}},
		{name: "an alarm and no gap", reader: steps{one, alarm, two, three}, log: all, want: verdict{misled: 1}},
		{
			name: "an alarm whose gap comes late", loss: check.LosesUnacknowledged, acked: []uint64{1, 2, 2},
			reader: steps{one, two, alarm, three, gap(at(1, 3), at(2, 1)), two, three}, log: all, want: verdict{announced: 1},
		},
		{
			name: "an alarm before any that the gap takes", loss: check.LosesUnacknowledged, acked: []uint64{1, 1, 2},
			reader: steps{one, two, alarm, three, gap(at(1, 3), at(2, 2)), three}, log: all, want: verdict{announced: 1, misled: 1},
		},
		{name: "trimmed after it was read", reader: all, log: steps{three}, trimmed: 2},
		{name: "a gap over what is kept", reader: steps{one, gap(at(1, 1), at(1, 2)), three}, log: all, want: verdict{misled: 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			ledger := threeStatuses(c.acked)
			v := ledger.Judge([]check.Trace{{Filter: c.filter, Steps: c.reader}}, check.Audit{Oldest: at(2, c.trimmed), Steps: c.log}, c.loss)
			expect(t, v, c.want)
		})
	}
}

func threeStatuses(acked []uint64) *check.Ledger {
	if acked == nil {
		acked = []uint64{1, 1, 1}
	}
	ledger := check.NewLedger(1)
	for i, epoch := range acked {
		if id := ledger.Add(check.Event{Publisher: 1 + i%2, Topic: 1 + i%2}); epoch != 0 {
			ledger.Acknowledge([]check.ID{id}, at(epoch, 0))
		}
	}
	return ledger
}

func expect(t *testing.T, v check.Verdict, want verdict) {
	t.Helper()
	if got := (verdict{v.Lost, v.Repeated, v.Reordered, v.Announced, v.Misled, v.Destroyed}); got != want {
		t.Errorf("got %+v, want %+v: %q", got, want, v.Examples)
	}
	if want.announced, want.destroyed = 0, 0; v.Held() != (want == verdict{}) {
		t.Errorf("Held is %v for %+v", v.Held(), v)
	}
}

func TestAGapExcusesOnlyWhatItCovers(t *testing.T) {
	healthy := check.Trace{Steps: steps{got(1, 1), got(2, 2), got(3, 3)}}
	audit := check.Audit{Oldest: at(1, 2), Steps: healthy.Steps[2:]}
	for covered, want := range map[uint64]verdict{2: {announced: 1}, 1: {announced: 1, lost: 1}} {
		overtaken := check.Trace{Steps: steps{gap(at(1, 0), at(1, covered)), got(3, 3)}}
		expect(t, threeStatuses(nil).Judge([]check.Trace{healthy, overtaken}, audit, check.LosesNothing), want)
	}
}

func TestADeleteIsDueAndItsStatusIsNot(t *testing.T) {
	ledger := check.NewLedger(1)
	status := ledger.Add(check.Event{Topic: 1})
	deletion := ledger.Add(check.Event{Target: status})
	ledger.Acknowledge([]check.ID{status, deletion}, at(1, 2))
	both, alone := steps{got(status, 1), got(deletion, 2)}, steps{got(deletion, 2)}
	judge := func(reader, log steps) check.Verdict {
		return ledger.Judge([]check.Trace{{Steps: reader}}, check.Audit{Oldest: at(1, 0), Steps: log}, check.LosesNothing)
	}
	expect(t, judge(both, alone), verdict{})
	expect(t, judge(alone, alone), verdict{})
	expect(t, judge(both[:1], alone), verdict{lost: 1})
	expect(t, judge(both, both), verdict{lost: 1})
	expect(t, judge(both[:1], both[:1]), verdict{lost: 1})
}

func TestOrderHoldsWithinAShardOnly(t *testing.T) {
	ledger, head := check.NewLedger(2), storage.Cursor{{Epoch: 1}, {Epoch: 1}}
	var log steps
	var shards [2]steps
	for range 20 {
		id := ledger.Add(check.Event{Topic: 1})
		step, _ := ledger.Arrival(id, false, storage.Cursor{{Seq: 0}, {Seq: 1}})
		shard := step.Seq
		step.Seq = uint64(len(shards[shard]) + 1)
		log, shards[shard] = append(log, step), append(shards[shard], step)
	}
	if len(shards[0]) == 0 || len(shards[1]) == 0 {
		t.Fatal("one shard has all the events")
	}
	reader := check.Trace{Steps: append(shards[1], shards[0]...)}
	expect(t, ledger.Judge([]check.Trace{reader}, check.Audit{Oldest: head, Steps: log}, check.LosesNothing), verdict{})
}

func TestWhatNobodyPublishedIsUnknown(t *testing.T) {
	ledger := threeStatuses(nil)
	for id, isDelete := range map[check.ID]bool{0: false, 4: false, 1: true} {
		if _, known := ledger.Arrival(id, isDelete, at(1, 1)); known {
			t.Errorf("id %d, a delete: %v, is known", id, isDelete)
		}
	}
}
