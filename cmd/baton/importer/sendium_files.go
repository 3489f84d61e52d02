package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

var (
	property       = regexp.MustCompile(`^((?:[^\s=:\\]|\\.)*)\s*[=:]?\s*(.*)$`)
	propertyEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.`)
	workerKey      = regexp.MustCompile(`^outSms\.instance\.([^.]+)\.(.+)$`)
)

// readProperties reads the format of java.util.Properties.
func (s *fromSendium) readProperties(path string) error {
	text, err := s.read(path)
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		first, parts := i+1, []string{strings.TrimLeft(lines[i], " \t\f")}
		if parts[0] == "" || strings.ContainsAny(parts[0][:1], "#!") {
			continue
		}
		for last := 0; continues(parts[last]) && i+1 < len(lines); last++ {
			i++
			parts = append(parts[:last], strings.TrimSuffix(parts[last], `\`), strings.TrimLeft(lines[i], " \t\f"))
		}
		m := property.FindStringSubmatch(strings.Join(parts, ""))
		s.addProperty(&setting{file: path, line: first, key: unescape(m[1]), value: unescape(m[2])})
	}
	return err
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func unescape(text string) string {
	return propertyEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if meant, err := strconv.Unquote(`"` + escape + `"`); err == nil && strings.ContainsAny(escape[1:2], "utnrf") {
			return meant
		}
		return escape[1:]
	})
}

func (s *fromSendium) addProperty(p *setting) {
	m := workerKey.FindStringSubmatch(p.key)
	if m == nil {
		s.global.set(p.key, p)
		return
	}
	i := slices.IndexFunc(s.workers, func(g *group) bool { return g.kind == m[1] })
	if i < 0 {
		i, s.workers = len(s.workers), append(s.workers, s.newGroup(m[1], p))
	}
	s.workers[i].set(m[2], p)
}

// readCredentials walks the syntax tree, which has the lines and keeps a password such as 0123 as it was typed.
func (s *fromSendium) readCredentials(path string) error {
	text, err := s.read(path)
	if err != nil {
		return err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	for _, document := range file.Docs {
		for _, top := range pairs(document.Body) {
			list, isList := top.Value.(*ast.SequenceNode)
			if !isList || top.Key.GetToken().Value != "credentials" {
				s.settings = append(s.settings, yamlSetting(path, top))
				continue
			}
			for _, item := range list.Values {
				s.addCredential(path, item)
			}
		}
	}
	return nil
}

func (s *fromSendium) addCredential(path string, item ast.Node) {
	g := s.newGroup("", &setting{file: path, line: item.GetToken().Position.Line, key: "credential"})
	for _, pair := range pairs(item) {
		p := yamlSetting(path, pair)
		g.set(p.key, p)
		var plain bool
		if p.value, plain = yamlText(pair.Value); !plain || p.key == "<<" {
			s.fail(p, "must be a plain value or a list of them; write anchors and aliases out")
		}
	}
	if len(g.keys) == 0 {
		s.fail(g.head, "must be a mapping with a type, a systemId and a password")
	}
	s.credentials = append(s.credentials, g)
}

func pairs(n ast.Node) []*ast.MappingValueNode {
	if mapping, is := n.(*ast.MappingNode); is {
		return mapping.Values
	}
	return nil
}

func yamlSetting(path string, pair *ast.MappingValueNode) *setting {
	key := pair.Key.GetToken()
	return &setting{file: path, line: key.Position.Line, key: key.Value}
}

// yamlText puts spaces between the items of a list.
func yamlText(n ast.Node) (text string, plain bool) {
	switch n := n.(type) {
	case *ast.NullNode:
		return "", true
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.GetToken().Value, true
	case *ast.SequenceNode:
		items := make([]string, len(n.Values))
		for i, item := range n.Values {
			if items[i], plain = yamlText(item); !plain {
				return "", false
			}
		}
		return strings.Join(items, " "), true
	}
	return "", false
}

var tableHeading = regexp.MustCompile(`^\[([^\[\]:]*?)(->function\(.*\))?\]$`)

const firstTable = "default"

// readTables follows Sendium's RoutingFileParser, which trims nothing and passes over what it cannot read.
func (s *fromSendium) readTables(path string) error {
	text, err := s.read(path)
	table := firstTable
	for i, line := range strings.Split(text, "\n") {
		at := &setting{file: path, line: i + 1, key: "rule"}
		heading, parts := tableHeading.FindStringSubmatch(line), strings.SplitN(line, ":", 4)
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
		case heading != nil:
			table = heading[1]
			if s.tables[table] = append([]rule{}, s.tables[table]...); heading[2] != "" {
				s.drop(at, "the table's function; its rules are tried in order")
			}
		case len(parts) == 4:
			s.tables[table], s.settings = append(s.tables[table], parseRule(at, parts)), append(s.settings, at)
		default:
			s.drop(at, "it is not target:attribute:operator:value, and Sendium ignores it too")
		}
	}
	return err
}
