package filters

// note is what one search knows of a key, an entry or an alternative.
type note uint8

const (
	blank note = iota
	noted
	refuted
)

// notes is a map that empties in constant time, however large it once was.
type notes struct {
	slots []noteSlot
	size  int
	// round tells the slots in use from those left by earlier rounds.
	round uint32
}

type noteSlot struct {
	key   key
	round uint32
	note  note
}

// reset empties the map, and must come before its first use.
func (n *notes) reset() {
	n.size = 0
	if n.round++; n.round == 0 {
		n.slots, n.round = nil, 1
	}
}

// on returns the note on k, which may be read and written until the next call.
func (n *notes) on(k key) *note {
	if 4*n.size >= len(n.slots) {
		n.grow()
	}
	for i := k; ; i++ {
		slot := &n.slots[i&key(len(n.slots)-1)]
		if slot.round != n.round {
			*slot = noteSlot{k, n.round, blank}
			n.size++
		}
		if slot.key == k {
			return &slot.note
		}
	}
}

// add reports whether k is new.
func (n *notes) add(k key) bool {
	own := n.on(k)
	isNew := *own == blank
	*own = noted
	return isNew
}

func (n *notes) grow() {
	old := n.slots
	n.slots, n.size = make([]noteSlot, max(256, 2*len(old))), 0
	for _, slot := range old {
		if slot.round == n.round {
			*n.on(slot.key) = slot.note
		}
	}
}
