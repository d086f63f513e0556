package auth

import (
	"slices"

	"firehose/storage"
)

// Scope is something that a token may do.
type Scope string

// The scopes. Firehose includes Sample and Filter.
const (
	Sample   Scope = "sample"
	Filter   Scope = "filter"
	Firehose Scope = "firehose"
	Publish  Scope = "publish"
	Admin    Scope = "admin"
)

var scopes = []string{string(Sample), string(Filter), string(Firehose), string(Publish), string(Admin)}

// Allows reports whether a token has any of the scopes.
func Allows(token *storage.Token, anyOf ...Scope) bool {
	has := func(scope Scope) bool { return slices.Contains(token.Scopes, string(scope)) }
	return slices.ContainsFunc(anyOf, func(scope Scope) bool {
		return has(scope) || (scope == Sample || scope == Filter) && has(Firehose)
	})
}
