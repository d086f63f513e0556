package corpus

import "bytes"

// The sequence number is a member of its own, of fixed width, which every system
// passes through.
const (
	seqPrefix = `"seq":"`
	seqDigits = 9
)

func appendSeq(buffer []byte, seq int) []byte {
	var digits [seqDigits]byte
	for i := seqDigits - 1; i >= 0; i-- {
		digits[i] = '0' + byte(seq%10)
		seq /= 10
	}
	return append(append(append(buffer, seqPrefix...), digits[:]...), '"')
}

// SeqFinder reads sequence numbers from messages, however a system wraps its statuses.
type SeqFinder struct {
	// offset is where the last message had its number. The next seldom differs.
	offset int
}

// Find returns the sequence number of the status in a message, if there is one.
func (f *SeqFinder) Find(message []byte) (seq int, found bool) {
	const width = len(seqPrefix) + seqDigits
	if len(message) < f.offset+width || string(message[f.offset:f.offset+len(seqPrefix)]) != seqPrefix {
		offset := bytes.Index(message, []byte(seqPrefix))
		if offset < 0 || len(message) < offset+width {
			return 0, false
		}
		f.offset = offset
	}
	for _, digit := range message[f.offset+len(seqPrefix) : f.offset+width] {
		if digit-'0' > 9 {
			return 0, false
		}
		seq = seq*10 + int(digit-'0')
	}
	return seq, true
}
