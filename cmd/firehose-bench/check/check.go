// Package check holds what a reader received against what it was owed.
package check

import (
	"fmt"
	"math"
	"strings"

	"firehose/cmd/firehose-bench/corpus"
)

// Faults counts departures from "every status once, in order".
type Faults struct {
	// Lost statuses never arrived, though a later one did.
	Lost int
	// Undelivered statuses never arrived, and neither did a later one.
	Undelivered int
	Repeated    int
	// Reordered statuses arrived after a later one.
	Reordered int
	// Stray statuses were not for this reader, never published, or cut short.
	Stray int
	// Disconnected counts readers whose stream ended.
	Disconnected int
}

// Add adds other to f.
func (f *Faults) Add(other Faults) {
	f.Lost += other.Lost
	f.Undelivered += other.Undelivered
	f.Repeated += other.Repeated
	f.Reordered += other.Reordered
	f.Stray += other.Stray
	f.Disconnected += other.Disconnected
}

// String lists the counts that are not zero.
func (f Faults) String() string {
	var parts []string
	add := func(count int, name string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, name))
		}
	}
	add(f.Lost, "lost")
	add(f.Undelivered, "undelivered")
	add(f.Repeated, "repeated")
	add(f.Reordered, "reordered")
	add(f.Stray, "stray")
	add(f.Disconnected, "disconnected")
	return strings.Join(parts, ", ")
}

// Checker follows one reader.
type Checker struct {
	// Owed is the statuses that the reader should get.
	Owed corpus.Selection
	// V2 is set if the statuses come as v2 posts.
	V2 bool
	// SamplePercent, if not 0, is the share of Owed that the server picks for the reader.
	// A loss then shows only if it is too large for chance.
	SamplePercent float64

	finder corpus.SeqFinder
	// seen has a bit for each owed status, by rank.
	seen []uint64
	// reach is one past the highest rank seen.
	reach    int
	distinct int
	faults   Faults
}

// Receive takes a message, at a time when the statuses before published may have
// been sent. It reports whether this is the first arrival of an owed status.
// Messages without a status, such as a greeting, are ignored.
func (c *Checker) Receive(message []byte, published int) (seq int, delivered bool) {
	var found bool
	if c.V2 {
		seq, found = corpus.FindInV2(message)
	} else {
		seq, found = c.finder.Find(message)
	}
	if !found {
		return 0, false
	}
	rank, owed := c.Owed.Rank(seq)
	if !owed || seq >= published || !c.V2 && len(message) < corpus.StatusBytes {
		c.faults.Stray++
		return seq, false
	}
	word, bit := uint(rank)/64, uint64(1)<<(uint(rank)%64)
	for uint(len(c.seen)) <= word {
		c.seen = append(c.seen, 0)
	}
	if c.seen[word]&bit != 0 {
		c.faults.Repeated++
		return seq, false
	}
	c.seen[word] |= bit
	c.distinct++
	if rank < c.reach {
		c.faults.Reordered++
	} else {
		c.reach = rank + 1
	}
	return seq, true
}

// Faults judges the reader, given that the statuses before published were sent.
func (c *Checker) Faults(published int) Faults {
	owed, _ := c.Owed.Rank(published)
	faults := c.faults
	if c.SamplePercent > 0 {
		// Among thousands of samples, none strays this far by chance, even if its mean is small.
		mean := float64(owed) * c.SamplePercent / 100
		slack := 6*math.Sqrt(mean) + 6
		faults.Lost = max(0, int(mean-slack)-c.distinct)
		faults.Stray += max(0, c.distinct-int(mean+slack))
		return faults
	}
	faults.Lost, faults.Undelivered = c.reach-c.distinct, owed-c.reach
	return faults
}
