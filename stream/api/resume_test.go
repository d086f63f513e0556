package api_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"firehose/stream/api"
	"firehose/stream/api/apitest"
)

// modelEvent is an event of the naive model: the log as a list.
type modelEvent struct {
	id, user int
	word     string
	delete   bool
}

func (e modelEvent) label() string {
	if e.delete {
		return fmt.Sprint(-e.id)
	}
	return fmt.Sprint(e.id)
}

// modelStream is a stream, and what the model says that it carries.
type modelStream struct {
	path    string
	carries func(modelEvent) bool
}

var modelStreams = []modelStream{
	{firehosePath + "?", func(modelEvent) bool { return true }},
	{firehosePath + "?deletes=none", func(e modelEvent) bool { return !e.delete }},
	{filterPath + "?track=red", func(e modelEvent) bool { return e.word == "red" }},
	{filterPath + "?track=red,green&deletes=all", func(e modelEvent) bool { return e.delete || e.word != "blue" }},
	{filterPath + "?follow=1", func(e modelEvent) bool { return e.user == 1 }},
	{filterPath + "?rule=blue+-from:1", func(e modelEvent) bool { return e.word == "blue" && e.user != 1 }},
	{deletesPath + "?", func(e modelEvent) bool { return e.delete }},
}

const (
	// One of the three last events reaches every stream.
	lastID   = 1_000_000
	lastText = "red green blue"
)

func isLast(label string) bool {
	return slices.Contains([]string{fmt.Sprint(lastID), fmt.Sprint(lastID + 1), fmt.Sprint(-lastID - 2)}, label)
}

// publishModel publishes and deletes at random, and returns the log that it has made.
func publishModel(random *rand.Rand, nodes []*apitest.Node) (log []modelEvent) {
	var living []modelEvent
	padding := strings.Repeat("pad ", 5000)
	for id := 1; id < 1500; {
		var lines []string
		for range 1 + random.IntN(40) {
			id++
			event := modelEvent{id: id, user: 1 + random.IntN(3), word: []string{"red", "green", "blue"}[random.IntN(3)]}
			switch roll := random.IntN(10); {
			case roll < 2 && len(living) > 0:
				i := random.IntN(len(living))
				event = living[i]
				event.delete, living = true, slices.Delete(living, i, i+1)
			case roll == 2:
				event = modelEvent{id: id, user: event.user, delete: true}
			default:
				living = append(living, event)
			}
			line := apitest.Embed(apitest.StatusBy(event.user, event.id, event.word), "padding", `"`+padding[:random.IntN(len(padding))>>random.IntN(6)]+`"`)
			if event.delete {
				line = fmt.Sprintf(`{"delete":{"status":{"id":%d,"user_id":%d}}}`, event.id, event.user)
			}
			lines, log = append(lines, line), append(log, event)
			if random.IntN(20) == 0 {
				lines = append(lines, line)
			}
		}
		nodes[random.IntN(len(nodes))].Ingest(lines...)
	}
	nodes[0].Ingest(apitest.StatusBy(1, lastID, lastText), apitest.StatusBy(2, lastID+1, lastText), apitest.Delete(lastID+2))
	return log
}

// wander reads a stream to its last event, and stalls, drops and reconnects to any node on the way.
func wander(random *rand.Rand, nodes []*apitest.Node, path, cursor string) (labels []string, last string, err error) {
	for {
		var headers []string
		for _, option := range [][]string{apitest.SSE, apitest.Gzip} {
			if random.IntN(2) == 0 {
				headers = append(headers, option...)
			}
		}
		reader, err := nodes[random.IntN(len(nodes))].TryOpen(path+"&cursor="+cursor, headers...)
		if err != nil {
			return nil, "", err
		}
		for range 1 + random.IntN(400) {
			if random.IntN(100) == 0 {
				time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
			}
			message, err := reader.Read()
			if err != nil {
				return nil, "", err
			}
			cursor = message.Cursor()
			switch label := message.Label(); {
			case label == "checkpoint" || label == "warning":
			case isLast(label):
				reader.Close()
				return labels, cursor, nil
			default:
				labels = append(labels, message.Label())
			}
		}
		reader.Close()
	}
}

// differs compares what a reader got with the model. A reader that reconnects
// after a delete must not get the status, and one that does not must: so a
// deleted status may be missing, and nothing else.
func differs(got []string, log []modelEvent, stream modelStream) error {
	deleted := make(map[int]bool)
	for _, event := range log {
		deleted[event.id] = event.delete
	}
	for _, event := range log {
		switch {
		case !stream.carries(event):
		case len(got) > 0 && got[0] == event.label():
			got = got[1:]
		case event.delete || !deleted[event.id]:
			return fmt.Errorf("%s is missing, before %v", event.label(), got[:min(len(got), 5)])
		}
	}
	if len(got) > 0 {
		return errors.New("too many events, from " + got[0])
	}
	return nil
}

func TestEveryReaderEndsWithWhatTheModelExpects(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			first := apitest.Start(t, func(o *api.Options) { o.Streams.RingBytes = 1 << 20 })
			nodes := []*apitest.Node{first, apitest.StartOn(t, first.Redis, apitest.TLS), apitest.StartOn(t, first.Redis, noRing)}
			start := first.Ingest().Cursor

			got := make([][]string, 2*len(modelStreams))
			var readers sync.WaitGroup
			for i := range got {
				readers.Go(func() {
					var err error
					if got[i], _, err = wander(rand.New(rand.NewPCG(seed, uint64(i+1))), nodes, modelStreams[i/2].path, start); err != nil {
						t.Errorf("%s: %v", modelStreams[i/2].path, err)
					}
				})
			}
			// This one stays connected and reads nothing until the end, so it must miss nothing.
			patient := nodes[seed%3].Open(firehosePath)
			log := publishModel(rand.New(rand.NewPCG(seed, 0)), nodes)
			readers.Wait()

			for i := range got {
				if err := differs(got[i], log, modelStreams[i/2]); err != nil {
					t.Errorf("%s: %v", modelStreams[i/2].path, err)
				}
			}
			var all, surviving []string
			for _, event := range log {
				if all = append(all, event.label()); event.delete {
					surviving = slices.DeleteFunc(surviving, func(label string) bool { return label == fmt.Sprint(event.id) })
				}
				surviving = append(surviving, event.label())
			}
			patient.Expect(all...)
			for _, node := range nodes {
				wantLabels(t, node.Replay(firehosePath)[:len(surviving)], surviving...)
			}
		})
	}
}
