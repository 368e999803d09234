package isa

import (
	"math/bits"

	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// MaxVGPRs returns how many VGPRs a wave can have.
func (g Gen) MaxVGPRs() int {
	if g.Has(feature.HighVGPRs) {
		return int(A0 - V0)
	}
	return BankSize
}

// Banks is a setting of S_SET_VGPR_MSB, or a part of one.
//
// An instruction holds the low eight bits of each VGPR's number. The two above
// them are the wave's state: one pair for each of three sources, and one for the
// destination. So
//
//	v_add_f32 v300, v1, v513
//
// is encoded as v_add_f32 v44, v1, v1, and needs Bits 0b01_00_10_00 under the Mask 0b11_00_11_11.
// An Inst has the whole numbers. Encode drops their high bits, and leaves it to
// the caller to set them; after Decode, [Inst.ApplyBanks] supplies them.
type Banks struct{ Bits, Mask uint8 }

// Agrees reports whether one setting can satisfy both.
func (b Banks) Agrees(other Banks) bool { return (b.Bits^other.Bits)&b.Mask&other.Mask == 0 }

// With returns what satisfies both, which must agree.
func (b Banks) With(other Banks) Banks { return Banks{b.Bits | other.Bits, b.Mask | other.Mask} }

// The pairs of bits in a setting, after those of the three sources.
const (
	dstPort = 3
	noPort  = 4 // always in the first bank
)

// OrderSources exchanges the sources of in if Encode would.
func (in *Inst) OrderSources(a Arch) {
	if in.Op < NumOps && in.Op.Info().Twin != Invalid {
		c := codec{Arch: a, Inst: *in}
		c.setOp(c.Op)
		c.chooseForm()
		*in = c.Inst
	}
}

// Banks returns the setting that in needs on GFX125, and whether there is one.
// It goes by the places of the sources, so [Inst.OrderSources] must come first.
func (in *Inst) Banks() (b Banks, ok bool) {
	ok = true
	for i, r := range in.registers() {
		if r.IsVGPR() {
			port, bank := in.port(i), uint8((*r-V0)/BankSize)
			need := Banks{bank << (2 * port), 3 << (2 * port)}
			b, ok = b.With(need), ok && b.Agrees(need) && (port != noPort || bank == 0)
		}
	}
	return b, ok
}

// SetsBanks returns the setting that in makes, if it makes one. A constant that is written
// to any field of MODE brings one in its bits 12 to 19, with the destination's pair first.
// LLVM 22 relies on that.
func (in *Inst) SetsBanks(g Gen) (setting uint8, ok bool) {
	if in.Op == S_SETREG_IMM32_B32 && in.SetsModeRegister() && g.Has(feature.HighVGPRs) {
		return bits.RotateLeft8(uint8(in.Src[0].Bits>>12), -2), true
	}
	return uint8(in.Offset), in.Op == S_SET_VGPR_MSB
}

// ApplyBanks gives the VGPRs of a decoded instruction their numbers under a setting.
func (in *Inst) ApplyBanks(setting uint8) {
	for i, r := range in.registers() {
		if r.IsVGPR() {
			*r += Reg(setting>>(2*in.port(i))&3) * BankSize
		}
	}
}

// registers returns where the operands start: the sources, the destinations, and those in Third.
func (in *Inst) registers() [MaxSources + 4]*Reg {
	s := &in.Src
	return [...]*Reg{&s[0].Reg, &s[1].Reg, &s[2].Reg, &s[3].Reg, &s[4].Reg, &in.Dst[0].Reg, &in.Dst[1].Reg, &in.Third[0], &in.Third[1]}
}

// port returns the pair of bits that completes the number of registers()[i].
func (in *Inst) port(i int) int {
	switch info := in.Op.Info(); {
	case i >= MaxSources+2:
		return 2
	case i >= MaxSources:
		return dstPort
	case in.Op == V_DUAL && i%2 == 0:
		return 0
	case in.Op == V_DUAL:
		port, _ := dualSources(in.Dual[i/2])
		return port
	case info.Format == MUBUF && info.Src[i].Type == Addr:
		return 0
	case info.Format == MUBUF, info.Flags&(Async|Load) == Async|Load && i == 1:
		return dstPort
	case i > 2:
		return noPort
	}
	return i
}
