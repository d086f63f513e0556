package storage

import (
	"errors"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// backupVersion is the layout of a backup's lines. What the keys hold has a version of its own.
const backupVersion = 1

// A backup is a header, records, and a trailer, one JSON object a line.
type backupHeader struct {
	Version   int       `json:"firehose_backup"`
	Format    string    `json:"format"`
	Shards    int       `json:"shards"`
	CreatedAt time.Time `json:"created_at"`
}

// backupRecord is some or all of one key, or else the trailer.
type backupRecord struct {
	Key  blob   `json:"key,omitempty"`
	Type string `json:"type,omitempty"`
	// Continued adds to the key's earlier record instead of starting it.
	Continued bool     `json:"continued,omitzero"`
	ExpiresAt int64    `json:"expires_at_ms,omitzero"`
	Items     [][]blob `json:"items,omitempty"`

	// End counts the records before the trailer.
	End *int `json:"end,omitzero"`
}

// itemWidths is how many strings an item of each type has.
var itemWidths = map[string]int{"string": 1, "list": 1, "set": 1, "hash": 2, "zset": 2, "stream": 5}

// blob is a Redis string: a JSON string if it is UTF-8, and otherwise {"base64":"..."}.
type blob string

type binaryBlob struct {
	Base64 []byte `json:"base64"`
}

func (b blob) MarshalJSONTo(out *jsontext.Encoder) error {
	if utf8.ValidString(string(b)) {
		return out.WriteToken(jsontext.String(string(b)))
	}
	return json.MarshalEncode(out, binaryBlob{[]byte(b)})
}

func (b *blob) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	switch in.PeekKind() {
	case '"':
		return json.UnmarshalDecode(in, (*string)(b))
	case '{':
		var binary binaryBlob
		err := json.UnmarshalDecode(in, &binary)
		*b = blob(binary.Base64)
		return err
	default:
		_, err := in.ReadValue()
		return errors.Join(errors.New("a value is neither a string nor base64"), err)
	}
}
