package auth

import (
	"slices"

	"firehose/storage"
)

// Scope is something that a token may do.
type Scope string

// The scopes. Firehose includes Sample and Filter. User is the social API as one user, and Social as any.
const (
	Sample   Scope = "sample"
	Filter   Scope = "filter"
	Firehose Scope = "firehose"
	Publish  Scope = "publish"
	User     Scope = "user"
	Social   Scope = "social"
	Admin    Scope = "admin"
)

var scopes = []string{string(Sample), string(Filter), string(Firehose), string(Publish), string(User), string(Social), string(Admin)}

// Allows reports whether a token has any of the scopes.
func Allows(token *storage.Token, anyOf ...Scope) bool {
	has := func(scope Scope) bool { return slices.Contains(token.Scopes, string(scope)) }
	return slices.ContainsFunc(anyOf, func(scope Scope) bool {
		return has(scope) || (scope == Sample || scope == Filter) && has(Firehose)
	})
}
