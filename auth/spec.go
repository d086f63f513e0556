package auth

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"firehose/storage/status"
)

// What a token gets unless its maker says otherwise.
const (
	DefaultTTL            = 90 * 24 * time.Hour
	DefaultMaxConnections = 100
	DefaultMaxPercent     = 10
)

// Spec describes a token to create. A cap of zero is no cap.
type Spec struct {
	Name           string
	Scopes         []string
	TTL            time.Duration
	MaxConnections int
	MaxPercent     float64
	MaxRate        float64
	// User is whom the user scope acts as.
	User status.ID
}

// ErrBadSpec wraps every refusal of a Spec.
var ErrBadSpec = errors.New("cannot create the token")

const maxNameLength = 128

// A name stands in URLs, logs and tables as it is. Its length is checked apart,
// since a counted repeat compiles to that many copies of the Unicode tables.
var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@:+-]*$`)

func (s Spec) check() error {
	problem := ""
	unknown := slices.IndexFunc(s.Scopes, func(scope string) bool { return !slices.Contains(scopes, scope) })
	switch {
	case !namePattern.MatchString(s.Name) || utf8.RuneCountInString(s.Name) > maxNameLength:
		problem = fmt.Sprintf("its name must be 1 to %d letters, digits and . _ @ : + -, and start with a letter or digit", maxNameLength)
	case len(s.Scopes) == 0:
		problem = "it needs a scope: " + strings.Join(scopes, ", ")
	case unknown >= 0:
		problem = fmt.Sprintf("%.40q is not a scope: choose from %s", s.Scopes[unknown], strings.Join(scopes, ", "))
	case s.User < 0 || slices.Contains(s.Scopes, string(User)) != (s.User != 0):
		problem = "the user scope and a user's id go together: give both or neither"
	case s.TTL < time.Second:
		problem = "every token expires, so its ttl must be 1s or more"
	case s.MaxConnections < 0:
		problem = "its connection cap must be 0 (no cap) or more"
	case !(s.MaxPercent >= 0 && s.MaxPercent <= 100):
		problem = "its percent cap must be from 0 (no cap) to 100"
	case !(s.MaxRate >= 0 && s.MaxRate <= math.MaxInt32):
		problem = "its rate cap must be 0 (no cap) or a number of statuses a second"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrBadSpec, problem)
}
