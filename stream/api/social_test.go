package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"firehose/auth"
	"firehose/storage/status"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

const (
	wholeStream = "/1.1/statuses/firehose.json"
	replyTo     = "in_reply_to_status_id_str"
	quoteOf     = "quoted_status_id_str"
)

func socialApp(node *apitest.Node) apitest.Caller {
	return node.With(auth.Spec{Scopes: []string{"social"}})
}

// startSocial runs a node with three users.
func startSocial(t *testing.T, options ...apitest.Option) (node *apitest.Node, ada, bob, cy apitest.Person) {
	t.Parallel()
	node = apitest.Start(t, options...)
	app := socialApp(node)
	return node, app.SignUp("Ada"), app.SignUp("bob"), app.SignUp("cy")
}

func fanoutLimit(limit int) apitest.Option {
	return func(o *api.Options) { o.Social.FanoutLimit = limit }
}

// wantFields checks the JSON at some paths, given as path and JSON in turn. "" is missing.
func wantFields(t *testing.T, object gjson.Result, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := object.Get(pair[0]).Raw; got != pair[1] {
			t.Errorf("%s is %s, want %s in %.600s", pair[0], got, pair[1], object.Raw)
		}
	}
}

func TestScreenNamesAreUniqueInAnyCaseAndFreedWhenGivenUp(t *testing.T) {
	_, ada, bob, cy := startSocial(t)
	ada.Refused(ada.Call("POST /users", `{"screen_name":"ADA"}`), 409, "name_taken")
	bob.Refused(bob.Call("PATCH /me", `{"screen_name":"ada","name":"changed"}`), 409, "name_taken")
	wantFields(t, bob.Get("/me"), "name", `"bob"`, "protected", "false", "followers_count", "0")
	wantFields(t, bob.Get("/users/by/aDa"), "id", ada.ID, "screen_name", `"Ada"`)

	ada.Want(200, "PATCH /me", `{"screen_name":"ada","company":"<b>&\"\u0000"}`)
	wantFields(t, ada.Want(200, "PATCH /me", `{"screen_name":"lovelace"}`), "company", `"<b>&\"\u0000"`, "name", `"Ada"`)
	cy.Want(204, "DELETE /me", "")
	for _, name := range []string{"ada", "cy"} {
		bob.Refused(bob.Call("GET /users/by/"+name, ""), 404, "not_found")
		bob.SignUp(name)
	}
}

func TestTokensActOnlyAsTheirUser(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	made := node.Do("POST", "/v1/tokens", `{"name":"ada","scope":"user","user":"`+ada.ID+`"}`)
	own := apitest.Person{Caller: node.As(gjson.Get(made.Body, "token").Str)}
	wantFields(t, own.Get("/me"), "id", ada.ID)
	own.Refused(own.Call("GET /me", "", "Firehose-User", bob.ID), 403, "scope_missing")
	own.Refused(own.Call("POST /users", `{"screen_name":"new"}`), 403, "scope_missing")
	own.Refused(own.Do("GET", wholeStream, ""), 403, "scope_missing")
	node.Refused(node.Do("GET", "/v1/me", "", "Firehose-User", ada.ID), 403, "scope_missing")
	node.Refused(node.As("").Do("GET", "/v1/top/users", ""), 401, "token_missing")
	node.Refused(node.Do("POST", "/v1/tokens", `{"name":"x","scope":"user"}`), 400, "bad_request")
	node.Refused(node.Do("POST", "/v1/tokens", `{"name":"x","scope":"social","user":"7"}`), 400, "bad_request")
	bob.Refused(bob.Call("GET /me", "", "Firehose-User", ""), 400, "user_missing")
	bob.Refused(bob.Call("GET /me", "", "Firehose-User", "ada"), 400, "bad_request")
	own.Want(204, "DELETE /me", "")
	own.Refused(own.Call("POST /statuses", `{"text":"hi"}`), 401, "user_unknown")
	ada.Refused(ada.Call("GET /me/home", ""), 404, "user_unknown")
}

