package load

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/check"
	"firehose/storage"
)

// The routes that readers use.
const (
	FirehosePath = "/1.1/statuses/firehose.json"
	FilterPath   = "/1.1/statuses/filter.json"
)

const cursorHeader = "Firehose-Cursor"

// Habits are how a reader reads.
type Habits struct {
	Filter              check.Filter
	SSE, Gzip, SkipGaps bool
	// Hop, unless zero, is the longest that the reader stays on a connection, and then away.
	Hop time.Duration
	// Absent starts it as if it had left.
	Absent bool
}

// Reader follows the log from before the first event, and resumes from its cursor on any node.
type Reader struct {
	Name string
	Habits
	crew *Crew
	dice *rand.Rand

	// held is locked while the reader takes nothing from its socket.
	held sync.Mutex

	mu     sync.Mutex
	cursor storage.Cursor
	steps  []check.Step
	notes  Notes
	// alarmed is set from an alarm until its gap.
	alarmed bool
	// back is closed when a reader that has left returns.
	back   chan struct{}
	hangUp context.CancelFunc
}

// Notes count what a reader's streams said of themselves.
type Notes struct {
	Connections, Gaps, Warnings int
	// Disconnects are by code.
	Disconnects map[int]int
	// Away is whether the latest checkpoint said that storage is.
	Away bool
}

// Read starts a reader.
func (c *Crew) Read(habits Habits) *Reader {
	r := &Reader{
		Name: fmt.Sprint("reader ", len(c.Readers)+1), Habits: habits, crew: c, dice: c.newDice(),
		cursor: c.start, notes: Notes{Disconnects: make(map[int]int)}, hangUp: func() {},
	}
	if habits.Absent {
		r.Leave()
	}
	c.Readers = append(c.Readers, r)
	c.readers.Go(r.run)
	return r
}

func (r *Reader) run() {
	for pause := time.Duration(0); loopback.Sleep(r.crew.ctx, pause); {
		ctx, hangUp := context.WithCancel(r.crew.ctx)
		r.mu.Lock()
		back, request := r.back, r.request()
		r.hangUp = hangUp
		r.mu.Unlock()
		if pause = 0; back != nil {
			select {
			case <-back:
			case <-r.crew.ctx.Done():
			}
		} else {
			r.connect(ctx, hangUp, request)
			pause = retryPause + r.upToHop()
		}
		hangUp()
	}
}

func (r *Reader) upToHop() time.Duration { return time.Duration(r.dice.Float64() * float64(r.Hop)) }

func (r *Reader) request() Request {
	params := url.Values{"cursor": {r.cursor.String()}, "checkpoints": {"true"}, "stall_warnings": {"true"}, "deletes": {"all"}}
	request := Request{Method: http.MethodGet, Path: FirehosePath, Header: make(http.Header)}
	if topic := r.Filter.Topic; topic != 0 {
		request.Path = FilterPath
		params.Set("track", topicWord(topic)+","+r.Name) // No two readers share a filter.
	}
	if r.Filter.NoDeletes {
		params.Set("deletes", "none")
	}
	if r.SkipGaps || r.alarmed {
		params.Set("on_gap", "skip")
	}
	if r.SSE {
		request.Header.Set("Accept", "text/event-stream")
	}
	if r.Gzip {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	request.Path += "?" + params.Encode()
	return request
}

func (r *Reader) connect(ctx context.Context, hangUp func(), request Request) {
	response, err := r.crew.send(ctx, r.dice, request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		r.refused(response)
		return
	}
	if r.Hop > 0 {
		defer time.AfterFunc(r.upToHop(), hangUp).Stop()
	}
	r.mu.Lock()
	r.notes.Connections++
	r.mu.Unlock()
	r.consume(ctx, response)
}

func (r *Reader) refused(response *http.Response) {
	reply, err := r.crew.replyOf(response)
	switch {
	case err != nil || reply.Status == http.StatusUnauthorized || reply.Status >= http.StatusInternalServerError:
	case reply.Status == http.StatusGone:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.alarm()
	default:
		r.crew.surprise("a reader was refused with %d %s", reply.Status, reply.Code)
	}
}

func (r *Reader) alarm() { r.alarmed, r.steps = true, append(r.steps, check.Step{Alarm: r.cursor}) }

// Leave hangs up. The reader takes nothing more, and keeps its cursor, until Return.
func (r *Reader) Leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.back = make(chan struct{})
	r.hangUp()
}

// Return has a reader that left connect again.
func (r *Reader) Return() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.back)
	r.back = nil
}

// Stall keeps the reader connected without reading, until the result is first called.
func (r *Reader) Stall() (resume func()) {
	r.held.Lock()
	return sync.OnceFunc(r.held.Unlock)
}

// Cursor returns where the reader would resume.
func (r *Reader) Cursor() storage.Cursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursor
}

// Reached reports whether the reader has come to a cursor in every shard.
func (r *Reader) Reached(target storage.Cursor) bool {
	for i, at := range r.Cursor() {
		if at.Epoch < target[i].Epoch || at.Seq < target[i].Seq {
			return false
		}
	}
	return true
}

// Notes returns the notes so far.
func (r *Reader) Notes() Notes {
	r.mu.Lock()
	defer r.mu.Unlock()
	notes := r.notes
	notes.Disconnects = maps.Clone(notes.Disconnects)
	return notes
}

// Trace returns what has arrived so far.
func (r *Reader) Trace() check.Trace {
	r.mu.Lock()
	defer r.mu.Unlock()
	return check.Trace{Name: r.Name, Filter: r.Filter, Steps: slices.Clip(r.steps)}
}
