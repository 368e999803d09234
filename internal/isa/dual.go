package isa

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A V_DUAL holds its X half in Dst[0], Src[0] and Src[1], and its Y half in
// Dst[1], Src[2] and Src[3]. In VOPD, the constant of an FMAAK or FMAMK is in
// Offset, and the mask of a CNDMASK is always VCC.
//
// VOPD3, which Long selects, has no literal. Its third sources and masks are in
// Third, and Neg has three bits for each half. Y may be a V_BITOP3_B32 whose
// third source is zero, with its truth table in Offset.

// bitop2Name is what assembly text calls that half.
const bitop2Name = "v_bitop2_b32"

// truthTable returns the table with which V_BITOP3_B32 stands in for op, or 0.
func truthTable(op Op) int32 {
	switch op {
	case V_AND_B32:
		return 0x40
	case V_OR_B32:
		return 0x54
	case V_XOR_B32:
		return 0x14
	case V_XNOR_B32:
		return 0x41
	}
	return 0
}

func (op Op) isHalf(g Gen) bool { return op.FlagsOn(g)&pairsAsDual != 0 && op.On(g) }

// CanPair reports whether Pair may find a use for op on g.
func (op Op) CanPair(g Gen) bool {
	return op.isHalf(g) || truthTable(op) != 0 && g.Has(feature.DualIssue3)
}

// Pair returns a V_DUAL that does what first and then second do, if the
// hardware gets one right. It exchanges sources where that avoids a conflict.
func Pair(a Arch, first, second *Inst) (Inst, bool) {
	if a.Wave64 || second.reads(first.Dst[0]) || first.Literal|second.Literal != 0 {
		return Inst{}, false
	}
	if (first.Dst[0].Reg^second.Dst[0].Reg)&1 != 0 {
		if pair, ok := pairIn(a, first, second, false); ok {
			return pair, true
		}
	}
	if !a.Gen.Has(feature.DualIssue3) {
		return Inst{}, false
	}
	x, y := first.asBitop(), second.asBitop()
	return pairIn(a, &x, &y, true)
}

func (in *Inst) asBitop() Inst {
	out := *in
	if table := truthTable(in.Op); table != 0 {
		out.Op, out.Src[2], out.Offset = V_BITOP3_B32, C(0), table
	}
	return out
}

// pairIn is Pair in VOPD, or in VOPD3 if long is set.
func pairIn(a Arch, first, second *Inst, long bool) (Inst, bool) {
	if !fitsHalf(a.Gen, first, long) || !fitsHalf(a.Gen, second, long) {
		return Inst{}, false
	}
	if !mayBeHalves(first.Op, second.Op, long) {
		// GFX12 does not let X overwrite a source of Y.
		if a.Gen >= GFX12 && first.reads(second.Dst[0]) {
			return Inst{}, false
		}
		first, second = second, first
	}
	for swaps := range 4 {
		x, y := *first, *second
		if swaps&1 != 0 && !x.commuteHalf(a.Gen) || swaps&2 != 0 && !y.commuteHalf(a.Gen) {
			continue
		}
		if pair, ok := join(&x, &y, long); ok && !pair.banksCollide(a.Gen >= GFX125) && !pair.hitsFault(a.Gen) {
			if _, err := Size(a, &pair); err == nil {
				return pair, true
			}
		}
	}
	return Inst{}, false
}

func (in *Inst) hitsFault(g Gen) bool {
	return g.Has(feature.DualInterlockFault) && in.SharesParity() || in.Long && in.MisreadsLastVGPR()
}

// mayBeHalves reports whether the encoding has an opcode for x as X, and one for y as Y.
func mayBeHalves(x, y Op, long bool) bool {
	if long {
		return x != V_BITOP3_B32 && x != V_MAX_I32 && x != V_MIN_I32 && y.Info().Dst[0].Type != F64
	}
	return uint32(x.Info().dualOpcode) <= dualX.opcode.max()
}

