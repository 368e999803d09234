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

func (s *Selector) inlineAssembly(v ir.Value, asm *ir.Asm, args []ir.Value) {
	group, c := mir.Group{Text: asm.Text}, splitConstraints(asm.Constraints)
	s.nextAGPR = isa.A0 + isa.Reg(s.t.NamedAGPRs(asm.Constraints))
	var places []place
	for i, constraint := range c.outputs {
		tied := slices.Index(c.inputs, strconv.Itoa(i))
		perLane := tied >= 0 && tied < len(args) && s.differsByLane(args[tied])
		if places = append(places, s.asmOutput(&group, v, constraint, perLane)); s.err != nil {
			return
		}
	}
	if results := s.numResults(v); len(c.outputs) != results || len(c.inputs) != len(args) {
		s.failf("the inline assembly has constraints for %d results and %d arguments, not %d and %d", len(c.outputs), len(c.inputs), results, len(args))
		return
	}
	for i, constraint := range c.inputs {
		places = append(places, s.asmInput(&group, places[:len(c.outputs)], args[i], constraint))
	}
	for _, constraint := range c.clobbers {
		s.clobber(&group, constraint)
	}
	s.checkSharing(&group, places)
	s.set(v)
	for _, o := range group.Dst {
		s.appendWords(o)
	}
	s.emit(mir.Asm, none).Extra = s.m.AddGroup(group)
}

func (s *Selector) numResults(call ir.Value) int {
	types := &s.f.Module.Types
	t := types.Of(s.f.Inst(call).AuxType()).Elem
	if t.Kind() == ir.KindStruct {
		return int(types.NumMembers(t))
	}
	return index(t != ir.Void)
}

// differsByLane reports whether an SGPR would lose some of v.
func (s *Selector) differsByLane(v ir.Value) bool {
	return s.Facts.Divergent(v) && !s.allScalar(s.wordsOf(v)...)
}

// checkSharing refuses constraints that put two operands in one register at once.
func (s *Selector) checkSharing(group *mir.Group, places []place) {
	operands, first := slices.Concat(group.Dst, group.Src), len(group.Dst)
	for j := range operands {
		for i := range j {
			together := i >= first || j < first || group.Early>>i&1 != 0 && int(group.TiedTo[j-first]) != i+1
			tiedAlike := i >= first && group.TiedTo[i-first] != 0 && group.TiedTo[i-first] == group.TiedTo[j-first]
			if tiedAlike || together && places[i].named(operands[i].N).Overlaps(places[j].named(operands[j].N)) {
				s.failf("operands %d and %d of the inline assembly ask for the same register", i, j)
			}
		}
	}
}

func (s *Selector) clobber(group *mir.Group, constraint string) {
	name := strings.Trim(constraint, "{}")
	register, ok := isa.ParseReg(s.t.Gen, name)
	if !ok && name != "memory" && name != "cc" {
		s.failf("the inline assembly clobbers %q, which is not a register of %s", name, s.t.Name)
	}
	for i := range isa.Reg(register.N) {
		group.Clobbers = append(group.Clobbers, register.Reg+i)
	}
	if register.Reg.IsAGPR() {
		s.inAGPRs(register.Reg, int(register.N))
	}
}

