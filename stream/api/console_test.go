package api_test

import (
	"net/http"
	"strings"
	"testing"

	"firehose/stream/api/apitest"
)

func TestConsoleIsServedToAnyoneUnderAStrictPolicy(t *testing.T) {
	stranger := apitest.Start(t).As("")
	for path, contentType := range map[string]string{"/": "text/html", "/console/reader.js": "text/javascript", "/console/base.css": "text/css"} {
		reply := stranger.Do(http.MethodGet, path, "")
		if reply.Status != http.StatusOK || !strings.HasPrefix(reply.Header.Get("Content-Type"), contentType) {
			t.Errorf("%s: %d as %s", path, reply.Status, reply.Header.Get("Content-Type"))
		}
		if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: policy %q", path, policy)
		}
		if again := stranger.Do(http.MethodGet, path, "", "If-None-Match", reply.Header.Get("ETag")); again.Status != http.StatusNotModified {
			t.Errorf("%s: a current copy got %d", path, again.Status)
		}
	}
	stranger.Refused(stranger.Do(http.MethodGet, "/console/missing.js", ""), http.StatusNotFound, "not_found")
}
