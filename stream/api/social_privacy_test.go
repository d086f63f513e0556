package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

// walk calls every route that can show a status, and returns those whose reply holds a word.
func walk(viewer apitest.Person, word string, users []apitest.Person, statuses []string) (showing []string) {
	requests := []string{
		"GET /me", "GET /me/home", "GET /me/favorites", "GET /me/requests", "GET /me/suggestions", "GET /me/messages",
		"GET /top/users", "GET /top/statuses", "GET /top/tags",
	}
	for _, user := range users {
		for _, rest := range []string{"", "/statuses", "/followers", "/following", "/relationship", "/common"} {
			requests = append(requests, "GET /users/"+user.ID+rest)
		}
		requests = append(requests, "GET /me/messages/"+user.ID)
	}
	for _, id := range statuses {
		requests = append(requests, "GET /statuses/"+id, "GET /statuses/"+id+"/replies", "GET /statuses/"+id+"/reposts",
			"PUT /me/favorites/"+id, "PUT /me/reposts/"+id, "DELETE /statuses/"+id)
	}
	try := func(request, body string) {
		reply := viewer.Call(request, body)
		if reply.Status >= 500 {
			viewer.T.Errorf("%s answered %s", request, reply.Body)
		}
		if strings.Contains(reply.Body, word) {
			showing = append(showing, request)
		}
	}
	for _, id := range statuses {
		try("POST /statuses", fmt.Sprintf(`{"text":"hm",%q:%q,%q:%[2]q}`, quoteOf, id, replyTo))
	}
	for _, request := range requests {
		try(request, "")
	}
	return showing
}

func TestProtectedWordsReachFollowersAndNobodyElseByAnyRoute(t *testing.T) {
	for _, limit := range []int{0, 100} {
		t.Run(fmt.Sprint("fan-out limit ", limit), func(t *testing.T) {
			node, ada, bob, follower := startSocial(t, fanoutLimit(limit))
			stranger, former, removed, asking := ada.SignUp("stranger"), ada.SignUp("former"), ada.SignUp("removed"), ada.SignUp("asking")
			for _, each := range []apitest.Person{follower, former, removed, bob} {
				each.Follow(ada)
			}
			stranger.Follow(bob)
			open := bob.Post("open")
			early := ada.Post("early #secret")
			ids := []string{open, early, bob.Put("/me/reposts/" + early).Get("id_str").Str, bob.Post("see", quoteOf, early)}
			ada.Protect(true)
			live := node.Open(wholeStream)
			late := ada.Post("late #secret", replyTo, open)
			ids = append(ids, late, bob.Post("see this too", quoteOf, late), ada.Put("/me/reposts/"+open).Get("id_str").Str)
			ada.Want(201, "POST /me/messages/"+bob.ID, `{"text":"a secret whisper"}`)
			for _, each := range []apitest.Person{former, removed} {
				each.Put("/me/favorites/" + late)
				each.Post("while following", quoteOf, late)
				each.Get("/statuses/" + late)
			}
			former.Unfollow(ada)
			ada.Want(200, "DELETE /me/followers/"+removed.ID, "")
			asking.Want(202, "PUT /me/following/"+ada.ID, "")
			node.Settle()

			users := []apitest.Person{ada, bob, follower, former}
			shown := strings.Join(walk(follower, "secret", users, ids), "\n")
			wantContains(t, shown, "GET /me/home", "GET /users/"+ada.ID+"/statuses", "GET /statuses/"+late, "GET /statuses/"+open+"/replies", "POST /statuses")
			follower.Refused(follower.Call("PUT /me/reposts/"+late, ""), 403, "protected")
			if leaks := walk(follower, "whisper", users, nil); leaks != nil {
				t.Errorf("a follower reads a message by %v", leaks)
			}
			for name, viewer := range map[string]apitest.Person{
				"stranger": stranger, "former": former, "removed": removed, "asking": asking, "nobody": {Caller: ada.Caller},
			} {
				if leaks := walk(viewer, "secret", users, ids); leaks != nil {
					t.Errorf("%s reads protected words by %v", name, leaks)
				}
			}
			ada.Erase(late)
			messages := node.Replay(wholeStream)
			for last := bob.Post("end"); messages[len(messages)-1].Label() != last; {
				messages = append(messages, live.Next())
			}
			for _, message := range messages {
				if strings.Contains(message.JSON, "secret") || message.Label() == "-"+late {
					t.Errorf("a stream carries %s", message.JSON)
				}
			}
		})
	}
}

