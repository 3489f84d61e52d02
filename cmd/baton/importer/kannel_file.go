package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// kannelFiles reads groups as gwlib/cfg.c does.
type kannelFiles struct {
	*draft
	groups []*group
	open   *group
	dir    string        // of the file that was named
	within []os.FileInfo // the files being read, outermost first
}

func (f *kannelFiles) parse(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(f.within, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
		return fmt.Errorf("%s includes itself", path)
	case info.IsDir():
		return f.parseDirectory(path)
	}
	text, err := f.read(path)
	if err != nil {
		return err
	}
	f.within = append(f.within, info)
	defer func() { f.within, f.open = f.within[:len(f.within)-1], nil }()
	for number, line := range logicalLines(text) {
		if err := f.parseLine(path, number, strings.TrimSpace(line)); err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	return nil
}

// parseDirectory reads every file, whatever its name, and no subdirectory.
func (f *kannelFiles) parseDirectory(path string) error {
	files, err := os.ReadDir(path)
	for _, file := range files {
		if err == nil && !file.IsDir() {
			err = f.parse(filepath.Join(path, file.Name()))
		}
	}
	return err
}

// logicalLines joins a line that ends in a backslash to the next, and numbers it by its first.
func logicalLines(text string) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		var joined []string
		for i, line := range strings.Split(text+"\n", "\n") {
			start, continued := strings.CutSuffix(line, `\`)
			if joined = append(joined, start); continued {
				continue
			}
			if !yield(i+2-len(joined), strings.Join(joined, "")) {
				return
			}
			joined = nil
		}
	}
}

var groupName = regexp.MustCompile(`^[\w-]+$`)

func (f *kannelFiles) parseLine(path string, number int, line string) error {
	key, value, assigns := strings.Cut(line, "=")
	s := &setting{file: path, line: number, key: strings.ToLower(strings.TrimSpace(key)), value: unquote(strings.TrimSpace(value))}
	switch {
	case line == "":
		f.open = nil
	case line[0] == '#':
	case !assigns:
		return errors.New("must be key = value, a # comment or empty")
	case s.key == "group" && !groupName.MatchString(s.value):
		return errors.New("must name a group and nothing else; a comment needs a line of its own")
	case s.key == "include":
		return f.parse(f.locate(s.value))
	default:
		f.add(s)
	}
	return nil
}

func (f *kannelFiles) add(s *setting) {
	if f.open == nil || s.key == "group" && f.open.kind != "" {
		f.open = f.newGroup("", s)
		f.groups = append(f.groups, f.open)
	}
	if s.key == "group" {
		f.open.kind, f.open.head = strings.ToLower(s.value), s
		s.key = "group = " + f.open.kind
		return
	}
	f.open.set(s.key, s)
}

// locate looks beside the configuration first. Kannel looks only in its working directory, which is not known here.
func (f *kannelFiles) locate(path string) string {
	beside := filepath.Join(f.dir, path)
	if _, err := os.Stat(beside); err == nil && !filepath.IsAbs(path) {
		return beside
	}
	return path
}

var escapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func unquote(value string) string {
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return value
	}
	return escapes.Replace(value[1 : len(value)-1])
}
