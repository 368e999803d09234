// Package explain tells a kernel's author which accesses stayed generic and
// which offsets did not fold, why, and what to change.
package explain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/diag"
)

// Report is the whole answer. Its JSON form is a promise: fields may be added,
// and none changed.
type Report struct {
	Target string `json:"target"`
	// Inferred counts the accesses through generic pointers that got a space.
	Inferred int      `json:"inferred"`
	Accesses []Access `json:"accesses"`
	Offsets  []Offset `json:"offsets"`

	page *page
}

// Place is an instruction, a parameter, a constant or a variable.
type Place struct {
	Function string `json:"function,omitempty"`
	// File, Line and Column are in the source if there is debug information,
	// and otherwise in the IR. Bitcode has no lines of its own.
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	IR     string `json:"ir"`

	anchor int // its number on the page, or zero
}

// Access is one that stayed generic.
type Access struct {
	Place
	// Operand is "address" or, for a copy, "destination" or "source".
	Operand string   `json:"operand"`
	Spaces  []string `json:"spaces"`
	Chains  []Chain  `json:"chains"`
	Advice  string   `json:"advice"`
}

// Chain is the values that bring some of its spaces to an address, from the
// address back to the cause.
type Chain struct {
	Spaces []string `json:"spaces"`
	Steps  []Place  `json:"steps"`
	Cause  string   `json:"cause"`
	Reason string   `json:"reason"`
}

// Offset is a constant that needs an addition of its own.
type Offset struct {
	Place
	Space string `json:"space"`
	Bytes int64  `json:"bytes"`
	// Steps are the values that the address was computed from.
	Steps  []Place `json:"steps"`
	Cause  string  `json:"cause"`
	Reason string  `json:"reason"`
	Advice string  `json:"advice"`
}

// Text returns the report in the style of a compiler's messages.
func (r *Report) Text() []byte {
	var out strings.Builder
	for _, a := range r.Accesses {
		fmt.Fprintf(&out, "%s: %s\n    %s\n", a.where(), a.headline(), a.IR)
		for _, c := range a.Chains {
			fmt.Fprintf(&out, "  %s, because of:\n", oneOf(c.Spaces))
			a.writeSteps(&out, c.Steps)
			fmt.Fprintf(&out, "    which %s\n", c.Reason)
		}
		fmt.Fprintf(&out, "  hint: %s\n\n", a.Advice)
	}
	for _, o := range r.Offsets {
		fmt.Fprintf(&out, "%s: %s\n    %s\n  %s:\n", o.where(), o.headline(), o.IR, o.Reason)
		o.writeSteps(&out, o.Steps)
		fmt.Fprintf(&out, "  hint: %s\n\n", o.Advice)
	}
	return []byte(out.String() + r.summary() + "\n")
}

// writeSteps says of each step only as much of its place as differs from p.
func (p *Place) writeSteps(out *strings.Builder, steps []Place) {
	for _, s := range steps {
		switch {
		case s.File != p.File || s.Function != p.Function:
			fmt.Fprintf(out, "    %s  ; %s\n", s.IR, s.where())
		case s.Line > 0:
			fmt.Fprintf(out, "    %s  ; line %d\n", s.IR, s.Line)
		default:
			fmt.Fprintf(out, "    %s\n", s.IR)
		}
	}
}

func (r *Report) summary() string {
	return fmt.Sprintf("%s: %s left, %d given a space; %s not folded", r.Target,
		count(len(r.Accesses), "generic access", "generic accesses"), r.Inferred, count(len(r.Offsets), "offset", "offsets"))
}

func (a *Access) headline() string {
	if len(a.Spaces) == 0 {
		return fmt.Sprintf("generic access: its %s is an offset from null", a.Operand)
	}
	return fmt.Sprintf("generic access: its %s may be %s", a.Operand, oneOf(a.Spaces))
}

func (o *Offset) headline() string {
	return fmt.Sprintf("the offset %d did not fold into a %s access", o.Bytes, o.Space)
}

func (p *Place) where() string {
	where := diag.Quoted(p.File)
	for _, n := range [...]int{p.Line, p.Column} {
		if n > 0 {
			where += ":" + strconv.Itoa(n)
		}
	}
	if p.Function != "" {
		where += ": in @" + diag.Quoted(p.Function)
	}
	return where
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

func oneOf(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
