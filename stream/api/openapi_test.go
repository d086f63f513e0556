package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/routers"
	"github.com/tidwall/gjson"

	"firehose/auth"
	"firehose/storage/redistest"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func TestOpenAPINamesEveryRouteAndNoOther(t *testing.T) {
	var served, documented []string
	for _, route := range api.Routes() {
		// HEAD only ever repeats a GET, and the console's files are no interface.
		if route.Method != http.MethodHead && !strings.HasPrefix(route.Path, "/console/") {
			served = append(served, route.Method+" "+route.Path)
		}
	}
	for _, route := range operations(loadDocument(t, apitest.Start(t).Caller)) {
		name := route.Method + " " + pathParameter.ReplaceAllString(route.Path, ":$1")
		if documented = append(documented, name); !slices.Contains(served, name) {
			t.Errorf("%s is documented and not served", name)
		}
	}
	for _, name := range served {
		if !slices.Contains(documented, name) {
			t.Errorf("%s is served, and missing from the openapi folder", name)
		}
	}
}

func TestOpenAPISaysWhichRoutesNeedAToken(t *testing.T) {
	stranger, contract := underContract(t, apitest.Start(t).As(""))
	for _, route := range operations(contract.document) {
		want := http.StatusUnauthorized
		if security := route.Operation.Security; security != nil && len(*security) == 0 {
			want = http.StatusOK
		}
		if reply := stranger.Do(route.Method, pathParameter.ReplaceAllString(route.Path, "1"), ""); reply.Status != want {
			t.Errorf("%s %s answered %d, want %d", route.Method, route.Path, reply.Status, want)
		}
	}
}

func TestOpenAPIDescribesRealReplies(t *testing.T) {
	node := apitest.Start(t)
	caller, contract := underContract(t, node.With(auth.Spec{Scopes: []string{"firehose", "publish", "admin", "social"}}))
	tour := tour{t, caller}
	tour.social(node)
	tour.ingestAndRules()
	tour.admin(node)
	for _, route := range operations(contract.document) {
		if route.Operation.Responses.Status(http.StatusNoContent) != nil && route.Method != http.MethodDelete {
			tour.stream(route)
		}
	}
	for _, route := range operations(contract.document) {
		for status := range route.Operation.Responses.Map() {
			if exchange := route.Method + " " + route.Path + " " + status; status != "default" && !contract.answered[exchange] {
				t.Errorf("the tour never saw %s", exchange)
			}
		}
	}
}

// tour draws every documented reply from a server.
type tour struct {
	t *testing.T
	apitest.Caller
}

var asJSON = []string{"Content-Type", "application/json"}

// want makes a request such as "GET /healthz", which must be answered with a status.
func (r tour) want(status int, request, body string, headers ...string) gjson.Result {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	reply := r.Do(method, path, body, headers...)
	if reply.Status != status {
		r.t.Fatalf("%s answered %d, want %d: %.500s", request, reply.Status, status, reply.Body)
	}
	return gjson.Parse(reply.Body)
}

func (r tour) ingestAndRules() {
	const rules = " /2/tweets/search/stream/rules"
	r.want(201, "POST"+rules, `{"add":[{"value":"cat","tag":"pets"},{"value":"dog"},{"value":"bird"},{"value":"(cat"}]}`, asJSON...)
	r.want(201, "POST"+rules+"?dry_run=true", `{"add":[{"value":"cat"}]}`, asJSON...)
	r.want(200, "POST"+rules, `{"delete":{"values":["bird","fish"]}}`, asJSON...)
	r.want(200, "GET"+rules+"?max_results=1", "")

	r.Ingest(apitest.Status(1, "cat"), apitest.Status(2, "dog"), `{"text":"cat","user":{"id_str":"9"}}`, apitest.Delete(2),
		`{"user_protect":{"id_str":"20"}}`, `{"scrub_geo":{"user_id_str":"21","up_to_status_id_str":"5"}}`,
		`{"status_withheld":{"id_str":"30","user_id_str":"22","withheld_in_countries":["DE"]}}`, `{"user_withheld":{"id_str":"23"}}`)
	r.want(422, "POST /v1/ingest", "{")
	r.want(200, "POST /v1/explain", `{"rule":"(cat OR dog) -bird","status":{"text":"#cat"}}`, asJSON...)
	r.want(200, "POST /v1/explain", `{"track":"cat"}`, asJSON...)
	r.want(406, "POST /v1/explain", `{"rule":"(cat"}`, asJSON...)
}

func (r tour) admin(node *apitest.Node) {
	for _, path := range []string{"/", "/openapi.json", "/healthz", "/readyz", "/metrics"} {
		r.want(200, "GET "+path, "")
	}
	r.want(201, "POST /v1/tokens", `{"name":"partner","scopes":["sample","user"],"user":"1","ttl":"1h","max_rate":5}`, asJSON...)
	r.want(200, "GET /v1/tokens", "")
	r.want(204, "DELETE /v1/tokens/partner", "")
	node.Open("/1.1/statuses/firehose.json")
	r.want(204, "DELETE /v1/connections/"+r.want(200, "GET /v1/connections", "").Get("data.0.id").Str, "")
}

