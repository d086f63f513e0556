package host

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fields of /proc/PID/stat, numbered as in proc(5).
const (
	statState        = 3
	statParent       = 4
	statGroup        = 5
	statUserTime     = 14
	statChildSysTime = 17
	statResident     = 24

	clockTick = 10 * time.Millisecond
)

// UsageOf sums the usage of some groups of processes.
func UsageOf(groups ...int) (Usage, error) {
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	if err != nil {
		return Usage{}, fmt.Errorf("list processes: %w", err)
	}
	var usage Usage
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // One that has just ended has no fields.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= statResident-statState {
			continue
		}
		field := func(number int) int {
			value, _ := strconv.Atoi(fields[number-statState])
			return value
		}
		// A private Redis is a child with a group of its own.
		if !slices.Contains(groups, field(statGroup)) && !slices.Contains(groups, field(statParent)) {
			continue
		}
		for number := statUserTime; number <= statChildSysTime; number++ {
			usage.CPU += time.Duration(field(number)) * clockTick
		}
		usage.ResidentBytes += field(statResident) * os.Getpagesize()
	}
	return usage, nil
}