func TestBadSocialRequestsAreRefusedWithTheCause(t *testing.T) {
	_, ada, bob, cy := startSocial(t, func(o *api.Options) { o.Social.MaxFollowing = 1 })
	ada.Follow(bob, bob)
	ada.Post(strings.Repeat("😀", 10000))
	for _, bad := range []struct {
		request, body string
		status        int
		cause         string
	}{
		{"POST /users", `{}`, 400, "screen_name"},
		{"POST /users", `{"screen_name":"a b"}`, 400, "screen_name"},
		{"PATCH /me", `{"profile_image_url":"javascript:alert(1)"}`, 400, "http"},
		{"PATCH /me", `{"description":"` + strings.Repeat("x", 1001) + `"}`, 413, "1000"},
		{"PATCH /me", `{"followers_count":9}`, 400, "followers_count"},
		{"POST /statuses", `{"text":" "}`, 400, "text"},
		{"POST /statuses", `{"text":"` + strings.Repeat("x", 10001) + `"}`, 413, "10000"},
		{"POST /statuses", `{"text":"x","tags":["two words"]}`, 400, "one word"},
		{"POST /statuses", `{"text":"x","lang":"e n"}`, 400, "lang"},
		{"POST /statuses", `{"text":"x","coordinates":[10,100]}`, 400, "latitude"},
		{"POST /statuses", `{"text":"x","coordinates":{}}`, 400, "latitude"},
		{"POST /statuses", `{"text":"x","quoted_status_id_str":"x"}`, 400, "quoted_status_id_str"},
		{"POST /statuses", `{"text":"x","in_reply_to_status_id":5}`, 404, "no status"},
		{"PUT /me/following/" + ada.ID, "", 400, "themselves"},
		{"PUT /me/following/" + cy.ID, "", 413, "unfollow"},
		{"PUT /me/following/5", "", 404, "user"},
		{"PUT /me/requests/" + cy.ID, "", 404, "not asked"},
		{"DELETE /me/favorites/5", "", 404, "no status"},
		{"DELETE /statuses/" + bob.Post("mine"), "", 403, "author"},
		{"POST /me/messages/5", `{"text":"x"}`, 404, "user"},
		{"GET /statuses/x", "", 404, "decimal"},
		{"GET /me/home?limit=1001", "", 400, "1000"},
		{"GET /me/home?after=1e9", "", 400, "next"},
		{"GET /top/tags?window=25h", "", 400, "24h"},
	} {
		wantContains(t, ada.Want(bad.status, bad.request, bad.body).Get("detail").Str, bad.cause)
	}
	wantFields(t, ada.Get("/me"), "statuses_count", "1", "friends_count", "1")
}

func TestAPostReachesFiltersWithItsEntitiesAndItsDeleteFollows(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	reader := node.Open("/1.1/statuses/filter.json?match=all&track=%23extra&follow=bob&locations=2,48,3,49")
	posted := ada.Want(201, "POST /statuses", `{"text":"😀 #Go @BOB @nobody $TWTR example.com/a","title":"T","lang":"en",
		"tags":["#extra","go"],"coordinates":{"type":"Point","coordinates":[2.35,48.86]}}`)
	id := posted.Get("id_str").Str
	for _, seen := range []gjson.Result{posted, gjson.Parse(reader.Expect(id)[0].JSON)} {
		wantFields(t, seen, "title", `"T"`, "lang", `"en"`, "user.statuses_count", "1", "in_reply_to_status_id", "null",
			"entities.hashtags", `[{"text":"Go","indices":[2,5]},{"text":"extra","indices":[0,0]}]`,
			"entities.user_mentions.#.id", "["+bob.ID+"]", "entities.user_mentions.1.screen_name", `"nobody"`,
			"entities.symbols.0.text", `"TWTR"`, "entities.urls.0.expanded_url", `"http://example.com/a"`)
	}
	ada.Erase(id)
	reader.Expect("-" + id)
	for _, request := range []string{"GET /statuses/", "DELETE /statuses/", "PUT /me/favorites/", "PUT /me/reposts/"} {
		wantFields(t, ada.Want(410, request+id, ""), "deleted", "true")
	}
	wantLabels(t, node.Replay(wholeStream), "-"+id)
}

