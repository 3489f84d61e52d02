package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/baton/baton/cmd/baton/config"
)

const mostBytes = 4 << 20 // of all files together

// setting is one key of the old configuration.
type setting struct {
	file       string
	line       int
	key, value string
	taken      bool
}

func (s *setting) note(text string) Note { return Note{s.file, s.line, s.key, text} }

// read counts an empty file as something, so that no tree of includes is endless.
func (d *draft) read(path string) (string, error) {
	const leastBytes = 256
	text, err := config.ReadText(path, mostBytes)
	if d.bytes += max(len(text), leastBytes); d.bytes > mostBytes {
		return "", fmt.Errorf("%s: the files together are larger than %d MiB", path, mostBytes>>20)
	}
	return text, err
}

// group is the settings of one thing: a Kannel group, a Sendium worker or a credential.
type group struct {
	d    *draft
	kind string
	head *setting // stands for the whole
	keys map[string]*setting
}

func (d *draft) newGroup(kind string, head *setting) *group {
	return &group{d, kind, head, map[string]*setting{}}
}

func (g *group) set(key string, s *setting) {
	if old := g.keys[key]; old != nil {
		g.d.drop(old, "line %d sets it again", s.line)
	}
	g.keys[key], g.d.settings = s, append(g.d.settings, s)
}

// abandon reports a whole group, and with it each of its keys.
func (g *group) abandon(format string, args ...any) {
	g.release()
	g.d.drop(g.head, format, args...)
}

func (g *group) release() {
	for _, s := range g.keys {
		s.taken = s == g.head
	}
}

// take gives the first of the keys that is set, or nil.
func (g *group) take(keys ...string) *setting {
	for _, key := range keys {
		if s := g.keys[key]; s != nil {
			if s.taken = true; !utf8.ValidString(s.value) {
				g.d.fail(s, "is not UTF-8; save the file as UTF-8")
			}
			return s
		}
	}
	return nil
}

func (g *group) text(keys ...string) string {
	if s := g.take(keys...); s != nil {
		return s.value
	}
	return ""
}

// leadingNumber is what strtol reads. Kannel ignores what follows, such as a comment.
var leadingNumber = regexp.MustCompile(`^\s*-?(0[xX][0-9a-fA-F]+|[0-9]+(\.[0-9]*)?)`)

func (g *group) number(key string, otherwise float64) float64 {
	s := g.take(key)
	if s == nil || s.value == "" {
		return otherwise
	}
	digits := strings.TrimSpace(leadingNumber.FindString(s.value))
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return float64(n)
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		g.d.fail(s, "must be a number")
	}
	return n
}

func (g *group) integer(key string, otherwise int) int { return int(g.number(key, float64(otherwise))) }

// duration is zero for a key that is not set, or is set to none.
func (g *group) duration(key string, unit time.Duration) time.Duration {
	return time.Duration(max(g.integer(key, 0), 0)) * unit
}

// flag takes any strange word for true, as Kannel does.
func (g *group) flag(key string, otherwise bool) bool {
	s := g.take(key)
	if s == nil {
		return otherwise
	}
	switch strings.ToLower(strings.TrimSpace(s.value)) {
	case "false", "no", "off", "0":
		return false
	}
	return true
}

// split cuts a list, and trims nothing, since Kannel compares the spaces too.
func split(list string, separator rune) []string {
	return slices.Collect(strings.FieldsFuncSeq(list, func(r rune) bool { return r == separator }))
}

// hints say where to look, for keys that hold one of the words.
var hints = []struct {
	words *regexp.Regexp
	text  string
}{
	{regexp.MustCompile(`\blog\b|\bprint\.`), "Baton logs to standard error"},
	{regexp.MustCompile(`^store-|^dlr-storage`), "Baton keeps its queue and receipts in its own store; let Kannel's queue drain first"},
	{regexp.MustCompile(`^admin-`), "see admin.listen and admin.token"},
	{regexp.MustCompile(`^(smsbox-(port|interface)|bearerbox-|box-)`), "Baton is one process"},
	{regexp.MustCompile(`^unified-prefix`), "only that of the core group is; see a route's recipient"},
	{regexp.MustCompile(`^reroute`), "Baton does not send inbound messages out again"},
	{regexp.MustCompile(`^sendsms-url`), "the path is /cgi-bin/sendsms"},
	{regexp.MustCompile(`^dlr-url`), "each request must give its own"},
	{regexp.MustCompile(`^(reconnect|sms-resend|http-request-retry|http-queue)`), "Baton retries with back-off"},
	{regexp.MustCompile(`\.status\.`), "see a provider's smpp.on_status"},
}

func hint(key string) string {
	for _, h := range hints {
		if h.words.MatchString(key) {
			return h.text
		}
	}
	return ""
}
