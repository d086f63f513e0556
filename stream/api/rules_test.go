package api_test

import (
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"firehose/auth"
	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

const (
	rulesPath  = "/2/tweets/search/stream/rules"
	searchPath = "/2/tweets/search/stream"
)

// editRules sends a change, and checks its status and summary.
func editRules(caller apitest.Caller, query, body string, status int, summary string) gjson.Result {
	caller.T.Helper()
	reply := caller.Do(http.MethodPost, rulesPath+query, body)
	if reply.Status != status || gjson.Get(reply.Body, "meta.summary").Raw != summary {
		caller.T.Fatalf("got %d %.500s, want %d with %s", reply.Status, reply.Body, status, summary)
	}
	return gjson.Parse(reply.Body)
}

func created(n, not int) string {
	return fmt.Sprintf(`{"created":%d,"not_created":%d,"valid":%[1]d,"invalid":%[2]d}`, n, not)
}

func deleted(n, not int) string { return fmt.Sprintf(`{"deleted":%d,"not_deleted":%d}`, n, not) }

func listRules(caller apitest.Caller, query, path string) string {
	caller.T.Helper()
	return gjson.Get(caller.Do(http.MethodGet, rulesPath+query, "").Body, path).String()
}

func TestRulesAreStoredAsXsClientsExpect(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, func(o *api.Options) { o.Limits.Rules = 6 })
	partner := node.With(auth.Spec{Name: "partner", Scopes: []string{"filter"}})
	refusal := partner.Do(http.MethodGet, searchPath, "")
	node.Refused(refusal, http.StatusConflict, "no_rules")
	wantContains(t, refusal.Body, `"title":"ConnectionException"`, `"connection_issue":"RuleConfigurationIssue"`)

	body := `{"add":[{"value":"cat","tag":"pets"},{"value":"dog"},{"value":"cat"},{"value":"a (b"},{"value":"-cat"}]}`
	editRules(partner, "?dry_run=True", body, http.StatusCreated, created(2, 3))
	if got := listRules(partner, "", "meta.result_count"); got != "0" {
		t.Fatalf("a dry run stored %s rules", got)
	}
	added := editRules(partner, "", body, http.StatusCreated, created(2, 3))
	cat, dog := added.Get("data.0.id").Str, added.Get("data.1.id").Str
	if got := added.Get(`[errors.#.title,errors.0.position,errors.2.id]`).Raw; got != `[["UnprocessableEntity","UnprocessableEntity","DuplicateRule"],3,"`+cat+`"]` {
		t.Error(added.Raw)
	}
	wantContains(t, node.Refused(partner.Do(http.MethodPost, rulesPath, `{"add":[{"value":"a"},{"value":"b"},{"value":"c"},{"value":"d"},{"value":"e"}]}`),
		http.StatusRequestEntityTooLarge, "too_large"), "limit of 6")
	for _, bad := range []string{"", "[]", `{"add":"cat"}`, `{"ad":[]}`, `{"add":[`} {
		node.Refused(partner.Do(http.MethodPost, rulesPath, bad), http.StatusBadRequest, "bad_request")
	}

	// Rules belong to the name, and to no other.
	node.Do(http.MethodDelete, "/v1/tokens/partner", "")
	partner = node.With(auth.Spec{Name: "partner", Scopes: []string{"filter"}})
	next := listRules(partner, "?max_results=1", "meta.next_token")
	for query, want := range map[string]string{"": `["cat","dog"]`, "?max_results=1": `["cat"]`, "?pagination_token=" + next: `["dog"]`, "?ids=1," + dog: `["dog"]`} {
		if got := listRules(partner, query, "data.#.value"); got != want {
			t.Errorf("%s lists %s, want %s", query, got, want)
		}
	}
	editRules(node.Caller, "", `{"delete":{"ids":["`+cat+`"]}}`, http.StatusOK, deleted(0, 1))
	editRules(partner, "", `{"delete":{"ids":[`+cat+`],"values":["cat","bird"]}}`, http.StatusOK, deleted(1, 1))
	editRules(partner, "?delete_all=true", "", http.StatusOK, deleted(1, 0))
	if got := listRules(partner, "", "meta.result_count"); got != "0" {
		t.Errorf("%s rules are left", got)
	}
}

