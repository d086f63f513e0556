package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// signs are what makes the text after it a tag and not a link.
const signs = "@＠#＃$"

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
	before, _ := utf8.DecodeLastRuneInString(s[free:start])
	from := colon + len("://")
	host := s[from:hostEnd(s, from, true)]
	// One letter is no top-level domain, but the next sentence: "example.com.I think".
	if dot := len(host) - len(".I"); dot > 0 && host[dot] == '.' && isASCIILetter(host[dot+1]) {
		host = host[:dot]
	}
	if strings.ContainsRune(signs, before) || !isHost(host) {
		return 0, 0
	}
	return start, linkEnd(s, host, from+len(host))
}

// fileTypes are countries' domains that, without a path, more often end the name of a file.
var fileTypes = []string{"md", "py", "rs", "sh"}

// bareLink returns the link without a scheme whose first dot is at s[dot], or an end of 0.
func bareLink(s string, free, dot int) (start, end int) {
	start = free + len(strings.TrimRightFunc(s[free:dot], func(r rune) bool {
		return r < utf8.RuneSelf && isHostByte(byte(r)) || unicode.Is(unicode.Latin, r)
	}))
	// Looking back first keeps a row of labels from being read again at each of its dots.
	if start == dot || endsInWord(s[free:start], signs+"./") {
		return 0, 0
	}
	hostTo := hostEnd(s, dot, false)
	host := s[start:hostTo]
	// What comes before an @ or a + is part of a mail address.
	if strings.HasPrefix(s[hostTo:], "@") || strings.HasPrefix(s[hostTo:], "+") || !isHost(host) {
		return 0, 0
	}
	topLevel := strings.ToLower(host[strings.LastIndexByte(host, '.')+1:])
	if _, listed := publicsuffix.PublicSuffix(topLevel); !listed {
		return 0, 0
	}
	end = linkEnd(s, host, hostTo)
	if end == hostTo && slices.Contains(fileTypes, topLevel) && !strings.EqualFold(s[start:dot], "www") {
		return 0, 0
	}
	return start, end
}

func isHostByte(c byte) bool { return asciiJoins[c] || c == '-' }

// The most characters in a host, and in one of its labels.
const maxHost, maxLabel = 253, 63

// hostEnd skips labels and the dots between them. Only a scheme vouches for
// labels outside ASCII, and after a dot ASCII does not run on into a symbol or
// a script without spaces.
func hostEnd(s string, i int, international bool) int {
	end, dotted, mayEnd := i, false, false
	for count := 0; i < len(s) && count <= maxHost; count++ {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch class := traitsOf(r).class; {
		case r == '.' && !strings.HasPrefix(s[i+1:], "."):
			dotted, mayEnd = true, false
		case r == '-' || r == '_':
		case r < utf8.RuneSelf && class == joining:
			end, mayEnd = i+1, dotted
		case !international:
			return end
		case class == joining, class == mark, class == solo && !mayEnd, !dotted && unicode.Is(unicode.So, r):
			end = i + size
		default:
			return end
		}
		i += size
	}
	return end
}

// isHost reports whether a name with a dot in it could be registered, or is an address.
func isHost(host string) bool {
	after := strings.Count(host, ".")
	if after == 0 || utf8.RuneCountInString(host) > maxHost {
		return false
	}
	for label := range strings.SplitSeq(host, ".") {
		length := utf8.RuneCountInString(label)
		encoded := len(label) > len("xn--") && strings.EqualFold(label[:len("xn--")], "xn--")
		switch {
		case length == 0, length > maxLabel, strings.Trim(label, "-_") != label, encoded && length < len(label):
			return false
		case after <= 1 && strings.Contains(label, "_"):
			return false
		case after == 0 && (strings.Contains(label, "-") && !encoded || length == 1 && isASCIILetter(label[0])):
			return false
		}
		after--
	}
	return true
}

// maxSlug is the longest path that t.co gives out.
const maxSlug = 40

// linkEnd returns the end of the link whose host ends at i, or 0 if there is no such link.
func linkEnd(s, host string, i int) int {
	if !strings.EqualFold(host, "t.co") || !strings.HasPrefix(s[i:], "/") {
		return pathEnd(s, i)
	}
	// Text often runs straight on from a short link, whose path has only letters and digits.
	end := i + 1
	for end < len(s) && asciiJoins[s[end]] && s[end] != '_' {
		end++
	}
	switch {
	case end-(i+1) > maxSlug:
		return 0
	case strings.HasPrefix(s[end:], "?"):
		return pathEnd(s, end)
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
		case !strings.ContainsRune("!*';:,.$%[]~|@?–", r):
			return end
		}
	}
	return end
}
