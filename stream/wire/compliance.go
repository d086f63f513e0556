package wire

import (
	"time"

	"firehose/storage/status"
)

func (c *converter) compliance(event *status.Event, unixMilli int64) {
	w, name := &c.message, event.Kind.Key()
	v1 := c.event.get(name)
	if event.Kind == status.KindStatusWithheld {
		name = "withheld"
	}
	body := func() {
		if event.ID != 0 {
			w.object("tweet", func() {
				w.quote("id", event.ID.String())
				w.quote("author_id", event.Author.String())
			})
		} else {
			w.object("user", func() { w.quote("id", event.Author.String()) })
		}
		w.quote("up_to_tweet_id", v1.id("up_to_status_id"))
		w.array("withheld_in_countries", func() {
			for country := range v1.get("withheld_in_countries").items {
				if country.raw()[0] == '"' {
					w.raw("", country.raw())
				}
			}
		})
		w.quote("event_at", time.UnixMilli(unixMilli).UTC().Format(V2Time))
	}
	w.object("", func() { w.object("data", func() { w.object(name, body) }) })
}
