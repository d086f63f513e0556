package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"firehose/storage/redistest"
)

// page is a tab of headless Chromium. An exception or a breach of the content security policy fails its test.
type page struct {
	t   *testing.T
	ctx context.Context
}

func findChromium() (path string, err error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

func openPage(t *testing.T, url string) *page {
	t.Helper()
	path, err := findChromium()
	needTool(t, "Chromium", err)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(redistest.Patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Its sandbox refuses to run as root.
	)
	browser, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(browser)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refusal by the server, and each broken connection.
			if text := fmt.Sprint(message); !strings.Contains(text, "Failed to load resource") {
				t.Errorf("the browser logged: %s", text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		listening.Wait()
	})
	p := &page{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 760), chromedp.Navigate(url))
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, redistest.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func (p *page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// fill types over the text of a field.
func (p *page) fill(selector, keys string) {
	p.t.Helper()
	p.do(chromedp.WaitVisible(chromedp.CSS(selector)),
		chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).select()`, selector)),
		chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// await returns the value of a script, once it is one that ok accepts. The page may load again meanwhile.
func await[T any](p *page, script string, want string, ok func(T) bool) T {
	p.t.Helper()
	for deadline := time.Now().Add(redistest.Patience); ; time.Sleep(20 * time.Millisecond) {
		value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script))
		if err == nil && ok(value) {
			return value
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s\n got %#v (%v)\nwant %s", script, value, err, want)
		}
	}
}

func visibleTexts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.value || e.textContent)`, selector)
}

// shows waits until the visible elements of a selector have just these texts.
func (p *page) shows(selector string, want ...string) {
	p.t.Helper()
	await(p, visibleTexts(selector), fmt.Sprintf("%q", want), func(got []string) bool { return slices.Equal(got, want) })
}

// says returns the text of an element, once that contains part.
func (p *page) says(selector, part string) string {
	p.t.Helper()
	return await(p, visibleTexts(selector)+`.join("\n")`, part, func(got string) bool { return strings.Contains(got, part) })
}

// holds waits until a script is true.
func (p *page) holds(script string) {
	p.t.Helper()
	await(p, script, "true", func(got bool) bool { return got })
}

// onPlot returns where on the screen the whole-world plot has a point.
func (p *page) onPlot(lon, lat float64) (x, y float64) {
	p.t.Helper()
	box := await(p, `document.querySelector("#plot").getBoundingClientRect().toJSON()`, "a plot",
		func(box map[string]float64) bool { return box["width"] > 0 })
	return box["x"] + box["width"]*(lon+180)/360, box["y"] + box["height"]*(90-lat)/180
}
