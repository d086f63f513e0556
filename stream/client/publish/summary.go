package publish

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"firehose/stream/client"
	"firehose/stream/client/convert"
)

// byServer stands for what ingest skips, which it only counts.
const byServer convert.Reason = "protected, a repost of a deleted status, or a stream's own notice"

// Summary counts what became of items.
type Summary struct {
	Accepted, Deleted, Duplicates, Skipped, Rejected int
	// Reasons divides Skipped.
	Reasons map[convert.Reason]int
}

func (s *Summary) add(receipt client.Receipt) {
	s.Accepted += receipt.Accepted
	s.Deleted += receipt.Deleted
	s.Duplicates += receipt.Duplicates
	s.Rejected += receipt.Rejected
	for range receipt.Skipped {
		s.skip(byServer)
	}
}

func (s *Summary) skip(reason convert.Reason) {
	if s.Reasons == nil {
		s.Reasons = make(map[convert.Reason]int)
	}
	s.Skipped++
	s.Reasons[reason]++
}

// String gives the totals on one line, and then a line for each reason to skip.
func (s *Summary) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d accepted, %d deleted, %d duplicates, %d skipped, %d rejected", s.Accepted, s.Deleted, s.Duplicates, s.Skipped, s.Rejected)
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		fmt.Fprintf(&text, "\n  %s: %d", reason, s.Reasons[reason])
	}
	return text.String()
}
