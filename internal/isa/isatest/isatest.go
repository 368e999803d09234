// Package isatest makes random instructions for the tests of package isa.
package isatest

import (
	"math/rand/v2"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Archs lists each generation in each of its wave sizes.
func Archs() []isa.Arch {
	var archs []isa.Arch
	for g := range isa.NumGens {
		if g.Has(feature.Wave32) {
			archs = append(archs, isa.Arch{Gen: g})
		}
		if !g.Has(feature.NoWave64) {
			archs = append(archs, isa.Arch{Gen: g, Wave64: true})
		}
	}
	return archs
}

// Name returns a subtest's name for a.
func Name(a isa.Arch) string {
	if a.Wave64 {
		return a.Gen.String() + "-wave64"
	}
	return a.Gen.String() + "-wave32"
}

// Ops lists the operations that a has.
func Ops(a isa.Arch) []isa.Op {
	var ops []isa.Op
	for op := range isa.NumOps {
		if op.On(a.Gen) && (op != isa.V_DUAL || !a.Wave64) {
			ops = append(ops, op)
		}
	}
	return ops
}

// Legal returns n instructions with operation op that Encode accepts, the same
// ones each time. It returns fewer only if it cannot find them.
func Legal(a isa.Arch, op isa.Op, n int) []isa.Inst {
	m := maker{Arch: a, Rand: rand.New(rand.NewPCG(uint64(op), uint64(a.Gen)))}
	var insts []isa.Inst
	for tries := 0; len(insts) < n && tries < 5000*n; tries++ {
		in := m.inst(op)
		if _, err := isa.Size(a, &in); err == nil {
			insts = append(insts, in)
		}
	}
	return insts
}

// A maker guesses at operands and modifiers, and leaves it to the encoder to
// refuse the illegal ones: whatever slips through is for the test to catch.
type maker struct {
	isa.Arch
	*rand.Rand
}

func (m *maker) oneIn(n int) bool { return m.IntN(n) == 0 }

func pick[T any](m *maker, from ...T) T { return from[m.IntN(len(from))] }

// rarely returns zero, or now and then a random number of the given width.
func (m *maker) rarely(width int) uint8 {
	if m.oneIn(4) {
		return uint8(m.IntN(1 << width))
	}
	return 0
}

func (m *maker) inst(op isa.Op) isa.Inst {
	if op == isa.V_DUAL {
		x, y := m.half(), m.half()
		pair, _ := isa.Pair(m.Arch, &x, &y)
		return pair
	}
	in := isa.Inst{Op: op}
	switch f := op.Format(); {
	case f.IsVALU():
		m.vectorModifiers(&in)
	case f == isa.SMEM || f >= isa.DS:
		m.memoryModifiers(&in)
	}
	if op.Is(isa.SignedImm | isa.UnsignedImm) {
		in.Offset = m.immediate(op)
	}
	m.operands(&in)
	return in
}

func (m *maker) half() isa.Inst {
	var in isa.Inst
	for !in.Op.CanPair(m.Gen) {
		in.Op = isa.V_NOP + isa.Op(m.IntN(int(isa.V_DUAL-isa.V_NOP)))
	}
	m.operands(&in)
	if m.Gen.Has(feature.DualIssue3) {
		in.Neg = m.rarely(3)
	}
	return in
}

func (m *maker) immediate(op isa.Op) int32 {
	switch {
	case op.Is(isa.SignedImm):
		return int32(int16(m.Uint32()))
	case op == isa.S_WAITCNT:
		return isa.Waitcnt{VM: m.rarely(6), Exp: m.rarely(3), LGKM: m.rarely(6)}.Pack(m.Gen)
	case op == isa.S_WAITCNT_DEPCTR:
		return int32(isa.NoDepctr.With(isa.DepCounter(m.IntN(int(isa.NumDepCounters))), m.rarely(2)))
	case op == isa.S_DELAY_ALU:
		return isa.DelayALU(isa.Delay(m.IntN(12)), m.IntN(6), isa.Delay(m.IntN(12)))
	case op == isa.S_GETREG_B32 || op == isa.S_SETREG_B32 || op == isa.S_SETREG_IMM32_B32:
		return isa.HWReg(1+m.IntN(2), m.IntN(32), 1+m.IntN(32))
	case op.Format() == isa.SOPP && op != isa.S_SENDMSG && op != isa.S_SENDMSGHALT && op != isa.S_SET_GPR_IDX_MODE:
		return m.Int32N(64)
	}
	return pick[int32](m, 1, 1, 1, 0xc6)
}

func (m *maker) vectorModifiers(in *isa.Inst) {
	in.Long = m.oneIn(4)
	// llvm-mc can spell a sign-extended literal only where all is 16 bits wide.
	info := in.Op.Info()
	narrow := info.Src[0].Type == isa.B16 && info.Src[1].Type == isa.B16 && info.Src[2].Type != isa.B32
	in.SignedLiteral = (narrow || in.Op.Is(isa.ShortOnly)) && m.oneIn(4)
	if m.oneIn(3) {
		return
	}
	in.Neg, in.Abs, in.OpSel, in.OMod, in.Clamp = m.rarely(3), m.rarely(3), m.rarely(4), m.rarely(2), m.oneIn(4)
	if in.Op.Format() == isa.VOP3P {
		in.NegHi, in.OpSelHi = m.rarely(3), ^m.rarely(3)&(1<<in.Op.Info().NumSrc-1)
	}
	if in.Op.Is(isa.MatrixOp) && m.Gen.Has(feature.AGPRs) {
		in.Mods = isa.Mods{Matrix: isa.Matrix{CBSZ: m.rarely(3), ABID: m.rarely(4), BLGP: m.rarely(3)}}
		if info.NumSrc == isa.MaxSources {
			in.OpSel, in.OpSelHi = m.rarely(2), m.rarely(2)
		}
	}
	if in.Op.Is(isa.MatrixOp) && m.Gen.Has(feature.HighVGPRs) {
		scales := [2]isa.ScaleFormat{isa.ScaleFormat(m.rarely(2)), isa.ScaleFormat(m.rarely(2))}
		in.OpSelHi, in.Matrix = 0, isa.Matrix{CBSZ: m.rarely(3), BLGP: m.rarely(3), Reuse: m.rarely(2), Scales: scales}
	}
	in.WideLiteral = m.Gen.Has(feature.Literal64) && m.oneIn(8)
	switch m.IntN(5) {
	case 0:
		in.DPP = isa.DPP{
			Kind: isa.DPP16, Ctrl: m.Uint32N(0x170), RowMask: ^m.rarely(4) & 15, BankMask: ^m.rarely(4) & 15,
			BoundCtrl: m.oneIn(2), Fetch: m.oneIn(4),
		}
	case 1:
		in.DPP = isa.DPP{Kind: isa.DPP8, Ctrl: m.Uint32N(1 << 24), Fetch: m.oneIn(4)}
	case 2:
		sel := func() isa.Sel { return isa.Sel(m.IntN(7)) }
		in.SDWA = isa.SDWA{On: true, Dst: sel(), Unused: m.rarely(2), Src: [2]isa.Sel{sel(), sel()}, Sext: m.rarely(2)}
	}
}

func (m *maker) memoryModifiers(in *isa.Inst) {
	lo, hi := m.Gen.OffsetRange(in.Op)
	in.Offset = pick(m, 0, 0, lo, hi, lo+m.Int32N(hi-lo+1))
	if m.oneIn(2) {
		in.Cache = isa.Cache(m.IntN(32) & m.IntN(32))
	}
	if m.Gen.Has(feature.ScaledOffset) {
		in.ScaleOffset, in.Cache = m.oneIn(4), in.Cache|isa.NonVolatile*isa.Cache(m.rarely(1))
	}
	switch in.Op.Format() {
	case isa.MUBUF:
		in.OffEn, in.IdxEn = m.oneIn(2), m.oneIn(2)
		if in.Op.Is(isa.Typed) {
			in.Format = uint8(m.IntN(128))
		}
	case isa.MIMG:
		in.Image = isa.Image{
			DMask: uint8(1 + m.IntN(15)), Dim: isa.Dim(m.IntN(8)),
			Unorm: m.oneIn(3), A16: m.oneIn(5), D16: m.oneIn(5), TFE: m.oneIn(8), LWE: m.oneIn(8), DA: m.oneIn(8),
		}
		if !m.Gen.Has(feature.ImageDim) {
			in.Image.Dim = 0
		} else if m.oneIn(2) {
			m.scatter(in)
		}
	}
}

// scatter gives an image access an address of separate registers, the last of them often consecutive.
func (m *maker) scatter(in *isa.Inst) {
	im := &in.Image
	im.NumMore = uint8(in.Op.ImageAddressRegs(*im) - 1)
	for i := range im.NumMore {
		if im.More[i] = uint8(m.IntN(240)); i > 2 && !m.oneIn(8) {
			im.More[i] = im.More[i-1] + 1
		}
	}
}

func (m *maker) operands(in *isa.Inst) {
	info := in.Op.Info()
	agprs := m.Gen.Has(feature.AGPRs) && m.oneIn(4)
	for i, o := range info.Dst[:info.NumDst] {
		in.Dst[i] = m.operand(in, o, agprs)
	}
	for i, o := range info.Src[:info.NumSrc] {
		in.Src[i] = m.operand(in, o, agprs != (in.Op.Is(isa.MatrixOp) && m.oneIn(2)))
		if in.Src[i].Kind == isa.Constant && o.Class != isa.MayLiteral && o.Type != isa.PkF16 && m.oneIn(8) {
			in.Literal |= 1 << i
		}
	}
	if info.Format >= isa.MUBUF && in.Op.Is(isa.Atomic) && in.Dst[0].Kind != isa.Absent {
		in.Dst[0] = in.Src[0]
	}
}

func (m *maker) operand(in *isa.Inst, o isa.OperandInfo, agprs bool) isa.Operand {
	n := o.Regs(m.Wave64)
	switch {
	case o.Type == isa.Addr && in.Op.Format() == isa.MIMG && in.Image.NumMore == 0:
		n = in.Op.ImageAddressRegs(in.Image)
	case o.Type == isa.Addr:
		n = 1 + m.IntN(2)
	case o.Type == isa.Texel:
		n = 1 + m.IntN(5)
	case o.Type >= isa.Small:
		n = in.Matrix.Format(m.IntN(2)).Bits() << (o.Type - isa.Small)
	}
	for {
		switch o.Class & pick(m, isa.MayVGPR|isa.MayAGPR, isa.MayVGPR, isa.MayVGPR, isa.MaySGPR, isa.MayInline, isa.MayLiteral, isa.MayBeAbsent) {
		case isa.MayAGPR:
			return m.vector(isa.A0, n)
		case isa.MayVGPR, isa.MayVGPR | isa.MayAGPR:
			if agprs && o.Class&isa.MayAGPR != 0 {
				return m.vector(isa.A0, n)
			}
			return m.vector(isa.V0, n)
		case isa.MaySGPR:
			return m.scalar(o.Type, n)
		case isa.MayInline:
			return isa.C(m.inline(o.Type))
		case isa.MayLiteral:
			return isa.C(m.literal(o.Type))
		case isa.MayBeAbsent:
			return isa.Operand{}
		}
	}
}

func (m *maker) vector(file isa.Reg, n int) isa.Operand {
	r := m.IntN(pick(m, 128, 128, 256))
	if m.Gen.Has(feature.AlignedVGPRs) && n > 1 && !m.oneIn(8) {
		r &^= 1
	}
	return isa.R(file+isa.Reg(r), n)
}

func (m *maker) scalar(t isa.Type, n int) isa.Operand {
	switch {
	case t == isa.Mask && !m.oneIn(3):
		return isa.R(isa.VCC, n)
	case m.oneIn(4):
		return isa.R(pick(m, isa.VCC, isa.VCCHi, isa.TTMP0+4, isa.Null, isa.M0, isa.Exec, isa.ExecHi, isa.SharedBase, isa.PrivateLimit, isa.ScratchBase, isa.SCC), n)
	case n == 1 || m.oneIn(4):
		return isa.R(isa.Reg(m.IntN(106)), n)
	}
	return isa.R(isa.Reg(m.IntN(106)&^3), n)
}

// inline returns a small integer or a float that is inline for some type.
func (m *maker) inline(t isa.Type) uint64 {
	for {
		bits := pick(m, uint64(m.IntN(65)), uint64(-m.IntN(17)), 0x3c00, 0xc400, 0x3118, 0x3f80, 0x3f000000, 0xc0800000, 0x3e22f983,
			0xbff0<<48, 0x4010<<48, 0x3fc45f306dc9c882)
		if t.Bits() != 64 && bits>>32 != 0xffffffff && bits>>32 != 0 || t.Bits() == 16 && bits>>16 != 0 && int64(bits) > 0 {
			continue
		}
		// llvm-mc refuses 1/(2π) as the accumulator of some matrix operations.
		if isa.IsInline(bits, t) && (t < isa.B128 || bits != 0x3e22f983 && bits != 0x3118) {
			return bits
		}
	}
}

func (m *maker) literal(t isa.Type) uint64 {
	word := pick(m, 0x12345678, 0x12345678, m.Uint32(), 65, 0xffffffef)
	switch {
	case t.Bits() == 64 && t != isa.PkF32 && m.Gen.Has(feature.Literal64) && m.oneIn(2):
		return m.Uint64()
	case t == isa.F64:
		return uint64(word) << 32
	case t == isa.I64:
		return uint64(int32(word))
	case t.Bits() == 16:
		return uint64(uint16(word))
	}
	return uint64(word)
}