// needsLong reports whether only VOPD3 has op.
func needsLong(op Op) bool {
	return op == V_BITOP3_B32 || op == V_FMA_F32 || op.Info().Dst[0].Type == F64
}

func fitsHalf(g Gen, in *Inst, long bool) bool {
	allowed := Mods{Literal: in.Literal}
	switch {
	case !in.Op.isHalf(g):
		return false
	case !long:
		return in.Mods == allowed && !needsLong(in.Op) && (in.Op != V_CNDMASK_B32 || in.Src[2].Reg == VCC)
	case in.Op == V_BITOP3_B32:
		return in.Mods == Mods{Offset: in.Offset} && in.Src[2] == C(0)
	}
	allowed.Neg = in.Neg & 7
	return g.Has(feature.DualIssue3) && in.Mods == allowed && (!hasThird(in.Op) || in.Src[2].Kind == Register)
}

// hasThird reports whether a half of VOPD3 has a register in Third.
func hasThird(op Op) bool { return op == V_FMA_F32 || op == V_FMA_F64 || op == V_CNDMASK_B32 }

func (in *Inst) reads(o Operand) bool {
	return in.Src[0].Overlaps(o) || in.Src[1].Overlaps(o) || in.Src[2].Overlaps(o)
}

// commuteHalf exchanges the ports of in's sources. A move becomes an addition to zero.
func (in *Inst) commuteHalf(g Gen) bool {
	if in.Op == V_MOV_B32 && in.Src[0].isVGPR() {
		in.Op, in.Src[0], in.Src[1] = V_ADD_NC_U32, C(0), in.Src[0]
		return true
	}
	if in.Op == V_BITOP3_B32 { // the rows of its table in which the two differ change places
		t := in.Offset
		in.Src[0], in.Src[1], in.Offset = in.Src[1], in.Src[0], t&0xc3|t&0x0c<<2|t&0x30>>2
		return true
	}
	if !in.Op.Info().Twin.isHalf(g) {
		return false
	}
	in.Commute()
	return true
}

// dualSources returns the indexes of a half's VGPR source and of its constant, or 0 for none.
func dualSources(op Op) (vgpr, constant int) {
	switch op {
	case V_MOV_B32:
		return 0, 0
	case V_FMAMK_F32:
		return 2, 1
	case V_FMAAK_F32:
		return 1, 2
	}
	return 1, 0
}

// join packs two halves, unless their constants differ.
func join(x, y *Inst, long bool) (pair Inst, ok bool) {
	pair.Op, pair.Long, pair.Neg, pair.Offset = V_DUAL, long, x.Neg|y.Neg<<3, y.Offset
	hasConstant := false
	for i, half := range [...]*Inst{x, y} {
		pair.Dual[i], pair.Dst[i], pair.Src[2*i] = half.Op, half.Dst[0], half.Src[0]
		pair.Literal |= half.Literal & 1 << (2 * i)
		vgpr, constant := dualSources(half.Op)
		if vgpr != 0 {
			pair.Src[2*i+1] = half.Src[vgpr]
		}
		if long && hasThird(half.Op) {
			pair.Third[i] = half.Src[2].Reg
		}
		if constant != 0 {
			k := half.Src[constant]
			if k.Kind != Constant || hasConstant && pair.Offset != int32(k.Bits) {
				return pair, false
			}
			pair.Offset, hasConstant = int32(k.Bits), true
		}
	}
	return pair, true
}

// Halves returns the two operations of a V_DUAL. Both read before either writes.
func (in *Inst) Halves() (x, y Inst) { return in.half(0), in.half(1) }

func (in *Inst) half(i int) Inst {
	half := Inst{Op: in.Dual[i]}
	half.Dst[0], half.Src[0], half.Literal = in.Dst[i], in.Src[2*i], in.Literal>>(2*i)&1
	vgpr, constant := dualSources(half.Op)
	if vgpr != 0 {
		half.Src[vgpr] = in.Src[2*i+1]
	}
	if constant != 0 {
		half.Src[constant] = C(uint64(uint32(in.Offset)))
	}
	switch half.Neg = in.Neg >> (3 * i) & 7; {
	case in.Long && hasThird(half.Op):
		half.Src[2] = in.ThirdSource(i)
	case half.Op == V_CNDMASK_B32:
		half.Src[2] = R(VCC, 1)
	case half.Op == V_BITOP3_B32:
		half.Src[2], half.Offset = C(0), in.Offset
	}
	return half
}