func TestFollowingAProtectedUserTakesTheirApproval(t *testing.T) {
	node, ada, bob, cy := startSocial(t)
	ada.Protect(true)
	ada.Protect(true)
	id := ada.Post("for friends")
	for _, each := range []apitest.Person{bob, cy, bob} {
		wantFields(t, each.Want(202, "PUT /me/following/"+ada.ID, ""), "following", "false", "following_requested", "true")
	}
	ada.Lists("/me/requests", cy.ID, bob.ID)
	bob.Refused(bob.Call("GET /users/"+ada.ID+"/followers", ""), 403, "protected")
	ada.Put("/me/requests/" + bob.ID)
	wantFields(t, ada.Put("/me/requests/"+bob.ID), "following", "false", "followed_by", "true")
	ada.Want(200, "DELETE /me/requests/"+cy.ID, "")
	ada.Want(404, "PUT /me/requests/"+cy.ID, "")
	ada.Lists("/me/requests")
	bob.Follow(ada)
	bob.Lists("/me/home", id)
	bob.Lists("/users/"+ada.ID+"/followers", bob.ID)

	// Open again, the status can be read, quoted and reposted, and yet stays out of the log.
	ada.Protect(false)
	wantFields(t, cy.Put("/me/reposts/"+id), "retweeted_status.id", id)
	quote := cy.Post("see", quoteOf, id)
	wantFields(t, cy.Get("/statuses/"+quote), "quoted_status.id", id)
	later := ada.Post("for all")
	repost := cy.Put("/me/reposts/" + later).Get("id_str").Str
	logged := node.Replay(wholeStream)
	wantLabels(t, logged, "user_protect", quote, later, repost)
	if logged[1].Get("quoted_status").Exists() {
		t.Errorf("the log has %s", logged[1].JSON)
	}
}

// No tombstone covers these words, and their delete would reach no stream.
func TestWordsWrittenWhileProtectedAreNeverEmbeddedInTheLog(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	shy := apitest.Person{Caller: ada.Caller, ID: ada.Want(201, "POST /users", `{"screen_name":"shy","protected":true}`).Get("id_str").Str}
	id := shy.Post("a secret")
	shy.Protect(false)
	wantFields(t, bob.Put("/me/reposts/"+id), "retweeted_status.text", `"a secret"`)
	quote := bob.Want(201, "POST /statuses", fmt.Sprintf(`{"text":"see",%q:%q}`, quoteOf, id))
	wantFields(t, quote, "quoted_status.text", `"a secret"`)
	repost := ada.Put("/me/reposts/" + quote.Get("id_str").Str)
	wantFields(t, repost, "retweeted_status.quoted_status.text", `"a secret"`)

	logged := node.Replay(wholeStream)
	wantLabels(t, logged, quote.Get("id_str").Str, repost.Get("id_str").Str)
	for _, message := range logged {
		if strings.Contains(message.JSON, "secret") {
			t.Errorf("the log has %s", message.JSON)
		}
	}
}

func TestIngestedRemovalsHidePostedStatusesAtOnceAndForGood(t *testing.T) {
	for name, line := range map[string]string{
		"delete":       `{"delete":{"status":{"id_str":"STATUS","user_id_str":"USER"}}}`,
		"user_delete":  `{"user_delete":{"id_str":"USER"}}`,
		"user_protect": `{"user_protect":{"id_str":"USER"}}`,
		"scrub_geo":    `{"scrub_geo":{"user_id_str":"USER"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			node, ada, bob, cy := startSocial(t)
			cy.Follow(ada, bob)
			id := ada.Want(201, "POST /statuses", `{"text":"#secret","coordinates":[1,2]}`).Get("id_str").Str
			ids := []string{id, bob.Put("/me/reposts/" + id).Get("id_str").Str, bob.Post("see", quoteOf, id)}
			check := func() {
				t.Helper()
				ada.Want(410, "GET /statuses/"+id, "")
				if leaks := walk(cy, "secret", []apitest.Person{ada, bob}, ids); leaks != nil {
					t.Errorf("the status shows by %v", leaks)
				}
			}
			node.Ingest(strings.NewReplacer("STATUS", id, "USER", ada.ID).Replace(line))
			check()
			later := ada.Post("later")
			ada.Protect(true)

			client, ctx := node.Redis.Client, t.Context()
			head := client.HGet(ctx, "firehose:{0}:meta", "head").Val()
			redistest.Eventually(t, "the removal is absorbed", func() bool {
				return client.HGet(ctx, apitest.SocialKey("state"), "absorbed").Val() == head
			})
			apitest.StartOn(t, node.Redis, func(o *api.Options) { o.Retention.Age, o.Retention.DeleteAge = time.Millisecond, time.Millisecond })
			redistest.Eventually(t, "the tombstones expire", func() bool {
				return client.Exists(ctx, "firehose:{0}:authors", "firehose:{0}:deletes:ids").Val() == 0
			})
			check()
			cy.Lists("/users/"+ada.ID+"/statuses", later)
		})
	}
}
