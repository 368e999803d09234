package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Loads, stores and conversions that reach one half of a register themselves need
// no instruction to join or part the halves.

// halfLoads has, for a load of 16 bits, those that fill the low and the high half alone.
var halfLoads = [isa.NumOps][2]isa.Op{
	isa.DS_LOAD_U16:      {isa.DS_LOAD_U16_D16, isa.DS_LOAD_U16_D16_HI},
	isa.GLOBAL_LOAD_U16:  {isa.GLOBAL_LOAD_D16_B16, isa.GLOBAL_LOAD_D16_HI_B16},
	isa.SCRATCH_LOAD_U16: {isa.SCRATCH_LOAD_D16_B16, isa.SCRATCH_LOAD_D16_HI_B16},
}

// highStores has, for a narrow store, the one that takes its data from the high half.
var highStores = [isa.NumOps]isa.Op{
	isa.DS_STORE_B8: isa.DS_STORE_B8_D16_HI, isa.DS_STORE_B16: isa.DS_STORE_B16_D16_HI,
	isa.GLOBAL_STORE_B8: isa.GLOBAL_STORE_D16_HI_B8, isa.GLOBAL_STORE_B16: isa.GLOBAL_STORE_D16_HI_B16,
	isa.FLAT_STORE_B8: isa.FLAT_STORE_D16_HI_B8, isa.FLAT_STORE_B16: isa.FLAT_STORE_D16_HI_B16,
	isa.SCRATCH_STORE_B8: isa.SCRATCH_STORE_D16_HI_B8, isa.SCRATCH_STORE_B16: isa.SCRATCH_STORE_D16_HI_B16,
	isa.BUFFER_STORE_B8: isa.BUFFER_STORE_D16_HI_B8, isa.BUFFER_STORE_B16: isa.BUFFER_STORE_D16_HI_B16,
}

func (cb *combiner) storeHighHalf(in *mir.Inst) {
	data := &in.Src[index(in.Op.Format() != isa.MUBUF)]
	if p := cb.trace(*data, 1); p.bytes[0].index == 2 && cb.isVector(p.bytes[0].word) && cb.writer(*data).Op == isa.V_LSHRREV_B32 {
		cb.retain(p.bytes[0].word)
		cb.release(*data)
		in.Op, *data = highStores[in.Op], p.bytes[0].word
	}
}

// joinHalves does without in, which is the permutation src of two low halves, if
// the instructions that make the halves can put them in place.
func (cb *combiner) joinHalves(in *mir.Inst, src mir.Sources) bool {
	high, low := cb.writer(src[0]), cb.writer(src[1])
	if high == nil || low == nil || !cb.isVector(src[1]) || !cb.feedsOnly(src[0], in) || !cb.feedsOnly(src[1], in) {
		return false
	}
	switch {
	case halfLoads[high.Op][1] != isa.Invalid && cb.defs[src[0].Val] > cb.defs[src[1].Val]:
		return cb.loadHalf(in, high, halfLoads[high.Op][1], src[1])
	case halfLoads[low.Op][0] != isa.Invalid && high.Op == low.Op:
		if cb.loadHalf(in, low, halfLoads[low.Op][0], src[0]) {
			high.Op = halfLoads[high.Op][1]
			return true
		}
	case high.Op == isa.V_CVT_PK_BF16_F32 && low.Op == high.Op:
		return cb.convertPair(in, high.Op, low, high)
	case high.Op != isa.V_CVT_F16_F32 || cb.f.Attrs.Has("strictfp"):
	case low.Op == high.Op && cb.t.Supports(isa.V_CVT_PK_F16_F32):
		return cb.convertPair(in, isa.V_CVT_PK_F16_F32, low, high)
	default:
		return cb.convertIntoHighHalf(in, high, src[1])
	}
	return false
}

// feedsOnly reports whether w reaches nothing but in, by a chain of sole uses.
func (cb *combiner) feedsOnly(w word, in *mir.Inst) bool {
	return cb.uses[w.Val] == 1 && slices.ContainsFunc(in.Src[:2], func(o mir.Operand) bool {
		if o == w {
			return true
		}
		step := cb.soleWriter(o)
		return step != nil && !step.IsPseudo() && (step.Op == isa.V_LSHLREV_B32 || step.Op == isa.V_AND_B32) && slices.Contains(step.Src[:2], w)
	})
}

// loadHalf makes load give in's result, by filling the half that other leaves.
func (cb *combiner) loadHalf(in, load *mir.Inst, op isa.Op, other word) bool {
	// Error correction makes the load clear the other half.
	if cb.t.Has(feature.SRAMECC) || load.Mem.Order != 0 || load.Mem.Flags&mir.Volatile != 0 {
		return false
	}
	result, old := in.Dst[0], load.Dst[0]
	cb.retain(old, other)
	cb.kill(in)
	cb.defs[result.Val] = cb.defs[old.Val]
	load.Op, load.Dst[0], load.Src[mir.Hidden] = op, result, other
	return true
}

func (cb *combiner) convertPair(in *mir.Inst, op isa.Op, low, high *mir.Inst) bool {
	if low.Clamp || high.Clamp || cb.isVariable(low.Src[0]) || cb.isVariable(high.Src[0]) || !cb.rewrite(in, op, mir.Sources{low.Src[0], high.Src[0]}) {
		return false
	}
	in.Neg, in.Abs = low.Neg&1|high.Neg&1<<1, low.Abs&1|high.Abs&1<<1
	return true
}

// convertIntoHighHalf rounds x*1 + -0, which is x whatever its sign.
func (cb *combiner) convertIntoHighHalf(in, convert *mir.Inst, low word) bool {
	x := convert.Src[0]
	if convert.Clamp || !cb.isVector(x) || !cb.rewrite(in, isa.V_FMA_MIXHI_F16, mir.Sources{x, floatOne, zero, low}) {
		return false
	}
	in.Neg = convert.Neg | 1<<2
	in.Abs = convert.Abs
	return true
}

// fuseExtensions makes a V_FMA_MIX_F32 of a V_FMA_F32 that reads extended halves.
func (cb *combiner) fuseExtensions(in *mir.Inst) {
	src, halves, highs := in.Src, uint8(0), uint8(0)
	for i, o := range src[:3] {
		if o.IsConstant() {
			return
		}
		extend := cb.soleDef(o, isa.V_CVT_F32_F16)
		if extend == nil || !cb.isVector(extend.Src[0]) {
			continue
		}
		src[i], halves = extend.Src[0], halves|1<<i
		if shift := cb.writer(src[i]); shift != nil && shift.Op == isa.V_LSHRREV_B32 && shift.Src[0] == imm(16) && cb.isVector(shift.Src[1]) {
			src[i], highs = shift.Src[1], highs|1<<i
		}
	}
	if halves != 0 && in.Extra == 0 && cb.rewrite(in, isa.V_FMA_MIX_F32, src) {
		in.OpSel, in.OpSelHi = highs, halves
	}
}
