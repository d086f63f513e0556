package fault

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"firehose/cmd/firehose-chaos/rig"
)

const (
	residentBytes = "process_resident_memory_bytes"
	openStreams   = "firehose_connections"
	streamsBehind = "firehose_connections_behind"

	mebibyte = 1 << 20
)

// metric sums a series over the nodes.
func (t *trial) metric(name string) (sum float64) {
	for _, node := range t.nodes {
		value, err := node.Metric(t.ctx, name)
		t.must(err)
		sum += value
	}
	return sum
}

func (t *trial) usedMemory(server *rig.Redis) int {
	used, err := strconv.Atoi(server.Info(t.ctx, "Memory", "used_memory"))
	t.must(err)
	return used
}

// heap returns the MiB that the nodes hold, without their garbage.
func (t *trial) heap() (sum float64) {
	for _, node := range t.nodes {
		held, err := node.LiveHeap(t.ctx)
		t.must(err)
		sum += held / mebibyte
	}
	return sum
}

// delays returns how long the events made in a period took to reach the steady readers.
func (t *trial) delays(from, to time.Time) (delays []time.Duration) {
	for _, reader := range t.steady {
		for _, step := range reader.Trace().Steps {
			if step.Made.After(from) && step.Made.Before(to) {
				delays = append(delays, step.Delay)
			}
		}
	}
	t.expect(len(delays) > 0, "nothing arrived to measure")
	return delays
}

func percentile[T time.Duration | float64](values []T, percent int) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)*percent/100]
}

func millis(duration time.Duration) string { return fmt.Sprintf("%.1f ms", duration.Seconds()*1000) }
