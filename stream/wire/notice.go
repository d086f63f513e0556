package wire

import "encoding/json"

// Notice is a message about the stream itself.
type Notice interface {
	// name is the notice's key in its message, and its SSE event name.
	name() string
}

// Checkpoint advances the cursor of a stream whose filter is quiet.
type Checkpoint struct {
	Delivered uint64 `json:"delivered"`
	LagMillis int64  `json:"lag_ms"`
	Storage   string `json:"storage"`
}

// Warning tells a reader that retention is catching up with it.
type Warning struct {
	Code        string `json:"code"`
	Message     string `json:"message"`
	PercentFull int    `json:"percent_full"`
}

// Gap names history that a stream passes over.
type Gap struct {
	Reason string `json:"reason"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// Disconnect is a stream's last message.
type Disconnect struct {
	Code       int    `json:"code"`
	StreamName string `json:"stream_name"`
	Reason     string `json:"reason"`
	// Retry says whether the same request with this message's cursor can succeed.
	Retry bool `json:"retry"`
}

func (Checkpoint) name() string { return "checkpoint" }
func (Warning) name() string    { return "warning" }
func (Gap) name() string        { return "gap" }
func (Disconnect) name() string { return "disconnect" }

// AddNotice appends a notice.
func (b *Buffer) AddNotice(notice Notice, cursor string) {
	body, _ := json.Marshal(notice) // Strings and integers always encode.
	b.Add(Message{Name: notice.name(), JSON: `{"` + notice.name() + `":` + string(body) + `}`, Cursor: cursor})
}
