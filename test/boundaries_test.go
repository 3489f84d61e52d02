//go:build unix

package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/baton/baton/"

// libraries gives each third-party module its name in the table below. One that is not here may not be imported.
var libraries = map[string]string{
	"github.com/asynkron/protoactor-go":                        "protoactor",
	"github.com/cockroachdb/pebble/v2":                         "pebble",
	"github.com/fxamacker/cbor/v2":                             "cbor",
	"github.com/rabbitmq/amqp091-go":                           "amqp",
	"github.com/coder/websocket":                               "websocket",
	"github.com/prometheus/client_golang":                      "prometheus",
	"github.com/schollz/progressbar/v3":                        "progressbar",
	"github.com/klauspost/compress":                            "compress",
	"github.com/expr-lang/expr":                                "expr",
	"github.com/nyaruka/phonenumbers":                          "phonenumbers",
	"github.com/go-json-experiment/json":                       "json",
	"github.com/goccy/go-yaml":                                 "yaml",
	"github.com/gofrs/flock":                                   "flock",
	"github.com/google/uuid":                                   "uuid",
	"github.com/jackc/pgx/v5":                                  "pgx",
	"github.com/labstack/echo/v4":                              "echo",
	"github.com/linxGnu/gosmpp":                                "gosmpp",
	"github.com/mattn/go-isatty":                               "isatty",
	"github.com/pires/go-proxyproto":                           "proxyproto",
	"github.com/pressly/goose/v3":                              "goose",
	"github.com/rs/zerolog":                                    "zerolog",
	"github.com/spf13/cobra":                                   "cobra",
	"github.com/spf13/pflag":                                   "cobra",
	"github.com/standard-webhooks/standard-webhooks/libraries": "webhooks",
	"github.com/valyala/fasthttp":                              "fasthttp",
	"golang.org/x/crypto":                                      "x/crypto",
	"golang.org/x/net":                                         "x/net",
	"golang.org/x/sync":                                        "x/sync",
	"golang.org/x/sys":                                         "x/sys",
	"golang.org/x/term":                                        "x/term",
	"golang.org/x/text":                                        "x/text",
	"google.golang.org/protobuf":                               "protobuf",
	"pgregory.net/rapid":                                       "rapid",
}

