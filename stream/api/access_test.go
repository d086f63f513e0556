package api_test

import (
	"cmp"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"firehose/auth"
	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func TestEachRouteNeedsItsScope(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	callers := make(map[string]apitest.Caller)
	for _, scope := range []string{"sample", "filter", "firehose", "publish", "admin"} {
		callers[scope] = node.With(auth.Spec{Scopes: []string{scope}, MaxPercent: 10})
	}
	for route, allowed := range map[string]string{
		"GET " + firehosePath + "?":                   "firehose",
		"GET " + samplePath + "?percent=10":           "sample firehose",
		"GET " + samplePath + "?hot_percent=10":       "sample firehose",
		"GET " + samplePath + "?percent=10.1":         "firehose",
		"GET " + samplePath + "?hot_percent=11":       "firehose",
		"GET " + samplePath + "?seed=1":               "firehose",
		"GET " + samplePath + "?sample_by=author":     "firehose",
		"GET " + filterPath + "?track=a&percent=50":   "filter firehose",
		"GET " + deletesPath + "?":                    "sample filter firehose",
		"GET /2/tweets/firehose/stream?":              "firehose",
		"GET /2/tweets/sample/stream?":                "sample firehose",
		"GET /2/tweets/sample10/stream?":              "sample firehose",
		"GET /2/tweets/search/stream?":                "filter firehose",
		"GET /2/tweets/compliance/stream?partition=4": "sample filter firehose",
		"GET /2/tweets/search/stream/rules?":          "filter firehose",
		"POST /2/tweets/search/stream/rules?":         "filter firehose",
		"POST /v1/explain?":                           "filter firehose",
		"POST /v1/ingest?":                            "publish",
		"GET /metrics?":                               "admin",
		"GET /v1/tokens?":                             "admin",
		"POST /v1/tokens?":                            "admin",
		"DELETE /v1/tokens/none?":                     "admin",
		"GET /v1/connections?":                        "admin",
		"DELETE /v1/connections/none?":                "admin",
	} {
		method, path, _ := strings.Cut(route+"&live=false", " ")
		node.Refused(node.As("").Do(method, path, ""), http.StatusUnauthorized, "token_missing")
		for scope, caller := range callers {
			reply := caller.Do(method, path, "")
			if refused := reply.Status == http.StatusForbidden; refused == strings.Contains(allowed, scope) || reply.Status >= 500 {
				t.Errorf("%s with %s: %d %.200s", route, scope, reply.Status, reply.Body)
			}
		}
	}
}

func TestWhereATokenMayStand(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	stranger, path := node.As(""), firehosePath+"?live=false"
	stranger.Open(path + "&access_token=" + node.Token).ExpectRest("disconnect 9")
	stranger.Open(path, "Authorization", `OAuth oauth_consumer_key="x", oauth_token="`+node.Token+`", oauth_signature="y"`).ExpectRest("disconnect 9")
	stranger.Open(path, "Authorization", "bearer "+node.Token).ExpectRest("disconnect 9")
	node.Refused(stranger.Do(http.MethodGet, "/v1/tokens?access_token="+node.Token, ""), http.StatusUnauthorized, "token_missing")
	refusal := stranger.Do(http.MethodGet, filterPath+"?x=%&access_token="+node.Token, "")

	signature := node.Token[strings.LastIndexByte(node.Token, '.')+1:]
	if strings.Contains(node.Logs()+refusal.Body+node.Do(http.MethodGet, "/metrics", "").Body, signature) {
		t.Error("the token is in a log line, a refusal or a metric")
	}
}

func TestOnlyAnIssuedTokenIsBelieved(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("k", 32)
	node := apitest.Start(t, func(o *api.Options) { o.JWTSecret = secret })
	resigned := func(method jwt.SigningMethod, key any, change func(jwt.MapClaims)) apitest.Reply {
		claims := jwt.MapClaims{}
		if _, _, err := jwt.NewParser().ParseUnverified(node.With(auth.Spec{Scopes: []string{"sample"}}).Token, claims); err != nil {
			t.Fatal(err)
		}
		change(claims)
		signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return node.As(signed).Do(http.MethodGet, firehosePath, "")
	}
	same := func(jwt.MapClaims) {}
	node.Refused(resigned(jwt.SigningMethodHS256, []byte(secret), func(c jwt.MapClaims) { c["scope"] = "firehose" }), 403, "scope_missing")
	node.Refused(resigned(jwt.SigningMethodHS256, []byte(secret), func(c jwt.MapClaims) { delete(c, "exp") }), 401, "token_invalid")
	node.Refused(resigned(jwt.SigningMethodHS256, []byte(secret), func(c jwt.MapClaims) { c["exp"] = 1 }), 401, "token_expired")
	node.Refused(resigned(jwt.SigningMethodHS256, []byte(secret), func(c jwt.MapClaims) { c["jti"] = "other" }), 401, "token_revoked")
	node.Refused(resigned(jwt.SigningMethodHS256, []byte("another key"), same), 401, "token_invalid")
	node.Refused(resigned(jwt.SigningMethodHS512, []byte(secret), same), 401, "token_invalid")
	node.Refused(resigned(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, same), 401, "token_invalid")
}

func TestRevokingEndsStreamsOnEveryNode(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	other := apitest.StartOn(t, node.Redis, apitest.TLS)
	const spec = `{"name":"partner@acme.example","scope":"firehose,publish","ttl":"1h"}`
	created := node.Do(http.MethodPost, "/v1/tokens", spec)
	token := gjson.Get(created.Body, "token").Str
	node.Refused(node.Do(http.MethodPost, "/v1/tokens", spec), http.StatusConflict, "name_taken")
	if listing := node.Do(http.MethodGet, "/v1/tokens", "").Body; strings.Contains(listing, token) ||
		gjson.Get(listing, `data.#(name=="partner@acme.example").max_connections`).Int() != 100 {
		t.Error(listing)
	}
	readers := []*apitest.Reader{node.As(token).Open(firehosePath), other.As(token).Open(firehosePath)}
	bystander := other.Open(firehosePath)

	if reply := node.Do(http.MethodDelete, "/v1/tokens/partner%40acme.example", ""); reply.Status != http.StatusNoContent {
		t.Fatalf("%+v", reply)
	}
	node.Refused(other.As(token).Do(http.MethodPost, "/v1/ingest", ""), http.StatusUnauthorized, "token_revoked")
	// The name is free again, and revives nothing.
	node.Do(http.MethodPost, "/v1/tokens", spec)
	node.Refused(node.As(token).Do(http.MethodGet, firehosePath, ""), http.StatusUnauthorized, "token_revoked")
	for _, reader := range readers {
		reader.ExpectRest("disconnect 6")
	}
	node.Ingest(apitest.Status(1, "hi"))
	bystander.Expect("1")

	for body, cause := range map[string]string{
		`{"name":"a b","scope":"admin"}`: "name", `{"name":"a"}`: "scope", `{"name":"a","scopes":["root"]}`: "root",
		`{"name":"a","scope":"admin","ttl":"0s"}`: "ttl", `{"name":"a","scope":"admin","max_conections":1}`: "max_conections",
	} {
		wantContains(t, node.Refused(node.Do(http.MethodPost, "/v1/tokens", body), http.StatusBadRequest, "bad_request"), cause)
	}
}

func TestExpiryEndsAStream(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	// On a slow machine a token may expire before its stream opens.
	for ttl := time.Second; ; ttl *= 2 {
		caller := node.With(auth.Spec{Scopes: []string{"firehose"}, TTL: ttl})
		if reader, err := caller.TryOpen(firehosePath); err == nil {
			wantContains(t, reader.ExpectRest("disconnect 6")[0].JSON, "expired")
			node.Refused(caller.Do(http.MethodGet, firehosePath, ""), http.StatusUnauthorized, "token_expired")
			return
		} else if ttl > redistest.Patience {
			t.Fatal(err)
		}
	}
}

func TestTheConnectionCapCountsAcrossNodes(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	other := apitest.StartOn(t, node.Redis)
	here := node.With(auth.Spec{Name: "capped", Scopes: []string{"firehose"}, MaxConnections: 2})
	there := other.As(here.Token)
	oldest, second := here.Open(firehosePath), there.Open(firehosePath)

	reply := there.Do(http.MethodGet, firehosePath, "")
	wantContains(t, node.Refused(reply, http.StatusTooManyRequests, "too_many_connections"), "replace=true")
	if reply.Header.Get("Retry-After") == "" || reply.Header.Get("X-Rate-Limit-Reset") == "" {
		t.Error(reply.Header)
	}
	third := there.Open(firehosePath + "?replace=true")
	oldest.ExpectRest("disconnect 7")

	second.Close()
	var listing string
	redistest.Eventually(t, "the closed connection has left the list", func() bool {
		listing = node.Do(http.MethodGet, "/v1/connections", "").Body
		return gjson.Get(listing, "data.#.token").Raw == `["capped"]`
	})
	here.Open(firehosePath)
	node.Do(http.MethodDelete, "/v1/connections/"+gjson.Get(listing, "data.0.id").Str, "")
	third.ExpectRest("disconnect 7")
}

func TestADeadNodesSlotsAreFreed(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	caller := node.With(auth.Spec{Name: "capped", Scopes: []string{"firehose"}, MaxConnections: 1})
	id := node.Redis.Client.HGet(t.Context(), "firehose:{0}:tokens:ids", "capped").Val()
	node.Redis.Do("ZADD", "firehose:{0}:connections:token:"+id, 1, "dead-1")
	node.Redis.Do("HSET", "firehose:{0}:node:dead:connections", "dead-1", id)
	node.Refused(caller.Do(http.MethodGet, firehosePath, ""), http.StatusTooManyRequests, "too_many_connections")
	node.Redis.Do("ZADD", "firehose:{0}:nodes", 1, "dead")
	redistest.Eventually(t, "the slot is free", func() bool { return caller.Do(http.MethodGet, firehosePath+"?live=false", "").Status == http.StatusOK })
}

func TestTheRateCapPacesAndDropsNothing(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	reader := node.With(auth.Spec{Scopes: []string{"firehose"}, MaxRate: 200}).Open(firehosePath)
	lines, labels := statuses(1, 241, 0)
	start := time.Now()
	node.Ingest(lines...)
	reader.Expect(labels...)
	// A lower bound, which a slow machine cannot break: 41 may go at once, and 200 take a second.
	if took := time.Since(start); took < time.Second {
		t.Errorf("241 statuses at 200 a second took %v", took)
	}
}

func TestStreamsThatOpenTogetherEachGetTheirOwnVerdict(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	const tries = 20
	caps := []int{1, 7, 0}
	opened := make([]atomic.Int64, len(caps))
	var callers []apitest.Caller
	for _, limit := range caps {
		callers = append(callers, node.With(auth.Spec{Scopes: []string{"firehose"}, MaxConnections: limit}))
	}
	var crowd sync.WaitGroup
	for i := range tries * len(caps) {
		crowd.Go(func() {
			if reader, err := callers[i%len(caps)].TryOpen(firehosePath); err == nil {
				opened[i%len(caps)].Add(1)
				t.Cleanup(reader.Close)
			} else if !strings.Contains(err.Error(), "connection cap") {
				t.Error(err)
			}
		})
	}
	crowd.Wait()
	for i, limit := range caps {
		if got := opened[i].Load(); got != int64(cmp.Or(limit, tries)) {
			t.Errorf("a token with a cap of %d has %d streams", limit, got)
		}
	}
}
