package engine

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/emulator/internal/alu"
	"github.com/wavec-dev/wavec/emulator/internal/fault"
	"github.com/wavec-dev/wavec/emulator/internal/simd"
	"github.com/wavec-dev/wavec/internal/diag"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A pass applies an operation once in each lane. Packed, dual and swapping
// instructions have two, which both read before either writes.
type pass struct {
	*alu.Semantics
	ints    func(t alu.Number, a, b, c int64) int64
	src     []source
	dst     destination
	flag    func(d alu.Number, a, b, c, result int64) bool
	moved   int         // the source that DPP applies to
	flagDst isa.Operand // for a vector operation's mask
}

// planArithmetic works out once what an arithmetic instruction reads and writes.
func (p *program) planArithmetic(o *op) {
	o.passes = p.passesOf(&o.Inst)
	first := &o.passes[0]
	if o.Op.Format().IsSALU() || first.isScalar() {
		o.run = (*wave).runScalar
		return
	}
	o.byLane = choose(len(o.passes) == 1 && o.DPP.Kind == isa.NoDPP && first.onWords(), (*wave).runVectorWords, (*wave).runVector)
	o.run = choose(simd.Host == simd.Portable || !mayFuse(&o.Inst), o.byLane, (*wave).runVectorized)
}

func (p *pass) isScalar() bool { return p.dst.present && p.dst.reg < isa.V0 }

func (p *program) passesOf(in *isa.Inst) []pass {
	if in.Op == isa.V_DUAL {
		x, y := in.Halves()
		return append(p.passesOf(&x), p.passesOf(&y)...)
	}
	b := p.builder(in)
	twice := b.s.Shape == alu.Packed || b.s.Shape == alu.Paired
	passes := make([]pass, choose(twice || b.s.Shape == alu.Swapped, 2, 1))
	if b.build(&passes[0], 0); twice {
		b.build(&passes[1], 1)
	} else if b.s.Shape == alu.Swapped {
		back := *in
		back.Dst[0], back.Src[0] = in.Src[0], in.Dst[0]
		back.OpSel = in.OpSel&1*isa.OpSelDst | in.OpSel/isa.OpSelDst
		p.builder(&back).build(&passes[1], 0)
	}
	return passes
}

func (p *program) builder(in *isa.Inst) passBuilder {
	s := alu.SemanticsOf(in.Op)
	if s == nil {
		fault.Raise(fault.ErrUnsupported)
	}
	return passBuilder{in, s, p.gen}
}

type passBuilder struct {
	*isa.Inst
	s   *alu.Semantics
	gen *generation
}

// build makes the pass for the low (0) or the high (1) half of the result.
func (b passBuilder) build(p *pass, half uint8) {
	s := b.s
	*p = pass{Semantics: s, ints: s.Ints, flag: s.Flag, moved: b.movedSource(), flagDst: b.Dst[1], src: make([]source, len(s.Sources))}
	if s.Name == "max" && b.gen.maxSetsSCCOnTie && s.Flag != nil {
		p.flag = func(_ alu.Number, a, b, _, _ int64) bool { return a >= b }
	}
	if s.Bind != nil {
		p.ints = s.Bind(b.Inst, s)
	}
	if p.ints == nil && s.Floats == nil {
		p.flagDst = b.Dst[0] // a comparison
	} else {
		p.dst = b.destination(half)
	}
	next := choose(s.Shape == alu.Paired, int(half), 0)
	p.moved -= next // the high half of a pair starts at the second source
	for i, letter := range []byte(s.Sources) {
		p.src[i], next = b.input(letter, next, half, &p.dst)
		p.src[i].toFloat = s.Floats != nil
	}
}

// movedSource returns the source that DPP applies to. The manuals say the first, but
// hardware exchanges the sources of a reversed integer subtraction before that, and
// until GFX11 those of a reversed shift too (llvm-project#216835).
func (b passBuilder) movedSource() int {
	if b.DPP.Kind == isa.NoDPP {
		return 0
	}
	name := b.s.Name
	subtracts, shifts := strings.HasPrefix(name, "subrev") && !b.s.T.IsFloat(), name == "lshlrev" || name == "lshrrev" || name == "ashrrev"
	if !subtracts && (!shifts || !b.gen.reversesShiftDPP) {
		return 0
	}
	if second := b.Src[1]; second.Kind != isa.Register || second.Reg < isa.V0 {
		fault.Raise(fmt.Errorf("%w: DPP on a reversed operation whose second source is not a VGPR", fault.ErrUnsupported))
	}
	return 1
}

func (o *op) movedSource() int {
	if len(o.passes) == 0 {
		return 0
	}
	return o.passes[0].moved
}