// ThirdSource returns the third source of half i of a VOPD3, if it has one.
func (in *Inst) ThirdSource(i int) Operand {
	if !in.Long || !hasThird(in.Dual[i]) {
		return Operand{}
	}
	return R(in.Third[i], in.Dual[i].Info().Src[2].Regs(false))
}

// ports returns what half i reads through each of the register file's three ports.
func (in *Inst) ports(i int) (ports [3]Operand) {
	ports[0] = in.Src[2*i]
	if vgpr, _ := dualSources(in.Dual[i]); vgpr != 0 {
		ports[vgpr] = in.Src[2*i+1]
	}
	if in.Dual[i].Is(Tied) {
		ports[2] = in.Dst[i]
	} else if in.Long {
		ports[2] = in.ThirdSource(i)
	}
	return ports
}

// banksCollide reports whether the halves need one port of one VGPR bank.
// GFX12 is relaxed: they may read the same register, and two moves never collide.
func (in *Inst) banksCollide(relaxed bool) bool {
	if relaxed && in.Dual == [2]Op{V_MOV_B32, V_MOV_B32} {
		return false
	}
	x, y := in.ports(0), in.ports(1)
	for i, banks := range [3]Reg{4, 4, 2} {
		if in.Long {
			banks = 4
		}
		shared := relaxed && x[i] == y[i]
		if x[i].isVGPR() && y[i].isVGPR() && (y[i].Reg-x[i].Reg)%banks < Reg(x[i].N) && !shared {
			return true
		}
	}
	return false
}

// SharesParity reports whether the halves of a V_DUAL both have an even VGPR, or
// both an odd one, in SRC0 or in VSRC1.
func (in *Inst) SharesParity() bool {
	same := func(x, y Operand) bool { return x.isVGPR() && y.isVGPR() && (x.Reg^y.Reg)&1 == 0 }
	return same(in.Src[0], in.Src[2]) || same(in.Src[1], in.Src[3])
}

// MisreadsLastVGPR reports whether X has 64 bits, and Y reads a VGPR that may be the
// wave's last. It then gets a wrong value (llvm/llvm-project#224741).
func (in *Inst) MisreadsLastVGPR() bool {
	const granule = 16
	y := in.ports(1)
	return in.Dst[0].N == 2 && slices.ContainsFunc(y[:], func(o Operand) bool { return o.isVGPR() && o.Reg%granule == granule-1 })
}

type dualLayout struct{ opcode, src0, src1 field }

var (
	dualX = dualLayout{field{22, 4}, field{0, 9}, field{9, 8}}
	dualY = dualLayout{field{17, 5}, field{32, 9}, field{41, 8}}

	dual3 = [2]struct {
		dualLayout
		dst, third field
	}{
		{dualLayout{field{18, 6}, field{0, 9}, field{48, 8}}, field{64, 8}, field{56, 8}},
		{dualLayout{field{12, 6}, field{32, 9}, field{72, 8}}, field{88, 8}, field{80, 8}},
	}
)

// dualSlot returns an operand of a V_DUAL, with the type that it has in its half.
func (c *codec) dualSlot(s slot, i int) slot {
	s.Type = c.Dual[i].Info().Src[0].Type
	return s
}

func (c *codec) vopd3() {
	c.number(bitsAt(46, 41), &c.Neg)
	for i := range dual3 {
		l := &dual3[i]
		c.dualHalf(i, &l.dualLayout)
		c.vector(l.dst, c.dualSlot(c.dst(i), i))
		if op, third := c.Dual[i], c.ThirdSource(i); op == V_BITOP3_B32 {
			c.Offset = int32(c.move(l.third, uint32(c.Offset)))
		} else if hasThird(op) {
			s := slot{Operand: &third, OperandInfo: op.Info().Src[2]}
			if s.Type != Mask {
				s.Class = MayVGPR
			}
			c.register(l.third, s)
			c.Third[i] = third.Reg
		}
	}
}

