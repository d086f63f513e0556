package api

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/labstack/echo/v4"
)

//go:embed console
var consoleFiles embed.FS

// consolePolicy lets the page run its own files and call its own server. With
// trusted types on, no string can become markup or script, whatever a status holds.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types reader"

// contentTypes does not ask the system, whose table may be missing or wrong.
var contentTypes = map[string]string{
	".html": echo.MIMETextHTMLCharsetUTF8,
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// consoleRoutes serves what needs no token, since it holds no data.
func (s *Server) consoleRoutes(e *echo.Echo) {
	files, _ := consoleFiles.ReadDir("console") // What is embedded can always be read.
	for _, file := range files {
		name := "console/" + file.Name()
		content, _ := consoleFiles.ReadFile(name)
		route := "/" + name
		if file.Name() == "index.html" {
			route = "/"
		}
		serveFile(e, route, contentTypes[path.Ext(name)], content)
	}
	serveFile(e, "/openapi.json", echo.MIMEApplicationJSON, openAPIDocument())
}

// serveFile has browsers check their copy each time, so that an upgrade shows at once.
func serveFile(e *echo.Echo, route, contentType string, content []byte) {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
	e.Match([]string{http.MethodGet, http.MethodHead}, route, func(c echo.Context) error {
		header := c.Response().Header()
		header.Set(echo.HeaderContentType, contentType)
		header.Set(echo.HeaderContentSecurityPolicy, consolePolicy)
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderReferrerPolicy, "no-referrer")
		header.Set(echo.HeaderCacheControl, "no-cache")
		header.Set("ETag", tag)
		http.ServeContent(c.Response(), c.Request(), "", time.Time{}, bytes.NewReader(content))
		return nil
	})
}
