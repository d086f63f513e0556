package system

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

func (f *FirehoseServer) inspect(ctx context.Context, target string) ([]byte, error) {
	return call(ctx, http.MethodGet, Request{Address: f.metrics, Target: target}, nil)
}

// LiveHeap collects the server's garbage and returns the bytes that remain.
func (f *FirehoseServer) LiveHeap(ctx context.Context) (float64, error) {
	// What a sync.Pool holds survives one collection.
	for range 2 {
		if _, err := f.inspect(ctx, "/debug/pprof/heap?gc=1"); err != nil {
			return 0, err
		}
	}
	metrics, err := f.inspect(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	const name = "go_memstats_heap_alloc_bytes"
	for line := range strings.Lines(string(metrics)) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("/metrics has no %s", name)
}

// SaveProfile records the server's CPU profile for a duration, rounded up to seconds.
func (f *FirehoseServer) SaveProfile(ctx context.Context, path string, duration time.Duration) error {
	profile, err := f.inspect(ctx, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", math.Ceil(duration.Seconds())))
	if err != nil {
		return err
	}
	return os.WriteFile(path, profile, 0o644)
}
