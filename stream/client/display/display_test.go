package display

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"

	"firehose/stream/client"
)

func eventOf(t *testing.T, members string) client.Event {
	t.Helper()
	event, err := client.ParseEvent(`{` + members + `,"cursor":"c"}`)
	if err != nil {
		t.Fatal(err)
	}
	return event
}

func TestAStatusIsShownWhole(t *testing.T) {
	got := Text(eventOf(t, `"id_str":"3","created_at":"Sat Jan 02 10:00:00 +0000 2027","text":"RT cut…","user":{"id_str":"7"},
		"retweeted_status":{"text":"cut…","user":{"screen_name":"ada"},"quoted_status":{"text":"東京","user":{"screen_name":"bo"}},
		"extended_tweet":{"full_text":"tea &amp; cake\nhttps://t.co/a","entities":{"urls":[{"url":"https://t.co/a","expanded_url":"https://example.org"}]}}}`), time.UTC)
	if want := "2027-01-02 10:00:00  user 7 reposts @ada  (3)\n  tea & cake\n  https://example.org\n  > @bo\n  > 東京\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNothingInAnEventReachesTheTerminalAsAControl(t *testing.T) {
	const codes = `"\u001b[2J\u001b]0;x\u0007\r\b` + "\u009b1m\u202e\x7f" + `"`
	for _, members := range []string{
		strings.ReplaceAll(`"id_str":"1","text":X,"in_reply_to_screen_name":X,"user":{"id_str":"7","screen_name":X},"quoted_status":{"text":X,"user":{"screen_name":X}}`, "X", codes),
		`"user_delete":{"id_str":"7",` + "\t" + `"why":` + codes + `}`,
		`"delete":{"status":{"id_str":` + codes + `}}`,
	} {
		for _, form := range []Form{Readable, SafeJSON} {
			var out strings.Builder
			if err := NewPrinter(&out, form).Print(eventOf(t, members)); err != nil {
				t.Fatal(err)
			}
			obeyed := strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' })
			if obeyed || !strings.Contains(out.String(), `\u009b1m`) || form == SafeJSON && !json.Valid([]byte(out.String())) {
				t.Errorf("printed %q", out.String())
			}
		}
	}
}