// allowed is every package, and all that its code imports beside the standard library. Tests may import anything.
var allowed = map[string]string{
	"actors":               "actors/accounts actors/batcher actors/billing actors/callbackurl actors/cluster actors/commitment actors/coordinator actors/erasure actors/feed actors/gate actors/inbound actors/journal actors/ledger actors/meter actors/numbering actors/observer actors/optout actors/pause actors/readiness actors/receiptreturn actors/retention actors/routing actors/search actors/supervision actors/telemetry actors/worker messages persistence providers zerolog",
	"actors/accounts":      "actors/meter actors/numbering actors/optout messages messages/text x/crypto x/sync",
	"actors/batcher":       "actors/commitment actors/inbound actors/journal actors/supervision actors/worker messages persistence uuid",
	"actors/billing":       "actors/numbering messages persistence",
	"actors/callbackurl":   "",
	"actors/cluster":       "actors/supervision json messages persistence",
	"actors/commitment":    "actors/callbackurl actors/numbering messages persistence",
	"actors/coordinator":   "actors/commitment actors/gate actors/journal actors/paging actors/routing actors/supervision actors/worker messages persistence uuid",
	"actors/erasure":       "actors/accounts actors/numbering messages persistence",
	"actors/feed":          "actors/supervision messages persistence",
	"actors/gate":          "actors/accounts actors/callbackurl actors/commitment actors/meter actors/numbering actors/optout actors/pause actors/routing messages messages/text persistence",
	"actors/inbound":       "actors/commitment actors/numbering actors/optout actors/routing messages persistence",
	"actors/journal":       "actors/billing actors/cluster actors/pause actors/search actors/supervision actors/telemetry messages persistence",
	"actors/ledger":        "messages persistence",
	"actors/meter":         "actors/numbering messages persistence",
	"actors/numbering":     "messages phonenumbers",
	"actors/observer":      "actors/supervision messages persistence",
	"actors/optout":        "messages persistence",
	"actors/paging":        "messages",
	"actors/pause":         "messages persistence",
	"actors/readiness":     "actors/supervision",
	"actors/receiptreturn": "actors/accounts actors/callbackurl actors/cluster actors/journal actors/paging actors/supervision actors/telemetry fasthttp gosmpp messages messages/text persistence webhooks x/net zerolog",
	"actors/retention":     "actors/supervision messages persistence",
	"actors/routing":       "actors/numbering expr messages",
	"actors/search":        "actors/cluster actors/numbering actors/supervision messages persistence",
	"actors/supervision":   "messages protoactor zerolog",
	"actors/telemetry":     "messages persistence",
	"actors/worker":        "actors/cluster actors/commitment actors/pause actors/supervision messages providers uuid",

	"cmd/baton":            "cmd/baton/cli",
	"cmd/baton/app":        "actors actors/accounts actors/batcher actors/billing actors/commitment actors/gate actors/inbound actors/numbering actors/observer actors/pause actors/retention actors/routing actors/supervision actors/worker cmd/baton/config echo flock ingress/admin ingress/cbor ingress/console ingress/dialogue ingress/httpapi ingress/kannel ingress/listener ingress/openapi ingress/protobuf ingress/rabbitmq ingress/smppserver ingress/stomp ingress/websocket json messages messages/smpp messages/text persistence persistence/backup persistence/embedded persistence/postgres providers providers/httpclient providers/simulator providers/smppclient zerolog",
	"cmd/baton/bench":      "cbor cmd/baton/config fasthttp gosmpp ingress/cbor ingress/frames ingress/listener ingress/protobuf ingress/protobuf/batonv1 ingress/stomp ingress/websocket json messages messages/smpp messages/text protobuf providers/simulator x/sync x/sys",
	"cmd/baton/campaign":   "actors/coordinator cmd/baton/recipients ingress/listener json messages pebble",
	"cmd/baton/cli":        "actors actors/ledger actors/routing actors/supervision cmd/baton/app cmd/baton/bench cmd/baton/campaign cmd/baton/config cmd/baton/importer cmd/baton/recipients cobra gosmpp ingress/admin ingress/frames ingress/listener ingress/schema ingress/websocket isatty json messages messages/smpp messages/text persistence/backup progressbar providers/httpclient providers/simulator x/crypto x/term x/text zerolog",
	"cmd/baton/config":     "actors/accounts actors/callbackurl actors/gate actors/inbound actors/meter actors/numbering actors/optout actors/routing gosmpp ingress/kannel json messages messages/smpp messages/text providers providers/httpclient providers/smppclient x/crypto x/text yaml",
	"cmd/baton/importer":   "actors/callbackurl actors/inbound cmd/baton/config ingress/kannel messages messages/smpp providers/smppclient yaml",
	"cmd/baton/recipients": "messages x/text",
	"cmd/example":          "actors/gate actors/observer cmd/baton/app cmd/baton/config messages providers zerolog",

	"ingress/admin":            "actors actors/billing actors/cluster actors/ledger actors/observer actors/routing actors/supervision actors/telemetry actors/worker echo ingress/listener ingress/schema ingress/websocket json messages messages/smpp prometheus x/sync zerolog",
	"ingress/cbor":             "actors/accounts cbor ingress/frames ingress/schema messages",
	"ingress/console":          "echo",
	"ingress/dialogue":         "actors actors/accounts ingress/frames ingress/listener ingress/schema messages",
	"ingress/frames":           "actors/accounts ingress/listener ingress/schema json messages messages/text",
	"ingress/httpapi":          "actors actors/accounts actors/supervision echo ingress/listener ingress/schema json messages zerolog",
	"ingress/kannel":           "actors actors/accounts actors/callbackurl actors/gate actors/worker echo gosmpp ingress/listener messages messages/smpp messages/text x/text",
	"ingress/listener":         "actors actors/accounts actors/supervision echo ingress/schema json messages proxyproto x/net zerolog",
	"ingress/openapi":          "echo json yaml",
	"ingress/protobuf":         "actors/accounts ingress/frames ingress/listener ingress/protobuf/batonv1 ingress/schema messages protobuf",
	"ingress/protobuf/batonv1": "protobuf",
	"ingress/rabbitmq":         "actors actors/feed actors/supervision amqp messages prometheus",
	"ingress/schema":           "actors/accounts actors/gate gosmpp json messages messages/smpp messages/text",
	"ingress/smppserver":       "actors actors/accounts actors/cluster actors/numbering actors/receiptreturn actors/supervision gosmpp ingress/listener messages messages/smpp messages/text x/sync zerolog",
	"ingress/stomp":            "actors ingress/dialogue ingress/frames ingress/listener ingress/schema json messages",
	"ingress/websocket":        "actors actors/accounts actors/cluster actors/supervision echo ingress/dialogue ingress/frames ingress/listener json messages websocket x/net",

	"messages":      "json messages/text protobuf uuid",
	"messages/smpp": "gosmpp messages messages/text x/text",
	"messages/text": "gosmpp x/text",

	"persistence":                 "messages",
	"persistence/backup":          "compress messages persistence",
	"persistence/embedded":        "messages pebble persistence zerolog",
	"persistence/postgres":        "goose messages persistence pgx zerolog",
	"persistence/postgres/pgtest": "pgx",
	"persistence/storetest":       "messages persistence rapid x/sync",

	"providers":            "messages",
	"providers/httpclient": "json messages messages/text providers zerolog",
	"providers/simulator":  "gosmpp messages messages/smpp messages/text",
	"providers/smppclient": "gosmpp messages messages/smpp messages/text providers zerolog",

	"test/stage": "cmd/baton/app cmd/baton/config providers/simulator zerolog",
}

