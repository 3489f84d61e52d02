package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

const (
	maxIncluded = 64 << 10
	literalHint = "write $${ for a literal ${"
)

var (
	reference    = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// expand replaces ${NAME} and ${file:PATH}. What they bring is not looked at again, so it stays text.
func expand(value, dir string, fileLimit int) (string, error) {
	var failures []string
	value = reference.ReplaceAllStringFunc(value, func(ref string) string {
		text, err := lookUp(ref, dir, fileLimit)
		if err != nil {
			failures = append(failures, err.Error())
		}
		return text
	})
	if len(failures) > 0 {
		return "", errors.New(strings.Join(failures, "; "))
	}
	return value, nil
}

func lookUp(ref, dir string, fileLimit int) (string, error) {
	if ref == "$${" {
		return "${", nil
	}
	name, closed := strings.CutSuffix(ref[len("${"):], "}")
	if path, isFile := strings.CutPrefix(name, "file:"); isFile && closed {
		text, err := ReadText(resolve(dir, path), fileLimit)
		return strings.TrimRight(text, "\n"), err
	}
	if !closed || !variableName.MatchString(name) {
		return "", errors.New("has a ${ that is neither ${NAME} nor ${file:PATH}; " + literalHint)
	}
	if text, set := os.LookupEnv(name); set {
		return text, nil
	}
	return "", fmt.Errorf("the environment variable %s is not set; set it, or %s", name, literalHint)
}
