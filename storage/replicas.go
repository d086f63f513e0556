package storage

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"
)

const replicaTimeout = 2 * time.Second

// ErrUnreplicated is a write that the primary may have taken, and too few replicas have.
var ErrUnreplicated = fmt.Errorf("%w: too few replicas have confirmed the write", ErrUnavailable)

var replicaLine = regexp.MustCompile(`(?m)^\S+ \S+ \S*slave`)

// defaultReplicas returns how many replicas must have a write, unless the operator says.
func (s *Store) defaultReplicas(ctx context.Context) (int, error) {
	if s.target.topology != cluster {
		if s.target.topology == sentinel {
			return 1, nil
		}
		return 0, nil
	}
	nodes, err := s.client.ClusterNodes(ctx).Result()
	if err != nil {
		return 0, err
	}
	// It is recorded, so that a node that starts while the replicas are down asks no less.
	if replicaLine.MatchString(nodes) {
		_, err := s.setting(ctx, "replicated", func() string { return "1" })
		return 1, err
	}
	if replicated, err := s.client.HExists(ctx, settingsKey, "replicated").Result(); err != nil || !replicated {
		return 0, err
	}
	return 1, nil
}

var barrier = source(sources, "common.lua", "barrier.lua")

// runReplicated runs a script on its primary, and waits on the same connection for the replicas.
func (s *Store) runReplicated(ctx context.Context, script Script, keys []string, args []any) ([]string, error) {
	primary, err := s.primaryOf(ctx, keys[0])
	if err != nil {
		return nil, err
	}
	for send := script.lua.EvalSha; ; send = script.lua.Eval {
		pipeline := primary.Pipeline()
		result := send(ctx, pipeline, keys, args...)
		live := pipeline.Eval(ctx, barrier, keys[:2])
		wanted := max(s.minReplicas, int(s.liveReplicas.Load()))
		confirmed := pipeline.Do(ctx, "WAIT", wanted, replicaTimeout.Milliseconds())
		_, err := pipeline.Exec(ctx)
		if errors.Is(err, redis.ErrNoScript) || redis.HasErrorPrefix(err, "NOSCRIPT") {
			continue
		}
		if err != nil {
			return nil, err
		}
		replicas, _ := confirmed.Int()
		if replicas < s.minReplicas || replicas < wanted && s.target.isFailingOver(ctx) {
			return nil, ErrUnreplicated
		}
		if count, _ := live.Int(); s.awaitsAll && replicas < wanted {
			s.liveReplicas.Store(int64(replicas))
		} else if s.awaitsAll && count > wanted {
			s.liveReplicas.Store(int64(count))
		}
		return result.StringSlice()
	}
}

// maxHandover is how long a primary that has been replaced may go on answering.
const maxHandover = time.Minute

// MayPrecede reports whether a state may be from a primary that has just been
// replaced by the one that opened an epoch. An epoch is the time of its opening.
func (s *Shard) MayPrecede(state State, epoch uint64) bool {
	return s.store.target.topology != standalone && epoch > state.Epoch && time.UnixMilli(state.Now).Sub(time.UnixMilli(int64(epoch))).Abs() < maxHandover
}

var settleScript = NewScript(sources, "settle.lua").Replicated()

// settle waits until the replicas have all that the first shard's primary has.
// It is for a request that finds its work done, perhaps by a try that failed to replicate.
func (s *Store) settle(ctx context.Context) error {
	if s.minReplicas == 0 {
		return nil
	}
	_, err := s.Run(ctx, settleScript)
	return err
}
