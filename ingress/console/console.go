// Package console serves the operator's web page. The page is a client of the admin API like any other,
// and holds no secret, so it needs no token itself.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"
)

//go:embed page
var files embed.FS

// policy allows only this listener's own files. Trusted Types make the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not rely on the machine's own table, since a browser refuses a module of any other type.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Routes serves the page at /, and its files under /console/.
func Routes(e *echo.Echo) {
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, "/", func(c echo.Context) error { return serve(c, "index.html") })
	e.Match(read, "/console/*", func(c echo.Context) error { return serve(c, c.Param("*")) })
}

func serve(c echo.Context, name string) error {
	content, err := fs.ReadFile(files, "page/"+name)
	if err != nil {
		return echo.ErrNotFound
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentSecurityPolicy, policy)
	header.Set(echo.HeaderXContentTypeOptions, "nosniff")
	header.Set(echo.HeaderReferrerPolicy, "no-referrer")
	header.Set(echo.HeaderCacheControl, "no-cache") // so that an upgrade never mixes two versions' modules
	return c.Blob(http.StatusOK, mediaTypes[path.Ext(name)], content)
}
