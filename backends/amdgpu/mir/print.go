package mir

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

var pseudoNames = [numOps - Copy]string{"copy", "undef", "input", "split", "address", "fence", "call", "return", "asm", "barrier"}

// String lists the function, for dumps and tests.
func (f *Func) String() string {
	var w strings.Builder
	for i := range f.Blocks {
		b := &f.Blocks[i]
		fmt.Fprintf(&w, "b%d: ; %v -> %v\n", i, b.Preds, b.Succs)
		for _, phi := range b.Phis {
			fmt.Fprintf(&w, "\t%s = phi %s\n", f.regName(phi.Dst), f.regNames(phi.Args))
		}
		for j := range b.Insts {
			fmt.Fprintf(&w, "\t%s\n", f.InstString(&b.Insts[j]))
		}
	}
	return w.String()
}

// InstString returns one instruction as String lists it.
func (f *Func) InstString(in *Inst) string {
	text := f.operandNames(f.Defs(in))
	if text != "" {
		text += " = "
	}
	if in.IsPseudo() {
		text += pseudoNames[in.Op-Copy]
	} else {
		text += in.Op.String()
	}
	text += " " + f.operandNames(f.Uses(in))
	for _, mod := range [...]struct {
		name  string
		value int32
	}{{"offset", in.Offset}, {"neg", int32(in.Neg)}, {"abs", int32(in.Abs)}, {"op_sel", int32(in.OpSel)}} {
		if mod.value != 0 {
			text += fmt.Sprintf(" %s:%d", mod.name, mod.value)
		}
	}
	return strings.TrimSpace(text)
}

func (f *Func) operandNames(operands []Operand) string {
	var names []string
	for _, o := range operands {
		if o.Kind != Absent {
			names = append(names, f.operandName(o))
		}
	}
	return strings.Join(names, ", ")
}

func (f *Func) operandName(o Operand) string {
	switch {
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
	if r == NoReg {
		return "_"
	}
	return fmt.Sprintf("%%%c%d", "sv"[f.Regs[r].Bank], r)
}

func physicalName(o Operand) string {
	file, first := "s", o.At
	switch {
	case o.At == isa.Exec:
		return "exec"
	case o.At == isa.VCC:
		return "vcc"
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
