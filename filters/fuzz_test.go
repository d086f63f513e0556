package filters

import (
	"errors"
	"net/url"
	"testing"
	"unicode/utf8"

	"firehose/storage/status"
)

// exercise holds any outcome of parsing to its promises.
func exercise(t *testing.T, f Filter, err error, text string) {
	if err != nil {
		refusal, ok := errors.AsType[*Error](err)
		if !ok || len(refusal.Message) > 1500 || !utf8.ValidString(refusal.Message) || refusal.Position > len(text)+1 {
			t.Fatalf("%q is refused with %#v", text, err)
		}
		return
	}
	judge(t, f, textEvent(t, text))
	judge(t, f, new(status.NewDelete(1, 42, 0)))
}

func FuzzParseRule(f *testing.F) {
	for _, c := range workedCases(f) {
		f.Add(c.Params["rule"]+c.Params["track"], false)
	}
	f.Fuzz(func(t *testing.T, rule string, foldAccents bool) {
		filter, err := ParseRule(rule, foldAccents, testOptions)
		exercise(t, filter, err, rule)
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range workedCases(f) {
		f.Add(c.values().Encode())
	}
	f.Add("follow=42&percent=5&hot_percent=50&hot_followers=1&seed=a&sample_by=author&partition=1&partitions=2")
	f.Fuzz(func(t *testing.T, encoded string) {
		params, _ := url.ParseQuery(encoded)
		query, err := Parse(params, testOptions)
		exercise(t, query.Filter, err, params.Get("track")+params.Get("rule")+encoded)
	})
}