// input returns what a letter of operation.sources stands for, and the index of
// the operand to use after it.
func (b passBuilder) input(letter byte, next int, half uint8, dst *destination) (source, int) {
	s := b.s
	switch letter {
	case 'k':
		return source{constant: uint64(b.Offset), number: alu.Number{Kind: s.T.Kind, Bits: 16}}, next
	case 'l':
		return source{from: fromLane}, next
	case 'e':
		return source{from: fromScalar, reg: isa.Exec, wide: s.T.Bits == 64, number: s.T}, next
	case 'm':
		if b.Op.Format().IsSALU() {
			return source{from: fromSCC, number: alu.U32}, next
		}
		return b.mask(b.Src[next]), next + 1
	case 'd', 'r':
		old := newSource(isa.R(dst.reg, int(dst.width+31)/32))
		old.shift, old.number = dst.shift, choose(letter == 'd', s.D, alu.Number{Kind: alu.Unsigned, Bits: s.D.Bits})
		return old, next
	}
	src := b.operand(next, b.typeOf(letter, next), half)
	if letter == 'H' {
		src.shift = 16
	}
	return src, next + 1
}

// typeOf returns the type of source i. The instruction table gives its width and
// float format. The mnemonic adds an integer's sign, and may narrow it, as to u24.
func (b passBuilder) typeOf(letter byte, i int) alu.Number {
	t := b.Op.Info().Src[i].Type
	width, named := uint8(t.Bits()), choose(letter == 'D', b.s.D, b.s.T)
	if letter == 'H' || t >= isa.Pk16 && t <= isa.PkBF16 && b.s.Shape == alu.Packed || t == isa.PkF32 {
		width /= 2
	}
	switch {
	case letter == 'u' || letter == 'i':
		return alu.Number{Kind: choose(letter == 'i', alu.Signed, alu.Unsigned), Bits: width}
	case letter != 'T' && letter != 'D' && letter != 'H':
		panic(diag.Bugf("%v: %q stands for no source", b.Op, letter))
	case named.IsFloat():
		return alu.Number{Kind: named.Kind, Bits: width}
	}
	return alu.Number{Kind: named.Kind, Bits: min(named.Bits, width)}
}

func (b passBuilder) mask(o isa.Operand) source {
	if o.Kind != isa.Register || o.Reg > isa.ExecHi {
		fault.Raise(fault.ErrUnsupported)
	}
	return source{from: fromMask, reg: o.Reg}
}

// operand returns source i with its modifiers.
func (b passBuilder) operand(i int, n alu.Number, half uint8) source {
	src := newSource(b.Src[i])
	has := func(set uint8) uint8 { return set >> i & 1 }
	selected, abs, neg := has(b.OpSel), has(b.Abs), has(b.Neg)
	switch {
	case b.s.Shape == alu.Mixed || b.s.Shape == alu.MixedHigh:
		n, abs = choose(has(b.OpSelHi) != 0, choose(b.s.T == alu.BF16, alu.BF16, alu.F16), alu.F32), has(b.NegHi)|abs
	case b.s.Shape == alu.Packed && half == 1 && b.Op.Format() == isa.VOP3P:
		selected, neg = has(b.OpSelHi), has(b.NegHi)
	case b.s.Shape == alu.Packed && half == 1:
		selected = 1
	}
	if n.Bits == 16 || b.Op.Info().Src[i].Type == isa.PkF32 {
		src.shift = selected * n.Bits
	}
	if b.SDWA.On && i < len(b.SDWA.Src) && b.SDWA.Src[i] != isa.Dword {
		src.shift, src.part.Bits = partOf(b.SDWA.Src[i])
		src.part.Kind = alu.Kind(has(b.SDWA.Sext))
	}
	if b.s.Bind == nil { // bound operations give the modifiers their own meaning
		src.abs, src.neg = uint64(abs)<<(n.Bits-1), uint64(neg)<<(n.Bits-1)
	}
	src.number = n
	return src
}

func partOf(sel isa.Sel) (shift, width uint8) {
	if sel < isa.Word0 {
		return uint8(sel) * 8, 8
	}
	return uint8(sel-isa.Word0) * 16, 16
}

func (b passBuilder) destination(half uint8) destination {
	s := b.s
	d := destination{present: true, reg: b.Dst[0].Reg, number: s.D, width: s.D.Bits, rest: keepRest}
	d.scale = [...]float64{0, 2, 4, 0.5}[b.OMod&3]
	d.clamp = (b.Clamp || s.Saturates) && (s.Floats != nil || !s.D.IsFloat())
	if d.clamp && s.Floats == nil && d.width == 64 {
		fault.Raise(fmt.Errorf("%w: clamping a 64-bit integer", fault.ErrUnsupported))
	}
	halves := s.Shape == alu.Packed || s.Shape == alu.Paired
	switch {
	case b.SDWA.On && b.SDWA.Dst != isa.Dword:
		d.shift, d.width = partOf(b.SDWA.Dst)
		d.rest = restRule(b.SDWA.Unused)
	case halves && d.width == 32:
		d.reg += isa.Reg(half)
	case halves:
		d.shift = 16 * half
	case d.width != 16:
	case s.Shape == alu.MixedHigh || s.Shape != alu.Mixed && b.OpSel&isa.OpSelDst != 0:
		d.shift = 16
	case d.reg < isa.V0 || b.SDWA.On || b.gen.zeroesHighHalf && b.Op.FlagsOn(b.gen.id)&isa.HasOpSel == 0:
		d.rest = zeroRest
	}
	return d
}
