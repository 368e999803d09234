package isel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// An asmStatement gives the operands of one piece of inline assembly the registers that it asks for.
type asmStatement struct {
	*valueMap
	nextAGPR isa.Reg
}

// place is where a constraint wants its operand.
type place struct {
	bank   mir.Bank
	pinned bool
	at     isa.Reg
	agpr   isa.Reg // where the text sees it, if that is not where the allocator puts it
}

func (p place) apply(o mir.Operand) mir.Operand {
	if p.pinned {
		return o.Pin(p.at)
	}
	return o
}

// named returns the registers that the constraint names, if any, for an operand of n words.
func (p place) named(n uint8) isa.Operand {
	if p.agpr != 0 {
		return isa.R(p.agpr, int(n))
	} else if p.pinned {
		return isa.R(p.at, int(n))
	}
	return isa.Operand{}
}

// constraints are those of one statement, without the marks of their kinds.
type constraints struct{ outputs, inputs, clobbers []string }

func splitConstraints(list string) (c constraints) {
	for constraint := range strings.SplitSeq(list, ",") {
		switch {
		case constraint == "":
		case constraint[0] == '~':
			c.clobbers = append(c.clobbers, constraint[1:])
		case constraint[0] == '=':
			c.outputs = append(c.outputs, constraint[1:])
		default:
			c.inputs = append(c.inputs, constraint)
		}
	}
	return c
}

func (st *asmStatement) inlineAssembly(v ir.Value, asm *ir.Asm, args []ir.Value) {
	group, c := mir.Group{Text: asm.Text}, splitConstraints(asm.Constraints)
	st.nextAGPR = isa.A0 + isa.Reg(st.t.NamedAGPRs(asm.Constraints))
	var places []place
	for i, constraint := range c.outputs {
		tied := slices.Index(c.inputs, strconv.Itoa(i))
		perLane := tied >= 0 && tied < len(args) && st.differsByLane(args[tied])
		if places = append(places, st.asmOutput(&group, v, constraint, perLane)); st.err != nil {
			return
		}
	}
	if results := st.numResults(v); len(c.outputs) != results || len(c.inputs) != len(args) {
		st.failf("the inline assembly has constraints for %d results and %d arguments, not %d and %d", len(c.outputs), len(c.inputs), results, len(args))
		return
	}
	for i, constraint := range c.inputs {
		places = append(places, st.asmInput(&group, places[:len(c.outputs)], args[i], constraint))
	}
	for _, constraint := range c.clobbers {
		st.clobber(&group, constraint)
	}
	st.checkSharing(&group, places)
	st.set(v)
	for _, o := range group.Dst {
		st.appendWords(o)
	}
	st.emit(mir.Asm, none).Extra = st.m.AddGroup(group)
}

func (st *asmStatement) numResults(call ir.Value) int {
	types := &st.f.Module.Types
	t := types.Of(st.f.Inst(call).AuxType()).Elem
	if t.Kind() == ir.KindStruct {
		return int(types.NumMembers(t))
	}
	return index(t != ir.Void)
}

// differsByLane reports whether an SGPR would lose some of v.
func (st *asmStatement) differsByLane(v ir.Value) bool {
	return st.Facts.Divergent(v) && !st.allScalar(st.wordsOf(v)...)
}

// checkSharing refuses constraints that put two operands in one register at once.
func (st *asmStatement) checkSharing(group *mir.Group, places []place) {
	operands, first := slices.Concat(group.Dst, group.Src), len(group.Dst)
	for j := range operands {
		for i := range j {
			together := i >= first || j < first || group.Early>>i&1 != 0 && int(group.TiedTo[j-first]) != i+1
			tiedAlike := i >= first && group.TiedTo[i-first] != 0 && group.TiedTo[i-first] == group.TiedTo[j-first]
			if tiedAlike || together && places[i].named(operands[i].N).Overlaps(places[j].named(operands[j].N)) {
				st.failf("operands %d and %d of the inline assembly ask for the same register", i, j)
			}
		}
	}
}

func (st *asmStatement) clobber(group *mir.Group, constraint string) {
	name := strings.Trim(constraint, "{}")
	register, ok := isa.ParseReg(st.t.Gen, name)
	if !ok && name != "memory" && name != "cc" {
		st.failf("the inline assembly clobbers %q, which is not a register of %s", name, st.t.Name)
	}
	for i := range isa.Reg(register.N) {
		group.Clobbers = append(group.Clobbers, register.Reg+i)
	}
	if register.Reg.IsAGPR() {
		st.inAGPRs(register.Reg, int(register.N))
	}
}

// inAGPRs returns the place of an operand in the AGPRs from first on.
func (st *asmStatement) inAGPRs(first isa.Reg, words int) place {
	switch last := first + isa.Reg(words) - 1; {
	case !st.t.Has(feature.AGPRs):
		st.failf("inline assembly in @%s asks for AGPRs, which %s does not have", st.f.Origin(st.value).Name, st.t.Name)
	case last >= isa.NumRegs:
		st.failf("the inline assembly needs more than the %d AGPRs that %s has", isa.NumRegs-isa.A0, st.t.Name)
	case st.t.Relocatable && !st.f.IsKernel() && target.CalleeSaved(last):
		st.failf("the inline assembly uses AGPRs that a caller in another object expects to be kept")
	}
	return place{bank: mir.VGPR, agpr: first}
}

