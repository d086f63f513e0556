package filters

import (
	"math/bits"
	"slices"

	"firehose/filters/text"
)

// maxRunLevel caps the runs of words that have keys at 1<<maxRunLevel words.
const maxRunLevel = 10

const (
	// shortScan is how many keys are quicker scanned than searched.
	shortScan = 128
	// scansPerSort is about how many passes over a sequence cost as much as sorting it.
	scansPerSort = 64
)

// sequence is keys in the order of the text. It is scanned until that has cost
// as much as sorting, so that a short text pays for no table and a long one is
// not read again for each of many terms.
type sequence struct {
	keys    []key
	scanned int
	// sorted has the upper half of each key above its position.
	sorted []uint64
}

func (q *sequence) reset(keys []key) { q.keys, q.scanned, q.sorted = keys, 0, q.sorted[:0] }

// seek returns the first position of k that is not before from, or -1.
func (q *sequence) seek(k key, from int) int {
	if from >= len(q.keys) {
		return -1
	}
	ahead := q.keys[from:]
	if q.scanned > scansPerSort*len(q.keys) {
		ahead = ahead[:min(len(ahead), shortScan)]
	}
	if i := slices.Index(ahead, k); i >= 0 {
		q.scanned += i
		return from + i
	}
	q.scanned += len(ahead)
	if from+len(ahead) == len(q.keys) {
		return -1
	}
	return q.search(k, from)
}

func (q *sequence) search(k key, from int) int {
	const upper = 0xffffffff << 32
	if len(q.sorted) == 0 {
		for position, each := range q.keys {
			q.sorted = append(q.sorted, uint64(each)&upper|uint64(position))
		}
		slices.Sort(q.sorted)
	}
	i, _ := slices.BinarySearch(q.sorted, uint64(k)&upper|uint64(from))
	for ; i < len(q.sorted) && q.sorted[i]&upper == uint64(k)&upper; i++ {
		if position := int(uint32(q.sorted[i])); q.keys[position] == k {
			return position
		}
	}
	return -1
}

// run is some consecutive words, known by the keys of their first and last
// 1<<level words. So a long run costs no more to find than a short one.
type run struct {
	head, tail key
	words      int32
	level      uint8
}

func newRun(folded string, words []text.Span) run {
	level := min(bits.Len(uint(len(words)))-1, maxRunLevel)
	keys := appendWordKeys(nil, folded, words)
	for l := 1; l <= level; l++ {
		keys = appendDoubled(keys[:0], keys, l)
	}
	return run{keys[0], keys[len(keys)-1], int32(len(words)), uint8(level)}
}

// seek returns the first word, not before from, at which the run may start, or -1.
func (r *run) seek(d *document, from int) int {
	keys, toTail := d.run(int(r.level)), int(r.words)-1<<r.level
	for {
		at := keys.seek(r.head, from)
		if at < 0 || toTail == 0 {
			return at
		}
		tail := keys.seek(r.tail, at+toTail)
		if tail < 0 {
			return -1
		}
		if from = tail - toTail; from == at {
			return at
		}
	}
}

// appendDoubled appends the keys of runs of 1<<level words, given those of runs half as long.
func appendDoubled(keys, halves []key, level int) []key {
	half := 1 << (level - 1)
	keys = slices.Grow(keys, max(0, len(halves)-half))
	for i := half; i < len(halves); i++ {
		keys = append(keys, join(halves[i-half], halves[i]))
	}
	return keys
}
