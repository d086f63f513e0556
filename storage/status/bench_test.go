package status

import (
	"sync"
	"testing"

	"firehose/cmd/firehose-bench/corpus"
)

func linesOf(c *corpus.Corpus) (lines [][]byte) {
	for seq := range 2000 {
		lines = append(lines, c.Append(nil, seq))
	}
	return lines
}

var corpora = map[string]func() [][]byte{
	"real":  sync.OnceValue(func() [][]byte { return linesOf(corpus.Real(1)) }),
	"small": sync.OnceValue(func() [][]byte { return linesOf(corpus.Multilingual(1)) }),
}

func BenchmarkParse(b *testing.B) {
	for name, load := range corpora {
		parser, lines := newParser(), load()
		var stored []string
		for _, line := range lines {
			stored = append(stored, string(line))
		}
		b.Run("ingest/"+name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := parser.Parse(lines[i%len(lines)]); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("stored/"+name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				(&Event{JSON: stored[i%len(stored)]}).Status()
			}
		})
	}
}