// inAGPRs returns the place of an operand in the AGPRs from first on.
func (s *Selector) inAGPRs(first isa.Reg, words int) place {
	switch last := first + isa.Reg(words) - 1; {
	case !s.t.Has(feature.AGPRs):
		s.failf("inline assembly in @%s asks for AGPRs, which %s does not have", s.f.Origin(s.value).Name, s.t.Name)
	case last >= isa.NumRegs:
		s.failf("the inline assembly needs more than the %d AGPRs that %s has", isa.NumRegs-isa.A0, s.t.Name)
	case s.t.Relocatable && !s.f.IsKernel() && target.CalleeSaved(last):
		s.failf("the inline assembly uses AGPRs that a caller in another object expects to be kept")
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

func (s *Selector) placeOf(constraint string, words int, perLane bool) place {
	switch {
	case constraint == "v", constraint == "r" && perLane:
		return place{bank: mir.VGPR}
	case constraint == "s", constraint == "r":
		return place{bank: mir.SGPR}
	case constraint == "a":
		first := s.nextAGPR
		s.nextAGPR += isa.Reg(words+1) &^ 1
		return s.inAGPRs(first, words)
	}
	register, ok := isa.ParseReg(s.t.Gen, strings.Trim(constraint, "{}"))
	switch {
	case !ok || constraint[0] != '{' || register.Reg > isa.VCCHi && register.Reg.IsScalar():
		s.failf("the inline assembly constraint %q is not supported", constraint)
	case int(register.N) != words && register.N != 1:
		s.failf("the inline assembly constraint %q does not suit an operand of %d bits", constraint, 32*words)
	case register.Reg.IsVGPR():
		return place{bank: mir.VGPR, pinned: true, at: register.Reg}
	case register.Reg.IsAGPR():
		return s.inAGPRs(register.Reg, words)
	}
	return place{bank: mir.SGPR, pinned: true, at: register.Reg}
}

func (s *Selector) asmOutput(group *mir.Group, call ir.Value, constraint string, perLane bool) place {
	constraint, early := strings.CutPrefix(constraint, "&")
	constraint = chooseAlternative(constraint, false, false)
	if early {
		group.Early |= 1 << len(group.Dst)
	}
	types, i := &s.f.Module.Types, uint64(len(group.Dst))
	t := types.Of(s.f.Inst(call).AuxType()).Elem
	if t.Kind() == ir.KindStruct && i < types.NumMembers(t) {
		t = types.Member(t, i)
	} else if i > 0 {
		t = ir.Void
	}
	const maxOutputs, maxWords = 64, 32
	if t == ir.Void || t.Kind() > ir.KindPtr || t == ir.I1 || i == maxOutputs || s.numWords(t) > maxWords {
		s.failf("output %d of the inline assembly is not supported", i)
		return place{}
	}
	p := s.placeOf(constraint, s.numWords(t), perLane)
	group.Dst = append(group.Dst, p.apply(s.m.NewTuple(p.bank, s.numWords(t))))
	group.AGPRs = append(group.AGPRs, p.agpr)
	return p
}

func (s *Selector) asmInput(group *mir.Group, outputs []place, arg ir.Value, constraint string) place {
	words := s.wordsOf(arg)
	constraint = chooseAlternative(constraint, s.f.Op(arg) == ir.OpInt, s.allScalar(words...))
	var operand mir.Operand
	var p place
	tiedTo, err := strconv.Atoi(constraint)
	switch {
	case err == nil && tiedTo >= 0 && tiedTo < len(outputs) && int(group.Dst[tiedTo].N) == len(words):
		p = outputs[tiedTo]
		operand = p.apply(s.inBank(p.bank, words...))
		tiedTo++
	case len(constraint) == 1 && strings.Contains("inIJABC", constraint):
		if n, ok := s.f.Int(arg); ok && s.f.Type(arg) == ir.I1 {
			operand = imm(n & 1)
		} else if ok {
			operand = s.m.Imm64(uint64(n)) // so that it is written with its sign
		} else if operand = s.join(words...); !operand.IsConstant() {
			s.failf("the inline assembly constraint %q needs a constant", constraint)
		}
	case constraint == "{m0}" && len(words) == 1:
		operand = mir.Fixed(isa.M0, 1)
		s.emit(isa.S_MOV_B32, operand, s.inBank(mir.SGPR, words...))
	default:
		p = s.placeOf(constraint, len(words), s.differsByLane(arg))
		operand, tiedTo = p.apply(s.inBank(p.bank, words...)), 0
	}
	if s.f.Type(arg) == ir.I1 && p.bank == mir.VGPR {
		s.failf("an i1 is a lane mask, and does not suit the inline assembly constraint %q", constraint)
	}
	group.Src, group.TiedTo = append(group.Src, operand), append(group.TiedTo, uint8(tiedTo))
	group.AGPRs = append(group.AGPRs, p.agpr)
	return p
}
