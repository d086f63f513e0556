package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"firehose/cmd/firehose-bench/check"
	"firehose/cmd/firehose-bench/workload"
)

// figure draws one number from a measurement.
type figure func(workload.Result) float64

func deliveryRate(r workload.Result) float64 { return float64(r.Deliveries) / r.Elapsed.Seconds() }

// statusRate counts only the share of the statuses that was delivered.
func statusRate(r workload.Result) float64 {
	owed := r.Deliveries + r.Faults.Lost + r.Faults.Undelivered
	return float64(r.Statuses) * deliveryRate(r) / float64(owed)
}

func deliveriesPerStatus(r workload.Result) float64 {
	return float64(r.Deliveries) / float64(r.Statuses)
}

func microsPerStatus(r workload.Result) float64 {
	return float64(r.ServerCPU.Microseconds()) / float64(r.Statuses)
}

func bytesEach(r workload.Result) float64 { return r.BytesEach }

func p99Millis(r workload.Result) float64 { return millis(r.P99) }

func gapMillis(r workload.Result) float64 { return millis(r.LongestGap) }

func postMillis(r workload.Result) float64 { return millis(r.Social.Post) }

func homeMillis(r workload.Result) float64 { return millis(r.Social.Home) }

func homesEachSecond(r workload.Result) float64 { return workload.Crowd / r.Social.FanOut.Seconds() }

// millis is NaN for 0, which means that nothing was delivered to be timed.
func millis(duration time.Duration) float64 {
	if duration == 0 {
		return math.NaN()
	}
	return duration.Seconds() * 1000
}

func serverShare(r workload.Result) float64 { return r.ServerCPU.Seconds() / r.Watched.Seconds() }

func generatorShare(r workload.Result) float64 { return r.GeneratorCPU.Seconds() / r.Watched.Seconds() }

// rounds is the measurements of one workload on one system.
type rounds []workload.Result

// median is over the rounds that have the figure, and NaN if none has.
func (rs rounds) median(of figure) float64 {
	var values []float64
	for _, result := range rs {
		if value := of(result); result.Err == nil && known(value) {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func (rs rounds) count(is func(workload.Result) bool) int {
	count := 0
	for _, result := range rs {
		if is(result) {
			count++
		}
	}
	return count
}

func failed(r workload.Result) bool  { return r.Err != nil }
func stalled(r workload.Result) bool { return r.Stalled }
func behind(r workload.Result) bool  { return r.Behind }
func unsound(r workload.Result) bool { return !r.Sound() }

// remarks says what went wrong in any round. Faults are summed over the rounds.
func (rs rounds) remarks() string {
	var remarks []string
	remark := func(text string, is func(workload.Result) bool) {
		if count := rs.count(is); count == len(rs) && count > 0 {
			remarks = append(remarks, text)
		} else if count > 0 {
			remarks = append(remarks, text+" in "+strconv.Itoa(count)+" of "+strconv.Itoa(len(rs)))
		}
	}
	remark("fails", failed)
	remark("stalls", stalled)
	remark("falls behind", behind)
	var faults check.Faults
	for _, result := range rs {
		faults.Add(result.Faults)
	}
	if faults != (check.Faults{}) {
		remarks = append(remarks, faults.String())
	}
	return strings.Join(remarks, "; ")
}

// cell is a figure's median, with the remarks.
func (rs rounds) cell(of figure) string {
	text := number(rs.median(of))
	if remarks := rs.remarks(); remarks != "" {
		text += " (" + remarks + ")"
	}
	return text
}

const absent = "-"

func known(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// number gives three significant digits, and at most two decimals.
func number(value float64) string {
	switch size := math.Abs(value); {
	case !known(value):
		return absent
	case size >= 999_500:
		return number(value/1e6) + "M"
	case size >= 999.5:
		return number(value/1e3) + "k"
	case size >= 99.95:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case size >= 9.995:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}
