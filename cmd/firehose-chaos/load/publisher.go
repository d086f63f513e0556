package load

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"firehose/cmd/firehose-chaos/check"
	"firehose/storage"
)

// IngestPath is where publishers send.
const IngestPath = "/v1/ingest"

const (
	publishEvery = 20 * time.Millisecond
	// A publisher that was held up makes good at most this much of the time.
	maxArrears = time.Second
	// One event in deleteOneIn deletes one of the publisher's latest statuses.
	deleteOneIn, latestKept = 20, 200
)

// Traffic is what the publishers send between them.
type Traffic struct {
	// Rate is in events a second.
	Rate, Publishers int
	// Each status names one of Topics, and has Padding more bytes.
	Topics, Padding int
}

// Publisher sends one batch at a time until it is acknowledged, so its events have an order in each shard.
type Publisher struct {
	crew    *Crew
	number  int
	traffic Traffic
	// Retries have dice of their own, so that the seed alone decides the topics.
	dice, route *rand.Rand
	// latest holds acknowledged statuses that are not deleted.
	latest []check.ID
}

// NewPublisher returns a publisher that sends only when told to.
func (c *Crew) NewPublisher(traffic Traffic) *Publisher {
	c.publishers++
	return &Publisher{crew: c, number: c.publishers, traffic: traffic, dice: c.newDice(), route: c.newDice()}
}

// Publish starts the traffic.
func (c *Crew) Publish(traffic Traffic) {
	each := time.Second * time.Duration(traffic.Publishers) / time.Duration(traffic.Rate)
	for range traffic.Publishers {
		publisher, paid := c.NewPublisher(traffic), time.Now()
		c.write(publishEvery, func() error {
			owed := min(time.Since(paid), maxArrears)
			paid = time.Now().Add(-owed % each)
			if owed < each {
				return nil
			}
			return publisher.Send(int(owed/each), deleteOneIn)
		})
	}
}

// Send publishes count events, of which about one in deleteOneIn is a delete, and waits for their acknowledgement.
func (p *Publisher) Send(count, deleteOneIn int) error {
	var ids, statuses []check.ID
	var lines []byte
	ledger := p.crew.Ledger
	for range count {
		if n := len(p.latest); p.dice.IntN(deleteOneIn) == 0 && n > 0 {
			i := p.dice.IntN(n)
			target := p.latest[i]
			p.latest = append(p.latest[:i], p.latest[i+1:]...)
			ids = append(ids, ledger.Add(check.Event{Publisher: p.number, Target: target}))
			lines = fmt.Appendf(lines, `{"delete":{"status":{"id_str":"%d","user_id_str":"%d"}}}`+"\n", target, p.number)
			continue
		}
		id, opening := p.Draft()
		ids, statuses = append(ids, id), append(statuses, id)
		lines = fmt.Appendf(lines, "%s\"%s\"}\n", opening, p.padding())
	}
	at, err := p.crew.ingest(p.route, lines)
	if err != nil {
		return err
	}
	ledger.Acknowledge(ids, at)
	p.latest = append(p.latest, statuses...)
	p.latest = p.latest[max(0, len(p.latest)-latestKept):]
	return nil
}

// Draft records a new status, and returns its JSON up to the value of a last member.
func (p *Publisher) Draft() (id check.ID, opening string) {
	topic := 1 + p.dice.IntN(p.traffic.Topics)
	id = p.crew.Ledger.Add(check.Event{Publisher: p.number, Topic: topic})
	return id, fmt.Sprintf(`{"id_str":"%d","text":"some news about %s today","user":{"id_str":"%d"},"padding":`, id, topicWord(topic), p.number)
}

// padding is random, since retention counts what is left after compression.
func (p *Publisher) padding() []byte {
	letters := make([]byte, p.traffic.Padding)
	for i := range letters {
		letters[i] = 'a' + byte(p.dice.IntN(26))
	}
	return letters
}

func topicWord(topic int) string { return fmt.Sprint("topic", topic) }

func (c *Crew) ingest(dice *rand.Rand, lines []byte) (storage.Cursor, error) {
	reply, err := c.insist(dice, Request{Method: http.MethodPost, Path: IngestPath, Body: lines}, http.StatusOK)
	if err != nil {
		return nil, err
	}
	return storage.ParseCursor(reply.Cursor)
}

// Head returns the cursor after the last event.
func (c *Crew) Head() (storage.Cursor, error) { return c.ingest(c.newDice(), nil) }
