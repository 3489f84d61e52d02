package routing

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/baton/baton/messages"
)

// With these limits, no loops and no variables, an expression's cost is bounded by its length.
const (
	maxNodes     = 1000
	memoryBudget = 10_000
)

var functions = []string{"len", "lower", "upper", "trim", "trimPrefix", "trimSuffix", "hasPrefix", "hasSuffix", "indexOf", "int", "string", "min", "max"}

// facts are the names that an expression can use.
type facts struct {
	To          string `expr:"to"`
	Country     string `expr:"country"`
	Sender      string `expr:"sender"`
	Account     string `expr:"account"`
	Lane        string `expr:"lane"`
	Type        string `expr:"type"`
	SMSC        string `expr:"smsc"`
	ServiceType string `expr:"service_type"`
	Reference   string `expr:"reference"`
	Text        string `expr:"text"`
	Parts       int    `expr:"parts"`
	Priority    int    `expr:"priority"`
}

// Expression is a condition in the language of expr-lang.
type Expression struct {
	program   *vm.Program
	readsText bool
}

// survey notes what an expression uses.
type survey struct{ text, variables bool }

func (s *survey) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		s.text = s.text || n.Value == "text" || n.Value == "$env"
	case *ast.VariableDeclaratorNode:
		s.variables = true
	}
}

// Compile checks an expression's names and types.
func Compile(source string) (*Expression, error) {
	var uses survey
	options := []expr.Option{expr.Env(&facts{}), expr.AsBool(), expr.MaxNodes(maxNodes), expr.Patch(&uses), expr.DisableAllBuiltins()}
	for _, name := range functions {
		options = append(options, expr.EnableBuiltin(name))
	}
	program, err := expr.Compile(source, options...)
	if err != nil {
		return nil, plainly(err)
	}
	if uses.variables {
		return nil, errors.New("let is not allowed")
	}
	return &Expression{program, uses.text}, nil
}

// plainly puts an error on one line, without the library's excerpt.
func plainly(err error) error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("%s, at character %d", strings.TrimSpace(e.Message), e.From+1)
	}
	return err
}

type machine struct {
	vm    vm.VM
	facts facts
}

var machines = sync.Pool{New: func() any { return &machine{vm: vm.VM{MemoryBudget: memoryBudget}} }}

// holds takes a failure for no match.
func (e *Expression) holds(q *Query) bool {
	result, _ := e.run(q)
	return result
}

func (e *Expression) run(q *Query) (bool, error) {
	m, _ := machines.Get().(*machine)
	defer machines.Put(m)
	m.facts = facts{
		To: q.Digits, Country: string(q.Country), Sender: q.From.Digits(), Account: string(q.Account), Lane: string(q.Lane),
		Type: string(q.Content.Type()), SMSC: q.Label, ServiceType: q.Content.ServiceType, Reference: q.Reference,
		Parts: q.Parts, Priority: int(q.Priority),
	}
	// The pieces of a client's long message must all take one route, so none is judged by its own text.
	if q.Content.Piece.Valid() {
		m.facts.Parts = int(q.Content.Piece.Of)
	} else if e.readsText {
		m.facts.Text = messages.TextOf([]*messages.Content{&q.Content})
	}
	result, err := m.vm.Run(e.program, &m.facts)
	return result == true, err
}
