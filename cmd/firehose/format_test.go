package main

import (
	"net/http"
	"slices"
	"testing"

	"firehose/stream/api/apitest"
)

// testdata/format-1.jsonl is a backup of two shards with a little of everything,
// and these are what its clients held. Every release must open them as they are.
const (
	formatOneToken                                    = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJmaXJlaG9zZSIsInN1YiI6ImZpeHR1cmUiLCJleHAiOjQ5NTI0OTExNzIsImlhdCI6MTc5ODg5MTE3MSwianRpIjoiQkpDUVVVNzdBRVE2Uk9VU1Y0T1JEVkpRN1oiLCJzY29wZSI6ImZpcmVob3NlIHB1Ymxpc2ggc29jaWFsIn0.f8zC4M6NvFrEiIC62chvfchL4gXHSS4mmHwIL44D5pk"
	formatOneCursor                                   = "Aubak7KtNBLm2pOyrTQYjcw"
	formatOneAuthor, formatOneFollower, formatOnePost = "2139330747486437376", "2139330747486437377", "2139330747486437379"
)

func TestFormatOneKeepsOpening(t *testing.T) {
	const forEver = "2000000h"
	s := (&server{
		process: firehose(t), Caller: apitest.Caller{T: t, HTTP: new(http.Client), Token: formatOneToken},
		flags: []string{"--shards", "2", "--retention", forEver, "--delete-retention", forEver},
	}).restored("testdata/format-1.jsonl")

	labels := apitest.Labels(s.Replay(everything))
	if len(labels) != 41 || slices.Contains(labels, "1") || slices.Contains(labels, "2") || !slices.Contains(labels, formatOnePost) {
		t.Errorf("the log replays as %v", labels)
	}
	matched := s.Open("/2/tweets/search/stream?live=false&cursor="+formatOneCursor).ExpectRest("40", "disconnect 9")[0]
	if matched.Get("matching_rules.0.tag").Str != "pets" {
		t.Error(matched.JSON)
	}
	if receipt := s.Ingest(apitest.Status(1, "deleted"), apitest.Status(3, "logged")); receipt.Duplicates != 2 {
		t.Errorf("%+v", receipt)
	}

	follower := apitest.Person{Caller: s.Caller, ID: formatOneFollower}
	follower.Lists("/users/"+formatOneAuthor+"/followers", formatOneFollower)
	follower.Lists("/me/favorites", formatOnePost)
	if got := follower.Get("/me/home").Get("data.0.[text,user.screen_name]").Raw + follower.Get("/me/messages/"+formatOneAuthor).Get("data.0.text").Raw; got != `["posted for @bob","ada"]"a message"` {
		t.Error(got)
	}
}
