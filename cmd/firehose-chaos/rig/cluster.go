package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"firehose/cmd/firehose-bench/loopback"
)

const (
	clusterPrimaries = 3
	slotCount        = 16384
	// keyPause draws a migration out, so that many requests meet a slot that is on two servers.
	keyPause = 30 * time.Millisecond
)

// Cluster is a Redis Cluster of three primaries, each with a replica.
type Cluster struct {
	Servers []*Redis
	ids     map[*Redis]string
}

// Cluster starts one, and waits until every server knows all the others' roles.
func (r *Rig) Cluster(ctx context.Context) (*Cluster, error) {
	c := &Cluster{ids: make(map[*Redis]string)}
	for i := range 2 * clusterPrimaries {
		bus := portOf(loopback.FreeAddress())
		server, err := r.Redis(ctx, "cluster-enabled yes", "cluster-port "+bus, "cluster-node-timeout 2000",
			"cluster-replica-validity-factor 0", "cluster-allow-replica-migration no")
		if err != nil {
			return nil, err
		}
		c.Servers = append(c.Servers, server)
		c.ids[server], err = server.Client.ClusterMyID(ctx).Result()
		err = errors.Join(err, server.Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		if i < clusterPrimaries {
			err = errors.Join(err, server.Client.ClusterAddSlotsRange(ctx, i*slotCount/clusterPrimaries, (i+1)*slotCount/clusterPrimaries-1).Err())
		}
		for _, earlier := range c.Servers[:i] {
			err = errors.Join(err, earlier.Client.Do(ctx, "CLUSTER", "MEET", loopback.Host, portOf(server.Address), bus).Err())
		}
		if err != nil {
			return nil, fmt.Errorf("form the Cluster: %w", err)
		}
	}
	for i, replica := range c.Servers[clusterPrimaries:] {
		primary := c.Servers[i]
		err := loopback.Await(ctx, "a replica follows its primary", func() bool {
			return replica.Follows(ctx, primary) || replica.Client.ClusterReplicate(ctx, c.ids[primary]).Err() == nil
		})
		if err != nil {
			return nil, err
		}
	}
	return c, c.AwaitHealth(ctx)
}

// AwaitHealth waits until all slots are served and every primary has its replica.
func (c *Cluster) AwaitHealth(ctx context.Context) error {
	return loopback.Await(ctx, "the Cluster is healthy", func() bool {
		return all(c.Servers, func(s *Redis) bool {
			nodes := s.Client.ClusterNodes(ctx).Val()
			return strings.Contains(s.Client.ClusterInfo(ctx).Val(), "cluster_state:ok") &&
				strings.Count(nodes, "slave") == clusterPrimaries && !strings.Contains(nodes, "fail") &&
				(!s.IsPrimary(ctx) || c.ReplicaOf(ctx, s) != nil)
		})
	})
}

// ReplicaOf returns the server that follows primary, or nil.
func (c *Cluster) ReplicaOf(ctx context.Context, primary *Redis) *Redis {
	return c.find(func(s *Redis) bool { return s.Follows(ctx, primary) })
}

func (c *Cluster) find(is func(*Redis) bool) *Redis {
	if i := slices.IndexFunc(c.Servers, is); i >= 0 {
		return c.Servers[i]
	}
	return nil
}

func (c *Cluster) slotOf(ctx context.Context, shard int) int {
	return int(c.Servers[0].Client.ClusterKeySlot(ctx, fmt.Sprintf("{%d}", shard)).Val())
}

// Owner returns the primary that holds a shard of the log.
func (c *Cluster) Owner(ctx context.Context, shard int) (*Redis, error) {
	slot := c.slotOf(ctx, shard)
	owner := c.find(func(s *Redis) bool { return s.IsPrimary(ctx) && s.Client.ClusterCountKeysInSlot(ctx, slot).Val() > 0 })
	if owner == nil {
		return nil, fmt.Errorf("no primary has a key of shard %d", shard)
	}
	return owner, nil
}

// Migrate moves a shard's slot to another primary, a key at a time, and returns how many keys moved.
func (c *Cluster) Migrate(ctx context.Context, shard int) (moved int, err error) {
	from, err := c.Owner(ctx, shard)
	if err != nil {
		return 0, err
	}
	slot, to := c.slotOf(ctx, shard), c.find(func(s *Redis) bool { return s != from && s.IsPrimary(ctx) })
	setSlot := func(on *Redis, state string, other *Redis) error {
		return on.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, state, c.ids[other]).Err()
	}
	err = errors.Join(setSlot(to, "IMPORTING", from), setSlot(from, "MIGRATING", to))
	for ; err == nil && loopback.Sleep(ctx, keyPause); moved++ {
		var keys []string
		if keys, err = from.Client.ClusterGetKeysInSlot(ctx, slot, 1).Result(); len(keys) == 0 {
			return moved, errors.Join(err, setSlot(to, "NODE", to), setSlot(from, "NODE", to))
		}
		err = from.Client.Migrate(ctx, loopback.Host, portOf(to.Address), keys[0], 0, loopback.Patience).Err()
	}
	return moved, errors.Join(err, ctx.Err())
}
