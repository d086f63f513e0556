package load

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"firehose/cmd/firehose-bench/loopback"
	"firehose/cmd/firehose-chaos/check"
	"firehose/storage"
	"firehose/stream/client"
)

// The codes of disconnect messages.
const (
	CodeShutdown  = 1
	CodeOvertaken = 4
	CodeFinished  = 9
	CodeLost      = 10
)

// consume records a stream's messages until it ends. A line that is cut off is no message.
func (r *Reader) consume(ctx context.Context, response *http.Response) {
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return
		}
		body = unpacked
	}
	for lines := bufio.NewReader(body); ; {
		r.held.Lock()
		r.held.Unlock() //nolint:staticcheck // Passing through is the point.
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		if data, isData := strings.CutPrefix(line, "data:"); isData == r.SSE && strings.TrimSpace(data) != "" {
			if err := r.record(ctx, strings.TrimSpace(data)); err != nil {
				r.crew.surprise("%s got %.200q: %v", r.Name, line, err)
			}
		}
	}
}

func (r *Reader) record(ctx context.Context, message string) error {
	event, err := client.ParseEvent(message)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return nil // What was buffered when the reader hung up is dropped.
	}
	at, err := storage.ParseCursor(event.Cursor)
	if err != nil {
		return err
	}
	r.cursor = at
	switch event.Kind {
	case client.KindStatus, client.KindDelete:
		id, _ := strconv.Atoi(event.ID) // The ledger knows no zero.
		step, known := r.crew.Ledger.Arrival(check.ID(id), event.Kind == client.KindDelete, at)
		if !known {
			return errors.New("no publisher sent it")
		}
		r.steps = append(r.steps, step)
	case client.KindGap:
		from, err := storage.ParseCursor(event.Gap().From)
		if err != nil || len(from) != len(at) || event.Gap().To != event.Cursor {
			return errors.New("a gap must go from a cursor to its own")
		}
		r.alarmed, r.steps = false, append(r.steps, check.Step{Gap: &check.Gap{From: from, To: at}})
		r.notes.Gaps++
	case client.KindWarning:
		r.notes.Warnings++
	case client.KindCheckpoint:
		r.notes.Away = gjson.Get(message, "checkpoint.storage").Str == "away"
	default:
		disconnect := gjson.Get(message, "disconnect")
		code := int(disconnect.Get("code").Int())
		if r.notes.Disconnects[code]++; code == CodeLost || code == CodeOvertaken && !disconnect.Get("retry").Bool() {
			r.alarm()
		}
	}
	return nil
}

// Audit replays all that the log holds.
func (c *Crew) Audit() (check.Audit, error) {
	ctx, cancel := context.WithTimeout(c.ctx, loopback.Patience)
	defer cancel()
	request := Request{Method: http.MethodGet, Path: FirehosePath + "?cursor=oldest&live=false&deletes=all&on_gap=skip"}
	for dice := c.newDice(); ; {
		auditor := &Reader{Name: "the audit", crew: c, notes: Notes{Disconnects: make(map[int]int)}}
		var audit check.Audit
		if response, err := c.send(ctx, dice, request); err == nil {
			if audit.Oldest, err = storage.ParseCursor(response.Header.Get(cursorHeader)); err == nil {
				auditor.consume(ctx, response)
			}
			response.Body.Close()
		}
		for _, step := range auditor.steps {
			if step.Event != 0 {
				audit.Steps = append(audit.Steps, step)
			} else if step.Gap != nil {
				skipTrimmed(audit.Oldest, step.Gap)
			}
		}
		if auditor.notes.Disconnects[CodeFinished] > 0 {
			return audit, nil
		}
		if !loopback.Sleep(ctx, retryPause) {
			return audit, fmt.Errorf("replay the whole log: %w", ctx.Err())
		}
	}
}

// skipTrimmed moves oldest over what retention took during the audit.
func skipTrimmed(oldest storage.Cursor, gap *check.Gap) {
	for shard, to := range gap.To {
		if to.Seq > gap.From[shard].Seq {
			oldest[shard] = to
		}
	}
}
