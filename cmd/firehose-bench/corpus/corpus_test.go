package corpus

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	keyworded    = sync.OnceValue(func() *Corpus { return English(1, 50, 3) })
	multilingual = sync.OnceValue(func() *Corpus { return Multilingual(1) })
)

func TestStatusesAreValidAndOfOneSize(t *testing.T) {
	t.Parallel()
	for _, corpus := range []*Corpus{keyworded(), multilingual()} {
		lastID := int64(0)
		for seq := 0; seq < 3*Size; seq += 29 {
			line := corpus.Append(nil, seq)
			var status struct{ ID int64 }
			if err := json.Unmarshal(line, &status); err != nil || len(line) != StatusBytes || status.ID <= lastID {
				t.Fatalf("%d bytes, after id %d, %v: %s", len(line), lastID, err, line)
			}
			if found, _ := new(SeqFinder).Find(line); found != seq {
				t.Fatalf("status %d is read as %d", seq, found)
			}
			lastID = status.ID
		}
	}
}

func TestAKeywordSelectsTheStatusesThatHoldIt(t *testing.T) {
	t.Parallel()
	selection := keyworded().ByKeyword(50)[49]
	for seq := Size - 500; seq < Size+500; seq++ {
		holds := bytes.Contains(bytes.ToLower(keyworded().Append(nil, seq)), []byte(Keyword(49)))
		if _, selected := selection.Rank(seq); selected != holds {
			t.Fatalf("selected is %v for %s", selected, keyworded().Append(nil, seq))
		}
	}
}

func TestQuietRulesAddNoMatches(t *testing.T) {
	t.Parallel()
	rules := multilingual().Rules(20, 200)
	if few := Matches(rules[:20]); len(few) == 0 || !slices.Equal(few, Matches(rules)) {
		t.Errorf("20 rules match %d statuses, and all match %d", len(few), len(Matches(rules)))
	}
	for _, mark := range []string{`"`, " -", " OR ", "from:", "bounding_box:", "\u4e00"} {
		if !slices.ContainsFunc(rules[20:], func(rule Rule) bool { return strings.Contains(rule.Value, mark) }) {
			t.Errorf("no quiet rule has %q", mark)
		}
	}
}

func TestAMessageOfManyStatusesSplitsIntoEach(t *testing.T) {
	t.Parallel()
	message := []byte(`data: {"publications":[`)
	for seq := range 3 {
		message = append(keyworded().Append(append(message, `{"data":`...), seq), "},"...)
	}
	count := 0
	for rest := range Split(message) {
		if !bytes.HasPrefix(rest, keyworded().Append(nil, count)) {
			t.Errorf("part %d is %s", count, rest)
		}
		count++
	}
	if count != 3 {
		t.Errorf("it has %d parts", count)
	}
}
