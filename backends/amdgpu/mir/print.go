package mir

import (
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

var pseudoNames = [numOps - Copy]string{
	"copy", "undef", "input", "split", "address", "fence", "call", "return", "asm", "barrier", "sched_group", "sched_strategy",
}

// OpName returns the name of a real or pseudo-operation, or "" past the last.
func OpName(op isa.Op) string {
	switch {
	case op >= numOps:
		return ""
	case op >= Copy:
		return pseudoNames[op-Copy]
	}
	return op.String()
}

// String lists the function in the form that mirtest.Parse reads:
//
//	target gfx1100 maxvgprs:256 maxsgprs:106
//	b0: [] -> [1]
//		%v1@v0 = input
//		{%v2 %v3} = global_load_b64 %v1, {%s4 %s5} offset:8 mem.spaces:global
//		s_branch
//	b1: [0 1] -> [1 2] loop:1 depth:1
//		%v6 = phi {%v2 %v7}
//
// A variable is written $s1, an undefined value _, and an absent operand off.
func (f *Func) String() string {
	var w strings.Builder
	fmt.Fprintf(&w, "target %s", f.Target.Target)
	if f.Target.Wave64 {
		w.WriteString(" wave64")
	}
	if f.Frame.Base.Kind != Absent {
		w.WriteString(" base:" + f.operandName(f.Frame.Base))
	}
	fmt.Fprintln(&w, settings(f))
	for i := range f.Blocks {
		b := &f.Blocks[i]
		fmt.Fprintf(&w, "b%d: %v -> %v", i, b.Preds, b.Succs)
		if b.Loop >= 0 {
			fmt.Fprintf(&w, " loop:%d depth:%d", b.Loop, b.Depth)
		}
		for _, phi := range b.Phis {
			fmt.Fprintf(&w, "\n\t%s = phi %s", f.regName(phi.Dst), f.regNames(phi.Args))
		}
		for j := range b.Insts {
			fmt.Fprintf(&w, "\n\t%s", f.InstString(&b.Insts[j]))
		}
		w.WriteByte('\n')
	}
	return w.String()
}

// InstString returns one instruction as String lists it.
func (f *Func) InstString(in *Inst) string {
	text := f.operandNames(f.Defs(in))
	if text != "" {
		text += " = "
	}
	text = strings.TrimSpace(text+OpName(in.Op)+" "+f.operandNames(f.Uses(in))) + settings(in)
	switch {
	case in.Extra == 0 && !in.HasGroup():
		return text
	case !in.IsPseudo():
		return text + settings(&f.Mods[in.Extra])
	case !in.HasGroup():
		return fmt.Sprintf("%s extra:%d", text, in.Extra)
	case f.Groups[in.Extra].Callee != nil:
		text += fmt.Sprintf(" callee:%q", f.Groups[in.Extra].Callee.Name)
	}
	return text + settings(&f.Groups[in.Extra])
}

// Settings yields the fields that the text writes as name:value, for a pointer to
// a Func, Inst, Group or isa.Mods. Those tagged `text:"-"` have a syntax of their
// own, or none.
func Settings(of any) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) { leaves("", reflect.ValueOf(of).Elem(), yield) }
}

func leaves(prefix string, v reflect.Value, yield func(string, reflect.Value) bool) bool {
	for field, value := range v.Fields() {
		switch name := prefix + strings.ToLower(field.Name); {
		case field.Tag.Get("text") == "-" || !field.IsExported():
		case value.Kind() == reflect.Struct && !leaves(name+".", value, yield):
			return false
		case value.Kind() != reflect.Struct && !yield(name, value):
			return false
		}
	}
	return true
}

func settings(of any) (text string) {
	for name, value := range Settings(of) {
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Bool:
			text += " " + name
		case value.Kind() == reflect.String:
			text += fmt.Sprintf(" %s:%q", name, value)
		default:
			text += fmt.Sprintf(" %s:%v", name, value)
		}
	}
	return text
}

func (s Spaces) String() string { return bitNames(uint8(s), "global", "local", "private") }

func (m MemFlags) String() string {
	return bitNames(uint8(m), "volatile", "nontemporal", "invariant", "loadscope", "meredata")
}

func bitNames(set uint8, names ...string) string {
	var members []string
	for i := range 8 {
		if set>>i&1 != 0 && i < len(names) {
			members = append(members, names[i])
		} else if set>>i&1 != 0 {
			members = append(members, fmt.Sprint(1<<i))
		}
	}
	return strings.Join(members, "|")
}

func (f *Func) operandNames(operands []Operand) string {
	for len(operands) > 0 && operands[len(operands)-1].Kind == Absent {
		operands = operands[:len(operands)-1]
	}
	names := make([]string, len(operands))
	for i, o := range operands {
		names[i] = f.operandName(o)
	}
	return strings.Join(names, ", ")
}

func (f *Func) operandName(o Operand) string {
	switch {
	case o.Kind == Absent:
		return "off"
	case o.IsConstant():
		return fmt.Sprintf("%#x", f.Bits(o))
	case o.Kind == Physical:
		return physicalName(o)
	}
	name := f.regName(f.RegOf(o, 0))
	if o.N > 1 {
		name = f.regNames(f.Tuples[o.Val:][:o.N])
	}
	if o.Kind == Pinned {
		name += "@" + physicalName(o)
	}
	return name
}

func (f *Func) regNames(regs []Reg) string {
	names := make([]string, len(regs))
	for i, r := range regs {
		names[i] = f.regName(r)
	}
	return "{" + strings.Join(names, " ") + "}"
}

func (f *Func) regName(r Reg) string {
	switch {
	case r == NoReg:
		return "_"
	case f.Regs[r].Mutable:
		return fmt.Sprintf("$s%d", r)
	}
	return fmt.Sprintf("%%%c%d", "sv"[f.Regs[r].Bank], r)
}

// SpecialRegs names the scalar registers that the text does not number.
var SpecialRegs = [...]struct {
	Name string
	Reg  isa.Reg
}{{"exec", isa.Exec}, {"vcc", isa.VCC}, {"m0", isa.M0}, {"null", isa.Null}, {"scc", isa.SCC}}

func physicalName(o Operand) string {
	for _, special := range SpecialRegs {
		if o.At == special.Reg && o.N == 1 {
			return special.Name
		} else if o.At == special.Reg {
			return fmt.Sprintf("%s[0:%d]", special.Name, o.N-1)
		}
	}
	file, first := "s", o.At
	switch {
	case o.At >= isa.A0:
		file, first = "a", o.At-isa.A0
	case o.At >= isa.V0:
		file, first = "v", o.At-isa.V0
	}
	if o.N == 1 {
		return fmt.Sprintf("%s%d", file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, int(first)+int(o.N)-1)
}