// stream reads the whole log through a route, in both forms, and then tries the example of each parameter.
func (r tour) stream(route *routers.Route) {
	request := route.Method + " " + route.Path + "?live=false&percent=100"
	if strings.Contains(route.Path, "filter") {
		request += "&track=cat,dog"
	}
	r.want(200, request+"&cursor=oldest&checkpoints=true", "")
	r.want(200, request+"&cursor=oldest", "", apitest.SSE...)
	r.want(204, request, "", append([]string{"Last-Event-ID", r.Ingest().Cursor}, apitest.SSE...)...)
	if route.Method != http.MethodGet {
		return
	}
	for _, parameter := range slices.Concat(route.PathItem.Parameters, route.Operation.Parameters) {
		if parameter.Value.In != "query" {
			continue
		}
		// These are what the others need in order to take effect.
		query := url.Values{"live": {"false"}, "percent": {"50"}, "hot_percent": {"60"}, "partition": {"1"}, "partitions": {"2"}}
		name := parameter.Value.Name
		if strings.Contains(route.Path, "filter") && name != "rules" {
			query.Set("locations", "0,0,1,1")
		}
		query.Set(name, fmt.Sprint(parameter.Value.Example))
		reply := r.Do(http.MethodGet, route.Path+"?"+query.Encode(), "")
		if ignored := reply.Header.Get("Firehose-Ignored"); reply.Status != http.StatusOK || ignored != "" {
			r.t.Errorf("%s with %s answered %d and ignored %q: %.300s", route.Path, name, reply.Status, ignored, reply.Body)
		}
	}
}

func (r tour) social(node *apitest.Node) {
	signUp := func(profile string) string {
		return r.want(201, "POST /v1/users", profile, asJSON...).Get("id_str").Str
	}
	ann, bob := signUp(`{"screen_name":"ann","name":"Ann","company":"Acme"}`), signUp(`{"screen_name":"bob"}`)
	cy, shy := signUp(`{"screen_name":"cy"}`), signUp(`{"screen_name":"shy","protected":true}`)
	as := func(user string, status int, request, body string) string {
		r.t.Helper()
		return r.want(status, strings.Replace(request, " ", " /v1", 1), body, append([]string{"Firehose-User", user}, asJSON...)...).Get("id_str").Str
	}
	for _, follow := range [][2]string{{ann, bob}, {bob, ann}, {bob, cy}, {cy, bob}} {
		as(follow[0], 200, "PUT /me/following/"+follow[1], "")
	}
	as(ann, 202, "PUT /me/following/"+shy, "")
	as(bob, 202, "PUT /me/following/"+shy, "")
	as(ann, 200, "PATCH /me", `{"description":"hello"}`)
	first := as(ann, 201, "POST /statuses",
		`{"text":"cat #pets $CAT @bob https://example.com","title":"t","lang":"en","tags":["more"],"coordinates":{"type":"Point","coordinates":[2,48]}}`)
	reply := as(bob, 201, "POST /statuses", fmt.Sprintf(`{"text":"dog","in_reply_to_status_id_str":%q,"quoted_status_id_str":%[1]q}`, first))
	as(bob, 200, "PUT /me/reposts/"+first, "")
	as(ann, 200, "PUT /me/favorites/"+reply, "")
	as(ann, 201, "POST /me/messages/"+bob, `{"text":"psst"}`)
	for _, path := range []string{"/me", "/users/" + bob, "/users/by/bob", "/users/" + bob + "/relationship", "/statuses/" + reply} {
		as(ann, 200, "GET "+path, "")
	}

	// An empty list would leave the schema of its items untried.
	lists := func(user string, paths ...string) {
		for _, path := range paths {
			redistest.Eventually(r.t, path+" lists something", func() bool {
				return r.want(200, "GET /v1"+path+"?limit=1", "", "Firehose-User", user).Get("data.0").Exists()
			})
		}
	}
	lists(shy, "/me/requests")
	lists(ann, "/users/"+bob+"/followers", "/users/"+bob+"/following", "/users/"+cy+"/common", "/me/suggestions",
		"/statuses/"+first+"/replies", "/statuses/"+first+"/reposts", "/me/favorites", "/me/home", "/users/"+bob+"/statuses",
		"/me/messages/"+bob, "/me/messages", "/top/users", "/top/statuses", "/top/tags")

	as(shy, 200, "PUT /me/requests/"+ann, "")
	as(shy, 200, "DELETE /me/requests/"+bob, "")
	as(shy, 200, "DELETE /me/followers/"+ann, "")
	as(cy, 200, "DELETE /me/following/"+bob, "")
	as(ann, 204, "DELETE /me/favorites/"+reply, "")
	as(bob, 204, "DELETE /me/reposts/"+first, "")
	gone := as(cy, 201, "POST /statuses", `{"text":"oops"}`)
	as(cy, 204, "DELETE /statuses/"+gone, "")
	as(ann, 410, "GET /statuses/"+gone, "")
	as(cy, 204, "DELETE /me", "")
	node.Settle() // So that the log's head stands still from here on.
}
