//go:build unix

package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/baton/baton/cmd/baton/config"
)

func TestTheComposeFilesConfigurationLoads(t *testing.T) {
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
		Configs  map[string]struct{ Content string }
	}
	if err := yaml.Unmarshal(must(os.ReadFile("../compose.yaml")), &compose); err != nil {
		t.Fatal(err)
	}
	for name := range compose.Services["node2"].Environment {
		t.Setenv(name, "a-secret")
	}
	file := filepath.Join(t.TempDir(), "baton.yaml")
	content := strings.ReplaceAll(compose.Configs["baton"].Content, "$$", "$") // as Compose does
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(file)
	if err != nil || !c.Store.Postgres() || c.Accounts[0].Password != "a-secret" {
		t.Errorf("%v: %+v", err, c)
	}
}
