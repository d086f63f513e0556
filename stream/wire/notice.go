package wire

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
func (b *Buffer) AddNotice(notice Notice, cursor string) { b.Add(messageOf(notice, cursor)) }

func messageOf(notice Notice, cursor string) Message {
	return Message{Name: notice.name(), JSON: `{"` + notice.name() + `":` + marshal(notice) + `}`, Cursor: cursor}
}

type v2Goodbye struct {
	Title  string `json:"title"`
	Type   string `json:"disconnect_type"`
	Detail string `json:"detail"`
}

// AddDisconnect appends a disconnect. On a v2 stream it also has the form that X's clients look for.
func (b *Buffer) AddDisconnect(disconnect Disconnect, shape Shape, cursor string) {
	message := messageOf(disconnect, cursor)
	if shape != V1 {
		message.Extra = `,"errors":[` + marshal(v2Goodbye{"operational-disconnect", "OperationalDisconnect", disconnect.Reason}) + `]`
	}
	b.Add(message)
}
