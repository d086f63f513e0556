package wire

import "hash/crc32"

// checksum is the CRC-32 of some text, in a form that adds the text to any
// connection's own sum at a cost that does not grow with it. A CRC is a
// remainder of polynomials, so that of A and B is A's times x^(B's bits), plus B's.
type checksum struct {
	sum uint32
	// shift is that power of x.
	shift uint32
}

// The highest bit of a remainder stands for x⁰.
const one, xToTheEighth = 1 << 31, 1 << 23

var noText = checksum{shift: one}

// extend returns the checksum of c's text and more.
func (c checksum) extend(more []byte) checksum {
	c.sum = crc32.Update(c.sum, crc32.IEEETable, more)
	for n, power := len(more), uint32(xToTheEighth); n > 0; n, power = n/2, multiply(power, power) {
		if n%2 == 1 {
			c.shift = multiply(c.shift, power)
		}
	}
	return c
}

// after returns the CRC of some earlier text and c's.
func (c checksum) after(earlier uint32) uint32 { return multiply(c.shift, earlier) ^ c.sum }

func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.IEEE*(b&1)
	}
	return product
}
