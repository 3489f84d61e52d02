// Package manual checks the documentation against the code.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("../..")

	declared = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Benchmark)\w+)\(`)
	cited    = regexp.MustCompile(`\b(?:([a-z]+)\.)?((?:Test|Fuzz|Benchmark)[A-Z]\w*)`)
)

func read(t *testing.T, file string) string {
	content, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// A name that is cited with a package, as in paging.TestHeadFollowsTheDisk, must be in that package.
func TestEveryTestThatTheDocsNameExists(t *testing.T) {
	tests, pages := map[[2]string]bool{}, []string{}
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == ".git":
			return fs.SkipDir
		case strings.HasSuffix(file, ".md"):
			pages = append(pages, file)
		case strings.HasSuffix(file, "_test.go"):
			for _, m := range declared.FindAllStringSubmatch(read(t, file), -1) {
				tests[[2]string{"", m[1]}], tests[[2]string{path.Base(path.Dir(file)), m[1]}] = true, true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	citations := 0
	for _, page := range pages {
		for _, m := range cited.FindAllStringSubmatch(read(t, page), -1) {
			if citations++; !tests[[2]string{m[1], m[2]}] {
				t.Errorf("%s names %s, which does not exist", page, m[0])
			}
		}
	}
	if citations == 0 {
		t.Error("no page names a test")
	}
}
