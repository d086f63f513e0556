package fault

import (
	"time"

	"firehose/cmd/firehose-chaos/rig"
)

const spoiledFor = 4 * time.Second

func repliesDelayed(t *trial) {
	t.spoilReplies(rig.Toxic{Type: "latency", Attributes: `{"latency":300,"jitter":280}`}, func() { t.sleep(spoiledFor) })
}

func repliesDropped(t *trial) {
	t.spoilReplies(rig.Toxic{Type: "timeout", Attributes: `{"timeout":0}`}, t.awaitOutage)
}

// repliesCut closes each connection in the middle of a reply, soon after its handshake.
func repliesCut(t *trial) {
	t.spoilReplies(rig.Toxic{Type: "limit_data", Attributes: `{"bytes":1500}`}, func() { t.sleep(spoiledFor) })
}

func (t *trial) spoilReplies(toxic rig.Toxic, endure func()) {
	proxy, err := t.rig.Proxy(t.redis())
	t.must(err)
	t.use(proxy.URL)
	t.serve(2)
	t.begin(usualTraffic)
	defer t.staysOpen()()
	started := time.Now()
	t.must(proxy.Spoil(toxic))
	endure()
	proxy.Heal(t.ctx)
	healed := time.Now()
	t.recovers("healing", healed)
	t.figure("longest delay %.1f s", percentile(t.delays(started, healed), 100).Seconds())
}
