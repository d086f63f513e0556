package stream

import (
	"slices"
	"sort"

	"firehose/storage"
)

// run is batches of one journal in order, with none missing between them.
type run []*storage.Batch

func (r run) last() uint64 { return r[len(r)-1].Last }

// from returns the batches that end after a sequence number.
func (r run) from(after uint64) run {
	return r[sort.Search(len(r), func(i int) bool { return r[i].Last > after }):]
}

// covers reports whether a run of the log holds the event after a sequence number.
func (r run) covers(after uint64) bool { return len(r) > 0 && r[0].After <= after && after < r.last() }

// firstOr returns the sequence number that the run starts after, or limit if that is less or the run is empty.
func (r run) firstOr(limit uint64) uint64 {
	if len(r) == 0 {
		return limit
	}
	return min(r[0].After, limit)
}

// unbroken cuts batches read from the log at the first that is missing.
func (r run) unbroken() run {
	for i := 1; i < len(r); i++ {
		if r[i].After != r[i-1].Last {
			return r[:i]
		}
	}
	return r
}

func (r run) size() (bytes int) {
	for _, batch := range r {
		bytes += batch.Size
	}
	return bytes
}

const (
	// maxFetchedRuns bounds the search for a run, as half of the ring's bytes bounds their memory.
	maxFetchedRuns = 256
	// A ring has ballast once it holds one part in ballastFrom of that, until it holds as much.
	ballastFrom, maxBallast = 64, 32 << 20
)

// ring is the part of the log that a node has in memory: the newest batches,
// and the older ones that the replay has lately fetched, which a slow reader
// comes back to.
type ring struct {
	maxBytes int

	recent      run
	recentBytes int
	// ballast is never touched, and so takes no memory. It stands in for what
	// a filling ring has yet to hold, or the collector would run each time
	// that a small heap doubles, and hold up statuses for milliseconds.
	ballast []byte

	fetched      []run
	fetchedBytes int
}

func (r *ring) push(batch *storage.Batch) {
	r.recent = append(r.recent, batch)
	r.recentBytes += batch.Size
	for r.recentBytes > r.maxBytes {
		r.dropOldest()
	}
	ballast := min(r.maxBytes/2, maxBallast)
	switch filling := r.recentBytes > ballast/ballastFrom && r.recentBytes < ballast; {
	case !filling:
		r.ballast = nil
	case r.ballast == nil:
		r.ballast = make([]byte, ballast)
	}
}

func (r *ring) dropOldest() {
	r.recentBytes -= r.recent[0].Size
	r.recent[0] = nil
	r.recent = r.recent[1:]
}

// keep remembers a run that was fetched from Redis.
func (r *ring) keep(batches run) {
	r.fetched = append(r.fetched, batches)
	r.fetchedBytes += batches.size()
	for r.fetchedBytes > r.maxBytes/2 || len(r.fetched) > maxFetchedRuns {
		r.fetchedBytes -= r.fetched[0].size()
		r.fetched = slices.Delete(r.fetched, 0, 1)
	}
}

// find returns a run that starts with the event after a sequence number, or nil.
func (r *ring) find(after uint64) run {
	if r.recent.covers(after) {
		return r.recent.from(after)
	}
	for _, batches := range slices.Backward(r.fetched) {
		if batches.covers(after) {
			return batches.from(after)
		}
	}
	return nil
}

// dropThrough forgets what retention has trimmed.
func (r *ring) dropThrough(seq uint64) {
	for len(r.recent) > 0 && r.recent[0].Last <= seq {
		r.dropOldest()
	}
	r.fetched = slices.DeleteFunc(r.fetched, func(batches run) bool {
		trimmed := batches[0].Last <= seq
		if trimmed {
			r.fetchedBytes -= batches.size()
		}
		return trimmed
	})
}

func (r *ring) clear() { *r = ring{maxBytes: r.maxBytes} }
