package numbering

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// automaton matches digits against several patterns at once, in one step a digit.
// Trying the 25 countries of calling code 1 by their regular expressions would take longer than sending the message.
type automaton []state

// The first state matches nothing and leads nowhere, and the second is the start.
const start = 1

type state struct {
	next    [10]int32
	pattern int // the first that ends here, or -1
}

// match returns the first pattern that takes all of the digits, or -1.
func (a automaton) match(digits string) int {
	at := int32(start)
	for i := range len(digits) {
		at = a.step(at, digits[i])
	}
	return a[at].pattern
}

// cut removes the longest beginning that a pattern takes.
func (a automaton) cut(digits string) (rest string, found bool) {
	for i, at := 0, int32(start); i < len(digits) && at != 0; i++ {
		if at = a.step(at, digits[i]); a[at].pattern >= 0 {
			rest, found = digits[i+1:], true
		}
	}
	return rest, found
}

func (a automaton) step(at int32, c byte) int32 {
	if !isDigit(c) {
		return 0
	}
	return a[at].next[c-'0']
}

// thread is a place in one pattern's program: the pattern's number, and then the instruction's.
type thread uint32

const instructionBits = 20

func (t thread) pattern() int { return int(t >> instructionBits) }

func (t thread) jump(to uint32) thread { return t>>instructionBits<<instructionBits | thread(to) }

// builder makes a state of each set of threads that some digits can lead to.
type builder struct {
	programs []*syntax.Prog
	sets     [][]thread
	known    map[string]int32
}

// newAutomaton takes the library's patterns, which are valid and have no anchors.
func newAutomaton(patterns ...string) automaton {
	b := builder{sets: [][]thread{nil}, known: map[string]int32{"": 0}}
	var first []thread
	for i, pattern := range patterns {
		parsed, _ := syntax.Parse(pattern, syntax.Perl)
		program, _ := syntax.Compile(parsed.Simplify())
		b.programs = append(b.programs, program)
		first = b.follow(first, thread(i<<instructionBits|program.Start))
	}
	b.number(first)
	var a automaton
	for len(a) < len(b.sets) { // a state may add sets
		a = append(a, b.state(b.sets[len(a)]))
	}
	return a
}

func (b *builder) instruction(t thread) *syntax.Inst {
	return &b.programs[t.pattern()].Inst[t-t.jump(0)]
}

// follow adds the threads that t leads to without reading a digit.
func (b *builder) follow(set []thread, t thread) []thread {
	switch in := b.instruction(t); in.Op {
	case syntax.InstAlt:
		return b.follow(b.follow(set, t.jump(in.Out)), t.jump(in.Arg))
	case syntax.InstNop, syntax.InstCapture:
		return b.follow(set, t.jump(in.Out))
	default:
		return append(set, t)
	}
}

func (b *builder) state(set []thread) state {
	s := state{pattern: -1}
	var next [10][]thread
	for _, t := range slices.Backward(set) {
		in := b.instruction(t)
		if in.Op == syntax.InstMatch {
			s.pattern = t.pattern()
		}
		for digit := range rune(len(next)) {
			if in.MatchRune('0' + digit) {
				next[digit] = b.follow(next[digit], t.jump(in.Out))
			}
		}
	}
	for digit, set := range next {
		s.next[digit] = b.number(set)
	}
	return s
}

func (b *builder) number(set []thread) int32 {
	slices.Sort(set)
	set = slices.Compact(set)
	var key []byte
	for _, t := range set {
		key = binary.LittleEndian.AppendUint32(key, uint32(t))
	}
	n, ok := b.known[string(key)]
	if !ok {
		n = int32(len(b.sets))
		b.known[string(key)], b.sets = n, append(b.sets, set)
	}
	return n
}
