package social

import "testing"

func FuzzDecodeUses(f *testing.F) {
	f.Add("\x05\x06\x07\x08\x01\x02\x02go\x05redis")
	f.Add("\x05\x06\x07\x08\x01\xff\xff\xff\xff\x7f\x09go")
	f.Fuzz(func(t *testing.T, stored string) {
		uses, err := decodeUses(stored)
		bytes := 0
		for _, each := range uses {
			bytes += 1 + len(each.tag.Value())
		}
		if bytes > len(stored) || err != nil && uses != nil {
			t.Errorf("%q decodes to %v: %v", stored, uses, err)
		}
	})
}
