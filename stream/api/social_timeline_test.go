package api_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"firehose/stream/api/apitest"
)

func TestCrossingTheFanoutLimitEitherWayLosesNothing(t *testing.T) {
	node, ada, bob, cy := startSocial(t, fanoutLimit(1))
	bob.Follow(ada)
	small := ada.Post("sent")
	cy.Follow(ada)
	large, erased := ada.Post("merged"), ada.Post("merged, then deleted")
	own := bob.Post("own")
	ada.Erase(erased)
	cy.Lists("/me/home", large, small)
	cy.Unfollow(ada)
	cy.Lists("/me/home")
	again := ada.Post("sent again")
	node.Settle()
	bob.Lists("/me/home", again, own, large, small)
	cy.Follow(ada)
	cy.Lists("/me/home", again, large, small)
	bob.Unfollow(ada)
	bob.Lists("/me/home", own)
}

func TestHomeKeepsTheNewestThousandAndPagesHoldStill(t *testing.T) {
	node, ada, bob, cy := startSocial(t, fanoutLimit(1))
	large := ada.SignUp("large")
	bob.Follow(ada, large)
	cy.Follow(large)
	var ids []string
	for i := range 1040 {
		author := ada
		if i%50 == 0 {
			author = large
		}
		ids = append(ids, author.Post("n"))
	}
	slices.Reverse(ids)
	node.Settle()
	bob.Lists("/me/home", ids[:1000]...)
	bob.Unfollow(ada)
	bob.Follow(ada)
	if got := bob.IDs("/me/home", 1000); !slices.Equal(got, ids[:1000]) {
		t.Errorf("after a back-fill home has %d statuses, want the newest 1000", len(got))
	}

	next := bob.Get("/me/home?limit=3").Get("next").Str
	bob.Post("newer")
	ada.Erase(ids[2])
	ada.Erase(ids[4])
	wantFields(t, bob.Get("/me/home?limit=2&after="+next), "data.#.id", "["+ids[3]+","+ids[5]+"]")
}

func TestAHugePageIsSentAsItIsReadAndBreaksOffIfThatFails(t *testing.T) {
	_, ada, bob, _ := startSocial(t)
	bob.Protect(true)
	// Each link takes 100 bytes, so the page is 30 MB: more than sockets hold.
	long := ada.Post(strings.Repeat("a.com ", 1666))
	var quotes []string
	for range 180 {
		quotes = slices.Insert(quotes, 0, bob.Post("see", quoteOf, long))
	}
	if got := bob.IDs("/me/home", 20); !slices.Equal(got, quotes) {
		t.Fatalf("home lists %v, want %v", got, quotes)
	}
	response, err := bob.Send("GET", "/v1/me/home?limit=1000", "", "Firehose-User", bob.ID)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	bob.Want(204, "DELETE /me", "")
	if size, err := io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK || err == nil {
		t.Errorf("the page ended like a whole one, with %d after %d bytes", response.StatusCode, size)
	}
}

func TestFollowsAndUnfollowsHoldWhileAFanOutIsInFlight(t *testing.T) {
	node, ada, bob, cy := startSocial(t)
	const crowd = 5000
	// The crowd follows before bob does, so the last pass is the one that would reach him.
	node.Redis.Do("EVAL", `for i = 1, ARGV[1] do redis.call('ZADD', KEYS[1], redis.call('HINCRBY', KEYS[2], 'stamp', 1), i) end return 1`,
		2, apitest.SocialKey("followers:"+ada.ID), apitest.SocialKey("state"), crowd)
	bob.Follow(ada)
	ids := []string{ada.Post("one"), ada.Post("two"), ada.Post("three")}
	bob.Unfollow(ada)
	cy.Follow(ada)
	ada.Erase(ids[1])
	node.Settle()
	bob.Lists("/me/home")
	cy.Lists("/me/home", ids[2], ids[0])
	for _, follower := range []int{1, 1000, 1001, 2000, crowd} {
		if got := node.Redis.Client.ZRange(t.Context(), apitest.SocialKey("home:"+strconv.Itoa(follower)), 0, -1).Val(); !slices.Equal(got, []string{ids[0], ids[2]}) {
			t.Errorf("follower %d has %v of %v", follower, got, ids)
		}
	}
}

// modelUser is what one user has done. Only that user's goroutine changes it.
type modelUser struct {
	apitest.Person
	following map[string]bool
	statuses  []string
}

func (u *modelUser) act(random *rand.Rand, users []*modelUser) {
	other := users[random.IntN(len(users))]
	switch choice := random.IntN(10); {
	case choice < 3 && other != u:
		u.Follow(other.Person)
		u.following[other.ID] = true
	case choice < 5:
		u.Unfollow(other.Person)
		delete(u.following, other.ID)
	case choice < 9 || len(u.statuses) == 0:
		u.statuses = slices.Insert(u.statuses, 0, u.Post("words"))
	default:
		i := random.IntN(len(u.statuses))
		u.Erase(u.statuses[i])
		u.statuses = slices.Delete(u.statuses, i, i+1)
	}
}

func TestConcurrentUsersOnTwoNodesAgreeWithANaiveModel(t *testing.T) {
	for seed, limit := range []int{0, 3, 100} {
		t.Run(fmt.Sprint("fan-out limit ", limit), func(t *testing.T) {
			t.Parallel()
			node := apitest.Start(t, fanoutLimit(limit))
			apps := []apitest.Caller{socialApp(node), socialApp(apitest.StartOn(t, node.Redis, fanoutLimit(limit)))}
			users := make([]*modelUser, 8)
			for i := range users {
				users[i] = &modelUser{Person: apps[i%2].SignUp(fmt.Sprint("user", i)), following: make(map[string]bool)}
			}
			var acting sync.WaitGroup
			for i, user := range users {
				acting.Go(func() {
					random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
					for range 60 {
						user.act(random, users)
					}
				})
			}
			acting.Wait()
			node.Settle()
			// The log is the one order that all nodes share.
			order := apitest.Labels(node.Replay(wholeStream))
			slices.Reverse(order)
			for _, user := range users {
				user.check(t, users, order)
			}
		})
	}
}

func (u *modelUser) check(t *testing.T, users []*modelUser, order []string) {
	var followers, following []string
	home := slices.Clone(u.statuses)
	for _, other := range users {
		if other.following[u.ID] {
			followers = append(followers, other.ID)
		}
		if u.following[other.ID] {
			following, home = append(following, other.ID), append(home, other.statuses...)
		}
	}
	path := "/users/" + u.ID
	wantSet(t, u.IDs(path+"/followers", 3), followers)
	wantSet(t, u.IDs(path+"/following", 3), following)
	wantFields(t, u.Get(path), "followers_count", strconv.Itoa(len(followers)),
		"friends_count", strconv.Itoa(len(following)), "statuses_count", strconv.Itoa(len(u.statuses)))
	u.Lists(path+"/statuses", u.statuses...)
	u.Lists("/me/home", slices.DeleteFunc(slices.Clone(order), func(id string) bool { return !slices.Contains(home, id) })...)
}

func wantSet(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got %v, want %v", got, want)
	}
}