func TestAChangeReachesOpenStreamsAtItsCursor(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	other := apitest.StartOn(t, node.Redis).As(node.Token)
	editRules(node.Caller, "", `{"add":[{"value":"cat","tag":"a \"pet\""},{"value":"cat OR café"}]}`, http.StatusCreated, created(2, 0))
	readers := []*apitest.Reader{node.Open(searchPath), other.Open(searchPath, apitest.SSE...), other.Open(filterPath + "?rules=stored&track=")}
	folding := other.Open(searchPath + "?fold_accents=true&language=fr")

	node.Ingest(apitest.Embed(apitest.Status(1, "cat"), "matching_rules", `[{"tag":"from an archive"}]`), apitest.Status(2, "dog"))
	change := editRules(other, "", `{"add":[{"value":"dog"}],"delete":{"values":["cat"]}}`, http.StatusCreated,
		strings.Replace(created(1, 0)+deleted(1, 0), "}{", ",", 1))
	node.Ingest(apitest.Status(3, "dog"), apitest.Status(4, "cat"), apitest.Embed(apitest.Status(5, "cafe"), "lang", `"fr"`), apitest.Delete(3))
	for _, reader := range readers {
		got := reader.Expect("1", "3", "4", "-3")
		if tags := got[0].Get("matching_rules.#.tag").Raw + got[2].Get("matching_rules.#.tag").Raw; tags != `["a \"pet\"",""][""]` ||
			got[1].Get("matching_rules.0.id").Str != change.Get("data.0.id").Str || strings.Contains(got[0].JSON, "archive") {
			t.Errorf("%v", got)
		}
	}
	folding.Expect("5")
	// A replay uses the rules as they are now.
	wantLabels(t, other.Replay(searchPath), "1", "2", "4", "-3")
	other.Open(searchPath+"?cursor="+change.Get("meta.cursor").Str).Expect("4", "-3")
	node.Refused(node.Do(http.MethodGet, filterPath+"?rules=stored&track=a", ""), http.StatusNotAcceptable, "bad_filter")
}

func TestStreamsThatOpenDuringChangesSeeThemAll(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	other := apitest.StartOn(t, node.Redis).As(node.Token)
	var bulk []string
	for i := range 2500 {
		bulk = append(bulk, fmt.Sprintf(`{"value":"bulk%d"}`, i))
	}
	editRules(node.Caller, "", `{"add":[`+strings.Join(bulk, ",")+`]}`, http.StatusCreated, created(len(bulk), 0))
	const editors, each = 4, 10
	var editing sync.WaitGroup
	for editor := range editors {
		editing.Go(func() {
			for i := editor * each; i < (editor+1)*each; i++ {
				editRules(node.Caller, "", fmt.Sprintf(`{"add":[{"value":"new%d"}]}`, i), http.StatusCreated, created(1, 0))
				editRules(other, "", fmt.Sprintf(`{"delete":{"values":["bulk%d"]}}`, i*50), http.StatusOK, deleted(1, 0))
			}
		})
	}
	readers := []*apitest.Reader{other.Open(searchPath), node.Open(searchPath), other.Open(searchPath + "?fold_accents=true")}
	editing.Wait()

	var lines, want []string
	for i := range editors * each {
		lines = append(lines, apitest.Status(1000+i, fmt.Sprint("bulk", i*50)), apitest.Status(i+1, fmt.Sprint("new", i)))
		want = append(want, fmt.Sprint(i+1))
	}
	node.Ingest(append(lines, apitest.Status(9999, "bulk2499"))...)
	for _, reader := range readers {
		reader.Expect(append(want, "9999")...)
	}
}

func TestAWideRuleDoesNotOutliveItsScope(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	editRules(node.With(auth.Spec{Name: "partner", Scopes: []string{"firehose"}}), "", `{"add":[{"value":"-cat"}]}`, http.StatusCreated, created(1, 0))
	node.Do(http.MethodDelete, "/v1/tokens/partner", "")
	lesser := node.With(auth.Spec{Name: "partner", Scopes: []string{"filter"}})
	wantContains(t, node.Refused(lesser.Do(http.MethodGet, searchPath, ""), http.StatusNotAcceptable, "bad_filter"), "stored rule")
}

