package filters

import (
	"unsafe"

	"firehose/filters/text"
	"firehose/storage/status"
)

// Subject is one event made ready for matching. It works out each thing when a
// filter first asks, and keeps its buffers from one event to the next. The zero
// value is ready for Reset; a Subject serves one goroutine at a time.
type Subject struct {
	event *status.Event
	// idsOnly marks a delete, of which only the id and the author are known.
	idsOnly bool

	documents [2]document // by text.Accents
	folder    text.Folder
	unlinker  unlinker
	// label holds the one name or code that was last folded.
	label []byte

	keys [sourceCount][]key
	// listed are the sources whose keys are current, and marked those that are in present.
	listed, marked sourceSet
	present        [guardBits / 64]uint64

	// searches has the scratch of each search under way; a list searches inside an index's search.
	searches []*notes
	depth    int

	lastDraw draw
	lastRank float64
}

// Reset makes s stand for event. A delete stands for a status of which only
// the id and the author are known.
func (s *Subject) Reset(event *status.Event) {
	if s.documents[0].oversized() || s.documents[1].oversized() {
		*s = Subject{}
	}
	s.event, s.idsOnly = event, event.Kind != status.KindStatus
	s.listed, s.marked, s.depth, s.lastDraw = 0, 0, 0, draw{}
	s.documents[0].current, s.documents[1].current = false, false
}

func (s *Subject) status() *status.Status { return s.event.Status() }

func (s *Subject) document(accents text.Accents) *document {
	d := &s.documents[accents]
	if !d.current {
		d.read(s, accents)
	}
	return d
}

// fold returns a name or a code folded. The result lasts until the next call.
func (s *Subject) fold(label string) string {
	s.label = s.folder.Append(s.label[:0], label, text.KeepAccents)
	return borrow(s.label)
}

// borrow reads a buffer as a string, which must not outlive the buffer's content.
func borrow(buffer []byte) string { return unsafe.String(unsafe.SliceData(buffer), len(buffer)) }

// keysFrom returns the event's keys of one source. They may repeat.
func (s *Subject) keysFrom(from source) []key {
	if s.listed&(1<<from) == 0 {
		s.keys[from] = s.listKeys(from, s.keys[from][:0])
		s.listed |= 1 << from
	}
	return s.keys[from]
}

func (s *Subject) listKeys(from source, keys []key) []key {
	switch {
	case from == fromNothing:
		return append(keys, everyKey)
	case s.idsOnly && from == fromAuthorID:
		author := s.event.Author
		return append(keys, idKey(byAuthor, author), claimKey(author))
	case s.idsOnly && from == fromRelatedIDs:
		return append(keys, idKey(byFollowing, s.event.Author))
	case s.idsOnly:
		return keys
	case from >= fromWords:
		accents := text.Accents(from-fromWords) % 2
		return s.document(accents).keys(from - source(accents))
	case from == fromCells:
		return appendStatusCells(keys, s.status())
	case from == fromLabels:
		keys = append(keys, languageKey(s.fold(s.status().Lang)))
		if place := s.status().Place; place != nil {
			keys = append(keys, countryKey(s.fold(place.CountryCode)))
		}
		return keys
	}
	return s.appendPeopleKeys(keys, from)
}

// passes reports whether the event may have every key that g stands for. What
// ids cannot decide may count as met, so a delete passes every guard.
func (s *Subject) passes(g *guard) bool {
	if g.sources == 0 || s.idsOnly {
		return true
	}
	if g.sources&^s.marked != 0 {
		s.mark(g.sources)
	}
	bit := func(i int) uint64 { return s.present[g.bits[i]%guardBits/64] >> (g.bits[i] % 64) }
	return bit(0)&bit(1)&bit(2)&bit(3)&1 != 0
}

// mark puts the event's keys of some sources in present.
func (s *Subject) mark(sources sourceSet) {
	if s.marked == 0 && sources != 0 {
		clear(s.present[:])
		s.present[0] = 1 // the bit of a guard's unused places
	}
	for from := range (sources &^ s.marked).each {
		for _, k := range s.keysFrom(from) {
			bit := guardBit(k)
			s.present[bit/64] |= 1 << (bit % 64)
		}
	}
	s.marked |= sources
}

// beginSearch returns blank notes, which are the caller's until endSearch.
func (s *Subject) beginSearch() *notes {
	if s.depth == len(s.searches) {
		s.searches = append(s.searches, new(notes))
	}
	own := s.searches[s.depth]
	s.depth++
	own.reset()
	return own
}

func (s *Subject) endSearch() { s.depth-- }
