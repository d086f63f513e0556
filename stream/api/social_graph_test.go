package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"firehose/stream/api/apitest"
)

func TestCommonFollowsAndSuggestionsAreSetArithmetic(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var edges []string
	for range 300 {
		edges = append(edges, fmt.Sprint(random.IntN(30)), fmt.Sprint(random.IntN(1+random.IntN(60))))
	}
	checkGraph(t, edges)
}

func TestCommonFollowsAndSuggestionsOfARealGraph(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("FIREHOSE_TEST_DATA")
	if dir == "" {
		t.Skip("FIREHOSE_TEST_DATA does not name a folder with follow-graph.tsv")
	}
	edges, err := os.ReadFile(filepath.Join(dir, "follow-graph.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	checkGraph(t, strings.Fields(string(edges)))
}

// checkGraph loads edges, follower and followed in turn, and checks those who follow the most and some others.
func checkGraph(t *testing.T, edges []string) {
	app := socialApp(apitest.Start(t))
	people := make(map[string]apitest.Person)
	follows := make(map[string]map[string]bool)
	for _, name := range edges {
		if people[name].ID == "" {
			people[name] = app.SignUp("u" + name)
			follows[people[name].ID] = make(map[string]bool)
		}
	}
	for edge := range slices.Chunk(edges, 2) {
		if from, to := people[edge[0]], people[edge[1]]; from.ID != to.ID {
			from.Follow(to)
			follows[from.ID][to.ID] = true
		}
	}
	ids := slices.Sorted(maps.Keys(follows))
	slices.SortStableFunc(ids, func(a, b string) int { return len(follows[b]) - len(follows[a]) })
	for _, rank := range []int{0, 1, 2, len(ids) / 10, len(ids) / 3, len(ids) - 2} {
		me, other := apitest.Person{Caller: app, ID: ids[rank]}, ids[rank+1]
		var common []string
		shared := make(map[string]int64)
		for friend := range follows[me.ID] {
			if follows[other][friend] {
				common = append(common, friend)
			}
			for theirs := range follows[friend] {
				if theirs != me.ID && !follows[me.ID][theirs] {
					shared[theirs]++
				}
			}
		}
		wantSet(t, me.IDs("/users/"+other+"/common", 4), common)
		suggestions := me.List("/me/suggestions", 2+len(shared)/3)
		for i, item := range suggestions {
			count := item.Get("shared_count").Int()
			if count != shared[item.Get("id_str").Str] || i > 0 && count > suggestions[i-1].Get("shared_count").Int() {
				t.Fatalf("suggestion %d is %s, and has %d shared", i, item.Raw, shared[item.Get("id_str").Str])
			}
			delete(shared, item.Get("id_str").Str)
		}
		if len(shared) > 0 {
			t.Errorf("%d friends of friends are not suggested", len(shared))
		}
	}
}
