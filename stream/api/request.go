package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"firehose/auth"
	"firehose/filters"
	"firehose/storage"
	"firehose/stream"
	"firehose/stream/wire"
)

const lastEventIDHeader = "Last-Event-ID"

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
	return cmp.Or(request.Header.Get(lastEventIDHeader), p.text("cursor"))
}

func readRange(request *http.Request, p *params) (stream.Range, error) {
	count := p.integer("count")
	r := stream.Range{
		StartTime: p.time("start_time"), EndTime: p.time("end_time"), Back: uint64(max(count, -count)),
		EndAtHead: !p.boolean("live", true) || count < 0,
		SkipGaps:  p.choice("on_gap", "skip", "fail") == "skip",
	}
	if !r.StartTime.IsZero() && count != 0 {
		p.fail("count", "left out when start_time is given")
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
		r.Cursor = &cursor
	}
	return r, nil
}

var deleteModes = map[string]stream.Deletes{
	"": stream.MatchingDeletes, "matching": stream.MatchingDeletes, "all": stream.AllDeletes, "none": stream.NoDeletes,
}

func (s *Server) readSelection(ctx context.Context, route streamRoute, token *storage.Token, p *params, epoch uint64) (stream.Selection, error) {
	sampleKey, err := s.log.SampleKey(ctx, epoch)
	if err != nil {
		return stream.Selection{}, err
	}
	unbounded := auth.Allows(token, auth.Firehose)
	values := maps.Clone(p.values)
	aliased := unbounded && values.Has("identifier")
	if aliased {
		values["seed"] = append(values["seed"], values["identifier"]...)
	}
	query, err := filters.Parse(values, filters.Options{
		Limits: s.options.Limits.Filters, SampleKey: sampleKey,
		Select: route.selects, DefaultPercent: route.percent, Unanchored: unbounded,
	})
	if err == nil && route.percent > 0 {
		err = checkShare(token, query.Share)
	}
	if err != nil {
		return stream.Selection{}, err
	}

	selection := stream.Selection{Filter: query.Filter, Deletes: stream.OnlyDeletes}
	if !route.onlyDeletes {
		selection.Deletes = deleteModes[p.choice("deletes", "matching", "all", "none")]
	}
	used := url.Values{"default percent": {strconv.FormatFloat(route.percent, 'g', -1, 64)}}
	for _, name := range query.Read {
		used[name], p.read[name] = values[name], true
	}
	p.read["identifier"] = aliased && p.read["seed"]
	if query.Filter != nil {
		hash := sha256.New()
		hash.Write(sampleKey)
		_, _ = io.WriteString(hash, used.Encode()) // A hash takes everything.
		hash.Sum(selection.FilterKey[:0])
	}
	return selection, nil
}
