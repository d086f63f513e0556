package fault

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"firehose/cmd/firehose-chaos/load"
	"firehose/cmd/firehose-chaos/rig"
)

// awaitOutage waits until streams, ingest and readiness all say that storage is away.
func (t *trial) awaitOutage() {
	started := time.Now()
	t.await("streams say that storage is away", func() bool {
		return !slices.ContainsFunc(t.steady, func(r *load.Reader) bool { return !r.Notes().Away })
	})
	t.figure("streams told in %.1f s", time.Since(started).Seconds())
	t.awaitRefusal("storage_unavailable")
	t.expect(t.nodes[0].Ready(t.ctx) != nil, "a node is ready without storage")
}

// restart kills a server and starts it again, once its absence has been noticed.
func (t *trial) restart(server *rig.Redis) (started time.Time) {
	server.Kill()
	t.awaitOutage()
	started = time.Now()
	t.must(server.Start(t.ctx))
	return started
}

func redisRestart(t *trial) {
	server := t.redis(rig.Durable...)
	t.serve(2)
	t.begin(usualTraffic)
	defer t.staysOpen()()
	t.recovers("the restart", t.restart(server))
}

// redisRollback brings Redis back from a snapshot, so that new events take the places of old ones.
func redisRollback(t *trial) {
	server := t.redis()
	t.serve(2)
	t.begin(usualTraffic)
	early, late := t.crew.Read(load.Habits{}), t.crew.Read(load.Habits{})
	t.must(t.crew.AwaitLevel([]*load.Reader{early}))
	early.Leave()
	t.must(server.Client.Save(t.ctx).Err())
	t.flow()
	t.must(t.crew.AwaitLevel([]*load.Reader{late}))
	late.Leave()
	t.recovers("the restart", t.restart(server))
	// Only the epoch can now tell that the late cursor is from another history.
	t.await("the log has grown back", func() bool { return t.steady[0].Cursor()[0].Seq > late.Cursor()[0].Seq })
	early.Return()
	late.Return()
	t.must(t.crew.AwaitLevel(t.crew.Readers))
	t.expect(early.Notes().Gaps == 0, "a reader that left before the snapshot was told of a loss")
	t.expect(late.Notes().Gaps == 1, "a reader that left after the snapshot was told of %d losses", late.Notes().Gaps)
}

func redisEmpty(t *trial) {
	t.loseAll(func(server *rig.Redis) { t.restart(server) })
}

func redisFlush(t *trial) {
	t.loseAll(func(server *rig.Redis) { t.must(server.Client.FlushAll(t.ctx).Err()) })
}

func (t *trial) loseAll(empty func(*rig.Redis)) {
	server := t.redis()
	t.serve(2)
	t.begin(usualTraffic)
	empty(server)
	struck := time.Now()
	t.await("the old token is refused", func() bool {
		works, err := t.crew.Accepts(t.crew.Token())
		t.must(err)
		return !works
	})
	t.crew.SetToken(t.newToken())
	t.recovers("the loss", struck)
	for _, reader := range t.steady {
		t.expect(reader.SkipGaps || reader.Notes().Disconnects[load.CodeLost] == 1, "%s did not get code 10: %v", reader.Name, reader.Notes().Disconnects)
	}
}

func redisFull(t *trial) {
	server := t.redis()
	t.serve(2)
	t.begin(usualTraffic)
	defer t.staysOpen()()
	deleter := t.crew.NewPublisher(usualTraffic)
	t.must(deleter.Send(flowEvents, 1))
	used := t.usedMemory(server)
	t.must(server.Client.ConfigSet(t.ctx, "maxmemory", strconv.Itoa(used+mebibyte/8)).Err())
	t.awaitRefusal("storage_full")
	// Near the limit Redis wavers with its clients' buffers. Far past it, it is full for certain.
	t.must(server.Client.ConfigSet(t.ctx, "maxmemory", strconv.Itoa(used/2)).Err())
	t.awaitRefusal("storage_full")

	t.must(deleter.Send(flowEvents/10, 1))
	t.must(t.crew.AwaitLevel(append([]*load.Reader{t.crew.Read(load.Habits{})}, t.steady...)))
	reply, err := t.crew.Try(load.Request{Method: http.MethodPost, Path: load.IngestPath, Body: []byte(`{"text":"hi","user":{"id_str":"7"}}`)})
	t.must(err)
	t.expect(reply.Status == http.StatusServiceUnavailable, "a full Redis answered a status with %d", reply.Status)
	t.figure("%d refusals; deletes and a replay served while full", t.crew.Refusals(load.IngestPath, "storage_full"))
	t.must(server.Client.ConfigSet(t.ctx, "maxmemory", "0").Err())
	t.recovers("memory is added", time.Now())
}

// redisSecured uses every kind of request through TLS, across a restart.
func redisSecured(t *trial) {
	server, flags, err := t.rig.SecureRedis(t.ctx)
	t.must(err)
	t.store = flags
	t.serve(2, "--shards", "2", "--retention-bytes", "1MiB")
	t.begin(usualTraffic)
	t.crew.Churn(hop)
	t.flow()
	t.nothingDenied(server)
	t.recovers("the restart", t.restart(server))
	t.nothingDenied(server)
}

// nothingDenied finds even the commands whose failure a node would pass over.
func (t *trial) nothingDenied(servers ...*rig.Redis) {
	for _, server := range servers {
		denials, err := server.Client.ACLLog(t.ctx, 10).Result()
		t.must(err)
		for _, denial := range denials {
			t.expect(denial.Username != rig.User, "Redis denied the %s %s", denial.Reason, denial.Object)
		}
	}
}
