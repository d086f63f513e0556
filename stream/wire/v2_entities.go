package wire

import (
	"cmp"
	"math"

	"github.com/tidwall/gjson"
)

type v2Entities struct {
	Hashtags []v2Entity `json:"hashtags,omitempty"`
	Cashtags []v2Entity `json:"cashtags,omitempty"`
	Mentions []v2Entity `json:"mentions,omitempty"`
	URLs     []v2Entity `json:"urls,omitempty"`
}

type v2Entity struct {
	*v2Span
	Tag      string `json:"tag,omitempty"`
	Username string `json:"username,omitempty"`
	ID       string `json:"id,omitempty"`
	URL      string `json:"url,omitempty"`
	Expanded string `json:"expanded_url,omitempty"`
	Display  string `json:"display_url,omitempty"`
}

type v2Span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

func entitiesOf(v1 v1Object) v2Entities {
	return v2Entities{
		Hashtags: appendEntities(nil, v1.get("hashtags")),
		Cashtags: appendEntities(nil, v1.get("symbols")),
		Mentions: appendEntities(nil, v1.get("user_mentions")),
		URLs:     appendEntities(appendEntities(nil, v1.get("urls")), v1.get("media")),
	}
}

func appendEntities(entities []v2Entity, list gjson.Result) []v2Entity {
	for _, item := range list.Array() {
		v1 := objectOf(item)
		entity := v2Entity{
			Tag: v1.get("text").Str, Username: v1.get("screen_name").Str,
			URL: v1.get("url").Str, Expanded: v1.get("expanded_url").Str, Display: v1.get("display_url").Str,
		}
		if entity == (v2Entity{}) {
			continue
		}
		if entity.Username != "" {
			entity.ID = v1.id("id")
		}
		if indices := v1.get("indices").Array(); len(indices) == 2 {
			entity.v2Span = &v2Span{indices[0].Int(), indices[1].Int()}
		}
		entities = append(entities, entity)
	}
	return entities
}

type v2Media struct {
	Key     string `json:"media_key"`
	Type    string `json:"type"`
	URL     string `json:"url,omitempty"`
	Preview string `json:"preview_image_url,omitempty"`
}

// A media key starts with a number for its type.
var mediaKeyPrefixes = map[string]string{"video": "7_", "animated_gif": "16_"}

func (in *v2Includes) media(list gjson.Result) (keys []string) {
	for _, item := range list.Array() {
		v1 := objectOf(item)
		id, kind := v1.id("id"), cmp.Or(v1.get("type").Str, "photo")
		if id == "" {
			continue
		}
		media := v2Media{Key: cmp.Or(mediaKeyPrefixes[kind], "3_") + id, Type: kind}
		if image := cmp.Or(v1.get("media_url_https").Str, v1.get("media_url").Str); kind == "photo" {
			media.URL = image
		} else {
			media.Preview = image
		}
		if keys = append(keys, media.Key); in.isNew("media", media.Key) {
			in.Media = append(in.Media, media)
		}
	}
	return keys
}

type v2Point struct {
	Type        string     `json:"type"`
	Coordinates [2]float64 `json:"coordinates"`
}

// positionOf reads a GeoJSON position, and reports whether it is on the globe.
func positionOf(value gjson.Result) (position [2]float64, ok bool) {
	numbers := value.Array()
	if len(numbers) < len(position) {
		return position, false
	}
	position = [2]float64{numbers[0].Float(), numbers[1].Float()}
	return position, math.Abs(position[0]) <= 180 && math.Abs(position[1]) <= 90
}

func pointOf(geometry gjson.Result) *v2Point {
	if position, ok := positionOf(geometry.Get("coordinates")); ok {
		return &v2Point{"Point", position}
	}
	return nil
}

type v2Place struct {
	ID          string `json:"id"`
	FullName    string `json:"full_name"`
	Name        string `json:"name,omitempty"`
	Country     string `json:"country,omitempty"`
	CountryCode string `json:"country_code,omitempty"`
	Type        string `json:"place_type,omitempty"`
	Geo         struct {
		Type       string     `json:"type"`
		Box        [4]float64 `json:"bbox"`
		Properties struct{}   `json:"properties"`
	} `json:"geo,omitzero"`
}

func (in *v2Includes) place(v1 v1Object) (id string) {
	id = v1.get("id").String()
	if !in.isNew("place", id) {
		return id
	}
	place := v2Place{
		ID: id, FullName: cmp.Or(v1.get("full_name").Str, v1.get("name").Str), Name: v1.get("name").Str,
		Country: v1.get("country").Str, CountryCode: v1.get("country_code").Str, Type: v1.get("place_type").Str,
	}
	for _, value := range v1.get("bounding_box").Get("coordinates.0").Array() {
		corner, ok := positionOf(value)
		switch box := &place.Geo.Box; {
		case !ok:
		case place.Geo.Type == "":
			place.Geo.Type, *box = "Feature", [4]float64{corner[0], corner[1], corner[0], corner[1]}
		default:
			*box = [4]float64{min(box[0], corner[0]), min(box[1], corner[1]), max(box[2], corner[0]), max(box[3], corner[1])}
		}
	}
	in.Places = append(in.Places, place)
	return id
}
