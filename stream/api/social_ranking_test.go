package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

func wantTags(t *testing.T, viewer apitest.Person, want string) {
	t.Helper()
	var got []string
	for _, item := range viewer.List("/top/tags", 2) {
		got = append(got, item.Get("tag").Str+"="+item.Get("count").Raw)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the ranking is %v, want %s", got, want)
	}
}

func TestUsersRankByFollowersAndStatusesByViews(t *testing.T) {
	_, ada, bob, cy := startSocial(t)
	ada.Follow(bob, cy)
	cy.Follow(bob)
	ada.Lists("/top/users", bob.ID, cy.ID, ada.ID)
	ids := []string{ada.Post("a"), ada.Post("b"), ada.Post("c"), ada.Post("unseen")}
	for _, i := range []int{1, 1, 1, 0, 0, 2} {
		bob.Get("/statuses/" + ids[i])
	}
	cy.Lists("/top/statuses", ids[1], ids[0], ids[2])
	wantFields(t, cy.Get("/top/statuses"), "data.#.view_count", "[3,2,1]")
	ada.Erase(ids[1])
	cy.Lists("/top/statuses", ids[0], ids[2])
}

func TestTagsCountEachStatusOnceOnEveryNodeAndTakeRemovalsBack(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	elsewhere := apitest.Person{Caller: socialApp(apitest.StartOn(t, node.Redis))}
	first := apitest.Status(1, "#Go #go #redis")
	node.Ingest(first, apitest.StatusBy(8, 2, "＃ＧＯ 今日は#東京"), apitest.Embed(apitest.Status(3, "RT #go"), "retweeted_status", first),
		`{"text":"unmarked","user":{"id_str":"9"},"entities":{"hashtags":[{"text":"Redis"}]}}`)
	ada.Post("#go #hers")
	for _, viewer := range []apitest.Person{bob, elsewhere} {
		wantTags(t, viewer, "go=3 redis=2 hers=1 東京=1")
	}
	node.Ingest(apitest.Delete(1), `{"user_delete":{"id_str":"8"}}`)
	node.Ingest(apitest.StatusBy(8, 4, "#back"))
	ada.Protect(true)
	ada.Post("#hidden")
	for _, viewer := range []apitest.Person{bob, elsewhere, {Caller: socialApp(apitest.StartOn(t, node.Redis))}} {
		wantTags(t, viewer, "back=1 redis=1")
	}
	time.Sleep(5 * time.Millisecond)
	wantFields(t, bob.Get("/top/tags?window=1ms"), "data", "[]")
}

func TestTagsKeepWithinTheirBytesByForgettingTheOldest(t *testing.T) {
	node, ada, _, _ := startSocial(t, func(o *api.Options) { o.Social.TagBytes = 1000 })
	for i := range 30 {
		node.Ingest(apitest.Status(1+i, fmt.Sprintf("#all #tag%02d", i)))
		ada.Get("/top/tags")
	}
	tags := ada.Get("/top/tags?limit=100")
	if count := tags.Get("data.0.count").Int(); count < 5 || count > 15 || strings.Contains(tags.Raw, "tag00") || !strings.Contains(tags.Raw, "tag29") {
		t.Errorf("want about the last ten statuses in %s", tags.Raw)
	}
}
