package corpus

import (
	"math"
	"math/rand/v2"
	"strings"
)

// dice is the seeded source of every choice.
type dice struct{ *rand.Rand }

func newDice(seed, purpose uint64) dice { return dice{rand.New(rand.NewPCG(seed, purpose))} }

// zipf draws a rank in [low, high), with odds inverse to the rank. The offset is
// Mandelbrot's: it gives the commonest word the few percent it has in real text.
func (d dice) zipf(low, high int) int {
	const offset = 2.7
	from, to := float64(low)+offset, float64(high)+offset
	return min(max(int(from*math.Pow(to/from, d.Float64())-offset), low), high-1)
}

func (d dice) pick(options []string) string { return options[d.zipf(0, len(options))] }

// language is a vocabulary, commonest word first. No word is in two languages,
// and all are in folded form, so a rule's matches follow from the words alone.
type language struct {
	code string
	// percent is its share of a multilingual corpus.
	percent int
	// space stands between words.
	space string
	words []string
}

const commonEnglish = `the to a i you of in is for it on my that this me with be so just at have not your
	are all was but we like what get love up out if do now can new one no when day good about people know time
	from how they will see today go more back got want need think going really still never here why make right
	last night happy life best first much work great year world game home week news live watch morning thanks`

func newLanguages(d dice) []*language {
	taken := map[string]bool{}
	vocabulary := func(size int, words []string, coin func(rank int) string) []string {
		for _, word := range words {
			taken[word] = true
		}
		for len(words) < size {
			if word := coin(len(words)); !taken[word] {
				taken[word] = true
				words = append(words, word)
			}
		}
		return words
	}
	english := d.syllables("t s r l n m d c p b h f w g st th ch tr sh pl br v k j", "e a i o u er in on an ar ea ed al ing ou")
	spanish := d.syllables("d l s c r t m n p b g v qu ll ñ", "a e o i u as os en ar ue ón ía é")
	russian := d.syllables("н т с р в л к м д п б г з ч ж ст пр", "о е а и у ы я ов ен ал ой")
	return []*language{
		{"en", 55, " ", vocabulary(120_000, strings.Fields(commonEnglish), english)},
		{"es", 15, " ", vocabulary(40_000, nil, spanish)},
		{"ru", 10, " ", vocabulary(30_000, nil, russian)},
		{"ja", 13, "", vocabulary(40_000, nil, d.ideographs(characters('あ', 80)))},
		{"zh", 7, "", vocabulary(30_000, nil, d.ideographs(characters('\u7000', 1000)))},
	}
}

// syllables coins words that are longer the rarer they are.
func (d dice) syllables(onsets, rimes string) func(rank int) string {
	starts, ends := strings.Fields(onsets), strings.Fields(rimes)
	return func(rank int) string {
		var word strings.Builder
		for range 1 + int(math.Log10(float64(rank+1))/2) + d.IntN(2) {
			word.WriteString(d.pick(starts))
			word.WriteString(d.pick(ends))
		}
		return word.String()
	}
}

// ideographs coins words of two or three characters. Each position has characters
// of its own, so that in unspaced text no word appears inside or across others.
func (d dice) ideographs(lasts []string) func(rank int) string {
	firsts, middles := characters('\u4e00', 1500), characters('\u6000', 1000)
	return func(int) string {
		if d.IntN(3) == 0 {
			return d.pick(firsts) + d.pick(middles) + d.pick(lasts)
		}
		return d.pick(firsts) + d.pick(lasts)
	}
}

func characters(first rune, count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = string(first + rune(i))
	}
	return all
}

func (d dice) language(languages []*language) *language {
	roll := d.IntN(100)
	for _, candidate := range languages {
		if roll -= candidate.percent; roll < 0 {
			return candidate
		}
	}
	return languages[0]
}
