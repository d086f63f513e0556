package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// read returns each record as "LINE JSON", or "LINE damaged".
func read(t *testing.T, from io.Reader) (records []string) {
	t.Helper()
	for record, err := range Records(from) {
		if err != nil {
			t.Fatal(err)
		}
		text := string(record.JSON)
		if record.Damage != nil {
			text = "damaged"
		}
		records = append(records, fmt.Sprint(record.Line, " ", text))
	}
	return records
}

func TestEachLayoutGivesItsRecordsByLine(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"é\":1}\r\n")
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"empty":                {"", nil},
		"lines":                {"\ufeff{\"a\":1}\r\n\r\n  \n\ufeff{\"b\":2},\n{\"c\":", []string{`1 {"a":1}`, `4 {"b":2}`, `5 {"c":`}},
		"CR alone":             {"{\"a\":1}\r\r{\"b\":2}\r", []string{`1 {"a":1}`, `3 {"b":2}`}},
		"CRCRLF":               {"{\"a\":1}\r\r\n{\"b\":2}\r\r\n", []string{`1 {"a":1}`, `2 {"b":2}`}},
		"trailing commas":      {`{"a":[1,], "b":",]", }` + "\n" + `{"c": ",}"}`, []string{`1 {"a":[1],"b":",]"}`, `2 {"c": ",}"}`}},
		"objects end to end":   {"{}\n" + `{"a":"}{"}{"b":2} {"c":`, []string{`1 {}`, `2 {"a":"}{"}`, `2 {"b":2}`, `2 {"c":`}},
		"the rest of a record": {`{"a":1},"quoted_status":{"b":2}}{"c":3}`, []string{`1 {"a":1}`, `1 "quoted_status":`}},
		"a lone brace first":   {"{\n{\"a\":1}\n", []string{`1 {`, `2 {"a":1}`}},
		"a log line first":     {"[INFO] hello\n{\"a\":1}", []string{`1 [INFO] hello`, `2 {"a":1}`}},
		"UTF-16":               {utf16, []string{`1 {"é":1}`}},
		"array":                {`[{"a":"]},\"\\"},{"b":[{}]}]`, []string{`1 {"a":"]},\"\\"}`, `1 {"b":[{}]}`}},
		"empty array":          {" [ ]\n", nil},
		"arrays":               {"[{\"a\":1}]\n\ufeff[{\"b\":2}]", []string{`1 {"a":1}`, `2 {"b":2}`}},
		"indented objects":     {"{\r\n \"a\": \"x y\"\r\n}\r\n{\r\n \"b\": 1 2\r\n}", []string{`1 {"a":"x y"}`, `4 {"b":1 2}`}},
		"strays in an array":   {`[{"a":1}, 7, "x,y", {"b":2}]`, []string{`1 {"a":1}`, `1 7`, `1 "x,y"`, `1 {"b":2}`}},
		"array cut in a value": {"[\n{\"a\":1},\n{\"b\":", []string{`2 {"a":1}`, `3 {"b":`}},
		"array cut between":    {"[\n{\"a\":1},\n", []string{`2 {"a":1}`, `3 damaged`}},
		"cut in the middle":    {"[\n {\n  \"a\": \"x\n {\n  \"b\": 2\n }\n]", []string{"2 {\"a\":\"x\x00", `4 {"b":2}`}},
		"server-sent events": {
			":)\n\nevent: delete\ndata: 12\n\n:thump\ndata: {\"a\":\ndata: 1}\n\nwhat\n",
			[]string{`4 {"event":"delete","payload":"12"}`, `7 {"a": 1}`, `10 damaged`},
		},
	} {
		if got := read(t, iotest.OneByteReader(strings.NewReader(c.text))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATooLongRecordCostsOnlyItself(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 400_000) + `"}`
	got := read(t, strings.NewReader(long+"\n"+strings.Repeat("x", MaxRecordBytes+1)+"\n{}"))
	if !slices.Equal(got, []string{"1 " + long, "2 damaged", "3 {}"}) {
		t.Errorf("got %.20q", got)
	}
}

func TestCompressedDataIsReadUpToItsDamage(t *testing.T) {
	var text, gzipped bytes.Buffer
	for i := range 20_000 {
		fmt.Fprintf(&text, "{\"id\":%d,\"n\":%d}\n", i, i*i)
	}
	want := read(t, bytes.NewReader(text.Bytes()))
	writer := gzip.NewWriter(&gzipped)
	_, _ = writer.Write(text.Bytes())
	_ = writer.Close()
	encoder, _ := zstd.NewWriter(nil)
	for name, packed := range map[string][]byte{"gzip": gzipped.Bytes(), "zstd": encoder.EncodeAll(text.Bytes(), nil)} {
		if got := read(t, bytes.NewReader(slices.Concat(packed, packed))); len(got) != 2*len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("%s twice over: got %d records", name, len(got))
		}
		got := read(t, bytes.NewReader(packed[:len(packed)*3/4]))
		sound := len(got) - 1
		if sound < len(want)/4 || !slices.Equal(got[:sound], want[:sound]) || got[sound] != fmt.Sprint(sound+1, " damaged") {
			t.Errorf("%s cut off: got %d records, the last %q", name, len(got), got[sound])
		}
	}
}

