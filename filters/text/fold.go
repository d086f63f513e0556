package text

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Accents says what folding does with the accents of Latin letters.
type Accents uint8

// The two ways to fold.
const (
	KeepAccents Accents = iota
	DropAccents
)

// A Folder remembers this many clusters, each of at most this many bytes.
const (
	maxClusters     = 4096
	maxClusterBytes = 32
)

// Folder brings text to the form in which it is compared: NFKC, case folded,
// with one apostrophe, without variation selectors and skin tones, and with one
// space for each run of white space. The zero value is ready, for one goroutine
// at a time.
type Folder struct {
	// clusters holds letters with their marks, which are most of Thai or Hindi
	// text and cost far more to normalize than to look up.
	clusters [2]map[string]string
}

// Fold returns s folded.
func Fold(s string, accents Accents) string {
	var folder Folder
	return string(folder.Append(nil, s, accents))
}

// Append appends s, folded, to dst.
func (f *Folder) Append(dst []byte, s string, accents Accents) []byte {
	for s != "" {
		var n int
		if dst, n = appendASCII(dst, s); n == len(s) {
			break
		}
		s = s[n:]
		if r, _ := utf8.DecodeRuneInString(s); n > 0 && traitsOf(r).attaches && dst[len(dst)-1] != ' ' {
			// The last ASCII character is the base of a cluster, and is folded again with it.
			base := dst[len(dst)-1:]
			end := clusterEnd(s, 0)
			dst = appendSpaced(dst[:len(dst)-1], f.cluster(string(base)+s[:end], accents))
			s = s[end:]
		}
		dst, n = f.appendUnicode(dst, s, accents)
		s = s[n:]
	}
	return dst
}

// appendASCII folds the ASCII that s starts with, and returns how long it is.
func appendASCII(dst []byte, s string) ([]byte, int) {
	n := len(dst)
	var last byte
	if n > 0 {
		last = dst[n-1]
	}
	dst = slices.Grow(dst, len(s)+laneCount)[:n+len(s)+laneCount]
	i := 0
	for i < len(s) && s[i] < utf8.RuneSelf {
		var x lanes
		if i+laneCount <= len(s) {
			x = loadLanes(s[i:])
		} else {
			x = loadTail(s, i) | topBits<<(8*uint(len(s)-i))
		}
		binary.LittleEndian.PutUint64(dst[n:], uint64(x.lower()))
		if irregular := x.irregular(last); irregular == 0 {
			n, i, last = n+laneCount, i+laneCount, byte(x>>56)
		} else if plain := irregular.unmarked(); plain > 0 {
			n, i, last = n+plain, i+plain, s[i+plain-1]
		} else if i++; last != ' ' { // Only white space is irregular in ASCII.
			dst[n], n, last = ' ', n+1, ' '
		}
	}
	return dst[:n], i
}

// appendUnicode folds s up to its first ASCII, and returns how far that is.
// Stable characters, which most are, are copied in runs.
func (f *Folder) appendUnicode(dst []byte, s string, accents Accents) ([]byte, int) {
	copied, last, i := 0, 0, 0
	for i < len(s) && s[i] >= utf8.RuneSelf {
		r, size := wideRune(s[i:])
		if size == 0 {
			r, size = utf8.DecodeRuneInString(s[i:])
		}
		b := blockOf(r)
		t := b.traits[uint32(r)%blockSize]
		if t.stable && !t.attaches && size > 1 {
			last, i = i, i+size
			continue
		}
		start, end := i, clusterEnd(s, i+size)
		if t.attaches && last < i && copied <= last {
			start = last
		}
		dst = append(dst, s[copied:start]...)
		if end-start == size && !t.stable {
			dst = appendSpaced(dst, b.folded[uint32(r)%blockSize][accents])
		} else {
			dst = appendSpaced(dst, f.cluster(s[start:end], accents))
		}
		copied, i = end, end
	}
	return append(dst, s[copied:i]...), i
}

// clusterEnd skips the characters from i on that attach to the one before.
func clusterEnd(s string, i int) int {
	for i < len(s) && s[i] >= utf8.RuneSelf {
		r, size := utf8.DecodeRuneInString(s[i:])
		if !traitsOf(r).attaches {
			break
		}
		i += size
	}
	return i
}

// appendSpaced appends folded text without doubling a space.
func appendSpaced(dst []byte, folded string) []byte {
	if len(dst) > 0 && dst[len(dst)-1] == ' ' {
		folded = strings.TrimPrefix(folded, " ")
	}
	return append(dst, folded...)
}

func (f *Folder) cluster(cluster string, accents Accents) string {
	known := f.clusters[accents]
	if folded, ok := known[cluster]; ok {
		return folded
	}
	// The copy keeps the cache from holding on to a whole status.
	kept := strings.Clone(cluster)
	folded := foldCluster(kept, accents)
	if len(kept) <= maxClusterBytes {
		if known == nil || len(known) == maxClusters {
			known = map[string]string{}
			f.clusters[accents] = known
		}
		known[kept] = folded
	}
	return folded
}

var caseFolder = cases.Fold()

// foldCluster defines folding, for one character and those that attach to it.
// The rest of this file only avoids calling it.
func foldCluster(cluster string, accents Accents) string {
	base, _ := utf8.DecodeRuneInString(cluster)
	folded := norm.NFKC.String(strings.Map(simplify, cluster))
	// Folding case can undo a composition, so normalizing comes both before and after.
	folded = norm.NFKC.String(strings.Map(settleCherokee, caseFolder.String(folded)))
	if accents == DropAccents {
		folded = dropAccents(folded)
	}
	if unicode.IsSymbol(base) || classify(base) == emoji {
		folded = setApart(folded)
	}
	return folded
}

func simplify(r rune) rune {
	const lightestSkin, darkestSkin = 0x1f3fb, 0x1f3ff
	switch {
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Variation_Selector, r), lightestSkin <= r && r <= darkestSkin:
		return -1
	}
	return r
}

// settleCherokee picks one case for the script whose cases cases.Fold swaps.
func settleCherokee(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

// setApart keeps the letters that a symbol turned into from joining its neighbors.
func setApart(folded string) string {
	if first, _ := utf8.DecodeRuneInString(folded); classify(first) == joining {
		folded = " " + folded
	}
	if last, _ := utf8.DecodeLastRuneInString(folded); classify(last) == joining || classify(last) == mark {
		folded += " "
	}
	return folded
}

// unstroked covers the Latin letters whose accent Unicode does not split off.
var unstroked = map[rune]rune{'ø': 'o', 'ł': 'l', 'đ': 'd', 'ħ': 'h', 'ŧ': 't', 'ı': 'i'}

func dropAccents(folded string) string {
	afterLatin := false
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			afterLatin = unicode.Is(unicode.Latin, r)
		} else if afterLatin {
			return -1
		}
		if bare, ok := unstroked[r]; ok {
			return bare
		}
		return r
	}, norm.NFD.String(folded)))
}
