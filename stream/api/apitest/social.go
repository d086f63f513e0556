package apitest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"firehose/storage/redistest"
)

// Person is a user of the social API, spoken for by a token with the social scope.
type Person struct {
	Caller
	ID string
}

// SignUp creates a user. The caller's token needs the social scope.
func (c Caller) SignUp(name string) Person {
	c.T.Helper()
	person := Person{Caller: c}
	person.ID = person.Want(http.StatusCreated, "POST /users", fmt.Sprintf(`{"screen_name":%q}`, name)).Get("id_str").Str
	return person
}

// Call makes a request such as "GET /me/home". Without an ID it speaks for nobody.
func (p Person) Call(request, body string, headers ...string) Reply {
	p.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	return p.Do(method, "/v1"+path, body, append([]string{"Firehose-User", p.ID}, headers...)...)
}

// Want makes a request that must be answered with a status, and returns the reply.
func (p Person) Want(status int, request, body string, headers ...string) gjson.Result {
	p.T.Helper()
	reply := p.Call(request, body, headers...)
	if reply.Status != status {
		p.T.Fatalf("%s answered %d, want %d: %.500s", request, reply.Status, status, reply.Body)
	}
	return gjson.Parse(reply.Body)
}

// Get reads a path.
func (p Person) Get(path string) gjson.Result {
	p.T.Helper()
	return p.Want(http.StatusOK, "GET "+path, "")
}

// Put puts a path.
func (p Person) Put(path string) gjson.Result {
	p.T.Helper()
	return p.Want(http.StatusOK, "PUT "+path, "")
}

// Follow follows users who are not protected.
func (p Person) Follow(others ...Person) {
	p.T.Helper()
	for _, other := range others {
		p.Put("/me/following/" + other.ID)
	}
}

// Unfollow ends a follow.
func (p Person) Unfollow(other Person) {
	p.T.Helper()
	p.Want(http.StatusOK, "DELETE /me/following/"+other.ID, "")
}

// Post posts a text with more members, names and values in turn, and returns the status's id.
func (p Person) Post(text string, members ...string) string {
	p.T.Helper()
	object := map[string]string{"text": text}
	for pair := range slices.Chunk(members, 2) {
		object[pair[0]] = pair[1]
	}
	body, _ := json.Marshal(object)
	return p.Want(http.StatusCreated, "POST /statuses", string(body)).Get("id_str").Str
}

// Erase deletes a status.
func (p Person) Erase(id string) {
	p.T.Helper()
	p.Want(http.StatusNoContent, "DELETE /statuses/"+id, "")
}

// Protect sets whether the user is protected.
func (p Person) Protect(protected bool) {
	p.T.Helper()
	p.Want(http.StatusOK, "PATCH /me", fmt.Sprintf(`{"protected":%t}`, protected))
}

// List reads a list to its end in pages of a size, each of which but the last must be full.
func (p Person) List(path string, limit int) (items []gjson.Result) {
	p.T.Helper()
	for after := ""; ; {
		page := p.Get(fmt.Sprintf("%s?limit=%d&after=%s", path, limit, after))
		data, next := page.Get("data").Array(), page.Get("next").Str
		if !page.Get("data").IsArray() || next != "" && len(data) != limit || after != "" && len(data) == 0 {
			p.T.Fatalf("%s has a page of %d with a limit of %d: %.300s", path, len(data), limit, page.Raw)
		}
		if items, after = append(items, data...), next; next == "" {
			return items
		}
	}
}

// IDs is List for the items' ids.
func (p Person) IDs(path string, limit int) (ids []string) {
	p.T.Helper()
	for _, item := range p.List(path, limit) {
		ids = append(ids, item.Get("id_str").Str)
	}
	return ids
}

// Lists checks a list's ids.
func (p Person) Lists(path string, want ...string) {
	p.T.Helper()
	if got := p.IDs(path, 2+len(want)/3); !slices.Equal(got, want) {
		p.T.Fatalf("%s lists %v, want %v", path, got, want)
	}
}

// SocialKey returns the full name of one of the social core's keys.
func SocialKey(name string) string { return "firehose:{0}:social:" + name }

// Settle waits until no job is left.
func (n *Node) Settle() {
	n.T.Helper()
	redistest.Eventually(n.T, "the jobs are done", func() bool {
		left, err := n.Redis.Client.LLen(n.T.Context(), SocialKey("jobs")).Result()
		return err == nil && left == 0
	})
}
