package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"firehose/stream/client"
)

const (
	demoLocals     = 6
	demoSocialTick = time.Second
	// Past this many statuses a local deletes their oldest, which keeps the throwaway store small.
	statusesEachLocal = 20
)

// local is a user of the social API, who lives in one of the cities.
type local struct {
	server   *client.Client
	home     city
	id       string
	statuses []string
}

// call makes a request as the local, and returns the id of what it answers with.
func (l *local) call(ctx context.Context, method, path string, members map[string]string) (string, error) {
	body, _ := json.Marshal(members) // Strings always encode.
	request, err := http.NewRequestWithContext(ctx, method, l.server.URL+"/v1"+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+l.server.Token)
	request.Header.Set("Firehose-User", l.id)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode == http.StatusNoContent {
		return "", err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s %s: %s", method, path, body)
	}
	var reply struct {
		ID string `json:"id_str"`
	}
	err = json.Unmarshal(body, &reply)
	return reply.ID, err
}

// signUpLocals creates a few users. Each follows all who came before, and has posted once.
func signUpLocals(ctx context.Context, server *client.Client) (locals []*local, err error) {
	for _, home := range cities[len(cities)-demoLocals:] {
		newcomer := &local{server: server, home: home}
		profile := map[string]string{"screen_name": home.name + "_local", "description": "A generated user"}
		if newcomer.id, err = newcomer.call(ctx, http.MethodPost, "/users", profile); err != nil {
			return nil, err
		}
		for _, other := range locals {
			if _, err := newcomer.call(ctx, http.MethodPut, "/me/following/"+other.id, nil); err != nil {
				return nil, err
			}
		}
		if err := newcomer.post(ctx, ""); err != nil {
			return nil, err
		}
		locals = append(locals, newcomer)
	}
	return locals, nil
}

func (l *local) post(ctx context.Context, replyTo string) error {
	id, err := l.call(ctx, http.MethodPost, "/statuses", map[string]string{
		"text": l.home.sentence(), "lang": l.home.lang, "in_reply_to_status_id_str": replyTo,
	})
	if err == nil {
		l.statuses = append(l.statuses, id)
	}
	return err
}

// act does one thing that a user might, perhaps with another's latest status.
func (l *local) act(ctx context.Context, other *local) (err error) {
	theirs := other.statuses[len(other.statuses)-1]
	switch choice := rand.N(8); {
	case len(l.statuses) > statusesEachLocal || choice == 0 && len(l.statuses) > 1:
		_, err = l.call(ctx, http.MethodDelete, "/statuses/"+l.statuses[0], nil)
		l.statuses = l.statuses[1:]
	case choice == 1:
		_, err = l.call(ctx, http.MethodPut, "/me/reposts/"+theirs, nil)
	case choice == 2:
		_, err = l.call(ctx, http.MethodPut, "/me/favorites/"+theirs, nil)
	case choice == 3:
		err = l.post(ctx, theirs)
	default:
		err = l.post(ctx, "")
	}
	return err
}

// socialize has the locals act until ctx ends.
func socialize(ctx context.Context, locals []*local) {
	for {
		select {
		case <-time.After(demoSocialTick):
			// Whoever tries the demo may have deleted or protected what a local reaches for.
			_ = pick(locals).act(ctx, pick(locals))
		case <-ctx.Done():
			return
		}
	}
}
