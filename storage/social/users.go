package social

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"time"
	"unicode/utf8"

	"firehose/storage/status"
)

const (
	// The limits of a profile, in characters.
	maxName        = 100
	maxDescription = 1000
	maxImageURL    = 2048
	// Deleting an account waits for this many passes of its job, which is all of an ordinary one.
	eagerPasses = 50
)

// A screen name is what a mention can hold.
var screenName = regexp.MustCompile(`^[A-Za-z0-9_]{1,50}$`)

// Profile is what users say of themselves. A nil field is left as it is.
type Profile struct {
	ScreenName      *string `json:"screen_name"`
	Name            *string `json:"name"`
	Description     *string `json:"description"`
	Company         *string `json:"company"`
	ProfileImageURL *string `json:"profile_image_url"`
	Protected       *bool   `json:"protected"`
}

func checkLength(member, value string, limit int) error {
	if length := utf8.RuneCountInString(value); length > limit {
		return fmt.Errorf("%w: %s has %d characters, and may have %d", ErrTooLarge, member, length, limit)
	}
	return nil
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// fields checks the profile, and returns the fields and values to store.
func (p Profile) fields() (fields []any, _ error) {
	if p.ScreenName != nil && !screenName.MatchString(*p.ScreenName) {
		return nil, invalid("screen_name must be 1 to 50 ASCII letters, digits and underscores")
	}
	// Apps put this in their pages, where any other scheme could run a script.
	if address := valueOf(p.ProfileImageURL); address != "" {
		if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, invalid("profile_image_url must be an http or https URL, or empty")
		}
	}
	for _, text := range []struct {
		member, field string
		value         *string
		limit         int
	}{
		{"screen_name", "screen_name", p.ScreenName, maxName},
		{"name", "name", p.Name, maxName},
		{"description", "description", p.Description, maxDescription},
		{"company", "company", p.Company, maxName},
		{"profile_image_url", "image", p.ProfileImageURL, maxImageURL},
	} {
		if text.value == nil {
			continue
		}
		if err := checkLength(text.member, *text.value, text.limit); err != nil {
			return nil, err
		}
		fields = append(fields, text.field, *text.value)
	}
	if p.Protected != nil {
		fields = append(fields, "protected", *p.Protected)
	}
	return fields, nil
}

var (
	usersScript = newScript("users.lua")
	readUser    = read((*reader).user)
)

// CreateUser signs a user up. The profile needs a screen name, which is also the default name.
func (n *Network) CreateUser(ctx context.Context, profile Profile) (*User, error) {
	if profile.ScreenName == nil {
		return nil, invalid(`a user needs a screen_name: the least is {"screen_name":"ada"}`)
	}
	profile.Name = cmp.Or(profile.Name, profile.ScreenName)
	fields, err := profile.fields()
	if err != nil {
		return nil, err
	}
	id, err := n.log.NewID(ctx)
	if err != nil {
		return nil, err
	}
	args := append([]any{id, *profile.ScreenName, "packed", packed(id), "created_at", timestamp()}, fields...)
	return readUser(n.change(ctx, usersScript, "create", Nobody, args...))
}

// User returns a profile.
func (n *Network) User(ctx context.Context, actor, id status.ID) (*User, error) {
	return readUser(n.run(ctx, usersScript, "get", actor, id))
}

// UserByName returns the profile with a screen name, in any letter case.
func (n *Network) UserByName(ctx context.Context, actor status.ID, name string) (*User, error) {
	if !screenName.MatchString(name) {
		return nil, ErrNoUser
	}
	return readUser(n.run(ctx, usersScript, "find", actor, name))
}

// UpdateUser changes the actor's profile. Turning protected logs a user_protect in the same step.
func (n *Network) UpdateUser(ctx context.Context, actor status.ID, profile Profile) (*User, error) {
	fields, err := profile.fields()
	if err != nil {
		return nil, err
	}
	protect := valueOf(profile.Protected)
	args := append([]any{valueOf(profile.ScreenName), protect, len(fields)}, fields...)
	if !protect {
		return readUser(n.change(ctx, usersScript, "update", actor, args...))
	}
	notice, err := n.newNotice(ctx, status.KindUserProtect, actor)
	if err != nil {
		return nil, err
	}
	user, err := readUser(n.change(ctx, usersScript, "update", actor, n.log.EntryArgs(args, notice)...))
	if err == nil {
		_, err = n.log.Repeat(ctx, notice) // Further shards may hold ingested reposts.
	}
	return user, err
}

// DeleteUser ends the actor's account and logs a user_delete. From then on nobody
// sees anything of it, though a large account's edges leave others' counts a little later.
func (n *Network) DeleteUser(ctx context.Context, actor status.ID) error {
	if _, err := n.User(ctx, actor, actor); err != nil {
		return err
	}
	notice, err := n.newNotice(ctx, status.KindUserDelete, actor)
	if err != nil {
		return err
	}
	// Further shards go first, since a closed account cannot ask again.
	if _, err := n.log.Repeat(ctx, notice); err != nil {
		return err
	}
	defer n.wake()
	if _, err := n.change(ctx, usersScript, "close", Nobody, n.log.EntryArgs([]any{actor}, notice)...); err != nil {
		return err
	}
	for passes, more := 0, true; more && passes < eagerPasses; passes++ {
		more, _ = read((*reader).flag)(n.run(ctx, workScript, "purge", Nobody, actor)) // The queue does what this does not.
	}
	return nil
}

func (n *Network) newNotice(ctx context.Context, kind status.Kind, user status.ID) (status.Event, error) {
	id, err := n.log.NewID(ctx)
	return status.NewUserNotice(kind, user, id, time.Now().UnixMilli()), err
}
