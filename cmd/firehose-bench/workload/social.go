package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"firehose/cmd/firehose-bench/system"
)

const (
	homePage = 30
	// Crowd is how many homes a timed fan-out writes to.
	Crowd = 9999

	largeAccounts     = 1000
	statusesEachLarge = 3

	// The rates are of a community that fills its follows, and then posts and reads.
	communityUsers       = 1000
	communityFollows     = 20 * communityUsers
	communityConnections = 16

	// Streams carry this many statuses a second to this many readers during a fan-out.
	fanoutStreamRate    = 1000
	fanoutStreamReaders = 10
	settlePoll          = 500 * time.Microsecond
)

// SocialResult holds the figures of the social workloads. Each sets only some.
type SocialResult struct {
	// These are medians of calls made one after another.
	Post, Home, FanOut time.Duration
	// These are calls a second.
	Follows, Posts, Reads float64
}

// society is a trial's way to the social API.
type society struct {
	*trial
	*system.App
	token system.Token
	graph system.Graph
}

func social(run func(context.Context, *society) error) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) (err error) {
		s := &society{trial: t, graph: t.firehose.Graph()}
		if s.token, err = t.firehose.CreateToken(ctx, "app", "social"); err != nil {
			return err
		}
		if s.App, err = t.firehose.App(ctx, s.token); err != nil {
			return err
		}
		return run(ctx, s)
	}
}

// settle waits until every status has reached its homes.
func (s *society) settle(ctx context.Context) error {
	for {
		if busy, err := s.graph.Busy(ctx); !busy {
			return err
		}
		time.Sleep(settlePoll)
	}
}

func (s *society) authorWithCrowd(ctx context.Context, followers int, protected bool) (string, error) {
	author, err := s.SignUp("author", protected)
	if err != nil {
		return "", err
	}
	return author, s.graph.AddCrowd(ctx, author, followers)
}

// timeHome times a reader's first page, which must be full and start with a status.
func (s *society) timeHome(ctx context.Context, reader, newest string) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	page, err := s.Home(reader)
	if err != nil {
		return err
	}
	if ids := gjson.GetBytes(page, "data.#.id_str").Array(); len(ids) != homePage || ids[0].Str != newest {
		return fmt.Errorf("the home has %v, not %d statuses from %s back", ids, homePage, newest)
	}
	s.result.Social.Home, err = medianTime(s.duration/2, 1, func() error {
		_, err := s.Home(reader)
		return err
	})
	return err
}

// account times an account's posts, and the home of one of its followers.
func account(followers int) func(context.Context, *society) error {
	return func(ctx context.Context, s *society) error {
		author, err := s.authorWithCrowd(ctx, followers-1, false)
		if err != nil {
			return err
		}
		reader, err := s.SignUp("reader", false)
		if err = errors.Join(err, s.Follow(reader, author)); err != nil {
			return err
		}
		var newest string
		s.result.Social.Post, err = medianTime(s.duration/2, homePage, func() (err error) {
			newest, err = s.Post(author)
			return err
		})
		if err != nil {
			return err
		}
		return s.timeHome(ctx, reader, newest)
	}
}

func (s *society) signUpMany(count int) (users []string, err error) {
	users = make([]string, count)
	for i := 0; i < count && err == nil; i++ {
		users[i], err = s.SignUp("user"+strconv.Itoa(i), false)
	}
	return users, err
}

// mergedHome runs with a fan-out limit of zero, which makes every followed account a large one.
func mergedHome(ctx context.Context, s *society) error {
	users, err := s.signUpMany(1 + largeAccounts)
	var newest string
	for i := 0; i < largeAccounts && err == nil; i++ {
		err = s.Follow(users[0], users[1+i])
	}
	for i := 0; i < largeAccounts*statusesEachLarge && err == nil; i++ {
		newest, err = s.Post(users[1+i%largeAccounts])
	}
	if err != nil {
		return err
	}
	return s.timeHome(ctx, users[0], newest)
}

