package fault

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"firehose/cmd/firehose-chaos/check"
	"firehose/cmd/firehose-chaos/load"
	"firehose/storage"
)

const (
	statusBytes, ingestBytes, filterBytes = 256 << 10, 64 << 20, 4 << 20

	// No request at or past a limit may take longer, or leave the node larger.
	limitTimeCap, limitMiBCap = 10 * time.Second, 768
)

// limit is a default limit, and a way to ask for any amount of what it bounds.
type limit struct {
	name    string
	most    int
	refusal int
	request func(*drafts, int) load.Request
}

var everyLimit = []limit{
	{"status bytes", statusBytes, http.StatusUnprocessableEntity, func(d *drafts, n int) load.Request { return ingest(d.sized(n)) }},
	{"JSON nesting", 64, http.StatusUnprocessableEntity, func(d *drafts, n int) load.Request { return ingest(d.open() + nest("[", "0", "]", n-1) + "}") }},
	{"ingest bytes", ingestBytes, http.StatusRequestEntityTooLarge, (*drafts).packed},
	{"phrases", 10_000, http.StatusRequestEntityTooLarge, filter("track", func(n int) string { return list(n, "word%d") })},
	{"users", 100_000, http.StatusRequestEntityTooLarge, filter("follow", func(n int) string { return list(n, "%d") })},
	{"boxes", 1000, http.StatusRequestEntityTooLarge, filter("locations", func(n int) string { return list(n, "-179.%05d,-89,179,89") })},
	{"rule length", 2048, http.StatusRequestEntityTooLarge, filter("rule", func(n int) string { return strings.Repeat("a ", n)[:n-1] + "z" })},
	{"rule nesting", 64, http.StatusRequestEntityTooLarge, filter("rule", func(n int) string { return nest("(", "a", ")", n) })},
	{"filter bytes", filterBytes, http.StatusRequestEntityTooLarge, filter("track", func(n int) string { return "a" + strings.Repeat(" ", n-len("track=a")) })},
	{"stored rules", 25_000, http.StatusRequestEntityTooLarge, func(_ *drafts, n int) load.Request {
		return load.Request{Method: http.MethodPost, Path: load.RulesPath, Body: []byte(`{"add":[` + list(n, `{"value":"word%d"}`) + "]}")}
	}},
}

// limits asks for each limit, one more, and ten times as much, beside ordinary traffic.
func limits(t *trial) {
	t.redis()
	t.serve(1)
	t.begin(usualTraffic)
	defer t.staysOpen()()
	var slowest time.Duration
	var largest float64
	for _, l := range everyLimit {
		for _, amount := range []int{10 * l.most, l.most + 1, l.most} {
			took := t.tryLimit(l, amount)
			resident := t.metric(residentBytes) / mebibyte
			t.expect(took <= limitTimeCap && resident <= limitMiBCap, "%d %s took %v and left the node at %.0f MiB", amount, l.name, took, resident)
			slowest, largest = max(slowest, took), max(largest, resident)
		}
	}
	t.flow()
	t.figure("%d limits; slowest answer %.1f s; at most %.0f MiB resident", len(everyLimit), slowest.Seconds(), largest)
}

func (t *trial) tryLimit(l limit, amount int) time.Duration {
	statuses := &drafts{publisher: t.crew.NewPublisher(usualTraffic)}
	request := l.request(statuses, amount)
	started := time.Now()
	reply, err := t.crew.Try(request)
	took := time.Since(started)
	t.must(err)
	if amount > l.most {
		// So much of one thing may be past the limit of its body first.
		named := strings.Contains(string(reply.Body), strconv.Itoa(l.most)) ||
			len(request.Body) > filterBytes && strings.Contains(string(reply.Body), strconv.Itoa(filterBytes))
		t.expect(reply.Status == l.refusal && named, "%d %s got %d %.300s", amount, l.name, reply.Status, reply.Body)
		return took
	}
	t.expect(reply.Status < http.StatusMultipleChoices, "%d %s got %d %.300s", amount, l.name, reply.Status, reply.Body)
	if at, err := storage.ParseCursor(reply.Cursor); err == nil {
		t.crew.Ledger.Acknowledge(statuses.ids, at)
	}
	return took
}

// drafts makes the statuses of one request.
type drafts struct {
	publisher *load.Publisher
	ids       []check.ID
}

func (d *drafts) open() string {
	id, opening := d.publisher.Draft()
	d.ids = append(d.ids, id)
	return opening
}

func (d *drafts) sized(size int) string {
	opening := d.open()
	return opening + `"` + strings.Repeat("-", size-len(opening)-len(`""}`)) + `"}`
}

// packed returns a gzip body that unpacks to size bytes of the largest statuses.
func (d *drafts) packed(size int) load.Request {
	var body, member bytes.Buffer
	packer := gzip.NewWriter(nil)
	pack := func(text string) {
		member.Reset()
		packer.Reset(&member)
		fmt.Fprint(packer, text)
		packer.Close()
	}
	for i := range size / statusBytes {
		// What will be refused need not be many different statuses.
		if i == 0 || size <= ingestBytes {
			pack(d.sized(statusBytes-1) + "\n")
		}
		body.Write(member.Bytes())
	}
	pack(strings.Repeat("\n", size%statusBytes))
	body.Write(member.Bytes())
	request := ingest(body.String())
	request.Header = http.Header{"Content-Encoding": {"gzip"}}
	return request
}

func ingest(body string) load.Request {
	return load.Request{Method: http.MethodPost, Path: load.IngestPath, Body: []byte(body)}
}

func filter(parameter string, value func(int) string) func(*drafts, int) load.Request {
	return func(_ *drafts, n int) load.Request {
		return load.Request{Method: http.MethodPost, Path: load.FilterPath, Body: []byte(url.Values{parameter: {value(n)}}.Encode())}
	}
}

func list(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ",")
}

func nest(left, core, right string, depth int) string {
	return strings.Repeat(left, depth) + core + strings.Repeat(right, depth)
}
