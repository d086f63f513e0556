package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"firehose/cmd/firehose-bench/loopback"
)

const (
	sentinelCount = 3
	replicaCount  = 2
	watchedName   = "firehose"
)

// Watched is a primary and its replicas, with the Sentinels that watch them.
type Watched struct{ Servers, Sentinels []*Redis }

// Sentinel starts a primary with replicas, and waits until Sentinels could fail it over.
func (r *Rig) Sentinel(ctx context.Context) (*Watched, error) {
	primary, err := r.Redis(ctx)
	if err != nil {
		return nil, err
	}
	w := &Watched{Servers: []*Redis{primary}}
	for range replicaCount {
		replica, err := r.Redis(ctx, "replicaof "+loopback.Host+" "+portOf(primary.Address))
		if err != nil {
			return nil, err
		}
		w.Servers = append(w.Servers, replica)
	}
	if err := w.AwaitReplicas(ctx, primary); err != nil {
		return nil, err
	}
	for range sentinelCount {
		// This is what redis-sentinel runs: it is a link to redis-server.
		sentinel, err := r.Site.Redis(ctx, []string{
			fmt.Sprintf("sentinel monitor %s %s %s 2", watchedName, loopback.Host, portOf(primary.Address)),
			"sentinel down-after-milliseconds " + watchedName + " 2000",
			"sentinel failover-timeout " + watchedName + " 5000",
		}, "--sentinel")
		if err != nil {
			return nil, err
		}
		w.Sentinels = append(w.Sentinels, &Redis{sentinel})
	}
	known := fmt.Sprintf("slaves=%d,sentinels=%d", replicaCount, sentinelCount)
	return w, loopback.Await(ctx, "the Sentinels know each other", func() bool {
		return all(w.Sentinels, func(s *Redis) bool { return strings.HasSuffix(s.Info(ctx, "Sentinel", "master0"), known) })
	})
}

func all(servers []*Redis, holds func(*Redis) bool) bool {
	return !slices.ContainsFunc(servers, func(s *Redis) bool { return !holds(s) })
}

// AwaitReplicas waits until every other server follows primary.
func (w *Watched) AwaitReplicas(ctx context.Context, primary *Redis) error {
	return loopback.Await(ctx, "the replicas follow", func() bool {
		return all(w.Servers, func(s *Redis) bool { return s == primary || s.Follows(ctx, primary) })
	})
}

// AwaitSuccessor returns the primary that the Sentinels name in place of old.
func (w *Watched) AwaitSuccessor(ctx context.Context, old *Redis) (successor *Redis, err error) {
	err = loopback.Await(ctx, "the Sentinels promote a replica", func() bool {
		return slices.ContainsFunc(w.Servers, func(server *Redis) bool {
			successor = server
			return server != old && all(w.Sentinels, func(s *Redis) bool {
				return strings.Contains(s.Info(ctx, "Sentinel", "master0"), "address="+server.Address.String()+",")
			})
		})
	})
	return successor, err
}

// Switch has a Sentinel fail over a primary that is in good health.
func (w *Watched) Switch(ctx context.Context) error {
	return loopback.Await(ctx, "a Sentinel agrees to fail over", func() bool {
		return w.Sentinels[0].Client.Do(ctx, "SENTINEL", "FAILOVER", watchedName).Err() == nil
	})
}