// timeFanOut times deliver, and returns the last status that it delivered.
func (s *society) timeFanOut(duration time.Duration, deliver func() (string, error)) (last string, err error) {
	s.result.Social.FanOut, err = medianTime(duration, 1, func() (err error) {
		last, err = deliver()
		return err
	})
	return last, err
}

func (s *society) checkReached(ctx context.Context, id string) error {
	reached, err := s.graph.Reached(ctx, Crowd, id)
	if err == nil && reached != Crowd {
		err = fmt.Errorf("a status reached %d of %d homes", reached, Crowd)
	}
	return err
}

// fanOut times fan-outs, one straight after another, and streams meanwhile. The
// author is protected, so that the readers are owed only what the rig publishes.
func fanOut(ctx context.Context, s *society) error {
	author, err := s.authorWithCrowd(ctx, Crowd, true)
	if err = errors.Join(err, s.connect(ctx, s.plain(), s.plainStreams(fanoutStreamReaders))); err != nil {
		return err
	}
	deliver := func() (string, error) {
		id, err := s.Post(author)
		return id, errors.Join(err, s.settle(ctx))
	}
	// The first one creates the homes.
	last, err := deliver()
	if err != nil {
		return err
	}
	err = s.drive(ctx, paceDuring(fanoutStreamRate, func(context.Context) (err error) {
		last, err = s.timeFanOut(s.duration, deliver)
		return err
	}))
	return errors.Join(err, s.checkReached(ctx, last))
}

// serialFanOut has Redis to itself.
func serialFanOut(ctx context.Context, s *society) error {
	author, err := s.authorWithCrowd(ctx, Crowd, true)
	if err != nil {
		return err
	}
	stamp := Crowd
	last, err := s.timeFanOut(s.duration, func() (string, error) {
		stamp++
		return s.graph.FanOutSerially(ctx, author, stamp)
	})
	return errors.Join(err, s.checkReached(ctx, last))
}

// rate makes calls on many connections while more allows, and returns how many a second, their jobs included.
func (s *society) rate(ctx context.Context, more func(made int, spent time.Duration) bool, call func(app *system.App, n int) error) (float64, error) {
	var begun, made atomic.Int64
	var callers errgroup.Group
	start := time.Now()
	for range communityConnections {
		callers.Go(func() error {
			app, err := s.firehose.App(ctx, s.token)
			for n := int(begun.Add(1) - 1); err == nil && more(n, time.Since(start)); n = int(begun.Add(1) - 1) {
				err = call(app, n)
				made.Add(1)
			}
			return err
		})
	}
	err := errors.Join(callers.Wait(), s.settle(ctx))
	return float64(made.Load()) / time.Since(start).Seconds(), err
}

func rates(ctx context.Context, s *society) error {
	users, err := s.signUpMany(communityUsers)
	if err != nil {
		return err
	}
	// Each user follows those at these distances, so that no follow is made twice.
	distances := rand.New(rand.NewPCG(1, 1)).Perm(communityUsers - 1)
	figures := &s.result.Social
	figures.Follows, err = s.rate(ctx, func(made int, _ time.Duration) bool { return made < communityFollows }, func(app *system.App, n int) error {
		return app.Follow(users[n%communityUsers], users[(n+1+distances[n/communityUsers])%communityUsers])
	})
	if err != nil {
		return err
	}
	// Two statuses by each user fill every first page.
	timed := func(made int, spent time.Duration) bool { return made < 2*communityUsers || spent < s.duration/2 }
	figures.Posts, err = s.rate(ctx, timed, func(app *system.App, n int) error {
		_, err := app.Post(users[n%communityUsers])
		return err
	})
	if err != nil {
		return err
	}
	figures.Reads, err = s.rate(ctx, func(_ int, spent time.Duration) bool { return spent < s.duration/2 }, func(app *system.App, n int) error {
		_, err := app.Home(users[n%communityUsers])
		return err
	})
	return err
}
