package corpus

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestRealStatusesAreLikeACapture(t *testing.T) {
	t.Parallel()
	const count = 2000
	statuses := firstReal(1, count)
	var lines []byte
	deletes := 0
	for seq := range count {
		status := statuses.Append(nil, seq)
		if !json.Valid(status) || len(status) < leastRealBytes || len(status) > mostRealBytes || bytes.Contains(status, []byte("%!")) {
			t.Fatalf("%d bytes: %s", len(status), status)
		}
		lines = append(lines, status...)
		if statuses.DeleteFollows(seq) && json.Valid(statuses.AppendFollowingDelete(nil, seq)) {
			deletes++
		}
	}
	if deletes != 500 {
		t.Errorf("%d deletes follow 2,000 statuses", deletes)
	}
	for _, want := range []string{`"retweeted_status":{`, `"quoted_status":{`, `\/`, `\ud83d\ude02`, `\u4e00`, `&amp;`, `"Point"`, `"Polygon"`} {
		if !bytes.Contains(lines, []byte(want)) {
			t.Errorf("no status has %s", want)
		}
	}
	packer, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	ratio := float64(len(lines)) / float64(len(packer.EncodeAll(lines, nil)))
	if t.Logf("%d bytes a status, packed %.1f to 1", len(lines)/count, ratio); ratio < 5 || ratio > 6.5 {
		t.Error("a capture packs about 6 to 1")
	}
	for _, parameter := range []Parameter{Track, Follow, Locations, ByRule} {
		for _, percent := range []float64{1, 10} {
			for _, filter := range statuses.Filters(parameter, 5, percent) {
				if got := 100 * float64(len(filter.Matches)) / count; got < 0.9*percent || got > 1.5*percent {
					t.Errorf("%s matches %.2f%%, not %g%%", parameter, got, percent)
				}
			}
		}
	}
}

func TestASeedGivesTheSameStatuses(t *testing.T) {
	t.Parallel()
	if !bytes.Equal(firstReal(1, 10).Append(nil, 9), firstReal(1, 10).Append(nil, 9)) {
		t.Error("two corpora of one seed differ")
	}
}

func TestNoNeedleIsDeleted(t *testing.T) {
	for _, index := range Needles() {
		if Doomed(index) {
			t.Errorf("status %d is", index)
		}
	}
}