func TestV2Streams(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	node.Ingest(apitest.Status(1, "hi"), apitest.Delete(2), `{"user_protect":{"id":8}}`)
	got := node.Open("/2/tweets/firehose/stream?count=-3&expansions=author_id").ExpectRest("1", "-2", "user_protect", "disconnect 9")
	if got[0].Get("includes.users.0.id").Str != "7" || got[1].Get("data").Exists() || got[3].Get("errors.0.title").Str != "operational-disconnect" {
		t.Error(got)
	}
	compliance := node.Replay("/2/tweets/compliance/stream")
	if len(compliance) != 2 || compliance[0].Get("data.delete.tweet").Raw != `{"id":"2","author_id":"7"}` || compliance[1].Get("data.user_protect.user.id").Str != "8" {
		t.Error(compliance)
	}

	lines, _ := statuses(10, 1000, 0)
	node.Ingest(lines...)
	for v2, v1 := range map[string]string{
		"sample/stream?":              samplePath + "?",
		"sample10/stream?partition=2": samplePath + "?percent=10&partition=2&partitions=2",
		"firehose/stream?partition=3": firehosePath + "?partition=3&partitions=20",
	} {
		wantLabels(t, node.Replay("/2/tweets/"+v2), apitest.Labels(node.Replay(v1))...)
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t)
	explain := func(body string) string { return node.Do(http.MethodPost, "/v1/explain", body).Body }
	wantContains(t, explain("{\"rule\":\"cat -dog\",\n\"status\":{\n\"text\":\"a cat and a dog\"}}"),
		`{"matched":false`, `{"condition":"cat","matched":true,"found_in":"text"}`, `{"condition":"-dog","matched":false`)
	wantContains(t, explain(`{"follow":[7,8],"fold_accents":true,"status":`+apitest.Status(1, "hi")+`}`), `{"matched":true`)
	node.Refused(node.Do(http.MethodPost, "/v1/explain", `{"rule":"cat","status":{"text":1}}`), http.StatusBadRequest, "bad_status")
	reply := node.Do(http.MethodPost, "/v1/explain", `{"rule":"cat (dog"}`)
	node.Refused(reply, http.StatusNotAcceptable, "bad_filter")
	wantContains(t, reply.Body, `"position":5`)

	wantContains(t, explain(`{"track":"cat"}`), `"matches_per_minute":0,`, `"examples":[]`)
	started, secret := time.Now(), apitest.Status(2, "secret cat")
	node.Ingest(apitest.Status(1, "cat"), secret, apitest.Embed(apitest.Status(3, "cat"), "quoted_status", secret), apitest.Status(4, "dog"), apitest.Delete(2))
	survey := explain(`{"track":"cat"}`)
	if got := gjson.Get(survey, "[matches,scanned,examples.#.id]").Raw; got != "[2,3,[1,3]]" || strings.Contains(survey, "secret") {
		t.Error(survey)
	}
	// The log is younger than the test, and its rate is that of its own life.
	rate, window := gjson.Get(survey, "matches_per_minute").Float(), gjson.Get(survey, "window_seconds").Float()
	if window < 1 || window > 1+time.Since(started).Seconds() || math.Abs(rate-2*60/window) > 0.01 {
		t.Error(survey)
	}
}

func TestALargeChangeIsAtomicAndTakesNobodysHistory(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, smallLog)
	editRules(node.Caller, "", `{"add":[{"value":"start"}]}`, http.StatusCreated, created(1, 0))
	reader := apitest.StartOn(t, node.Redis, smallLog).As(node.Token).Open(searchPath)
	start := node.Ingest(apitest.Status(1, "start")).Cursor
	reader.Expect("1")
	const size = 1000
	for round := 1; round <= 5; round++ {
		var rules []string
		for i := range size {
			rules = append(rules, fmt.Sprintf(`{"value":"r%dw%d","tag":"%s"}`, round, i, rand.Text()))
		}
		reply := node.Do(http.MethodPost, rulesPath+"?delete_all=true", `{"add":[`+strings.Join(rules, ",")+`]}`)
		node.Ingest(apitest.Status(10*round, fmt.Sprintf("start r%dw0", round-1)), apitest.Status(10*round+1, fmt.Sprintf("r%dw0 r%[1]dw%d", round, size-1)))
		if got := reader.Expect(fmt.Sprint(10*round + 1))[0]; got.Get("matching_rules.#").Int() != 2 {
			t.Errorf("%s after %.200s", got.JSON, reply.Body)
		}
	}
	node.Open(firehosePath + "?cursor=" + start).Expect("10")
}
