package wire

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestAChecksumAddsItsTextToAnySum(t *testing.T) {
	text := make([]byte, 1<<18)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // It never fails.
	for _, cut := range [][3]int{{0, 0, 0}, {0, 0, 1}, {5, 5, 5}, {1, 2, 3}, {7, 1000, 1001}, {255, 256, 65791}, {99, 1 << 17, 1 << 18}} {
		got := noText.extend(text[cut[0]:cut[1]]).extend(text[cut[1]:cut[2]]).after(crc32.ChecksumIEEE(text[:cut[0]]))
		if want := crc32.ChecksumIEEE(text[:cut[2]]); got != want {
			t.Errorf("cut at %v: got %08x, want %08x", cut, got, want)
		}
	}
}
