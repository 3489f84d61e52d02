package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The parser's time grows with the square of each of these, and no valid file comes near them.
const (
	maxDepth = 32
	maxKeys  = 1000 // in one mapping
)

// node is a YAML value with its aliases and merges resolved. A scalar stays as it was typed.
type node struct {
	kind    kind
	line    int
	text    string
	items   []*node
	entries []entry
}

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
	unreadable // text says why
)

type entry struct {
	key, value *node
	stray      bool // a word with no colon inside { }: probably the rest of a value that holds a comma
}

func parse(source string) (root *node, problems Problems) {
	lines := strings.Split(source, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		problems.add(i+1, "", "this line is not UTF-8; save the file as UTF-8")
		return nil, problems
	}
	// The scanner drops a tag that ends the input.
	tokens := lexer.Tokenize(source + "\n")
	if at := overgrown(tokens); at != nil {
		problems.add(at.Position.Line, "", "nested more than %d deep, or more than %d keys in one mapping", maxDepth, maxKeys)
		return nil, problems
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, Problems{syntaxProblem(err, lines)}
	}
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil || doc.Body.Type() == ast.DirectiveType:
		case root != nil:
			problems.add(doc.Body.GetToken().Position.Line, "", "a second YAML document; remove the --- above it")
		default:
			root = anchors{}.convert(doc.Body)
		}
	}
	if root == nil {
		root = &node{line: 1}
	}
	return root, problems
}

// overgrown returns the token at which the file passes maxDepth or maxKeys, or nil.
func overgrown(tokens token.Tokens) *token.Token {
	type block struct{ column, keys int }
	blocks, brackets := []block{{column: -1}}, 0
	enter := func(column int) *block {
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.column > column })
		if blocks[len(blocks)-1].column < column {
			blocks = append(blocks, block{column: column})
		}
		return &blocks[len(blocks)-1]
	}
	for _, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets--
		case brackets == 0 && t.Type == token.SequenceEntryType:
			enter(max(t.Position.Column, 0)).keys = 0
		case brackets == 0 && t.NextType() == token.MappingValueType:
			enter(max(t.Position.Column, 0)).keys++
		}
		if len(blocks)+brackets > maxDepth || blocks[len(blocks)-1].keys > maxKeys {
			return t
		}
	}
	return nil
}

// quotedSource finds the places where the parser's messages quote the file.
var quotedSource = regexp.MustCompile(`:? ".*| '.'$|^'.' is `)

// syntaxProblem leaves out the parser's excerpt, which might show a secret.
func syntaxProblem(err error, lines []string) Problem {
	p := Problem{Line: 1, Detail: "not valid YAML"}
	if e, ok := errors.AsType[yaml.Error](err); ok && e.GetToken() != nil {
		p.Line = min(max(e.GetToken().Position.Line, 1), len(lines))
		p.Detail += ": " + quotedSource.ReplaceAllString(e.GetMessage(), "")
	}
	switch line := lines[p.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		p.Detail = "not valid YAML: indent with spaces, not tabs"
	case strings.Contains(line, "\u00a0"):
		p.Detail = "not valid YAML: the line has a no-break space, as text copied from a web page may; type its spaces again"
	case strings.Contains(line, " ${") || strings.Contains(line, "[${"):
		p.Detail += "; inside { } or [ ], a ${NAME} needs quotes around it"
	default:
		p.Detail += "; check the indentation, and put quotes around a value that has punctuation"
	}
	return p
}

// anchors gains a name only when its value is whole, so nothing can contain itself.
type anchors map[string]*node

func (a anchors) convert(from ast.Node) *node {
	n := &node{line: from.GetToken().Position.Line}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = a.convert(from.Value)
		a[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if target := a[from.Value.GetToken().Value]; target != nil {
			return target
		}
		n.kind, n.text = unreadable, "names no anchor above it; put quotes around a value that starts with *"
	case *ast.TagNode:
		if from.Start.Value == string(token.StringTag) {
			return a.convert(from.Value)
		}
		n.kind, n.text = unreadable, "has a YAML tag; put quotes around a value that starts with !"
	case *ast.MappingKeyNode:
		return a.convert(from.Value)
	case *ast.LiteralNode:
		n.kind, n.text = scalar, strings.TrimRight(from.Value.Value, "\n")
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range from.Values {
			n.items = append(n.items, a.convert(item))
		}
	case ast.MapNode:
		n.kind, n.entries = mapping, a.entries(from)
	default:
		n.kind, n.text = scalar, from.GetToken().Value
	}
	return n
}

// entries gives a mapping's own entries, and then those that << brings and it does not override.
func (a anchors) entries(from ast.MapNode) (entries []entry) {
	var merged []*node
	has := map[string]bool{}
	for i := from.MapRange(); i.Next(); {
		e := entry{key: a.convert(i.Key()), value: a.convert(i.Value()), stray: i.KeyValue().Start.Type != token.MappingValueType}
		sources := []*node{e.value}
		if e.value.kind == list {
			sources = e.value.items
		}
		if i.Key().IsMergeKey() && !slices.ContainsFunc(sources, func(n *node) bool { return n.kind != mapping }) {
			merged = append(merged, sources...)
		} else {
			entries, has[e.key.text] = append(entries, e), true
		}
	}
	for _, source := range merged {
		for _, e := range source.entries[:min(len(source.entries), maxKeys)] {
			if !has[e.key.text] {
				entries, has[e.key.text] = append(entries, e), true
			}
		}
	}
	return entries
}
