package wire

import (
	"time"

	"github.com/tidwall/gjson"

	"firehose/storage/status"
)

type complianceEvent struct {
	Post      complianceSubject `json:"tweet,omitzero"`
	User      complianceSubject `json:"user,omitzero"`
	UpTo      string            `json:"up_to_tweet_id,omitempty"`
	Countries []string          `json:"withheld_in_countries,omitempty"`
	EventAt   string            `json:"event_at"`
}

type complianceSubject struct {
	ID       string `json:"id"`
	AuthorID string `json:"author_id,omitempty"`
}

// complianceNames holds, for each kind, its key in v1.1 and in v2.
var complianceNames = map[status.Kind]struct{ v1, v2 string }{
	status.KindDelete:         {"delete", "delete"},
	status.KindUserDelete:     {"user_delete", "user_delete"},
	status.KindUserProtect:    {"user_protect", "user_protect"},
	status.KindScrubGeo:       {"scrub_geo", "scrub_geo"},
	status.KindStatusWithheld: {"status_withheld", "withheld"},
	status.KindUserWithheld:   {"user_withheld", "user_withheld"},
}

func complianceOf(event *status.Event, unixMilli int64) string {
	names := complianceNames[event.Kind]
	v2 := complianceEvent{EventAt: time.UnixMilli(unixMilli).UTC().Format(V2Time)}
	if event.ID != 0 {
		v2.Post = complianceSubject{event.ID.String(), event.Author.String()}
	} else {
		v2.User = complianceSubject{ID: event.Author.String()}
	}
	if event.Kind.IsNotice() {
		v1 := objectOf(gjson.Get(event.JSON, names.v1))
		v2.UpTo = v1.id("up_to_status_id")
		for _, country := range v1.get("withheld_in_countries").Array() {
			v2.Countries = append(v2.Countries, country.String())
		}
	}
	return `{"data":{"` + names.v2 + `":` + marshal(v2) + `}}`
}
