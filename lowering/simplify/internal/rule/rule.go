// Package rule reads the simplifier's table of identities, for the generator
// of its matchers and for its tests. The table's head explains the notation.
package rule

import (
	"fmt"
	"strings"
	"unicode"
)

// A Rule says that Pattern may become Result where Condition holds.
type Rule struct {
	Line            int
	Text            string
	Pattern, Result *Term
	Condition       string // Go; may be empty
}

// A Term is an operation on Args, or else the leaf Name.
type Term struct {
	Name   string // of an operation: what it is bound to, if anything
	Op     string
	Flags  []string
	Detail string // after a colon: a predicate, or a value whose type a cast gives
	Sole   bool   // nothing else may use it
	Args   []*Term
}

// IsValue reports whether the term is a name for any value.
func (t *Term) IsValue() bool { return t.Op == "" && unicode.IsLower(rune(t.Name[0])) }

// IsNamedConstant reports whether the term is a name for an integer constant.
func (t *Term) IsNamedConstant() bool { return t.Op == "" && unicode.IsUpper(rune(t.Name[0])) }

// IsFloat reports whether the term is a float literal.
func (t *Term) IsFloat() bool { return t.Op == "" && t.Name[0] != '[' && strings.Contains(t.Name, ".") }

// Parse reads a table. It panics on a malformed line.
func Parse(table string) (rules []Rule) {
	for i, line := range strings.Split(table, "\n") {
		if line = strings.Join(strings.Fields(line), " "); line == "" || line[0] == '#' {
			continue
		}
		left, right, ok := strings.Cut(line, " => ")
		if !ok {
			panic(fmt.Sprintf("line %d has no =>", i+1))
		}
		right, condition, _ := strings.Cut(right, " if ")
		rules = append(rules, Rule{i + 1, line, parseTerm(&left), parseTerm(&right), condition})
	}
	return rules
}

func parseTerm(rest *string) *Term {
	*rest = strings.TrimLeft(*rest, " ")
	if (*rest)[0] == '[' {
		return &Term{Name: take(rest, strings.Index(*rest, "]")+1)}
	}
	t := &Term{Name: take(rest, strings.IndexAny(*rest+" ", " ()"))}
	if !strings.HasPrefix(*rest, "(") {
		return t
	}
	t.Name = strings.TrimSuffix(t.Name, "=")
	head := take(rest, strings.Index(*rest, " "))[1:]
	head, t.Sole = strings.CutSuffix(head, "!")
	head, t.Detail, _ = strings.Cut(head, ":")
	words := strings.Split(head, ".")
	for t.Op, t.Flags = words[0], words[1:]; (*rest)[0] != ')'; {
		t.Args = append(t.Args, parseTerm(rest))
	}
	take(rest, 1)
	return t
}

func take(rest *string, n int) string {
	taken := (*rest)[:n]
	*rest = (*rest)[n:]
	return taken
}
