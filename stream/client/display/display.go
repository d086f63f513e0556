// Package display writes events for a terminal, which nothing in them can give orders to.
package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
	"firehose/stream/client"
)

// Safe writes as \u escapes the characters that a terminal would obey: controls,
// and those that reorder the text around them. Valid JSON keeps its meaning.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			safe.WriteByte(' ')
		case unicode.IsControl(r), r == '\u2028', r == '\u2029', '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

var unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "\r\n", "\n")

// Text returns an entry of the log for reading, with times in a zone. Only its
// first line starts at the margin, so that no status can pass for another.
func Text(event client.Event, zone *time.Location) string {
	var text strings.Builder
	switch event.Kind {
	case client.KindStatus:
		s := (&status.Event{JSON: event.JSON}).Status()
		heading := s.CreatedAt.In(zone).Format(time.DateTime) + "  " + nameOf(s.Author)
		if s.Reposted != nil {
			s = s.Reposted
			heading += " reposts " + nameOf(s.Author)
		} else if s.ReplyToName != "" {
			heading += " to @" + s.ReplyToName
		}
		text.WriteString(Safe(heading+"  ("+event.ID+")") + "\n")
		writeBody(&text, "  ", s)
		if s.Quoted != nil {
			text.WriteString("  > " + Safe(nameOf(s.Quoted.Author)) + "\n")
			writeBody(&text, "  > ", s.Quoted)
		}
	case client.KindDelete:
		text.WriteString("deleted: " + Safe(event.ID) + "\n")
	default:
		text.WriteString(string(event.Kind) + ": " + Safe(cmp.Or(gjson.Get(event.JSON, string(event.Kind)).Raw, event.JSON)) + "\n")
	}
	return text.String()
}

func nameOf(user status.User) string {
	if user.ScreenName == "" {
		return "user " + user.ID.String()
	}
	return "@" + user.ScreenName
}

func writeBody(text *strings.Builder, margin string, s *status.Status) {
	var links []string
	for _, link := range s.Entities.Links {
		if link.Short != "" && link.Expanded != "" {
			links = append(links, link.Short, link.Expanded)
		}
	}
	for line := range strings.SplitSeq(strings.NewReplacer(links...).Replace(unescaper.Replace(s.Text)), "\n") {
		text.WriteString(margin + Safe(line) + "\n")
	}
}
