package api

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	accepted, deleted, duplicates, skipped, rejected prometheus.Counter

	ingestSeconds prometheus.Histogram
	refusals      *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	lines := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "firehose_ingest_lines_total", Help: "Lines sent to ingest, by what became of them.",
	}, []string{"outcome"})
	return &metrics{
		accepted:   lines.WithLabelValues("accepted"),
		deleted:    lines.WithLabelValues("deleted"),
		duplicates: lines.WithLabelValues("duplicate"),
		skipped:    lines.WithLabelValues("skipped"),
		rejected:   lines.WithLabelValues("rejected"),
		ingestSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "firehose_ingest_seconds", Help: "Time from a whole ingest body to its reply.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}),
		refusals: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "firehose_refusals_total", Help: "Requests refused, by the code of the problem.",
		}, []string{"code"}),
	}
}

func (m *metrics) count(reply *ingestReply) {
	m.accepted.Add(float64(reply.Accepted))
	m.deleted.Add(float64(reply.Deleted))
	m.duplicates.Add(float64(reply.Duplicates))
	m.skipped.Add(float64(reply.Skipped))
	m.rejected.Add(float64(reply.Rejected))
}
