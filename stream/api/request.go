package api

import (
	"cmp"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"firehose/storage"
	"firehose/stream"
	"firehose/stream/wire"
)

const (
	lastEventIDHeader  = "Last-Event-ID"
	maxBackfillMinutes = 365 * 24 * 60
)

// accepts reports whether an Accept or Accept-Encoding header lists a value, with a weight above zero.
func accepts(request *http.Request, header, value string) bool {
	for item := range strings.SplitSeq(strings.Join(request.Header.Values(header), ","), ",") {
		if name, options, _ := mime.ParseMediaType(item); name == value {
			weight, err := strconv.ParseFloat(cmp.Or(options["q"], "1"), 64)
			return err == nil && weight > 0
		}
	}
	return false
}

func wantsSSE(request *http.Request) bool {
	return accepts(request, echo.HeaderAccept, "text/event-stream")
}

func readWireForm(request *http.Request, p *params) wire.Form {
	form := wire.Form{SSE: wantsSSE(request), Gzip: accepts(request, echo.HeaderAcceptEncoding, "gzip")}
	if !form.SSE {
		form.Delimited = p.choice("delimited", "length") != ""
	}
	return form
}

// givenCursor returns the cursor that a request resumes from. The header wins,
// since EventSource repeats its first URL.
func givenCursor(request *http.Request, p *params) string {
	return strings.TrimPrefix(cmp.Or(request.Header.Get(lastEventIDHeader), p.text("cursor")), stream.FinishedMark)
}

func readRange(request *http.Request, p *params, now time.Time) (stream.Range, error) {
	count := p.integer("count")
	r := stream.Range{
		StartTime: p.time("start_time"), EndTime: p.time("end_time"), Back: uint64(max(count, -count)),
		EndAtHead: !p.boolean("live", true) || count < 0,
		SkipGaps:  p.choice("on_gap", "skip", "fail") == "skip",
	}
	switch minutes := p.integer("backfill_minutes"); {
	case minutes < 0 || minutes > maxBackfillMinutes:
		p.fail("backfill_minutes", "from 0 to "+strconv.Itoa(maxBackfillMinutes))
	case minutes > 0 && r.StartTime.IsZero() && givenCursor(request, p) == "":
		r.StartTime = now.Add(-time.Duration(minutes) * time.Minute)
	}
	if !r.StartTime.IsZero() && count != 0 {
		p.fail("count", "left out when start_time or backfill_minutes is given")
	}
	if !r.StartTime.IsZero() && !r.EndTime.IsZero() && r.EndTime.Before(r.StartTime) {
		p.fail("end_time", "after start_time")
	}
	switch text := givenCursor(request, p); text {
	case "":
	case "oldest":
		r.Oldest = true
	default:
		cursor, err := storage.ParseCursor(text)
		if err != nil {
			return r, err
		}
		r.Cursor = cursor
	}
	return r, nil
}
