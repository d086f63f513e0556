package stream

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	deliveries, bytes, connects, gaps prometheus.Counter
	disconnects                       *prometheus.CounterVec
	lag                               prometheus.Gauge
}

func newMetrics(h *Hub, registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string, read func() float64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			h.mu.Lock()
			defer h.mu.Unlock()
			return read()
		})
	}

	gauge("firehose_connections", "Open streams.", func() float64 { return float64(len(h.streams)) })
	gauge("firehose_connections_behind", "Open streams that are reading from the log instead of live.",
		func() float64 { return float64(len(h.lags())) })
	gauge("firehose_stream_lag_seconds", "How far the slowest stream is behind.", func() float64 {
		var worst int64
		for _, lag := range h.lags() {
			worst = max(worst, lag.Millis)
		}
		return float64(worst) / 1000
	})
	gauge("firehose_storage_up", "1 while storage answers.", func() float64 {
		if h.away() {
			return 0
		}
		return 1
	})
	gauge("firehose_log_bytes", "What the log and its index take in Redis, by estimate.", func() (bytes float64) {
		for _, shard := range h.shards {
			bytes += float64(shard.state.Bytes)
		}
		return bytes
	})

	m := &metrics{
		deliveries: counter("firehose_deliveries_total", "Statuses and deletes written to streams."),
		bytes:      counter("firehose_delivered_bytes_total", "Bytes of statuses and deletes written to streams."),
		connects:   counter("firehose_connects_total", "Streams opened."),
		gaps:       counter("firehose_gaps_total", "Gap messages sent."),
		disconnects: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "firehose_disconnects_total", Help: "Streams closed, by reason.",
		}, []string{"reason"}),
		lag: factory.NewGauge(prometheus.GaugeOpts{
			Name: "firehose_tail_lag_seconds", Help: "Time from the log to live streams, for the latest events.",
		}),
	}
	// A series that starts at zero shows its first increase.
	for _, why := range []ending{clientGone, shutDown, restarted, rulesStale, stalled, overtaken, finished, lost} {
		m.disconnects.WithLabelValues(why.label)
	}
	for _, why := range evicted {
		m.disconnects.WithLabelValues(why.label)
	}
	return m
}
