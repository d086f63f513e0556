// Package system starts the servers under test, and speaks each one's protocol.
//
// Every start is fresh: new processes on free loopback ports, with their files in
// a temporary folder that Close removes.
package system

import (
	"context"
	"fmt"

	"firehose/cmd/firehose-bench/corpus"
	"firehose/cmd/firehose-bench/host"
	"firehose/cmd/firehose-bench/loopback"
)

// Name names a system.
type Name string

// The systems.
const (
	Firehose    Name = "firehose"
	NchanMemory Name = "nchan-memory"
	NchanRedis  Name = "nchan-redis"
	Centrifugo  Name = "centrifugo"
)

// Names lists the systems in the order of the table.
var Names = []Name{Firehose, NchanMemory, NchanRedis, Centrifugo}

// Server is a running system.
type Server interface {
	// Subscribe returns the request for an SSE stream of the statuses that hold a
	// keyword, or of all statuses if the keyword is empty.
	Subscribe(keyword string) Request
	// Publisher connects a publisher, which lasts until ctx ends. A peer cannot filter,
	// so its publisher sends a status that has keywords to the channel of each.
	Publisher(ctx context.Context, statuses *corpus.Corpus) (Publisher, error)
	// Usage covers the server and its Redis.
	Usage() (host.Usage, error)
	Close()
}

// Resumer is a Server whose readers can go on from where they were.
type Resumer interface {
	// Resume returns the request for an SSE stream of all that is published from now on, whenever
	// it is sent. Only a server that has had no statuses need know where now is.
	Resume(ctx context.Context) (Request, error)
	// Greeting is in the message that tells a reader that it is subscribed, and at which position.
	Greeting() string
}

// Publisher sends statuses in the fastest way that its system has.
type Publisher interface {
	// Publish sends the statuses from first up to, but without, end.
	Publish(first, end int) error
}

// Config says where the programs are, and how to run them.
type Config struct {
	Firehose, Centrifugo, Nginx, Redis string
	// NchanModule is found through `nginx -V` if it is empty.
	NchanModule string
	// Core is the servers', and GeneratorCore the load's.
	Core, GeneratorCore host.Core
	Setup
}

// Setup is what a workload changes about a server.
type Setup struct {
	// TLS is for firehose and Centrifugo, and covers publishers as well as readers.
	TLS bool
	// BothCores lets the server use the generator's core too.
	BothCores bool
	// PrivateRedis leaves firehose to run its own, which syncs every write.
	PrivateRedis bool
	// Follower adds a second firehose node on the same core and Redis. It has all the readers, and the first has the publishers.
	Follower bool
	// Resumable makes Centrifugo do what firehose always does: check a reader's JWT, and tell it a position to resume from.
	Resumable bool
	// Flags are added to firehose's serve.
	Flags []string
}

// Check reports a program that the system needs and that is missing.
func (c Config) Check(ctx context.Context, name Name) error {
	if name != NchanMemory {
		if err := need(c.Redis, "install it with `apt install redis-server`, or give --redis-server"); err != nil {
			return err
		}
	}
	switch name {
	case Firehose:
		return need(c.Firehose, "build it with `go install ./cmd/firehose`, or give --firehose")
	case Centrifugo:
		return need(c.Centrifugo, "install it with `go install github.com/centrifugal/centrifugo/v6@v6.9.1`, or give --centrifugo")
	}
	if err := need(c.Nginx, installNchan+", or give --nginx"); err != nil {
		return err
	}
	_, err := c.nchanModule(ctx)
	return err
}

func need(program, remedy string) error {
	if _, err := loopback.Find(program); err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	return nil
}

// Start starts a system and waits until it is ready.
func (c Config) Start(ctx context.Context, name Name) (Server, error) {
	site, err := newSite(c)
	if err != nil {
		return nil, err
	}
	var server Server
	switch name {
	case Firehose:
		server, err = startFirehose(ctx, site)
	case NchanMemory, NchanRedis:
		server, err = startNchan(ctx, site, name == NchanRedis)
	case Centrifugo:
		server, err = startCentrifugo(ctx, site)
	default:
		err = fmt.Errorf("no system is named %q", name)
	}
	if err != nil {
		site.Close()
		return nil, err
	}
	return server, nil
}

// everyStatus is the peers' channel for statuses without keywords.
const everyStatus = "all"

// appendChannels appends the peers' channels for a status, with a separator between them.
func appendChannels(buffer []byte, keywords []int, separator string) []byte {
	if len(keywords) == 0 {
		return append(buffer, everyStatus...)
	}
	for i, keyword := range keywords {
		if i > 0 {
			buffer = append(buffer, separator...)
		}
		buffer = append(buffer, corpus.Keyword(keyword)...)
	}
	return buffer
}
