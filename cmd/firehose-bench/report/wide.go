package report

import (
	"fmt"
	"time"

	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

// sizes compares a family's large workload with its small one.
func sizes(title string, family workload.Family, of figure, small, large int, unit string) row {
	return row{
		title:    fmt.Sprintf("%s: %d %s against %d", title, large, unit, small),
		workload: family.At(large), baseline: family.At(small), figure: of,
	}
}

func widePeerRows() []row {
	versus := func(format string, family workload.Family, size int, of figure, targets ...target) row {
		return row{title: fmt.Sprintf(format, size), workload: family.At(size), figure: of, targets: targets}
	}
	const tls, single = "TLS on HTTP/1.1 to %d, deliveries/s", "One status a request from %d publishers, statuses/s"
	const connects = "Streams opened and closed a second, beside %d open ones"
	twice := timesPeer(system.Centrifugo, atLeast(2))
	return []row{
		versus(tls, workload.TLS, workload.FewReaders, deliveryRate),
		versus(tls, workload.TLS, workload.ManyReaders, deliveryRate, twice),
		versus(single, workload.Single, workload.FewPublishers, statusRate),
		versus(single, workload.Single, workload.ManyPublishers, statusRate, twice),
		versus(connects, workload.Connects, workload.FewConnects, visitRate, twice),
		versus(connects, workload.Connects, workload.ManyConnects, visitRate, twice),
		{
			title:    fmt.Sprintf("Reconnects/s that catch up on %d statuses of 400 bytes", workload.Missed),
			workload: workload.CatchUp, figure: visitRate, targets: []target{twice},
		},
		{
			title:    fmt.Sprintf("p99 ms at %d/s of 400 bytes to %d, while %d streams connect", workload.RushRate, workload.FewReaders, workload.RushStreams),
			workload: workload.Rush, figure: p99Millis, targets: []target{timesPeer(system.Centrifugo, atMost(0.5))},
		},
	}
}

func formRows() []row {
	const few, many = workload.FewReaders, workload.ManyReaders
	form := func(title string, family workload.Family) row {
		return sizes(title+", deliveries/s", family, deliveryRate, few, many, "readers")
	}
	pair := func(format string, readers int, family, baseline workload.Family, of figure, targets ...target) row {
		return row{title: fmt.Sprintf(format, readers), workload: family.At(readers), baseline: baseline.At(readers), figure: of, targets: targets}
	}
	const (
		gzip  = "Server CPU a delivery to %d, µs: gzip against plain"
		cores = "Deliveries/s to %d: the server on both cores, one of them shared with the generator, against one"
	)
	twice := timesBaseline(atMost(2))
	return []row{
		form("JSON lines", workload.Lines), form("SSE", workload.SSE), form("v2", workload.V2), form("HTTP/2", workload.HTTP2),
		pair(gzip+", in batches", few, workload.Gzip, workload.SSE, microsPerDelivery),
		pair(gzip+", in batches", many, workload.Gzip, workload.SSE, microsPerDelivery, twice),
		pair(gzip+fmt.Sprintf(", singly at %d/s", workload.GzipRate), many, workload.PacedGzip, workload.PacedPlain, microsPerDelivery, twice),
		pair("Server CPU a delivery to %d, µs: HTTP/2 against HTTP/1.1 with TLS", many, workload.HTTP2, workload.TLS, microsPerDelivery),
		pair(cores, few, workload.TwoCores, workload.SSE, deliveryRate),
		pair(cores, many, workload.TwoCores, workload.SSE, deliveryRate),
		{title: "Statuses/s in batches from one publisher: both cores against one", workload: workload.TwoCoreBatches, baseline: workload.Batches, figure: statusRate},
		{
			title: "Statuses/s of a narrow replay: both cores against one", workload: workload.TwoCoreLog, baseline: workload.ShortLog,
			figure: func(r workload.Result) float64 { return float64(r.Log.Statuses) / r.Log.Replay.Whole.Seconds() },
		},
	}
}

func selectorRows() (rows []row) {
	for _, selector := range workload.Selectors() {
		title := fmt.Sprintf("`%s` of %g%% each, statuses/s", selector.By, selector.Percent)
		rows = append(rows, sizes(title, selector.Family(), statusRate, workload.FewStreams, workload.ManyStreams, "streams"))
	}
	for _, streams := range []int{workload.FewStreams, workload.ManyStreams} {
		name, alone := workload.Follower.At(streams), workload.FollowerSelector.Family().At(streams)
		rows = append(rows, row{
			title:    fmt.Sprintf("Statuses/s to %d `track` streams on a follower: two nodes on the one core against one node", streams),
			workload: name, baseline: alone, figure: statusRate,
		}, row{
			title:    fmt.Sprintf("CPU a status with those %d, µs: the follower's against both nodes' and Redis's", streams),
			workload: name, against: microsPerStatus,
			figure: func(r workload.Result) float64 { return micros(r.FollowerCPU) / float64(r.Statuses) },
		})
	}
	return rows
}

func storageRows() []row {
	rows := []row{
		{title: "Statuses/s in batches: the private Redis against `everysec`", workload: workload.DurableBatches, baseline: workload.Batches, figure: statusRate},
		{
			title:    fmt.Sprintf("Statuses/s singly from %d: the private Redis against `everysec`", workload.ManyPublishers),
			workload: workload.DurableSingle, baseline: workload.Single.At(workload.ManyPublishers), figure: statusRate,
		},
	}
	for _, name := range []workload.Name{workload.ShortLog, workload.LongLog} {
		for _, each := range logRows {
			each.title, each.workload = fmt.Sprintf("`%s`, %s", name, each.title), name
			rows = append(rows, each)
		}
	}
	return rows
}

var logRows = []row{
	{
		title: "µs a status: narrow replay against ingest", targets: []target{timesBaseline(atMost(1))},
		figure:  func(r workload.Result) float64 { return perLogged(r, micros(r.Log.Replay.Whole)) },
		against: func(r workload.Result) float64 { return perLogged(r, micros(r.Log.Ingest)) },
	},
	{
		title:   "ms of that replay: its last tenth against its first",
		figure:  func(r workload.Result) float64 { return millis(r.Log.Replay.LastTenth) },
		against: func(r workload.Result) float64 { return millis(r.Log.Replay.FirstTenth) },
	},
	{
		title:  fmt.Sprintf("p99 ms at %d/s to %d during replays", workload.LiveRate, workload.FewReaders),
		figure: p99Millis, targets: []target{own(p99Millis, under(10), "ms")},
	},
	{
		title:   "deletes/s: of statuses that only Redis has against recent ones",
		figure:  func(r workload.Result) float64 { return r.Log.OldDeletes },
		against: func(r workload.Result) float64 { return r.Log.RecentDeletes },
	},
	{
		title:  fmt.Sprintf("p99 ms at %d/s to %d while such old ones are deleted", workload.LiveRate, workload.FewReaders),
		figure: func(r workload.Result) float64 { return millis(r.Log.DeletingP99) },
	},
	{title: "ms to start", figure: func(r workload.Result) float64 { return millis(r.Log.StartUp) }},
	{
		title: "bytes a status: in Redis against raw", targets: []target{timesBaseline(bound{"≤ 1/3", atMost(1.0 / 3).holds})},
		figure:  func(r workload.Result) float64 { return perLogged(r, float64(r.Log.StoredBytes)) },
		against: func(r workload.Result) float64 { return perLogged(r, float64(r.Log.RawBytes)) },
	},
	{title: "statuses replayed", figure: func(r workload.Result) float64 { return float64(r.Log.Statuses) }},
}

func visitRate(r workload.Result) float64 { return float64(r.Visits) / r.Elapsed.Seconds() }

func perLogged(r workload.Result, total float64) float64 { return total / float64(r.Log.Statuses) }

func micros(duration time.Duration) float64 { return 1000 * millis(duration) }

func microsPerDelivery(r workload.Result) float64 { return micros(r.ServerCPU) / float64(r.Deliveries) }
