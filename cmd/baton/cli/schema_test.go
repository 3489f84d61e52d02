package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/baton/baton/cmd/baton/config"
)

const publishedSchema = "../../../docs/baton.schema.json"

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	if run("", "schema").stdout != string(must(os.ReadFile(publishedSchema))) {
		t.Error("docs/baton.schema.json is stale; run: go run ./cmd/baton schema > docs/baton.schema.json")
	}
}

func validate(schema *jsonschema.Schema, path string) error {
	document := must(yaml.YAMLToJSON(must(os.ReadFile(path))))
	return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(document))))
}

func TestInitNamesASchemaThatPassesItsFile(t *testing.T) {
	for _, kind := range []string{"--simulator=false", "--simulator", "--provider=smpp", "--provider=twilio", "--provider=vonage"} {
		path := configPath(t)
		run("", "init", "-c", path, kind).want(t, 0, "Wrote", "")
		first, _, _ := strings.Cut(string(must(os.ReadFile(path))), "\n")
		beside := filepath.Join(filepath.Dir(path), strings.TrimPrefix(first, "# yaml-language-server: $schema="))
		if err := validate(must(jsonschema.NewCompiler().Compile(beside)), path); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	t.Setenv("WORD", "debug")
	t.Setenv("COUNT", "5")
	schema := must(jsonschema.NewCompiler().Compile(write(t, filepath.Join(t.TempDir(), "schema.json"), string(config.Schema()))))
	for _, path := range must(filepath.Glob("../config/testdata/*.yaml")) {
		if err := validate(schema, path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	for line, valid := range map[string]bool{
		`log: {level: "${WORD}"}`:                                            true,
		`limits: {pending: "${COUNT}", memory: 2 GB}`:                        true,
		`limits: {pending: "1_000", pending_per_account: 0x10}`:              true,
		`retention: {keep_text: Yes, messages: 1d 12h, events: "${COUNT}h"}`: true,
		`shutdown: {delay: 0}`:                                               true,
		`callbacks: {allow: 10.0.0.1}`:                                       true,
		`lanes: [{name: 7, types: gsm, min_trust: 0.5, priority: 0}]`:        true,
		`kannel:`:                          true,
		`stor: memory`:                     false,
		`lanes: [{name: a, prority: 1}]`:   false,
		`lanes: [{name: a, priority: 4}]`:  false,
		`lanes: [{name: a, types: [mms]}]`: false,
		`log: {level: loud}`:               false,
		`limits: {pending: 0}`:             false,
		`limits: {pending: many}`:          false,
		`retention: {messages: 7}`:         false,
		`retention: {keep_text: perhaps}`:  false,
	} {
		path := simulated(t, line)
		_, loaded := config.Load(path)
		if validated := validate(schema, path); (loaded == nil) != valid || (validated == nil) != valid {
			t.Errorf("%s: the loader says %v, and the schema %v", line, loaded, validated)
		}
	}
}
