package social

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"firehose/storage/status"
)

// Object is something that the API answers with. Each writes its own JSON, so
// that what is stored as JSON goes out without being parsed.
type Object interface {
	AppendJSON(out []byte) []byte
}

// members is a JSON object that is being written. A comma follows each member until close.
type members []byte

func open(out []byte) members { return append(out, '{') }

func (m members) close() []byte { return append(m[:len(m)-1], '}') }

func (m members) name(name string) members {
	return append(append(append(m, '"'), name...), '"', ':')
}

func (m members) text(name, value string) members {
	out, _ := jsontext.AppendQuote(m.name(name), value) // It replaces what is not UTF-8.
	return append(out, ',')
}

func (m members) count(name string, value uint64) members {
	return append(strconv.AppendUint(m.name(name), value, 10), ',')
}

func (m members) flag(name string, value bool) members {
	return append(strconv.AppendBool(m.name(name), value), ',')
}

func (m members) object(name string, value Object) members {
	return append(value.AppendJSON(m.name(name)), ',')
}

func (m members) identity(id status.ID) members {
	m = append(m.count("id", uint64(id)), `"id_str":"`...)
	return append(strconv.AppendInt(m, int64(id), 10), '"', ',')
}

// stored adds the members of a stored object, which has some.
func (m members) stored(object string) members {
	return append(append(m, strings.TrimSuffix(strings.TrimPrefix(object, "{"), "}")...), ',')
}
