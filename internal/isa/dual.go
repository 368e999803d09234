package isa

import "github.com/wavec-dev/wavec/internal/isa/feature"

// A V_DUAL holds its X half in Dst[0], Src[0] and Src[1], and its Y half in
// Dst[1], Src[2] and Src[3]. The constant of an FMAAK or FMAMK is in Offset,
// and the mask of a CNDMASK is always VCC.

// CanPair reports whether op may be half of a V_DUAL on g.
func (op Op) CanPair(g Gen) bool { return op.FlagsOn(g)&pairsAsDual != 0 && op.On(g) }

// Pair returns a V_DUAL that does what first and then second do, if the
// hardware gets one right. It exchanges sources where that avoids a conflict.
func Pair(a Arch, first, second *Inst) (Inst, bool) {
	if a.Wave64 || !fitsHalf(a.Gen, first) || !fitsHalf(a.Gen, second) ||
		(first.Dst[0].Reg^second.Dst[0].Reg)&1 == 0 || second.reads(first.Dst[0]) {
		return Inst{}, false
	}
	if uint32(first.Op.Info().dualOpcode) > dualX.opcode.max() {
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
		if pair, ok := join(&x, &y); ok && !pair.banksCollide(false) && (!a.Gen.Has(feature.DualInterlockFault) || !pair.SharesParity()) {
			if _, err := Size(a, &pair); err == nil {
				return pair, true
			}
		}
	}
	return Inst{}, false
}

func fitsHalf(g Gen, in *Inst) bool {
	return in.Op.CanPair(g) && in.Mods == Mods{} && (in.Op != V_CNDMASK_B32 || in.Src[2].Reg == VCC)
}

func (in *Inst) reads(o Operand) bool {
	return in.Src[0].Overlaps(o) || in.Src[1].Overlaps(o) || in.Src[2].Overlaps(o)
}

// commuteHalf exchanges the ports of in's sources. A move becomes an addition to zero.
func (in *Inst) commuteHalf(g Gen) bool {
	if in.Op == V_MOV_B32 && in.Src[0].isVGPR() {
		in.Op, in.Src[0], in.Src[1] = V_ADD_NC_U32, C(0), in.Src[0]
		return true
	}
	if !in.Op.Info().Twin.CanPair(g) {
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
func join(x, y *Inst) (pair Inst, ok bool) {
	pair.Op = V_DUAL
	hasConstant := false
	for i, half := range [...]*Inst{x, y} {
		pair.Dual[i], pair.Dst[i], pair.Src[2*i] = half.Op, half.Dst[0], half.Src[0]
		pair.Literal |= half.Literal & 1 << (2 * i)
		vgpr, constant := dualSources(half.Op)
		if vgpr != 0 {
			pair.Src[2*i+1] = half.Src[vgpr]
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
	if half.Op == V_CNDMASK_B32 {
		half.Src[2] = R(VCC, 1)
	}
	return half
}

// ports returns what half i reads through each of the register file's three ports.
func (in *Inst) ports(i int) (ports [3]Operand) {
	ports[0] = in.Src[2*i]
	if vgpr, _ := dualSources(in.Dual[i]); vgpr != 0 {
		ports[vgpr] = in.Src[2*i+1]
	}
	if in.Dual[i].Is(Tied) {
		ports[2] = in.Dst[i]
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
		shared := relaxed && x[i].Reg == y[i].Reg
		if x[i].isVGPR() && y[i].isVGPR() && x[i].Reg%banks == y[i].Reg%banks && !shared {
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

type dualLayout struct{ opcode, src0, src1 field }

var (
	dualX = dualLayout{field{22, 4}, field{0, 9}, field{9, 8}}
	dualY = dualLayout{field{17, 5}, field{32, 9}, field{41, 8}}
)

func (c *codec) vopd() {
	c.vector(bitsAt(63, 56), c.dst(0))
	y := c.move(bitsAt(55, 49), c.code(c.dst(1))&255>>1)
	c.setCode(c.dst(1), uint32(V0)|y<<1|uint32(^c.Dst[0].Reg&1))
	c.dualHalf(0, &dualX)
	c.dualHalf(1, &dualY)
}

func (c *codec) dualHalf(i int, l *dualLayout) {
	op := c.Gen.lookup(VOPD, c.move(l.opcode, uint32(c.Dual[i].Info().dualOpcode)))
	c.Dual[i] = op
	first := c.src(2 * i)
	first.Type = op.Info().Src[0].Type
	c.operand(l.src0, first)
	vgpr, constant := dualSources(op)
	if vgpr != 0 {
		c.vector(l.src1, c.src(2*i+1))
	}
	if constant != 0 {
		k := C(uint64(uint32(c.Offset)))
		c.trailing(slot{Operand: &k, OperandInfo: op.Info().Src[constant]})
		c.Offset = int32(k.Bits)
	}
}

func (c *codec) checkDual() {
	if c.Wave64 || c.Dual[0] >= NumOps || c.Dual[1] >= NumOps || !c.Dual[0].CanPair(c.Gen) || !c.Dual[1].CanPair(c.Gen) {
		c.fail(errPair)
		return
	}
	c.require(c.Mods == Mods{Offset: c.Offset, Literal: c.Literal, Dual: c.Dual}, errModifier)
	c.require((c.Dst[0].Reg^c.Dst[1].Reg)&1 != 0 && !c.banksCollide(c.Gen >= GFX12), errPair)
	var bus constantBus
	for i, op := range c.Dual {
		vgpr, constant := dualSources(op)
		c.require((vgpr != 0) == (c.Src[2*i+1].Kind != Absent), errOperand)
		first := c.src(2 * i)
		first.Type = op.Info().Src[0].Type
		c.useBus(&bus, first)
		if constant != 0 {
			bus.literal(F32)
		}
		if op == V_CNDMASK_B32 {
			bus.register(implicitVCC)
		}
	}
	c.require(bus.n <= 2, errConstantBus)
}
