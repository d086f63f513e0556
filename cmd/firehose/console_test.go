package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

const statusTexts = "#feed p"

// inked is a script that is true while part of a canvas has the accent colour. All else on it is grey.
func inked(canvas string, left, top, width, height float64) string {
	return fmt.Sprintf(`(c => {
		const pen = new OffscreenCanvas(c.width, c.height).getContext("2d");
		pen.drawImage(c, 0, 0);
		const {data} = pen.getImageData(c.width * %g, c.height * %g, Math.ceil(c.width * %g), Math.ceil(c.height * %g));
		return data.some((red, i) => i %% 4 === 0 && red - data[i + 2] > 60);
	})(document.querySelector(%q))`, left, top, width, height, canvas)
}

// openConsole opens the console by a link, and waits until its stream is live.
func openConsole(t *testing.T, filter string) (*server, *page) {
	t.Helper()
	t.Parallel()
	s := serve(t)
	p := openPage(t, s.URL+"/#token="+s.Token+filter)
	p.shows("#state", "live")
	return s, p
}

func located(id int, text string, lon, lat float64) string {
	return apitest.Embed(apitest.Status(id, text), "coordinates", fmt.Sprintf(`{"type":"Point","coordinates":[%g,%g]}`, lon, lat))
}

func TestConsoleTakesAPastedTokenAndKeepsToItsScopes(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := openPage(t, s.URL)
	p.fill("#token", "hunter2 ☕\r")
	p.says("#sign-in-error", "not a token")
	p.fill("#token", s.newToken("--name", "feeder", "--scope", "publish")+"\r")
	p.says("#sign-in-error", "can read no stream")
	p.fill("#token", s.newToken("--name", "zoë", "--scope", "sample")+"\r")
	p.shows("#state", "live")
	p.shows("#holder, #tabs", "zoë")
	p.shows("#composer [type=radio]:enabled", "sample")
	p.fill("[name=percent]", "50")
	p.says("#verdict", "may sample up to 10%")

	s.Do(http.MethodDelete, "/v1/tokens/zoë", "")
	p.says("#sign-in-error", "revoked")
	p.holds(`!sessionStorage.getItem("firehose-token")`)
}

func TestConsoleComposesAFilter(t *testing.T) {
	s, p := openConsole(t, "")
	p.holds(`!location.href.includes("token")`)
	s.Ingest(apitest.Status(1, "it's $HOME"), apitest.Status(2, "tea"))
	p.click("[value=filter]")
	p.fill("[name=rule]", "😀 colour:red")
	p.says("#verdict", "colour")
	p.shows("#verdict mark, [aria-invalid=true]", "😀 colour:red", "c")

	p.fill("[name=rule]", `"it's $HOME"`)
	p.says("#verdict", "matches 1 of the last 2")
	p.shows("[aria-invalid=true]")
	line := p.says("#curl", "HOME")
	_, err := exec.LookPath("curl")
	needTool(t, "curl", err)
	shell := program(t, "sh", "-c", line+" -s --noproxy 127.0.0.1 -d cursor=oldest -d live=false")
	shell.Env = append(shell.Env, "FIREHOSE_TOKEN="+s.Token)
	if got := shell.succeed(); !strings.Contains(got, "it's $HOME") || strings.Contains(got, `"tea"`) || strings.Contains(line, s.Token) {
		t.Errorf("%s printed %s", line, got)
	}

	p.click("#watch")
	p.do(chromedp.Reload())
	p.shows("#state, [name=rule]", `"it's $HOME"`, "live")
}