// chooseAlternative picks, from a constraint such as "sv" or "v|n", the letter that needs no copy.
func chooseAlternative(constraint string, isConstant, isScalar bool) string {
	if len(constraint) < 2 || strings.Trim(constraint, "vsain|^VA") != "" {
		return constraint
	}
	for _, choice := range [...]struct {
		letter string
		suits  bool
	}{{"n", isConstant}, {"i", isConstant}, {"s", isScalar}, {"v", true}, {"a", true}, {"s", true}} {
		if choice.suits && strings.Contains(strings.ReplaceAll(constraint, "^VA", "v"), choice.letter) {
			return choice.letter
		}
	}
	return constraint
}

func (st *asmStatement) placeOf(constraint string, words int, perLane bool) place {
	switch {
	case constraint == "v", constraint == "r" && perLane:
		return place{bank: mir.VGPR}
	case constraint == "s", constraint == "r":
		return place{bank: mir.SGPR}
	case constraint == "a":
		first := st.nextAGPR
		st.nextAGPR += isa.Reg(words+1) &^ 1
		return st.inAGPRs(first, words)
	}
	register, ok := isa.ParseReg(st.t.Gen, strings.Trim(constraint, "{}"))
	switch {
	case !ok || constraint[0] != '{' || register.Reg > isa.VCCHi && register.Reg.IsScalar():
		st.failf("the inline assembly constraint %q is not supported", constraint)
	case int(register.N) != words && register.N != 1:
		st.failf("the inline assembly constraint %q does not suit an operand of %d bits", constraint, 32*words)
	case register.Reg.IsVGPR():
		return place{bank: mir.VGPR, pinned: true, at: register.Reg}
	case register.Reg.IsAGPR():
		return st.inAGPRs(register.Reg, words)
	}
	return place{bank: mir.SGPR, pinned: true, at: register.Reg}
}

func (st *asmStatement) asmOutput(group *mir.Group, call ir.Value, constraint string, perLane bool) place {
	constraint, early := strings.CutPrefix(constraint, "&")
	constraint = chooseAlternative(constraint, false, false)
	if early {
		group.Early |= 1 << len(group.Dst)
	}
	types, i := &st.f.Module.Types, uint64(len(group.Dst))
	t := types.Of(st.f.Inst(call).AuxType()).Elem
	if t.Kind() == ir.KindStruct && i < types.NumMembers(t) {
		t = types.Member(t, i)
	} else if i > 0 {
		t = ir.Void
	}
	const maxOutputs, maxWords = 64, 32
	if t == ir.Void || t.Kind() > ir.KindPtr || t == ir.I1 || i == maxOutputs || st.numWords(t) > maxWords {
		st.failf("output %d of the inline assembly is not supported", i)
		return place{}
	}
	p := st.placeOf(constraint, st.numWords(t), perLane)
	group.Dst = append(group.Dst, p.apply(st.m.NewTuple(p.bank, st.numWords(t))))
	group.AGPRs = append(group.AGPRs, p.agpr)
	return p
}

func (st *asmStatement) asmInput(group *mir.Group, outputs []place, arg ir.Value, constraint string) place {
	words := st.wordsOf(arg)
	constraint = chooseAlternative(constraint, st.f.Op(arg) == ir.OpInt, st.allScalar(words...))
	var operand mir.Operand
	var p place
	tiedTo, err := strconv.Atoi(constraint)
	switch {
	case err == nil && tiedTo >= 0 && tiedTo < len(outputs) && int(group.Dst[tiedTo].N) == len(words):
		p = outputs[tiedTo]
		operand = p.apply(st.inBank(p.bank, words...))
		tiedTo++
	case len(constraint) == 1 && strings.Contains("inIJABC", constraint):
		if n, ok := st.f.Int(arg); ok && st.f.Type(arg) == ir.I1 {
			operand = imm(n & 1)
		} else if ok {
			operand = st.m.Imm64(uint64(n)) // so that it is written with its sign
		} else if operand = st.join(words...); !operand.IsConstant() {
			st.failf("the inline assembly constraint %q needs a constant", constraint)
		}
	case constraint == "{m0}" && len(words) == 1:
		operand = mir.Fixed(isa.M0, 1)
		st.emit(isa.S_MOV_B32, operand, st.inBank(mir.SGPR, words...))
	default:
		p = st.placeOf(constraint, len(words), st.differsByLane(arg))
		operand, tiedTo = p.apply(st.inBank(p.bank, words...)), 0
	}
	if st.f.Type(arg) == ir.I1 && p.bank == mir.VGPR {
		st.failf("an i1 is a lane mask, and does not suit the inline assembly constraint %q", constraint)
	}
	group.Src, group.TiedTo = append(group.Src, operand), append(group.TiedTo, uint8(tiedTo))
	group.AGPRs = append(group.AGPRs, p.agpr)
	return p
}
