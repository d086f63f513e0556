package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestTheTableHoldsEachCommandToHalfOfRaw(t *testing.T) {
	table := Result{Comparison{1e6, time.Second, 2 * time.Second}, Comparison{1e6, time.Second, 3 * time.Second}}.Markdown()
	for _, want := range []string{"| `publish`, 401 MB | 200.5 | 401.0 | 0.50x | ≥ 0.5x | yes |", "| 0.33x | ≥ 0.5x | **no** |"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
}
