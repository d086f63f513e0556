package publish

import (
	"sync"

	"firehose/stream/client/convert"
	"firehose/stream/client/source"
)

const (
	// windowItems is how many items share an idempotency key. A request never
	// leaves its window, so it has no more lines than a reply lists errors.
	windowItems = 1000
	// A batch takes no more items once it is this large.
	batchBytes = 1 << 20
)

// batch is one request.
//
// Ingest makes an id from the key and the line's number in the request. So each
// item stands on the line that is its place in its window, after blank lines if
// need be, and gets the same id however a run happens to cut its batches.
type batch struct {
	// first counts the source's items before this batch.
	first int
	items []slot
	text  []byte
}

// slot is an item in a batch. One that is not sent has a blank line.
type slot struct {
	// line is in the source, and end in the batch's text.
	line, end int
	cursor    string
	skipped   convert.Reason
	err       error
}

func (b *batch) lineOf(item int) int { return b.first%windowItems + item + 1 }

func (b *batch) full() bool {
	return len(b.text) >= batchBytes || b.lineOf(len(b.items)) > windowItems
}

func newBatch(first, bytes int) *batch {
	// The text is never reused, since net/http may read a body after its reply has come.
	b := &batch{first: first, text: make([]byte, first%windowItems, first%windowItems+bytes)}
	for i := range b.text {
		b.text[i] = '\n'
	}
	return b
}

// queue passes items from a reader to a sender. The sender takes all that has
// gathered during its last request: a file goes in full batches, and a lone live status at once.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	filling *batch
	// ended is set when no more items will come, and err says why if the source did not simply end.
	ended bool
	err   error
}

func newQueue(first int) *queue {
	q := &queue{filling: newBatch(first, 0)}
	q.changed.L = &q.mu
	return q
}

// add waits for room. It fails once the queue has been ended.
func (q *queue) add(item convert.Item, from source.Record) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.filling.full() && !q.ended {
		q.changed.Wait()
	}
	if q.ended {
		return q.err
	}
	b := q.filling
	b.text = append(append(b.text, item.Line...), '\n')
	b.items = append(b.items, slot{from.Line, len(b.text), from.Cursor, item.Skipped, item.Err})
	q.changed.Broadcast()
	return nil
}

// take waits for items. At the end it returns no batch, and the error that ended the queue.
func (q *queue) take() (*batch, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.filling.items) == 0 && !q.ended {
		q.changed.Wait()
	}
	b := q.filling
	if len(b.items) == 0 {
		return nil, q.err
	}
	q.filling = newBatch(b.first+len(b.items), len(b.text)+len(b.text)/8)
	q.filling.items = make([]slot, 0, len(b.items))
	q.changed.Broadcast()
	return b, nil
}

// finish ends the queue after the items that it holds.
func (q *queue) finish(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.ended {
		q.ended, q.err = true, err
	}
	q.changed.Broadcast()
}
