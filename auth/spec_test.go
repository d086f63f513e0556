package auth

import (
	"strings"
	"testing"
)

func TestANameIsShortAndPlain(t *testing.T) {
	for name, valid := range map[string]bool{
		"7": true, "ada+bot@example.com": true, "दिल्ली": true, strings.Repeat("東", 128): true,
		"": false, "-a": false, "a/b": false, "a b": false, "a\n": false, "a\xff": false, strings.Repeat("a", 129): false,
	} {
		if err := (Spec{Name: name, Scopes: []string{string(Admin)}, TTL: DefaultTTL}).check(); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
