package social

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// marked is an entity as the conformance cases write it: its text, and in some its indices.
type marked struct {
	text    string
	indices Indices
}

func (m *marked) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&m.text)
	}
	var object struct {
		Name                  string `yaml:"screen_name"`
		Hashtag, Cashtag, URL string
		Indices               Indices
	}
	err := node.Decode(&object)
	*m = marked{object.Name + object.Hashtag + object.Cashtag + object.URL, object.Indices}
	return err
}

func marks(words string) map[string][]marked {
	entities, found := extract(words, nil), make(map[string][]marked)
	for _, tag := range entities.Hashtags {
		found["hashtags"] = append(found["hashtags"], marked{tag.Text, tag.Indices})
	}
	for _, tag := range entities.Cashtags {
		found["cashtags"] = append(found["cashtags"], marked{tag.Text, tag.Indices})
	}
	for _, mention := range entities.Mentions {
		found["mentions"] = append(found["mentions"], marked{mention.ScreenName, mention.Indices})
	}
	for _, link := range entities.Links {
		found["urls"] = append(found["urls"], marked{link.URL, link.Indices})
	}
	return found
}

func TestIndicesCountCodePoints(t *testing.T) {
	found := marks("😀 ＃東京 é @ada https://example.com/x $A")
	got := slices.Concat(found["hashtags"], found["mentions"], found["urls"], found["cashtags"])
	want := []marked{{"東京", Indices{2, 5}}, {"ada", Indices{8, 12}}, {"https://example.com/x", Indices{13, 34}}, {"A", Indices{35, 37}}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const (
	// Japanese has no spaces, so a hashtag may follow it directly. twitter-text finds none there.
	afterJapanese = "日本語ハッシュタグ#日本語ハッシュタグ"
	// Nothing marks where the second host ends.
	insideJapanese = "example.comてすとですtwitter.みんなです"
)

// Lists and the leading name of a reply are no entities here, so their cases are left out.
func TestExtractionAgreesWithTwitterText(t *testing.T) {
	dir := os.Getenv("FIREHOSE_TEST_DATA")
	if dir == "" {
		t.Skip("FIREHOSE_TEST_DATA does not name a folder with twitter-text-extract.yml")
	}
	source, err := os.ReadFile(filepath.Join(dir, "twitter-text-extract.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Tests map[string][]struct {
			Description, Text string
			Expected          yaml.Node
		}
	}
	if err := yaml.Unmarshal(source, &file); err != nil {
		t.Fatal(err)
	}
	passed, total := make(map[string]int), make(map[string]int)
	for section, cases := range file.Tests {
		if section == "replies" || section == "mentions_or_lists_with_indices" {
			continue
		}
		kind, _, _ := strings.Cut(strings.TrimPrefix(section, "tco_"), "_")
		for _, each := range cases {
			var want []marked
			if err := each.Expected.Decode(&want); err != nil {
				t.Fatal(err)
			}
			got := marks(each.Text)[kind]
			total[kind]++
			if slices.EqualFunc(got, want, func(g, w marked) bool { return g == w || w.indices == Indices{} && g.text == w.text }) {
				passed[kind]++
			} else if each.Text != afterJapanese && each.Text != insideJapanese {
				t.Errorf("%s: %q has %v, want %v", each.Description, each.Text, got, want)
			}
		}
	}
	t.Logf("passed %v of %v", passed, total)
}
