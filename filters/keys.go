package filters

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"firehose/filters/text"
)

// key is the hash of something that a status has: a word, a person, a cell of
// the map. Keys only propose, so a collision costs time and never a wrong match.
// They differ from process to process.
type key uint64

// source is a family of keys that a Subject works out together, when first asked.
type source uint8

const (
	fromNothing source = iota // everyKey alone
	fromAuthorID
	fromRelatedIDs
	fromNames
	fromMentions
	fromCells
	fromLabels // language and country
	// Each source in the text is followed by its twin without accents.
	fromWords
	_
	fromPairs
	_
	fromTags
	_
	sourceCount
)

func (s source) with(accents text.Accents) source { return s + source(accents) }

// sourceSet has a bit for each source.
type sourceSet uint16

func (set sourceSet) each(yield func(source) bool) {
	for set != 0 && yield(source(bits.TrailingZeros16(uint16(set)))) {
		set &= set - 1
	}
}

// everyKey is the key that all events have.
const everyKey key = 0x9e3779b97f4a7c15

// Salts keep equal values apart when they mean different things. A relation is its own salt.
const (
	saltClaim key = iota + 1<<8
	saltCell
	saltFinerCell
	saltLanguage
	saltCountry
)

var keySeed = maphash.MakeSeed()

// freshKey returns a key that nothing else has.
func freshKey() key { return key(rand.Uint64()) }

func textKey(s string) key { return key(maphash.String(keySeed, s)) }

var (
	shortWordSalt = textKey("short word")
	shortWordMix  = textKey("short word mix") | 1
)

// appendWordKeys appends a key for each word of a text. Most words fit in one
// integer, which is quicker to scramble than to hash.
func appendWordKeys(keys []key, folded string, words []text.Span) []key {
	const fits = 8
	keys = slices.Grow(keys, len(words))
	for _, word := range words {
		size := uint(word.End - word.Start)
		if size > fits {
			keys = append(keys, textKey(word.In(folded)))
			continue
		}
		var packed uint64
		if rest := folded[word.Start:]; len(rest) >= fits {
			packed = binary.LittleEndian.Uint64([]byte(rest[:fits]))
		} else {
			var padded [fits]byte
			copy(padded[:], rest)
			packed = binary.LittleEndian.Uint64(padded[:])
		}
		keys = append(keys, join(key(packed<<(8*(fits-size)))^shortWordSalt, shortWordMix))
	}
	return keys
}

// join returns the key of a followed by b.
func join(a, b key) key {
	high, low := bits.Mul64(uint64(a)^0xa0761d6478bd642f, uint64(b)^0xe7037ed1a0b428db)
	return key(high ^ low)
}
