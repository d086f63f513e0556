// Command firehose-bench measures firehose beside Nchan and Centrifugo, and prints
// the figures, ratios and targets as Markdown.
//
// Start at package workload, which says what is measured. It runs a system, has load
// publish a corpus and check what comes back, and hands the result to report.
//
// A server and its Redis share one core, and the load has another. The systems take
// turns at each workload, so that a machine's drift touches them alike. Every reader
// is checked for loss, repeats and order: a fault fails the run if it is firehose's,
// and is noted in the table if it is a peer's. A missed target does not fail the run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"firehose/cmd/firehose-bench/system"
	"firehose/cmd/firehose-bench/workload"
)

type options struct {
	Workloads []string      `help:"Groups or single workloads to run, of: ${enum}. Default: all." enum:"${groups},${workloads}" default:"${groups}" placeholder:"NAME"`
	Systems   []system.Name `help:"Systems to run, of: ${enum}. Default: all." enum:"${systems}" default:"${systems}" placeholder:"NAME"`
	Rounds    int           `help:"Measurements behind each median. log-long and files are long, and are measured once." default:"3"`
	Duration  time.Duration `help:"How long each measurement publishes, after a warm-up." default:"2s"`
	Seed      uint64        `help:"Seed of the statuses and rules." default:"1"`
	Profiles  string        `help:"Save a CPU profile of firehose for each measurement in this folder. Profiling costs it some speed and memory." placeholder:"DIR"`

	LogStatuses int `help:"Statuses in log-long, for a shorter trial. Default: until the default retention trims." placeholder:"N" group:"Sizes"`
	FileBytes   int `help:"Size of the file that the files group publishes." default:"1000000000" group:"Sizes"`

	Firehose    string `help:"The firehose binary." default:"firehose" group:"Programs"`
	Centrifugo  string `help:"The Centrifugo binary." default:"centrifugo" group:"Programs"`
	Nginx       string `help:"The nginx binary." default:"nginx" group:"Programs"`
	NchanModule string `help:"ngx_nchan_module.so, if it is not among nginx's modules." placeholder:"PATH" group:"Programs"`
	RedisServer string `help:"The Redis binary." default:"redis-server" group:"Programs"`
}

// minDuration is ten ticks of the clock by which the kernel reports a server's CPU time.
const minDuration = 100 * time.Millisecond

// minLogStatuses is the length of the short log.
const minLogStatuses = 10_000

// Validate is called by kong.
func (o *options) Validate() error {
	if o.Rounds < 1 {
		return errors.New("--rounds must be at least 1")
	}
	if o.Duration < minDuration {
		return errors.New("--duration must be at least " + minDuration.String())
	}
	if o.LogStatuses != 0 && o.LogStatuses < minLogStatuses {
		return fmt.Errorf("--log-statuses must be at least %d", minLogStatuses)
	}
	return nil
}

func main() {
	var workloads, groups, systems []string
	for _, group := range workload.Groups {
		groups = append(groups, string(group))
	}
	for _, each := range workload.All {
		workloads = append(workloads, string(each.Name))
	}
	for _, name := range system.Names {
		systems = append(systems, string(name))
	}
	var opts options
	parsed := kong.Parse(&opts,
		kong.Name("firehose-bench"),
		kong.Description("Measure firehose beside Nchan and Centrifugo. Needs Linux and two quiet cores."),
		kong.Vars{"groups": strings.Join(groups, ","), "workloads": strings.Join(workloads, ","), "systems": strings.Join(systems, ",")},
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, opts)
	stop()
	parsed.FatalIfErrorf(err)
}
