package wire

import (
	"cmp"
	"math"

	"firehose/storage/status"
)

func writeEntities(w *v2Writer, v1 v1Value) {
	w.array("hashtags", func() { writeEntityList(w, v1.get("hashtags")) })
	w.array("cashtags", func() { writeEntityList(w, v1.get("symbols")) })
	w.array("mentions", func() { writeEntityList(w, v1.get("user_mentions")) })
	w.array("urls", func() {
		writeEntityList(w, v1.get("urls"))
		writeEntityList(w, v1.get("media"))
	})
}

func writeEntityList(w *v2Writer, list v1Value) {
	for v1 := range list.items {
		if v1.text("text", "screen_name", "url", "expanded_url", "display_url") == "" {
			continue
		}
		w.object("", func() {
			if start, end, ok := v1.get("indices").pair(); ok {
				w.integer("start", start)
				w.integer("end", end)
			}
			w.raw("tag", v1.text("text"))
			if username := v1.text("screen_name"); username != "" {
				w.raw("username", username)
				w.quote("id", v1.id("id"))
			}
			for _, name := range [...]string{"url", "expanded_url", "display_url"} {
				w.raw(name, v1.text(name))
			}
		})
	}
}

// A media key starts with a number for its type.
var mediaKeyPrefixes = map[string]string{`"video"`: "7_", `"animated_gif"`: "16_"}

func mediaKey(v1 v1Value) string {
	if id := v1.id("id"); id != "" {
		return cmp.Or(mediaKeyPrefixes[v1.text("type")], "3_") + id
	}
	return ""
}

func (c *converter) includeMedia(v1 v1Value) {
	w, key := &c.media, mediaKey(v1)
	if !c.isNew(w, key) {
		return
	}
	kind, image := cmp.Or(v1.text("type"), `"photo"`), "url"
	if kind != `"photo"` {
		image = "preview_image_url"
	}
	w.object("", func() {
		w.quote("media_key", key)
		w.raw("type", kind)
		w.raw(image, v1.text("media_url_https", "media_url"))
	})
}

// positionOf reads a GeoJSON position, and reports whether it is on the globe.
func positionOf(v1 v1Value) (lon, lat float64, ok bool) {
	lon, lat, ok = v1.pair()
	return lon, lat, ok && math.Abs(lon) <= 180 && math.Abs(lat) <= 90
}

func writePoint(w *v2Writer, geometry v1Value) {
	if lon, lat, ok := positionOf(geometry.get("coordinates")); ok {
		w.object("coordinates", func() {
			w.quote("type", "Point")
			w.degrees("coordinates", lon, lat)
		})
	}
}

// includePlace returns the place's id in its quotes.
func (c *converter) includePlace(v1 v1Value) (id string) {
	w, id := &c.places, v1.text("id")
	if id == "" && v1.id("id") != "" {
		id = `"` + v1.id("id") + `"`
	}
	if !c.isNew(w, id) {
		return id
	}
	w.object("", func() {
		w.raw("id", id)
		w.raw("full_name", cmp.Or(v1.text("full_name", "name"), `""`))
		for _, name := range [...]string{"name", "country", "country_code", "place_type"} {
			w.raw(name, v1.text(name))
		}
		writeBox(w, v1.get("bounding_box"))
	})
	return id
}

func writeBox(w *v2Writer, polygon v1Value) {
	corners := make([]status.Point, 0, 8)
	for ring := range polygon.get("coordinates").items {
		for corner := range ring.items {
			if lon, lat, ok := positionOf(corner); ok {
				corners = append(corners, status.Point{Lon: lon, Lat: lat})
			}
		}
	}
	if len(corners) > 0 {
		box := status.BoxAround(corners)
		w.object("geo", func() {
			w.quote("type", "Feature")
			w.degrees("bbox", box.West, box.South, box.East, box.North)
			w.raw("properties", "{}")
		})
	}
}
