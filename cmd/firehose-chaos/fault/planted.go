package fault

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"firehose/cmd/firehose-chaos/rig"
)

// Bug is a change to the server that a fault must notice.
type Bug struct {
	Name  string
	Patch rig.Patch
	fault string
}

// Bugs are the planted bugs.
var Bugs = []Bug{
	{"skip-at-join", rig.Patch{
		File: "stream/replay.go", Old: "r.setLive(true)", New: "r.pos++; r.setLive(true)",
	}, "node-kill"},
	{"ignore-epoch", rig.Patch{
		File: "stream/start.go", Old: "state.Survived(position.Epoch)", New: "state.Survived(state.Epoch)",
	}, "redis-rollback"},
	{"ignore-replicas", rig.Patch{
		File: "storage/replicas.go", Old: "replicas < s.minReplicas", New: "replicas < 0",
	}, "sentinel-failover"},
}

// Run builds a server with the bug and runs its fault. The bug is caught only if
// events are counted as lost: a run that fails in another way shows nothing.
func (b Bug) Run(ctx context.Context, options Options) (result Result, caught bool, err error) {
	binary := filepath.Join(options.Dir, b.Name)
	if err := rig.Build(ctx, binary, &b.Patch); err != nil {
		return result, false, fmt.Errorf("plant %s: %w", b.Name, err)
	}
	result = Faults[slices.IndexFunc(Faults, func(f Fault) bool { return f.Name == b.fault })].Run(ctx, binary, options)
	result.Name, result.Figures = b.Name, []string{"planted, under " + b.fault}
	return result, result.Lost > 0, nil
}
