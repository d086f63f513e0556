package stream

import (
	"testing"

	"firehose/storage"
	"firehose/storage/status"
)

func TestBloomGenerationsMissNothingAndStayUseful(t *testing.T) {
	const deletes = 6 * minGeneration
	var known tombstones
	for id := status.ID(1); id <= deletes; id++ {
		known.add(&storage.Batch{Events: []storage.Event{{Event: status.Event{Kind: status.KindDelete, ID: id}, Time: int64(id)}}})
	}
	hits := func(from, to status.ID) (count int) {
		for id := from; id <= to; id++ {
			if known.mayHave(status.Tombstone{Reach: status.OnStatus, ID: id}) {
				count++
			}
		}
		return count
	}
	if wrong := hits(deletes+1, deletes+10000); wrong > 150 {
		t.Errorf("%d of 10000 living statuses are suspected", wrong)
	}
	const horizon = deletes/2 - 10
	known.dropBefore(horizon)
	if found := hits(horizon, deletes); found != deletes-horizon+1 {
		t.Errorf("only %d tombstones from the horizon on are known", found)
	}
	if kept := hits(1, 10000); kept > 150 {
		t.Errorf("%d of the oldest 10000 are still there", kept)
	}
}

func TestOnlyAConfirmedTombstoneDropsAStatus(t *testing.T) {
	events := []*storage.Event{{Event: status.Event{Kind: status.KindStatus, ID: 1}}, {Event: status.Event{Kind: status.KindStatus, ID: 2}}}
	if kept := without(events, status.Tombstones{{Reach: status.OnStatus, ID: 1}: 9}); len(kept) != 1 || kept[0].ID != 2 {
		t.Errorf("kept %+v", kept)
	}
}
