package text

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

func TestEntities(t *testing.T) {
	for in, want := range map[string]string{
		"#go, @ada and $BRK.B.":                                           "#go @ada $BRK.B",
		"今日は#go と@ada の$T株":                                               "#go @ada $T",
		"#one#two C#sharp &#x27; #1 #️⃣a":                                 "#one #two",
		"#メ~テレ #go~on ＃ｇｏ":                                                "#メ~テレ #go ＃ｇｏ",
		"me@ada.example.com RT@ada start@ada @a@b":                        "@ada",
		"($A,$B) US$C $5 $TOOLONG":                                        "$A $B",
		"(see https://example.com/a_(b)?c=#d), then":                      "https://example.com/a_(b)?c=#d",
		"HTTP://example.com:80. https://例え.jp/@ada です":                    "HTTP://example.com:80 https://例え.jp/@ada",
		"example.com/#a www.example.de notes.md 1.5":                      "example.com/#a www.example.de",
		"foo.jp Café.com _https://a.example_ http://10.0.0.1/a":           "foo.jp Café.com https://a.example http://10.0.0.1/a",
		"http://-a.com http://a_b.com http://a.b http://ab #http://a.com": "",
		"https://t.co/aB1's https://t.co/x東京 t.co/x?a=1":                  "https://t.co/aB1 https://t.co/x t.co/x?a=1",
		"https://example.comです ftp://a http://":                           "https://example.com",
		"https://a.com.I think http://10.0.0.1":                           "https://a.com http://10.0.0.1",
	} {
		var got []string
		for _, entity := range AppendEntities(nil, in, 0) {
			got = append(got, entity.In(in))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q has the entities %q, want %q", in, got, want)
		}
	}
}

// expectedEntity is a bare name, or a name with its position in characters.
type expectedEntity struct {
	name    string
	indices []int
}

func (e *expectedEntity) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&e.name)
	}
	var fields struct {
		Hashtag, Cashtag, URL string
		ScreenName            string `yaml:"screen_name"`
		Indices               []int
	}
	err := node.Decode(&fields)
	e.name, e.indices = fields.Hashtag+fields.Cashtag+fields.ScreenName+fields.URL, fields.Indices
	return err
}

func TestTwitterTextConformance(t *testing.T) {
	folder := os.Getenv("FIREHOSE_TEST_DATA")
	if folder == "" {
		t.Skip("FIREHOSE_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "twitter-text-extract.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var suite struct{ Tests map[string]yaml.Node }
	if err := yaml.Unmarshal(data, &suite); err != nil {
		t.Fatal(err)
	}
	for section, kind := range map[string]Kind{
		"mentions": Mention, "mentions_with_indices": Mention, "cashtags": Cashtag, "cashtags_with_indices": Cashtag,
		"hashtags": Hashtag, "hashtags_from_astral": Hashtag, "hashtags_with_indices": Hashtag,
		"urls": Link, "urls_with_indices": Link, "urls_with_directional_markers": Link, "tco_urls_with_params": Link,
	} {
		var cases []struct {
			Description, Text string
			Expected          []expectedEntity
		}
		if err := new(suite.Tests[section]).Decode(&cases); err != nil || len(cases) == 0 {
			t.Fatalf("%s has no cases: %v", section, err)
		}
		for _, c := range cases {
			if c.Description == "DO NOT extract a hashtag without a preceding space" {
				continue // Japanese has no spaces, so we do.
			}
			if c.Description == "Extract domain followed by Japanese characters" {
				continue // A domain in kana cannot be told from the sentence that it stands in.
			}
			found := slices.DeleteFunc(AppendEntities(nil, c.Text, 0), func(e Entity) bool { return e.Kind != kind })
			if !slices.EqualFunc(found, c.Expected, func(got Entity, want expectedEntity) bool {
				_, sign := utf8.DecodeRuneInString(got.In(c.Text))
				if kind == Link {
					sign = 0
				}
				indices := []int{utf8.RuneCountInString(c.Text[:got.Start]), utf8.RuneCountInString(c.Text[:got.End])}
				return got.In(c.Text)[sign:] == want.name && (want.indices == nil || slices.Equal(indices, want.indices))
			}) {
				t.Errorf("%s: %q has %v, want %v", c.Description, c.Text, found, c.Expected)
			}
		}
	}
}
