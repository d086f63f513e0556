package filters

import (
	"slices"
	"strings"

	"firehose/storage/status"
)

// maxShortLink bounds the work at each place where a link might start. A longer
// link has not been shortened, and stays in the text.
const maxShortLink = 512

// unlinker undoes what publishing did to a text: short links and HTML escapes.
// Each result lasts until the next call.
type unlinker struct {
	shorts    []string
	stretches []string
	unescaped []byte
}

// split returns the text around the short forms of links.
func (u *unlinker) split(s string, links []status.Link) []string {
	u.shorts, u.stretches = u.shorts[:0], u.stretches[:0]
	for _, link := range links {
		if link.Short != "" && link.Expanded != "" && len(link.Short) <= maxShortLink {
			u.shorts = append(u.shorts, link.Short)
		}
	}
	slices.Sort(u.shorts)
	start := 0
	for i := 0; len(u.shorts) > 0 && i < len(s); i++ {
		// All links start with the same byte, unless the first and the last do not.
		if opening := u.shorts[0][0]; opening == u.shorts[len(u.shorts)-1][0] {
			skipped := strings.IndexByte(s[i:], opening)
			if skipped < 0 {
				break
			}
			i += skipped
		}
		if end := i + u.longestAt(s[i:]); end > i && !splitsWord(s, end) {
			u.stretches = append(u.stretches, s[start:i])
			start, i = end, end-1
		}
	}
	u.stretches = append(u.stretches, s[start:])
	return u.stretches
}

// longestAt returns the length of the longest short link that s starts with, or 0.
func (u *unlinker) longestAt(s string) int {
	for {
		i, found := slices.BinarySearch(u.shorts, s)
		if found {
			return len(s)
		}
		if i == 0 {
			return 0
		}
		// A link that s starts with sorts no later than this one, so this one starts with it too.
		before, shared := u.shorts[i-1], 0
		for shared < len(before) && before[shared] == s[shared] {
			shared++
		}
		s = s[:shared]
	}
}

// splitsWord reports whether i lies between two ASCII letters or digits.
func splitsWord(s string, i int) bool {
	alphanumeric := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
	return i < len(s) && alphanumeric(s[i-1]) && alphanumeric(s[i])
}

var escapes = [...]struct {
	name string
	char byte
}{{"amp;", '&'}, {"lt;", '<'}, {"gt;", '>'}}

// unescape decodes the three escapes that v1.1 text has, once.
func (u *unlinker) unescape(s string) string {
	u.unescaped = u.unescaped[:0]
	for {
		before, after, found := strings.Cut(s, "&")
		if !found && len(u.unescaped) == 0 {
			return s
		}
		u.unescaped = append(u.unescaped, before...)
		if !found {
			return borrow(u.unescaped)
		}
		char := byte('&')
		for _, escape := range escapes {
			if rest, ok := strings.CutPrefix(after, escape.name); ok {
				char, after = escape.char, rest
				break
			}
		}
		u.unescaped, s = append(u.unescaped, char), after
	}
}
