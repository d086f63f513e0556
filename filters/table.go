package filters

import (
	"maps"
	"math/bits"
)

// keysPerWord is how many keys share 64 bits of a table's sieve before it is made anew.
const keysPerWord = 6

// table is a map from keys that gives memory back, and that turns away nearly
// all absent keys by a Bloom filter small enough to stay in the processor's
// cache. Most words of a status are in no filter, so that is most of matching.
type table[V any] struct {
	values map[key]V
	sieve  []uint64
	// sieved counts the keys in the sieve, deleted ones too.
	sieved int
	// peak is the most that values has held; a Go map keeps that much room.
	peak int
}

func sieveBits(k key) uint64 { return 1<<(k>>58) | 1<<(k>>52&63) | 1<<(k>>46&63) }

// mayHave must not be asked of a table that was never set.
func (t *table[V]) mayHave(k key) bool {
	want := sieveBits(k)
	return t.sieve[k&key(len(t.sieve)-1)]&want == want
}

func (t *table[V]) get(k key) V { return t.values[k] }

func (t *table[V]) set(k key, value V) {
	if t.values == nil {
		t.values = map[key]V{}
	}
	before := len(t.values)
	t.values[k] = value
	if len(t.values) == before {
		return
	}
	t.peak = max(t.peak, len(t.values))
	if t.sieved >= keysPerWord*len(t.sieve) {
		t.resieve()
	} else {
		t.admit(k)
	}
}

func (t *table[V]) delete(k key) {
	delete(t.values, k)
	if len(t.values) < t.peak/4 {
		smaller := make(map[key]V, len(t.values))
		maps.Copy(smaller, t.values)
		t.values, t.peak = smaller, len(smaller)
		t.resieve()
	}
}

func (t *table[V]) admit(k key) {
	t.sieve[k&key(len(t.sieve)-1)] |= sieveBits(k)
	t.sieved++
}

// resieve leaves room for half as many keys again, which pays for the next time.
func (t *table[V]) resieve() {
	words := len(t.values) * 3 / 2 / keysPerWord
	t.sieve, t.sieved = make([]uint64, 1<<bits.Len(uint(words))), 0
	for k := range t.values {
		t.admit(k)
	}
}
