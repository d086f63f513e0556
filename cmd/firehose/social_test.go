package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

func TestAUserTokenFromTheCommandLineActsAsItsUser(t *testing.T) {
	t.Parallel()
	s := serve(t)
	ada := s.As(s.newToken("--name", "app", "--scope", "social")).SignUp("ada")
	own := apitest.Person{Caller: s.As(s.newToken("--name", "ada", "--scope", "user", "--user", ada.ID))}
	id := own.Post("kept")
	s.restart(syscall.SIGTERM)
	ada.Lists("/me/home", id)
	if listed := firehose(t, "token", "list", "--data", s.data).succeed(); !strings.Contains(listed, ada.ID) {
		t.Errorf("the list does not name the user:\n%s", listed)
	}
}

// serveOn runs a node on a Redis, and returns it and its URL.
func serveOn(t *testing.T, store *redistest.Server, flags ...string) (*process, string) {
	node := firehose(t, append([]string{"serve", "--redis", store.URL(), "--listen", "127.0.0.1:0"}, flags...)...).start()
	return node, node.await(`msg=serving url=(\S+)\n`)
}

func signUpAt(t *testing.T, store *redistest.Server, url string) apitest.Person {
	token := firehose(t, "token", "create", "--redis", store.URL(), "--name", "app", "--scope", "social").succeed()
	return apitest.Caller{T: t, URL: url, HTTP: new(http.Client), Token: strings.TrimSpace(token)}.SignUp("ada")
}

func TestARepeatThatFindsItsWorkDoneStillWaitsForTheReplicas(t *testing.T) {
	t.Parallel()
	store := redistest.Start(t)
	_, url := serveOn(t, store)
	ada := signUpAt(t, store, url)
	id := ada.Want(201, "POST /statuses", `{"text":"once"}`, "Idempotency-Key", "k").Get("id_str").Str
	_, ada.URL = serveOn(t, store, "--min-replicas", "1")
	ada.Want(503, "POST /statuses", `{"text":"once"}`, "Idempotency-Key", "k")
	ada.Want(503, "DELETE /me/reposts/"+id, "")
}

func TestFanOutSurvivesKillWithNothingLostOrDoubled(t *testing.T) {
	t.Parallel()
	const followers, posts = 9000, 10
	store := redistest.Start(t)
	node, url := serveOn(t, store)
	ada := signUpAt(t, store, url)
	store.Do("EVAL", `for i = 1, ARGV[1] do redis.call('ZADD', KEYS[1], redis.call('HINCRBY', KEYS[2], 'stamp', 1), i) end return 1`,
		2, apitest.SocialKey("followers:"+ada.ID), apitest.SocialKey("state"), followers)
	var ids []string
	for range posts {
		ids = append(ids, ada.Post("news"))
	}
	node.stop(syscall.SIGKILL)

	serveOn(t, store)
	redistest.Eventually(t, "the queue is empty", func() bool { return store.Client.Exists(t.Context(), apitest.SocialKey("jobs")).Val() == 0 })
	homes, err := store.Client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
		for i := range followers {
			pipe.ZRange(t.Context(), apitest.SocialKey("home:"+strconv.Itoa(i+1)), 0, -1)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, home := range homes {
		if got := home.(*redis.StringSliceCmd).Val(); !slices.Equal(got, ids) {
			t.Fatalf("follower %d has %v, want %v", i+1, got, ids)
		}
	}
}

// The throwaway store has its own Lua and its own commands, so each script is tried on it.
func TestTheDemoHasUsersAndTheWholeSocialAPI(t *testing.T) {
	t.Parallel()
	demo := firehose(t, "demo", "--listen", "127.0.0.1:0").start()
	app := apitest.Caller{T: t, HTTP: new(http.Client), URL: demo.await(`at (http://\S+)\.\n`), Token: demo.await(`FIREHOSE_TOKEN=(\S+)\n`)}
	shown := apitest.Person{Caller: app, ID: demo.await(`Firehose-User: (\d+)`)}
	redistest.Eventually(t, "the home shows every local", func() bool { return len(shown.IDs("/me/home", 100)) >= demoLocals })

	ada, bob := app.SignUp("ada"), app.SignUp("bob")
	first := ada.Post("#unusual @bob")
	bob.Follow(ada)
	bob.Lists("/me/home", first)
	bob.Follow(shown)
	reply := bob.Post("yes", "in_reply_to_status_id_str", first, "quoted_status_id_str", first)
	bob.Put("/me/reposts/" + first)
	bob.Put("/me/favorites/" + first)
	bob.Lists("/statuses/"+first+"/replies", reply)
	bob.Get("/statuses/" + first)
	bob.Lists("/top/statuses", first)
	if tags := bob.Get("/top/tags?limit=1000").Raw; !strings.Contains(tags, "unusual") {
		t.Errorf("the ranking is %s", tags)
	}
	if suggested := bob.IDs("/me/suggestions", 2); len(suggested) != demoLocals-1 {
		t.Errorf("the suggestions are %v", suggested)
	}
	message := bob.Want(201, "POST /me/messages/"+ada.ID, `{"text":"hi"}`, "Idempotency-Key", "k").Get("id_str").Str
	ada.Lists("/me/messages/"+bob.ID, message)
	ada.Protect(true)
	shown.Want(403, "GET /statuses/"+first, "")
	bob.Get("/statuses/" + first)
	bob.Unfollow(shown)
	ada.Erase(first)
	ada.Want(204, "DELETE /me", "")
	bob.Lists("/me/home", reply)
	bob.Lists("/me/messages")
}
