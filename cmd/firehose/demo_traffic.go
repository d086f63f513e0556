package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"firehose/stream/client"
)

const (
	// The throwaway store slows down past 10,000 entries, so the demo keeps fewer.
	demoRetention = 15 * time.Minute
	demoTick      = 200 * time.Millisecond
	linesEachTick = 8
	usersEachCity = 40
	// Reposts and deletes pick among this many of the latest statuses.
	rememberedStatuses = 200
)

// city is where some of the demo's users live, and what they say there.
type city struct {
	name, lang string
	lon, lat   float64
	// Each sentence has a place for one of the things.
	sentences, things []string
}

func (c city) sentence() string { return fmt.Sprintf(pick(c.sentences), pick(c.things)) }

var cities = []city{
	{"london", "en", -0.13, 51.51, []string{"Nothing beats %s on a grey morning", "Still waiting for %s #london", "Has anyone tried %s by the river?"}, []string{"coffee", "the night bus", "fresh bread", "jazz"}},
	{"newyork", "en", -73.99, 40.73, []string{"Thinking about %s again 🔥", "%s, then back to #golang", "Today's plan: %s and nothing else"}, []string{"coffee", "bagels", "Redis streams", "the ferry"}},
	{"paris", "fr", 2.35, 48.86, []string{"Rien de mieux que %s ce matin", "On se retrouve pour %s ? #paris"}, []string{"un café", "une balade", "le concert"}},
	{"berlin", "de", 13.40, 52.52, []string{"Heute gibt es %s an der Spree", "Schon wieder %s #berlin"}, []string{"Kaffee", "Regen", "Straßenmusik"}},
	{"madrid", "es", -3.70, 40.42, []string{"Hoy toca %s con los vecinos", "¿Quién se apunta a %s? #madrid"}, []string{"un café", "fútbol", "churros"}},
	{"saopaulo", "pt", -46.63, -23.55, []string{"Hoje tem %s no bairro ⚽", "Saudade de %s #sampa"}, []string{"café", "futebol", "chuva"}},
	{"cairo", "ar", 31.24, 30.04, []string{"صباح الخير مع %s", "أحب %s في القاهرة"}, []string{"القهوة", "الموسيقى", "النيل"}},
	{"delhi", "hi", 77.21, 28.61, []string{"आज %s का दिन है", "दिल्ली में %s #दिल्ली"}, []string{"चाय", "बारिश", "क्रिकेट"}},
	{"bangkok", "th", 100.50, 13.76, []string{"วันนี้ที่กรุงเทพมี%s", "อยากได้%sจัง"}, []string{"กาแฟ", "ฝน", "ดนตรี"}},
	{"seoul", "ko", 126.98, 37.57, []string{"오늘 서울에서 %s", "%s 좋아요 #서울"}, []string{"커피", "산책", "음악"}},
	{"tokyo", "ja", 139.69, 35.69, []string{"今日は東京で%s", "%sが好きです ☕ #東京"}, []string{"コーヒー", "ラーメン", "散歩"}},
}

type demoStatus struct {
	ID          string      `json:"id_str"`
	Text        string      `json:"text"`
	Lang        string      `json:"lang"`
	User        demoUser    `json:"user"`
	Coordinates *demoPoint  `json:"coordinates,omitempty"`
	Reposted    *demoStatus `json:"retweeted_status,omitempty"`
}

type demoUser struct {
	ID         string `json:"id_str"`
	ScreenName string `json:"screen_name"`
	Followers  int    `json:"followers_count"`
}

type demoPoint struct {
	Type        string     `json:"type"`
	Coordinates [2]float64 `json:"coordinates"`
}

// traffic invents statuses, reposts and deletes.
type traffic struct {
	lastID int64
	recent []demoStatus
}

// generateTraffic publishes until ctx ends.
func generateTraffic(ctx context.Context, server *client.Client, logger *slog.Logger) {
	source := &traffic{lastID: time.Now().UnixNano()}
	tick := time.NewTicker(demoTick)
	defer tick.Stop()
	for ctx.Err() == nil {
		var lines bytes.Buffer
		for range linesEachTick {
			source.writeLine(&lines)
		}
		if _, err := server.Ingest(ctx, lines.Bytes(), ""); err != nil && ctx.Err() == nil {
			logger.Warn("the generated traffic has stopped", "error", err)
			return
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
		}
	}
}

func (t *traffic) writeLine(out *bytes.Buffer) {
	status := t.invent()
	if len(t.recent) > 0 {
		switch earlier := pick(t.recent); rand.N(20) {
		case 0:
			fmt.Fprintf(out, `{"delete":{"status":{"id_str":%q,"user_id_str":%q}}}`+"\n", earlier.ID, earlier.User.ID)
			return
		case 1, 2:
			status.Text, status.Lang = "RT @"+earlier.User.ScreenName+": "+earlier.Text, earlier.Lang
			status.Reposted, status.Coordinates = &earlier, nil
		}
	}
	if status.Reposted == nil {
		t.recent = append(t.recent[max(0, len(t.recent)+1-rememberedStatuses):], status)
	}
	_ = json.NewEncoder(out).Encode(status) // Strings and finite numbers always encode.
}

func (t *traffic) invent() demoStatus {
	t.lastID++
	user := rand.N(len(cities) * usersEachCity)
	home, rank := cities[user/usersEachCity], user%usersEachCity+1
	status := demoStatus{
		ID: strconv.FormatInt(t.lastID, 10), Text: home.sentence(), Lang: home.lang,
		User: demoUser{ID: strconv.Itoa(1000 + user), ScreenName: home.name + strconv.Itoa(rank), Followers: 50000 / (rank * rank)},
	}
	if rand.N(3) == 0 {
		near := func(degrees float64) float64 { return float64(int((degrees+rand.NormFloat64()/10)*1e4)) / 1e4 }
		status.Coordinates = &demoPoint{"Point", [2]float64{near(home.lon), near(home.lat)}}
	}
	return status
}

func pick[T any](from []T) T { return from[rand.N(len(from))] }