func TestConsoleMarksMatchesAndShowsPostsAsText(t *testing.T) {
	s, p := openConsole(t, `&track=go,東京,strasse,cafe&follow=@Ann&fold_accents=true&rule="night bus" -(tea OR -late)`)
	const markup = `go <img src=x onerror="document.title='run'"><b>bold</b>`
	s.Ingest(
		apitest.Status(1, "Gopher says #Go, ＧＯ!"),
		apitest.Status(2, "今日は東京で Straße Café"),
		apitest.Status(3, "late NIGHT  bus"),
		`{"id_str":"4","text":"tea &amp; cake","user":{"id_str":"8","screen_name":"ann"},"disconnect":{"code":6}}`,
		apitest.Status(5, markup),
	)
	p.shows(statusTexts, markup, "tea & cake", "late NIGHT  bus", "今日は東京で Straße Café", "Gopher says #Go, ＧＯ!")
	p.shows("#feed mark", "go", "@ann", "late", "NIGHT  bus", "東京", "Straße", "Café", "Go", "ＧＯ")
	p.holds(`!document.querySelector("#feed img, #feed b") && document.title === "firehose"`)
}

func TestConsoleForgetsWhatIsDeletedEvenWhilePaused(t *testing.T) {
	s, p := openConsole(t, "&follow=7")
	original := apitest.StatusBy(8, 1, "original")
	s.Ingest(original,
		apitest.Embed(apitest.Status(2, "RT"), "retweeted_status", original),
		apitest.Embed(apitest.Status(3, "look #Two"), "quoted_status", original),
		located(4, "#one #two", 2.35, 48.86),
	)
	p.shows(statusTexts, "#one #two", "look #Two", "user 8 original", "original")
	p.shows("#tags li", "#two2", "#one1")
	dotInParis := inked("#plot", (180+2.35)/360, (90-48.86)/180, 0.001, 0.001)
	p.holds(dotInParis)
	// Twice as close on the top left corner leaves Paris out.
	p.holds(`document.querySelector("#plot").dispatchEvent(new WheelEvent("wheel", {clientX: 0, clientY: 0, deltaY: -200})), true`)
	p.holds("!" + inked("#plot", 0, 0, 1, 1))
	p.click("#whole-world")
	p.holds(dotInParis)

	p.click("#pause")
	p.shows("#pause[aria-pressed=true]", "Pause")
	s.Ingest(`{"delete":{"status":{"id_str":"1","user_id_str":"8"}}}`, apitest.Delete(4))
	p.shows(statusTexts, "look #Two")
	p.shows("#tags li", "#two1")
	p.holds("!" + dotInParis)
	s.Ingest(apitest.Status(5, "later"))
	p.shows("#received", "4")
	p.shows(statusTexts, "look #Two")
	p.click("#pause")
	p.shows(statusTexts, "later", "look #Two")
	s.Ingest(`{"user_delete":{"id_str":"7"}}`)
	p.shows(statusTexts)
}

func TestConsoleFiltersByADrawnBoxAndResumes(t *testing.T) {
	s, p := openConsole(t, "")
	left, top := p.onPlot(-20, 65)
	right, bottom := p.onPlot(40, 30)
	p.do(chromedp.DragAndDropXY(right, bottom, left, top))
	p.says("#curl", "locations=-")
	p.shows("#state", "live")
	s.Ingest(located(1, "Tokyo", 139.69, 35.69), located(2, "Paris", 2.35, 48.86))
	p.shows(statusTexts, "Paris")
	p.shows("#feed mark", "2.35, 48.86")

	s.ingestWhileAway(syscall.SIGKILL, located(3, "Berlin", 13.4, 52.52))
	p.shows(statusTexts, "Berlin", "Paris")
	p.shows("#state, #notice, #received", "live", "2")

	p.click("#stop")
	p.shows("#state", "stopped")
	redistest.Eventually(t, "the stream is closed", func() bool { return len(s.connections()) == 0 })
}

