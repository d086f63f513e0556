package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"time"

	"firehose/stream/client"
)

const (
	manifestName = "manifest.json"
	formatNumber = 1
)

// Manifest says what an archive holds, and what it lacks.
type Manifest struct {
	Format int `json:"format"`
	// Server is the one last collected from. Any node of the same firehose can take its place.
	Server  string       `json:"server"`
	Route   client.Route `json:"stream"`
	Filter  url.Values   `json:"filter"`
	Created time.Time    `json:"created_at"`
	// Start is the cursor that the archive starts after.
	Start  string        `json:"start_cursor"`
	Tip    Tip           `json:"tip"`
	Gaps   []Gap         `json:"gaps"`
	Scrubs []ScrubRecord `json:"scrubs"`
}

// Tip is a point up to which all is on the disk.
type Tip struct {
	Cursor string    `json:"cursor"`
	Time   time.Time `json:"time"`
	File   string    `json:"file"`
	Bytes  int64     `json:"bytes"`
	// Rewriting is set while a scrub may change the file's size. Nothing is added meanwhile.
	Rewriting bool `json:"rewriting,omitempty"`
}

// Gap is history that the server no longer had.
type Gap struct {
	client.Gap
	// After is when the archive last heard from the server before the gap.
	After   time.Time `json:"after,omitzero"`
	Noticed time.Time `json:"noticed_at"`
}

// ReadManifest reads the manifest of the archive in a folder. Its error is fs.ErrNotExist if there is none.
func ReadManifest(dir string) (*Manifest, error) {
	path := folder(dir).path(manifestName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := new(Manifest)
	switch err := json.Unmarshal(text, m); {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: mend it, or remove it and give the filter again, to go on from the last event on disk: %w", path, err)
	case m.Format != formatNumber:
		return nil, fmt.Errorf("%s is not a manifest that this firehose knows: use another folder, or a later firehose", path)
	case m.Tip.File != "" && !fileName.MatchString(m.Tip.File):
		return nil, fmt.Errorf("%s names %q, which is not a file of an archive", path, m.Tip.File)
	}
	return m, nil
}

// manifest reads the manifest, or starts one.
func (f folder) manifest() (*Manifest, error) {
	m, err := ReadManifest(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return &Manifest{Format: formatNumber, Filter: url.Values{}, Created: now(), Gaps: []Gap{}, Scrubs: []ScrubRecord{}}, nil
	}
	return m, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (f folder) save(m *Manifest) error {
	return f.replace(manifestName, func(to io.Writer) error {
		encoder := json.NewEncoder(to)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(m)
	})
}

// passingParams say where a stream starts and ends and how it connects, not which events it carries.
var passingParams = []string{
	"cursor", "count", "start_time", "end_time", "backfill_minutes", "live", "on_gap", "replace", "stall_warnings", "checkpoints",
}

// adopt makes the manifest and a stream agree on the filter, and returns the
// stream to read. A stream that names no route and no filter takes the archive's.
func (m *Manifest) adopt(stream client.Stream) (client.Stream, error) {
	params, filter := url.Values{}, url.Values{}
	for name, values := range stream.Params {
		if params[name] = values; !slices.Contains(passingParams, name) {
			filter[name] = values
		}
	}
	given := stream.Route != "" || len(filter) > 0
	if stream.Route == "" {
		stream.Route = client.Firehose
	}
	switch {
	case m.Route == "" || given && m.Tip.Cursor == "":
		m.Route, m.Filter = stream.Route, filter
	case given && (m.Route != stream.Route || m.Filter.Encode() != filter.Encode()):
		recorded, _ := json.Marshal(m.Filter) // Strings always encode.
		return stream, fmt.Errorf("the archive holds the %s stream with the filter %.500s: give that filter or none, or use another folder", m.Route, recorded)
	}
	maps.Copy(params, m.Filter)
	stream.Route, stream.Params = m.Route, params
	if m.Tip.Cursor != "" {
		stream.Cursor = m.Tip.Cursor
	}
	return stream, nil
}