func (c *codec) vopd() {
	if c.Long {
		c.vopd3()
		return
	}
	c.vector(bitsAt(63, 56), c.dst(0))
	secondDst := bitsAt(55, 49)
	y := c.move(secondDst, c.code(c.dst(1))&255>>1)
	c.note(secondDst, c.dst(1), 1)
	c.setCode(c.dst(1), uint32(V0)|y<<1|uint32(^c.Dst[0].Reg&1))
	c.dualHalf(0, &dualX)
	c.dualHalf(1, &dualY)
}

func (c *codec) dualHalf(i int, l *dualLayout) {
	op := c.Gen.lookup(VOPD, c.move(l.opcode, uint32(c.Dual[i].Info().dualOpcode)))
	c.Dual[i] = op
	c.operand(l.src0, c.dualSlot(c.src(2*i), i))
	vgpr, constant := dualSources(op)
	if vgpr != 0 {
		c.vector(l.src1, c.dualSlot(c.src(2*i+1), i))
	}
	if constant != 0 {
		k := C(uint64(uint32(c.Offset)))
		c.trailing(slot{Operand: &k, OperandInfo: op.Info().Src[constant]})
		c.noteOffset(field{uint8(32 * c.size), 32})
		c.Offset = int32(k.Bits)
	}
}

func (c *codec) checkDual() {
	x, y := c.Dual[0], c.Dual[1]
	if c.Wave64 || max(x, y) >= NumOps || !x.isHalf(c.Gen) || !y.isHalf(c.Gen) || !mayBeHalves(x, y, c.Long) {
		c.fail(errPair)
		return
	}
	allowed := Mods{Offset: c.Offset, Literal: c.Literal, Dual: c.Dual}
	if c.Long {
		allowed.Long, allowed.Neg, allowed.Third = true, c.Neg, c.Third
		c.require(c.Gen.Has(feature.DualIssue3) && !c.Dst[0].Overlaps(c.Dst[1]), errPair)
	} else {
		c.require((c.Dst[0].Reg^c.Dst[1].Reg)&1 != 0 && !needsLong(y), errPair)
	}
	c.require(c.Mods == allowed, errModifier)
	c.require(!c.banksCollide(c.Gen >= GFX12), errPair)
	var bus constantBus
	c.checkHalf(0, &bus)
	c.checkHalf(1, &bus)
	c.require(bus.n <= 2, errConstantBus)
}

func (c *codec) checkHalf(i int, bus *constantBus) {
	op, first := c.Dual[i], c.dualSlot(c.src(2*i), i)
	for _, s := range [...]slot{c.dualSlot(c.dst(i), i), first, c.dualSlot(c.src(2*i+1), i)} {
		if !isPlain(s.Operand, &s.OperandInfo) {
			c.checkOperand(s)
		}
	}
	vgpr, constant := dualSources(op)
	c.require((vgpr != 0) == (c.Src[2*i+1].Kind != Absent), errOperand)
	c.useBus(bus, first)
	if constant != 0 {
		bus.literal(F32)
	}
	if !c.Long {
		if op == V_CNDMASK_B32 {
			bus.register(implicitVCC)
		}
		return
	}
	c.require(constant == 0 && !c.needsLiteral(first), errLiteral)
	for j, source := range op.Info().Src[:3] {
		c.require(c.Neg>>(3*i+j)&1 == 0 || source.Mods, errModifier)
	}
	if third := c.ThirdSource(i); third.Kind != Absent {
		s := slot{Operand: &third, OperandInfo: op.Info().Src[2]}
		c.require(third.isVGPR() != (s.Type == Mask) && third.Reg != Null, errOperand)
		c.checkOperand(s)
		c.useBus(bus, s)
	}
}
