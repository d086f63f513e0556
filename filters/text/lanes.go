package text

import (
	"encoding/binary"
	"math/bits"
)

// lanes is eight bytes of text, the first in the lowest bits, so that ASCII can
// be folded and split eight bytes at a step. Tests of a byte leave their answer
// in its top bit.
type lanes uint64

const (
	laneCount       = 8
	eachLane  lanes = 0x0101010101010101
	topBits         = 0x80 * eachLane
)

func loadLanes(s string) lanes { return lanes(binary.LittleEndian.Uint64([]byte(s[:laneCount]))) }

// loadTail returns s[i:], which is shorter than the lanes, with zeros after it.
func loadTail(s string, i int) (x lanes) {
	if len(s) >= laneCount {
		return loadLanes(s[len(s)-laneCount:]) >> (8 * uint(laneCount-(len(s)-i)))
	}
	for j := len(s) - 1; j >= i; j-- {
		x = x<<8 | lanes(s[j])
	}
	return x
}

// between marks the bytes from low to high. It is right up to the first byte outside ASCII.
func (x lanes) between(low, high lanes) lanes {
	return (x + (0x80-low)*eachLane) &^ (x + (0x7f-high)*eachLane) & topBits
}

// unmarked counts the bytes before the first whose top bit is set.
func (x lanes) unmarked() int { return bits.TrailingZeros64(uint64(x&topBits)) / 8 }

// irregular marks the first byte to which folding does more than lower does, given the byte before x.
func (x lanes) irregular(before byte) lanes {
	doubleSpaces := x.between(' ', ' ') & (x<<8|lanes(min(before, 0x7f))).between(' ', ' ')
	return x&topBits | x.between('\t', '\r') | doubleSpaces
}

func (x lanes) lower() lanes { return x | x.between('A', 'Z')>>2 }

// joins has a bit for each byte that is a letter, a digit or _.
func (x lanes) joins() uint64 {
	marked := (x|0x20*eachLane).between('a', 'z') | x.between('0', '9') | x.between('_', '_')
	return uint64(marked>>7) * 0x0102040810204080 >> 56
}