func TestConsoleDoesBoundedWorkOnABusyStream(t *testing.T) {
	s, p := openConsole(t, "")
	const statuses = 10_000
	p.holds(`window.rows = 0, window.started = performance.now(),
		new MutationObserver(changes => rows += changes.length).observe(document.querySelector("#feed"), {childList: true}), true`)
	var lines []string
	for id := 1; id <= statuses; id++ {
		lines = append(lines, located(id, fmt.Sprintf("status %d #tag%d", id, id%100), float64(id%360-180), float64(id%120-60)))
	}
	s.Ingest(lines...)
	p.shows("#received", "10,000")
	p.shows("#feed li:first-child p", "status 10000 #tag0")
	p.holds(`document.querySelectorAll("#feed li").length === 50`)
	// At most 50 rows come and 50 go, four times a second, however slow the machine is.
	p.holds(`rows <= 100 * (1 + (performance.now() - started) / 250)`)
	p.holds(inked("#rate", 0, 0, 1, 1))
	p.click("#tags button")
	p.shows("#state, [name=track]", "#tag0", "live")
}

func TestConsoleKeepsOnlyABoundedPartOfAStatus(t *testing.T) {
	s, p := openConsole(t, "")
	long := strings.Repeat("x", 20_000)
	hashtags := make([]string, 1000)
	for i := range hashtags {
		hashtags[i] = fmt.Sprintf(`{"text":"%03dtag"}`, len(hashtags)-1-i)
	}
	s.Ingest(fmt.Sprintf(`{"id_str":"1","text":"https://t.co/a","lang":%[1]q,"user":{"id_str":"7","screen_name":%[1]q},`+
		`"entities":{"urls":[{"url":"https://t.co/a","expanded_url":%[1]q}],"hashtags":[%s]}}`, long, strings.Join(hashtags, ",")))
	p.shows("#feed strong, #feed small, #feed p", "@"+long[:100]+"…", long[:100]+"…", long[:300]+"…")
	p.shows("#tags li:first-child", "#980tag1")
}

func TestConsoleBacksOffBehindAProxyThatRefuses(t *testing.T) {
	t.Parallel()
	s := serve(t)
	node, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	const refusals = 2
	var attempts atomic.Int64
	times, forward := make(chan time.Time, refusals+1), httputil.NewSingleHostReverseProxy(node)
	proxy := httptest.NewServer(http.StripPrefix("/under", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/1.1/statuses/filter.json" {
			attempt := attempts.Add(1)
			if attempt <= refusals+1 {
				times <- time.Now()
			}
			if attempt <= refusals {
				w.Header().Set("Retry-After", time.Now().UTC().Format(http.TimeFormat))
				http.Error(w, "maintenance", http.StatusServiceUnavailable)
				return
			}
		}
		forward.ServeHTTP(w, r)
	})))
	t.Cleanup(proxy.Close)
	p := openPage(t, proxy.URL+"/under/#track=tea&token="+s.Token)
	p.shows("#state", "live")
	// A slow machine only makes the pauses longer.
	if first, _, last := <-times, <-times, <-times; last.Sub(first) < 700*time.Millisecond {
		t.Errorf("it tried three times in %v", last.Sub(first))
	}
	s.Ingest(apitest.Status(1, "tea"))
	p.shows(statusTexts, "tea")
}

func TestConsoleManagesTokensAndConnections(t *testing.T) {
	s, p := openConsole(t, "")
	p.click("#show-admin")
	p.fill("#new-token [name=name]", "partner\r")
	p.says("#token-error", "needs a scope")
	p.click("#scopes [value=sample]")
	p.click("#new-token > button")
	partner := s.As(p.says("#created-token", "."))
	p.shows("#tokens td:nth-child(-n+2)", "partner", "sample", "test", "admin, firehose, publish")

	closed := partner.Open("/1.1/statuses/sample.json")
	p.says("#connections", "partner/1.1/statuses/sample.json")
	p.shows("#connections td:nth-child(7)", "0 ms", "0 ms")
	for _, connection := range s.connections() {
		if connection.Token == "partner" {
			p.click(fmt.Sprintf("#connections [data-key=%q] button", connection.ID))
		}
	}
	closed.ExpectRest("disconnect 7")

	revoked := partner.Open("/1.1/statuses/sample.json")
	p.click("#tokens button")
	p.says("#question", "Revoke partner?")
	p.click("#agree")
	revoked.ExpectRest("disconnect 6")
	p.shows("#tokens td:first-child", "test")
}
