package storage

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"firehose/storage/status"
)

// Clients keep cursors and Redis keeps shards for ever, so these values must never change.
func TestStoredFormsAreStable(t *testing.T) {
	if got := (Cursor{{1798886445137, 28}}).String(); got != "AdGg86-tNBxb1A" {
		t.Errorf("the cursor is %s", got)
	}
	log := new(Log)
	for index := range 7 {
		log.shards = append(log.shards, &Shard{index: index})
	}
	var shards []int
	for _, id := range []status.ID{1, 2, 3, 887453193294282752, math.MaxInt64} {
		shards = append(shards, log.shardOf(id).index)
	}
	if want := []int{4, 1, 0, 6, 4}; !slices.Equal(shards, want) {
		t.Errorf("the shards are %v, want %v", shards, want)
	}

	batch, err := storedEntry{"5 10 12 1000 0 nonce 9", "\x00" + "\x01\x00\x03\x07\x01\x02\x08\x02{}" + "\x02\x01\x04\x07\x09"}.decode(nil)
	want := []Event{
		{Event: status.Event{Kind: status.KindStatus, ID: 3, Author: 7, JSON: "{}", Embedded: []status.Ref{{ID: 2, Author: 8}}}, Seq: 11, Time: 1000, Cursor: Cursor{{5, 11}}.String()},
		{Event: status.NewDelete(4, 7, 9), Seq: 12, Time: 1000, Cursor: Cursor{{5, 12}}.String(), Origin: 9},
	}
	if err != nil || !reflect.DeepEqual(batch.Events, want) {
		t.Errorf("the entry reads as %+v, %v", batch, err)
	}
}

func TestACursorSurvivesItsTextAndNoDamage(t *testing.T) {
	position := rapid.Custom(func(t *rapid.T) Position {
		return Position{rapid.Uint64().Draw(t, "epoch"), rapid.Uint64().Draw(t, "seq")}
	})
	rapid.Check(t, func(t *rapid.T) {
		cursor := Cursor(rapid.SliceOfN(position, 1, MaxShards).Draw(t, "cursor"))
		text := cursor.String()
		if got, err := ParseCursor(text); err != nil || !slices.Equal(got, cursor) || strings.ContainsAny(text, "+/=") {
			t.Fatalf("%s reads as %v, %v", text, got, err)
		}
		if _, err := ParseCursor(text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a part of the text reads as a cursor")
		}
	})
}

func FuzzParseCursor(f *testing.F) {
	f.Add("AdGg86-tNBxb1A")
	f.Fuzz(func(t *testing.T, text string) {
		if cursor, err := ParseCursor(text); err == nil && (len(cursor) == 0 || cursor.String() != text) {
			t.Fatalf("%q reads as %v", text, cursor)
		}
	})
}

func FuzzDecodePayload(f *testing.F) {
	for _, size := range []int{2, packFrom} {
		payload, _ := new(entryEncoder).encode([]Event{
			{Event: status.Event{Kind: status.KindStatus, ID: 1, JSON: strings.Repeat("x", size)}}, {Event: status.NewDelete(1, 2, 3)},
		}, func(*Event) bool { return true })
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		events, err := decodePayload(payload, nil)
		if err != nil {
			return
		}
		encoded, _ := new(entryEncoder).encode(events, func(*Event) bool { return true })
		again, err := decodePayload(encoded, nil)
		if err != nil || !slices.EqualFunc(events, again, func(a, b Event) bool { return reflect.DeepEqual(a.Event, b.Event) }) {
			t.Fatalf("%+v reads again as %+v, %v", events, again, err)
		}
	})
}