func TestAFailureToReadIsNoDamage(t *testing.T) {
	failure := errors.New("the disk failed")
	for want, from := range map[error]io.Reader{
		failure:               io.MultiReader(strings.NewReader("{}\n{"), iotest.ErrReader(failure)),
		errors.ErrUnsupported: strings.NewReader("PK\x03\x04..."),
	} {
		var last error
		for _, err := range Records(from) {
			last = err
		}
		if !errors.Is(last, want) {
			t.Errorf("got %v, want %v", last, want)
		}
	}
}

func TestALineIsYieldedBeforeThePipeSaysMore(t *testing.T) {
	waiting := readerFunc(func([]byte) (int, error) {
		t.Error("the pipe was read past its first line")
		return 0, io.EOF
	})
	for record, err := range Records(io.MultiReader(strings.NewReader("{\"a\":1}\n"), waiting)) {
		if err != nil || string(record.JSON) != `{"a":1}` {
			t.Errorf("got %s and %v", record.JSON, err)
		}
		break
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

func randomObject(dice *rand.Rand, depth int) string {
	texts := []string{`""`, `"\\"`, `"\"}"`, `"] , ["`, `"{\n"`, `1e3`, `null`, `[]`}
	var members []string
	for i := range 1 + dice.IntN(3) {
		value := texts[dice.IntN(len(texts))]
		if depth < 3 && dice.IntN(2) == 0 {
			value = fmt.Sprintf([]string{"%s", "[%s,%[1]s]"}[dice.IntN(2)], randomObject(dice, depth+1))
		}
		members = append(members, fmt.Sprintf(`"k%d":%s`, i, value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestIndentingAnArrayChangesNoRecord(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		want := []string{randomObject(dice, 0), randomObject(dice, 0), randomObject(dice, 0)}
		var text bytes.Buffer
		if err := json.Indent(&text, []byte("["+strings.Join(want, ",")+"]"), "", []string{"", "  ", "\t"}[dice.IntN(3)]); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, record := range read(t, &text) {
			_, object, _ := strings.Cut(record, " ")
			got = append(got, object)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, seed := range []string{"{}\n{", "[\n {\"a\": [1, {}]},\n {\n", "event: a\ndata: 1\n\n", "\x1f\x8b\x08", "\xff\xfe{\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got []json.RawMessage
		line := 1
		for record, err := range Records(bytes.NewReader(data)) {
			if err != nil {
				return
			}
			if bytes.Contains(record.JSON, []byte("\n")) || record.Line < 1 || (len(record.JSON) == 0) == (record.Damage == nil) {
				t.Fatalf("after line %d: %+v", line, record)
			}
			line, got = record.Line, append(got, slices.Clone(record.JSON))
		}
		var want []json.RawMessage
		if json.Unmarshal(data, &want) != nil || len(data) >= maxLookahead || slices.ContainsFunc(want, func(v json.RawMessage) bool { return v[0] != '{' }) || want == nil {
			return
		}
		same := func(record, value json.RawMessage) bool {
			var compact bytes.Buffer
			return json.Compact(&compact, value) == nil && bytes.Equal(record, compact.Bytes())
		}
		if !slices.EqualFunc(got, want, same) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
