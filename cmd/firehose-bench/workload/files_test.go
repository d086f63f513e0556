package workload

import (
	"os"
	"path/filepath"
	"testing"

	"firehose/cmd/firehose-bench/corpus"
)

func TestALostOrDoubledStatusFailsTheRun(t *testing.T) {
	statuses := corpus.English(1, 0, 0)
	for _, c := range []struct {
		seqs  []int
		sound bool
	}{{[]int{4, 5, 6}, true}, {[]int{4, 5}, false}, {[]int{4, 6, 7}, false}, {[]int{4, 5, 5}, false}} {
		dir, text := t.TempDir(), []byte(nil)
		for _, seq := range c.seqs {
			text = append(statuses.Append(text, seq), '\n')
		}
		if err := os.WriteFile(filepath.Join(dir, "a.jsonl"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := checkCollected(dir, 3); (err == nil) != c.sound {
			t.Errorf("%v: got %v", c.seqs, err)
		}
	}
}
