package filters

import "math/bits"

// slotsPerWord is how many slots of a table share 64 bits of its sieve.
const slotsPerWord = 8

// table maps keys to lists. It is not a Go map, because it must give memory
// back, reach a list in one cache miss, and turn away absent keys with none:
// most words of a status are in no filter, so that is most of matching.
type table[V any] struct {
	// slots is open-addressed, a power of two long. A slot with an empty list is free.
	slots []slot[V]
	size  int
	// sieve is a Bloom filter, small enough to stay in the processor's cache.
	sieve []uint64
	// sieved counts the keys in the sieve, removed ones too.
	sieved int
}

type slot[V any] struct {
	key  key
	list []V
}

func sieveBits(k key) uint64 { return 1<<(k>>58) | 1<<(k>>52&63) | 1<<(k>>46&63) }

// lookAhead is how many keys are looked up together.
const lookAhead = 32

// lookUp returns, in room, the slots of those keys that the table has. It takes
// at most lookAhead keys, and the table must not be empty. The first two loops
// have no branch to mispredict, so the processor overlaps their cache misses.
func (t *table[V]) lookUp(keys []key, room *[lookAhead]slot[V]) []slot[V] {
	var sifted [lookAhead]key
	sieve, count := t.sieve, uint(0)
	for _, k := range keys {
		sifted[count%lookAhead] = k
		lacking := sieveBits(k) &^ sieve[k&key(len(sieve)-1)]
		count += uint(1 - (lacking|-lacking)>>63)
	}
	for i, k := range sifted[:count] {
		room[i] = t.slots[k&key(len(t.slots)-1)]
	}
	found := room[:0]
	for i, k := range sifted[:count] {
		s := room[i]
		if s.key != k {
			s = t.slots[t.find(k)]
		}
		if len(s.list) > 0 {
			found = append(found, s)
		}
	}
	return found
}

// find returns the index of k's slot, or of the free one where it belongs.
func (t *table[V]) find(k key) int {
	mask := len(t.slots) - 1
	i := int(k) & mask
	for t.slots[i].key != k && len(t.slots[i].list) > 0 {
		i = (i + 1) & mask
	}
	return i
}

func (t *table[V]) get(k key) []V { return t.slots[t.find(k)].list }

// push appends value to k's list and returns its position there.
func (t *table[V]) push(k key, value V) int {
	if 4*t.sieved >= 3*len(t.slots) {
		t.rebuild()
	}
	s := &t.slots[t.find(k)]
	if len(s.list) == 0 {
		t.size++
		t.admit(k)
	}
	s.key, s.list = k, append(s.list, value)
	return len(s.list) - 1
}

// pop drops the last value of k's list.
func (t *table[V]) pop(k key) {
	i := t.find(k)
	list := t.slots[i].list
	last := len(list) - 1
	clear(list[last:])
	switch {
	case last > cap(list)/4:
		t.slots[i].list = list[:last]
	case last > 0:
		t.slots[i].list = append([]V(nil), list[:last]...)
	default:
		t.free(i)
	}
}

// free closes the gap by moving back each later slot that was pushed past it.
func (t *table[V]) free(gap int) {
	mask := len(t.slots) - 1
	for i := (gap + 1) & mask; len(t.slots[i].list) > 0; i = (i + 1) & mask {
		if (i-int(t.slots[i].key))&mask >= (i-gap)&mask {
			t.slots[gap], gap = t.slots[i], i
		}
	}
	t.slots[gap] = slot[V]{}
	if t.size--; t.size < len(t.slots)/16 {
		t.rebuild()
	}
}

func (t *table[V]) admit(k key) {
	t.sieve[k&key(len(t.sieve)-1)] |= sieveBits(k)
	t.sieved++
}

// rebuild leaves the table at most half full, so that the changes before the next one pay for it.
func (t *table[V]) rebuild() {
	old := t.slots
	length := max(slotsPerWord, 1<<bits.Len(uint(2*t.size)))
	t.slots, t.sieve, t.sieved = make([]slot[V], length), make([]uint64, length/slotsPerWord), 0
	for _, s := range old {
		if len(s.list) > 0 {
			t.slots[t.find(s.key)] = s
			t.admit(s.key)
		}
	}
}
