package scan

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// tokensOf lists what a walk finds. Objects below the top are left after their first member.
func tokensOf(s *Scanner, depth int) (tokens []string) {
	switch s.Peek() {
	case '{':
		for s.Enter('{'); s.Member(); {
			tokens = append(append(tokens, s.Name), tokensOf(s, depth+1)...)
			if depth > 0 {
				s.Leave()
				break
			}
		}
		return append(tokens, "}")
	case '[':
		for s.Enter('['); s.Element(); {
			tokens = append(tokens, tokensOf(s, depth+1)...)
		}
		return append(tokens, "]")
	case '"':
		return []string{s.Text()}
	}
	return []string{s.Raw()}
}

// referenceTokens does the same with jsontext, on valid text.
func referenceTokens(decoder *jsontext.Decoder, depth int) (tokens []string) {
	token, _ := decoder.ReadToken()
	opens := token.Kind()
	if opens != '{' && opens != '[' {
		return []string{token.String()}
	}
	for i := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
		if inner := referenceTokens(decoder, depth+1); opens == '[' || depth == 0 || i < 2 {
			tokens = append(tokens, inner...)
		}
	}
	token, _ = decoder.ReadToken()
	return append(tokens, token.String())
}

func FuzzScannerAgreesWithJSONText(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,12345678901234567890,true,false,null,{},[]],"\u0062" : "\ud83d\ude00\/\\\"\u00e9 東京"}`,
		`{"a":{"b":1,"c":"},","d":2},"e":{"f":1,"g":{"h":1},"i":2},"j":{"k":1,"l":"\\"},"m":[{"n":1},"o"]}`,
		`{,"a":12345678}`, `{"a":1,}`, `[1,]`, `[,1]`, `[01]`, `[1.]`, `[-]`, `[1e]`, `[nul]`, `{"a" 1}`, `[}`, `[`, `{"a":"\`,
		`"\ud83d"`, `"\ude00\ud83d"`, `"\u12g4"`, `"\x"`, "\"a\tlong string\"", "\"\xff\"", " \t[\r\n] ", `1 1`, "[\x00]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Scanner
		s.Trust(text)
		trusted := tokensOf(&s, 0)

		s.Reset(text, math.MaxInt)
		checked := tokensOf(&s, 0)
		accepted := s.Err() == nil && strings.Trim(text[s.Offset():], " \t\r\n") == ""
		if valid := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); accepted != valid {
			t.Fatalf("%q: valid is %v, but the scanner says %v", text, valid, s.Err())
		}
		if !accepted {
			return
		}
		if want := referenceTokens(newDecoder(text), 0); !slices.Equal(checked, want) || !slices.Equal(trusted, want) {
			t.Fatalf("%q is %q, and trusted %q, want %q", text, checked, trusted, want)
		}
	})
}