func TestAPostOutlivesTheLogAndItsDeleteThenReachesEveryStream(t *testing.T) {
	node, ada, _, _ := startSocial(t, smallLog)
	id := ada.Post("needle")
	fillUntilTrimmed(t, node, node.Ingest(apitest.Status(1, "x")).Cursor, 2)
	wantFields(t, ada.Get("/statuses/"+id), "text", `"needle"`)
	reader := node.Open("/1.1/statuses/filter.json?track=needle")
	ada.Erase(id)
	reader.Expect("-" + id)
}

func TestAnIdempotencyKeyMakesARetrySafe(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	for path, list := range map[string]string{"/statuses": "/me/home", "/me/messages/" + bob.ID: "/me/messages/" + bob.ID} {
		first := ada.Want(201, "POST "+path, `{"text":"once"}`, "Idempotency-Key", "k")
		wantFields(t, ada.Want(201, "POST "+path, `{"text":"once"}`, "Idempotency-Key", "k"), "id", first.Get("id").Raw)
		ada.Refused(ada.Call("POST "+path, `{"text":"other"}`, "Idempotency-Key", "k"), 422, "idempotency_key_reused")
		ada.Lists(list, first.Get("id_str").Str)
	}
	bob.Want(201, "POST /statuses", `{"text":"his own"}`, "Idempotency-Key", "k")
	if logged := node.Replay(wholeStream); len(logged) != 2 {
		t.Errorf("the log has %v, want one status of each user", apitest.Labels(logged))
	}
}

func TestRepliesQuotesRepostsAndFavoritesCountAndGoWithTheirStatus(t *testing.T) {
	node, ada, bob, cy := startSocial(t)
	cy.Follow(bob)
	id := ada.Post("first #tag")
	repost := bob.Put("/me/reposts/" + id)
	repostID := repost.Get("id_str").Str
	wantFields(t, repost, "text", `"RT @Ada: first #tag"`, "entities.hashtags.0.indices", "[15,19]", "retweeted_status.id", id)
	wantFields(t, bob.Put("/me/reposts/"+repostID), "id", repostID)
	reply, quote := bob.Post("answer", replyTo, repostID), bob.Post("look", quoteOf, id)
	bob.Put("/me/favorites/" + id)
	bob.Put("/me/favorites/" + repostID)
	undone := cy.Put("/me/reposts/" + id).Get("id_str").Str
	cy.Put("/me/favorites/" + id)
	for range 2 {
		cy.Want(204, "DELETE /me/reposts/"+id, "")
		cy.Want(204, "DELETE /me/favorites/"+id, "")
	}
	wantFields(t, bob.Get("/statuses/"+id), "retweet_count", "1", "favorite_count", "1", "reply_count", "1", "retweeted", "true", "favorited", "true")
	wantFields(t, cy.Get("/statuses/"+quote), "quoted_status.id", id, "quoted_status.favorited", "false")
	wantFields(t, cy.Get("/statuses/"+reply), "in_reply_to_status_id", id, "in_reply_to_user_id", ada.ID)
	cy.Lists("/statuses/"+id+"/replies", reply)
	cy.Lists("/statuses/"+id+"/reposts", repostID)
	bob.Lists("/me/favorites", id)
	wantLabels(t, node.Replay("/1.1/statuses/filter.json?follow="+ada.ID), id, repostID, reply, "-"+undone)

	ada.Erase(id)
	bob.Lists("/users/"+bob.ID+"/statuses", quote, reply)
	bob.Lists("/me/favorites")
	bob.Want(410, "GET /statuses/"+repostID, "")
	wantFields(t, cy.Get("/statuses/"+quote), "quoted_status", "", "is_quote_status", "true")
	node.Settle()
	cy.Lists("/me/home", quote, reply)
	wantFields(t, bob.Get("/me"), "statuses_count", "2", "favourites_count", "0")
}