// layers says what the packages of each top folder may import of ours: a whole folder, or with "=" one package.
var layers = map[string][]string{
	"messages":    {"messages"},
	"persistence": {"messages", "persistence"},
	"providers":   {"messages", "providers"},
	"actors":      {"messages", "actors", "=persistence", "=providers"},
	"ingress":     {"messages", "actors", "ingress"},
	"cmd":         {"messages", "persistence", "providers", "actors", "ingress", "cmd"},
	"test":        {"messages", "persistence", "providers", "actors", "ingress", "cmd", "test"},
}

func topFolder(pkg string) string {
	top, _, _ := strings.Cut(pkg, "/")
	return top
}

// nameOf is empty for the standard library.
func nameOf(path string) string {
	if ours, ok := strings.CutPrefix(path, module); ok {
		return ours
	}
	for library, name := range libraries {
		if path == library || strings.HasPrefix(path, library+"/") {
			return name
		}
	}
	if strings.Contains(topFolder(path), ".") {
		return path
	}
	return ""
}

// importsByPackage reads every file, whatever its build constraints.
func importsByPackage(t *testing.T) map[string][]string {
	found := map[string][]string{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		pkg := filepath.ToSlash(must(filepath.Rel("..", filepath.Dir(path))))
		names := found[pkg]
		for _, spec := range must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)).Imports {
			if name := nameOf(must(strconv.Unquote(spec.Path.Value))); name != "" {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		found[pkg] = slices.Compact(names)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestImportsAreAsDeclared(t *testing.T) {
	found := importsByPackage(t)
	for _, pkg := range slices.Sorted(maps.Keys(found)) {
		if declared, listed := allowed[pkg]; !listed || !slices.Equal(strings.Fields(declared), found[pkg]) {
			t.Errorf("the table says %q, and the code:\n%q: %q,", declared, pkg, strings.Join(found[pkg], " "))
		}
	}
	for pkg := range allowed {
		if _, exists := found[pkg]; !exists {
			t.Errorf("the table lists %s, which has no code", pkg)
		}
	}
}

func TestTheTableKeepsToTheLayers(t *testing.T) {
	known := slices.Collect(maps.Values(libraries))
	for pkg, imports := range allowed {
		layer, ok := layers[topFolder(pkg)]
		if !ok {
			t.Errorf("%s is outside the seven folders", pkg)
		}
		for name := range strings.FieldsSeq(imports) {
			if !slices.Contains(known, name) && !slices.Contains(layer, topFolder(name)) && !slices.Contains(layer, "="+name) {
				t.Errorf("%s may not import %s", pkg, name)
			}
		}
	}
}

// optional is the packages that are off unless configured, and their libraries. Only the wiring and the bench may know them.
var (
	optional = []string{"ingress/cbor", "ingress/protobuf", "ingress/protobuf/batonv1", "ingress/stomp", "ingress/rabbitmq", "cbor", "amqp"}
	wiring   = []string{"cmd/baton/app", "cmd/baton/bench"}
)

func TestNoCorePackageImportsAnOptionalOne(t *testing.T) {
	found := importsByPackage(t)
	for pkg, imports := range found {
		for _, name := range imports {
			own := slices.Contains(optional, pkg) && (!strings.Contains(name, "/") || strings.HasPrefix(name, pkg+"/"))
			if slices.Contains(optional, name) && !own && !slices.Contains(wiring, pkg) {
				t.Errorf("%s imports %s", pkg, name)
			}
		}
	}
	for _, name := range optional {
		if !slices.Contains(slices.Concat(slices.Collect(maps.Values(found))...), name) {
			t.Errorf("nothing imports %s; has it been renamed?", name)
		}
	}
}
