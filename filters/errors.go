package filters

import (
	"fmt"
	"strconv"
)

// Error says why a filter is refused.
type Error struct {
	// Param is the parameter at fault. It is empty if one is missing.
	Param string
	// Message names the cause and the fix. It stands alone: the parameter and the position are in it.
	Message string
	// TooLarge is set if the filter is sound but past a limit.
	TooLarge bool
	// Position counts the characters of a rule from 1. It is 0 outside a rule.
	Position int
}

func (e *Error) Error() string { return e.Message }

func refuse(param, format string, args ...any) *Error {
	return &Error{Param: param, Message: param + ": " + fmt.Sprintf(format, args...)}
}

// checkLimit refuses a count past its limit.
func checkLimit(param string, count, limit int, what string) error {
	if limit == 0 || count <= limit {
		return nil
	}
	err := refuse(param, "%d %s are past the limit of %d: send fewer", count, what, limit)
	err.TooLarge = true
	return err
}

// maxQuoted is how many characters of a user's text a message repeats.
const maxQuoted = 48

// quote makes a user's text safe and short enough for a message or a log.
func quote(s string) string {
	count := 0
	for i := range s {
		if count++; count > maxQuoted {
			return strconv.Quote(s[:i] + "…")
		}
	}
	return strconv.Quote(s)
}
