package cli_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestStatusTreeAndPause(t *testing.T) {
	operated(t, "retention: {keep_text: true}")
	id, _, _ := strings.Cut(run("", "send", "--to", "+99900000101", "--text", "Hi\x1b[2J\u009b\u202e", "--wait").stdout, " ")
	for _, r := range []result{run("", "status", id), run("", "status", id, "--json")} {
		if r.want(t, 0, "delivered", ""); strings.ContainsAny(r.stdout, "\x1b\u009b\u202e") || !strings.Contains(r.stdout, "[2J") {
			t.Errorf("the text is missing, or can steer the terminal: %q", r.stdout)
		}
	}
	run("", "status", id).want(t, 0, "with carrier (delivered, carrier id ", "")
	run("", "status", "17").want(t, 1, "", "give the id that baton send")

	run("", "pause", "provider", "carrier", "--json").want(t, 0, `"paused": true`, "")
	run("", "pause", "provider", "nobody").want(t, 1, "", "baton status lists the providers")
	run("", "pause", "carrier").want(t, 1, "", "say lane or provider")
	run("", "pause", "lane", "default").want(t, 0, "the lane default is paused", "")
	if glance := run("", "status"); !regexp.MustCompile(`(?s)default \(paused\).*carrier +paused`).MatchString(glance.stdout) {
		t.Errorf("%+v", glance)
	}
	run("", "status", "--json").want(t, 0, `"providers": [`, "")
	run("", "tree").want(t, 0, "─ carrier ", "")
	run("", "tree", "--children", "1").want(t, 0, " more\n", "")
	run("", "tree", "--json").want(t, 0, `"path": "/providers/carrier"`, "")
}

// subcommands asks the completion, as a shell does.
func subcommands(path ...string) (names []string) {
	for line := range strings.Lines(run("", append(append([]string{"__complete"}, path...), "")...).stdout) {
		if name, _, described := strings.Cut(line, "\t"); described && name[0] != '-' && name != "help" && name != "completion" {
			names = append(names, name)
		}
	}
	return names
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(path ...string) int
	visit = func(path ...string) (seen int) {
		_, examples, _ := strings.Cut(run("", append(path, "--help")...).stdout, "\nExamples:\n")
		if examples, _, _ = strings.Cut(examples, "\n\n"); !strings.Contains(examples, strings.Join(append([]string{"baton"}, path...), " ")) {
			t.Errorf("baton %v has no example", path)
		}
		for _, name := range subcommands(path...) {
			seen += visit(append(path[:len(path):len(path)], name)...)
		}
		return seen + 1
	}
	if seen := visit(); seen < 20 {
		t.Errorf("only %d commands were found", seen)
	}
}

func TestCompletionOffersValues(t *testing.T) {
	t.Setenv("BATON_CONFIG", simulated(t, "lanes: [{name: otp}]"))
	for line, want := range map[string]string{
		"send --lane": "otp\n", "send --account": "app\n", "send --csv": "tsv\n", "pause provider": "carrier\n",
		"resume": "lane\nprovider\n", "init --provider": "twilio\n", "usage --format": "csv\n",
	} {
		run("", append(strings.Fields("__complete "+line), "")...).want(t, 0, want, "")
	}
}
