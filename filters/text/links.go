package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// schemeLink returns the http or https link whose colon is at s[colon], or an end of 0.
func schemeLink(s string, free, colon int) (start, end int) {
	start = colon
	for start > free && isASCIILetter(s[start-1]) {
		start--
	}
	scheme := s[start:colon]
	if !strings.HasPrefix(s[colon:], "://") || !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return 0, 0
	}
	host := colon + len("://")
	if end = hostEnd(s, host, true); end == host {
		return 0, 0
	}
	return start, pathEnd(s, end)
}

// bareLink returns the link without a scheme whose first dot is at s[dot], or an end of 0.
func bareLink(s string, free, dot int) (start, end int) {
	start = dot
	for start > free && isHostByte(s[start-1]) {
		start--
	}
	if start == dot || endsInWord(s[free:start], "@＠#$./") {
		return 0, 0
	}
	host := hostEnd(s, start, false)
	if host <= dot || strings.HasPrefix(s[host:], "@") {
		return 0, 0
	}
	topLevel := strings.ToLower(s[start+strings.LastIndexByte(s[start:host], '.')+1 : host])
	if _, listed := publicsuffix.PublicSuffix(topLevel); !listed {
		return 0, 0
	}
	end = pathEnd(s, host)
	// Two letters after a dot are more often a file's extension than a country.
	if len(topLevel) == 2 && end == host && topLevel != "co" && topLevel != "tv" && !strings.EqualFold(s[start:dot], "www") {
		return 0, 0
	}
	return start, end
}

func isHostByte(c byte) bool { return asciiJoins[c] || c == '-' }

// hostEnd skips labels and the dots between them. Only a scheme vouches for
// labels outside ASCII, and a label that starts in ASCII does not run on into
// a script without spaces.
func hostEnd(s string, i int, international bool) int {
	end, inASCII := i, false
	for i < len(s) {
		class, size := classAt(s, i)
		switch {
		case s[i] == '.' && i == end:
			inASCII = false
		case isHostByte(s[i]):
			end, inASCII = i+1, true
		case international && (class == joining || class == mark || class == solo && !inASCII):
			end = i + size
		default:
			return end
		}
		i += size
	}
	return end
}

// pathEnd skips the port, path, query and fragment after a host, and leaves
// out the punctuation of the sentence around the link.
func pathEnd(s string, i int) int {
	if port, ok := strings.CutPrefix(s[i:], ":"); ok {
		if rest := strings.TrimLeft(port, "0123456789"); len(rest) < len(port) {
			i = len(s) - len(rest)
		}
	}
	if i == len(s) || s[i] != '/' && s[i] != '?' {
		return i
	}
	end, open := i, 0
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		i += size
		switch class := traitsOf(r).class; {
		case r == '(':
			open++
		case r == ')' && open > 0:
			open--
			end = i
		case class == joining, class == mark, strings.ContainsRune("/=#+-&", r):
			end = i
		case !strings.ContainsRune("!*';:,.$%[]~|@?", r):
			return end
		}
	}
	return end
}
