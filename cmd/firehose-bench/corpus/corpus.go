// Package corpus makes seeded statuses and rules, and knows which match which.
//
// A corpus is an endless series of statuses numbered from 0. Each has a sequence
// number and an id of its own, and one of Size prepared bodies, in rotation, so
// that publishing costs little more than a copy.
package corpus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	// StatusBytes is the length of every status but the real-shaped ones, which are longer.
	StatusBytes = 400
	// Size is the number of bodies: many batches, so that compression sees no repeats.
	Size = 1 << 15

	userCount = 200_000
	// firstID keeps every id at 19 digits.
	firstID = 1_900_000_000_000_000_000
	// idNoiseBits of an id are random, as in ids from many machines.
	idNoiseBits = 22
)

// Corpus is a series of statuses. It does not change once made.
type Corpus struct {
	seed      uint64
	languages []*language
	bodies    []body
	// deletes come between the statuses if this is set.
	deletes bool
	// idOffset keeps a sequel's ids apart.
	idOffset int64
}

// body is a status without its sequence number and id.
type body struct {
	language *language
	words    []string
	user     int
	point    *point
	keywords []int

	// Only a real-shaped body has these. Its words include those of what it embeds.
	repost   bool
	followed []int
	corners  []point

	idNoise int64
	json    string
}

type point struct{ longitude, latitude float64 }

var cities = []point{
	{139.69, 35.69}, {-74.01, 40.71}, {-0.13, 51.51}, {-46.63, -23.55}, {106.85, -6.21}, {-118.24, 34.05},
	{-3.70, 40.42}, {28.98, 41.01}, {-99.13, 19.43}, {2.35, 48.86}, {37.62, 55.76}, {121.56, 25.03},
	{72.88, 19.08}, {3.38, 6.52}, {151.21, -33.87}, {-58.38, -34.60},
}

// English returns English-like statuses. Each holds perStatus different keywords,
// drawn evenly from Keyword(0) to Keyword(keywords-1).
func English(seed uint64, keywords, perStatus int) *Corpus {
	return build(seed, func(d dice, languages []*language) body {
		draft := body{language: languages[0]}
		for len(draft.keywords) < perStatus {
			if keyword := d.IntN(keywords); !slices.Contains(draft.keywords, keyword) {
				draft.keywords = append(draft.keywords, keyword)
				draft.words = append(draft.words, Keyword(keyword))
			}
		}
		return draft
	})
}

// Multilingual returns statuses in five languages, a tenth of them with a point.
func Multilingual(seed uint64) *Corpus {
	return build(seed, func(d dice, languages []*language) body {
		draft := body{language: d.language(languages)}
		if d.IntN(10) == 0 {
			draft.point = new(d.nearCity())
		}
		return draft
	})
}

// Keyword returns a word that no vocabulary has.
func Keyword(number int) string { return "topic" + strconv.Itoa(number) }

// Keywords returns the numbers of the keywords in a status.
func (c *Corpus) Keywords(seq int) []int { return c.bodies[seq%Size].keywords }

// ByKeyword returns the statuses that hold each of the first count keywords.
func (c *Corpus) ByKeyword(count int) []Selection {
	selections := make([]Selection, count)
	for index := range c.bodies {
		for _, keyword := range c.Keywords(index) {
			selections[keyword].add(index)
		}
	}
	return selections
}

// Append appends a status, as JSON on one line.
func (c *Corpus) Append(buffer []byte, seq int) []byte {
	return append(appendHead(buffer, seq, c.ID(seq)), c.bodies[seq%Size].json...)
}

// ID returns a status's id.
func (c *Corpus) ID(seq int) int64 {
	return firstID + c.idOffset + int64(seq)<<idNoiseBits + c.bodies[seq%Size].idNoise
}

// Sequel returns the same series with later ids, for a server that has had this one.
func (c *Corpus) Sequel() *Corpus {
	sequel := *c
	sequel.idOffset += 1 << (4*seqDigits + idNoiseBits)
	return &sequel
}

func appendHead(buffer []byte, seq int, id int64) []byte {
	buffer = appendSeq(append(buffer, '{'), seq)
	buffer = strconv.AppendInt(append(buffer, `,"id":`...), id, 10)
	buffer = strconv.AppendInt(append(buffer, `,"id_str":"`...), id, 10)
	return append(buffer, `",`...)
}

func build(seed uint64, draft func(dice, []*language) body) *Corpus {
	d := newDice(seed, 0)
	corpus := &Corpus{seed: seed, languages: newLanguages(d), bodies: make([]body, Size)}
	bodyBytes := StatusBytes - len(appendHead(nil, 0, firstID))
	for index := range corpus.bodies {
		body := draft(d, corpus.languages)
		body.user, body.idNoise = d.zipf(100, userCount)-100, d.Int64N(1<<idNoiseBits)
		created := time.Date(2026, time.March, 14, 9, 0, index/100, 0, time.UTC)
		before := `"created_at":"` + created.Format(time.RubyDate) + `","text":"`
		after := `",` + corpus.fieldsAfterText(d, &body)
		body.json = before + body.writeText(d, bodyBytes-len(before)-len(after)) + after
		corpus.bodies[index] = body
	}
	return corpus
}

// fieldsAfterText includes all that ingest would otherwise add, so that every
// system carries the same bytes.
func (c *Corpus) fieldsAfterText(d dice, body *body) string {
	place := ""
	if body.point != nil {
		place = fmt.Sprintf(`"coordinates":{"type":"Point","coordinates":[%.4f,%.4f]},`, body.point.longitude, body.point.latitude)
	}
	return fmt.Sprintf(`%s"lang":%q,"in_reply_to_status_id":null,"retweet_count":%d,`+
		`"user":{"id":%d,"id_str":"%[4]d","screen_name":%q,"protected":false}}`,
		place, body.language.code, d.zipf(0, 500), userID(body.user), c.screenName(body.user))
}

func userID(user int) int { return 10_000_000 + user*4099 }

func (c *Corpus) screenName(user int) string {
	const stems = 2000
	return c.languages[0].words[user%stems] + "_" + strconv.Itoa(user/stems)
}

// writeText adds words to the body, and returns them as text of exactly size bytes.
func (b *body) writeText(d dice, size int) string {
	space := b.language.space
	used := len(strings.Join(b.words, space))
	for misses := 0; misses < 3; {
		word := d.pick(b.language.words)
		if used+len(space)+len(word) > size {
			misses++
			continue
		}
		used += len(space) + len(word)
		b.words = slices.Insert(b.words, d.IntN(len(b.words)+1), word)
	}
	letters := []rune(strings.Join(b.words, space))
	letters[0] = unicode.ToUpper(letters[0])
	text := string(letters)
	return text + strings.Repeat(d.pick([]string{".", "!", "?"}), size-len(text))
}

// nearCity returns a point with four decimals, so that writing it changes nothing.
func (d dice) nearCity() point {
	city := cities[d.zipf(0, len(cities))]
	near := func(degrees float64) float64 { return float64(int((degrees+d.NormFloat64())*1e4)) / 1e4 }
	return point{near(city.longitude), near(city.latitude)}
}
