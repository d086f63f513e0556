package corpus

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strconv"
)

// The sequence number is a member of its own, which every system passes through.
// It is eight letters, A to P for four bits each and the lowest first, so that a
// reader decodes it from one machine word.
const (
	seqPrefix = `"seq":"`
	seqDigits = 8
)

func appendSeq(buffer []byte, seq int) []byte {
	buffer = append(buffer, seqPrefix...)
	for digit := range seqDigits {
		buffer = append(buffer, 'A'+byte(seq>>(4*digit)&0xf))
	}
	return append(buffer, '"')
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
	word := binary.LittleEndian.Uint64(message[f.offset+len(seqPrefix):]) - 'A'*0x0101010101010101
	found = word&0xf0f0f0f0f0f0f0f0 == 0
	word = (word | word>>4) & 0x00ff00ff00ff00ff
	word = (word | word>>8) & 0x0000ffff0000ffff
	return int(uint32(word | word>>16)), found
}

// Split yields, for each status in a message, the rest of the message from where that status starts.
func Split(message []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := message; len(rest) > 0; rest = rest[len(seqPrefix):] {
			at := bytes.Index(rest[1:], []byte(seqPrefix))
			if at < 0 {
				return
			}
			if rest = rest[at:]; !yield(rest) {
				return
			}
		}
	}
}

// FindInV2 is Find for a v2 post, which drops unknown members, so that only its id tells.
func FindInV2(message []byte) (seq int, found bool) {
	_, rest, _ := bytes.Cut(message, []byte(`"data":{"id":"`))
	digits, _, _ := bytes.Cut(rest, []byte{'"'})
	id, err := strconv.ParseInt(string(digits), 10, 64)
	return int((id - firstID) >> idNoiseBits), err == nil && id >= firstID
}