func TestMessagesStayBetweenTwoUsers(t *testing.T) {
	node, ada, bob, cy := startSocial(t)
	send := func(from, to apitest.Person, text string) string {
		return from.Want(201, "POST /me/messages/"+to.ID, fmt.Sprintf(`{"text":%q}`, text)).Get("id_str").Str
	}
	first, second := send(ada, bob, "one"), send(bob, ada, "two")
	send(cy, ada, "three")
	third := send(ada, bob, "one")
	ada.Lists("/me/messages/"+bob.ID, third, second, first)
	bob.Lists("/me/messages/"+ada.ID, third, second, first)
	cy.Lists("/me/messages/" + bob.ID)
	cy.Want(404, "GET /statuses/"+first, "")
	wantFields(t, ada.Get("/me/messages"), "data.#.user.screen_name", `["bob","cy"]`,
		"data.#.last_message.sender_screen_name", `["Ada","cy"]`, "data.#.last_message.text", `["one","three"]`)
	wantLabels(t, node.Replay(wholeStream))

	var many []string
	for range 70 {
		many = slices.Insert(many, 0, send(bob, cy, "more"))
	}
	if got := cy.IDs("/me/messages/"+bob.ID, 64); !slices.Equal(got, many) {
		t.Errorf("a long chat lists %v, want %v", got, many)
	}
}

func TestDeletingAnAccountLeavesNothingOfIt(t *testing.T) {
	node, ada, bob, cy := startSocial(t)
	ada.Follow(bob)
	bob.Follow(ada)
	cy.Protect(true)
	ada.Want(202, "PUT /me/following/"+cy.ID, "")
	his, hers := bob.Post("his"), ada.Post("hers")
	ada.Put("/me/reposts/" + his)
	ada.Put("/me/favorites/" + his)
	bob.Put("/me/reposts/" + hers)
	bob.Put("/me/favorites/" + hers)
	bob.Get("/statuses/" + hers)
	bob.Want(201, "POST /me/messages/"+ada.ID, `{"text":"hi"}`)
	ada.Want(204, "DELETE /me", "")

	bob.Want(404, "GET /users/"+ada.ID, "")
	bob.Want(410, "GET /statuses/"+hers, "")
	bob.Lists("/me/home", his)
	bob.Lists("/me/messages")
	bob.Lists("/top/statuses")
	cy.Lists("/me/requests")
	wantFields(t, bob.Get("/me"), "followers_count", "0", "friends_count", "0")
	wantFields(t, bob.Get("/statuses/"+his), "retweet_count", "0", "favorite_count", "0")
	wantLabels(t, node.Replay(wholeStream), "user_protect", his, "user_delete")
	node.Settle()
	for _, id := range []string{ada.ID, hers} {
		if keys := node.Redis.Client.Keys(t.Context(), "*"+id+"*").Val(); len(keys) > 0 {
			t.Errorf("Redis still has %v", keys)
		}
	}
}

func TestIngestNeverAddsToTimelines(t *testing.T) {
	node, ada, _, _ := startSocial(t)
	author, _ := status.ParseID(ada.ID)
	node.Ingest(apitest.StatusBy(int(author), 5, "from outside"))
	ada.Lists("/me/home")
	ada.Want(http.StatusNotFound, "GET /statuses/5", "")
}

func TestAFullRedisStillAnswersAndDeletes(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	bob.Follow(ada)
	id := ada.Post("#kept")
	node.Redis.Do("CONFIG", "SET", "maxmemory", "1")
	ada.Refused(ada.Call("POST /statuses", `{"text":"more"}`), 503, "storage_full")
	wantFields(t, bob.Get("/statuses/"+id), "view_count", "0")
	wantFields(t, bob.Get("/top/tags"), "data.0.tag", `"kept"`)
	ada.Erase(id)
	bob.Unfollow(ada)
	ada.Want(204, "DELETE /me", "")
	node.Settle()
}
