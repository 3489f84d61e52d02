package kannel

import (
	_ "embed"
	"encoding/xml"
	"strings"
	"text/template"
)

// format is one spelling of the status page. Its name is the path's extension, and its template's.
type format struct{ name, asked, served string }

var (
	plainFormat = format{"txt", "text/plain", "text/plain"}

	// formats are in Kannel's order of preference. It does serve XML as plain text.
	formats = []format{
		{"wml", "text/vnd.wap.wml", "text/vnd.wap.wml"}, {"html", "text/html", "text/html"}, {"xml", "text/xml", "text/plain"}, plainFormat,
	}
)

//go:embed status.tmpl
var statusTemplates string

var pages = template.Must(template.New("").Funcs(template.FuncMap{"markup": escapeMarkup, "wml": escapeWML}).Parse(statusTemplates))

func escapeMarkup(s string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(s)) // to memory
	return escaped.String()
}

// escapeWML doubles the sign that would begin a variable.
func escapeWML(s string) string { return strings.ReplaceAll(escapeMarkup(s), "$", "$$") }
