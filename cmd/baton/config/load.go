package config

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/baton/baton/messages"
)

const maxFileSize = 4 << 20

// Load reads and checks a file, and fills in its defaults. Supplied names the providers that the caller brings itself.
//
// If the file could be opened, an error is Problems, and the Config holds all that they do not affect.
func Load(path string, supplied ...messages.ProviderName) (Config, error) {
	source, err := ReadText(path, maxFileSize)
	if err != nil {
		return Config{}, err
	}
	var c Config
	d := decoder{dir: filepath.Dir(path), lines: map[Key]int{}, spoiled: map[Key]bool{}}
	root, problems := parse(source)
	if len(problems) == 0 {
		d.decode(root, reflect.ValueOf(&c).Elem(), "", bounds{})
		problems = d.with(c.problems(supplied))
	}
	c = c.WithDefaults()
	c.DataDir = resolve(d.dir, c.DataDir)
	if len(problems) == 0 {
		return c, nil
	}
	for i := range problems {
		problems[i].File = path
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return c, problems
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText gives every line one ending, since the YAML scanner counts a comment's CRLF as two lines.
func ReadText(path string, limit int) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(text) > limit {
		return "", fmt.Errorf("%s is larger than %d KiB", path, limit>>10)
	}
	return newlines.Replace(string(text)), err
}
