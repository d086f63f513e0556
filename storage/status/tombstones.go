package status

// Reach says what a tombstone withholds. The values are stored.
type Reach byte

const (
	// OnStatus withholds one status for as long as it lasts.
	OnStatus Reach = 's'
	// OnAuthor withholds an author's statuses that were logged before it.
	OnAuthor Reach = 'u'
	// OnLocated withholds those of them that say where they were written.
	OnLocated Reach = 'g'
)

// Tombstone names a tombstone, whether or not it exists. ID is a status's or an author's.
type Tombstone struct {
	Reach Reach
	ID    ID
}

// TombstoneOf returns the tombstone that an event leaves, if it leaves one.
func TombstoneOf(event *Event) (Tombstone, bool) {
	switch event.Kind {
	case KindDelete:
		return Tombstone{OnStatus, event.ID}, true
	case KindUserDelete, KindUserProtect:
		return Tombstone{OnAuthor, event.Author}, true
	case KindScrubGeo:
		return Tombstone{OnLocated, event.Author}, true
	default:
		return Tombstone{}, false
	}
}

// TombstonesOver returns the tombstones that could withhold a status.
func TombstonesOver(ref Ref) [3]Tombstone {
	return [...]Tombstone{{OnStatus, ref.ID}, {OnAuthor, ref.Author}, {OnLocated, ref.Author}}
}

// Tombstones holds tombstones that exist, each with the place before which it
// withholds. A place is a sequence number, or any other that follows the log's order.
type Tombstones map[Tombstone]uint64

// WithheldBefore returns the place before which a status, logged or embedded, is withheld, or zero.
func (t Tombstones) WithheldBefore(ref Ref, located bool) uint64 {
	over := TombstonesOver(ref)
	place := max(t[over[0]], t[over[1]])
	if located {
		return max(place, t[over[2]])
	}
	return place
}

// MayWithhold reports whether ids alone leave it possible that a status at a place is withheld.
func (t Tombstones) MayWithhold(ref Ref, place uint64) bool {
	return place < t.WithheldBefore(ref, true)
}

// Withholds reports whether a status at a place is withheld.
func (t Tombstones) Withholds(s *Status, place uint64) bool {
	return place < t.WithheldBefore(Ref{ID: s.ID, Author: s.Author.ID}, s.Located())
}
