package hazards

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A filler is an instruction that has at most an immediate.
type filler struct {
	op        isa.Op
	immediate int32
}

var (
	idle         = filler{op: isa.V_NOP}
	drainALUs    = filler{isa.S_WAITCNT_DEPCTR, 0}
	drainSources = filler{isa.S_WAITCNT_DEPCTR, 0xff83} // vm_vsrc(0)
)

// fillers go before and after an instruction.
type fillers struct{ before, after []filler }

func (x *fillers) put(f *listing.Func, in *listing.Inst) {
	for _, filler := range x.before {
		f.Put(f.Immediate(filler.op, filler.immediate))
	}
	f.Put(in)
	for _, filler := range x.after {
		next := f.Immediate(filler.op, filler.immediate)
		next.Kind |= listing.Verbatim
		f.Put(next)
	}
}

func putAfterIdling(f *listing.Func, in *listing.Inst) {
	(&fillers{before: []filler{idle, idle}}).put(f, in)
}

func putAfterALUs(f *listing.Func, in *listing.Inst) {
	(&fillers{before: []filler{drainALUs}}).put(f, in)
}

func putBeforeIdling(f *listing.Func, in *listing.Inst) { (&fillers{after: []filler{idle}}).put(f, in) }

func putAlone(f *listing.Func, in *listing.Inst) {
	(&fillers{[]filler{drainSources}, []filler{drainSources}}).put(f, in)
}

func putAfterTensors(f *listing.Func, in *listing.Inst) {
	const mostUnfinished = 10
	(&fillers{before: []filler{{isa.S_WAIT_TENSORCNT, mostUnfinished}}}).put(f, in)
}

func setsModeRegister(_ *listing.Func, in *listing.Inst) bool { return in.SetsModeRegister() }

func readsStatus(_ *listing.Func, in *listing.Inst) bool {
	const status, privilegedState, privilegedExceptions, userExceptions, scratchLo, scratchHi = 2, 4, 17, 18, 20, 21
	id, _, _ := isa.UnpackHWReg(in.Offset)
	return in.Op == isa.S_GETREG_B32 && slices.Contains([]int{status, privilegedState, privilegedExceptions, userExceptions, scratchLo, scratchHi}, id)
}

// readsScratchBase takes s102 and s103 to be new wherever the function, or another, may write them.
func readsScratchBase(f *listing.Func, in *listing.Inst) bool {
	aliases := []listing.Run{{First: isa.FlatScratch, End: isa.FlatScratch + 2}}
	return (listing.Run{First: isa.ScratchBase, End: isa.ScratchBaseHi + 1}).In(in.Reads()) &&
		(!f.Kernel || f.Kinds&listing.Call != 0 || f.Named.Meets(aliases))
}

func looksUp(_ *listing.Func, in *listing.Inst) bool {
	return in.Op == isa.V_PERM_PK16_B4_U4 || in.Op == isa.V_PERM_PK16_B6_U4 || in.Op == isa.V_PERM_PK16_B8_U4
}

func arrivesAsync(_ *listing.Func, in *listing.Inst) bool {
	return in.Op == isa.DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64
}

func movesTensor(_ *listing.Func, in *listing.Inst) bool { return in.Op.Format() == isa.TENSOR }

// inlineBFloats returns a bit for each source that is a bfloat and would be encoded as an inline float.
func inlineBFloats(in *listing.Inst) (sources uint8) {
	for i, info := range in.Op.Info().Src[:3] {
		o := in.Src[i]
		if (info.Type == isa.BF16 || info.Type == isa.PkBF16) && o.Kind == isa.Constant && isa.IsInline(o.Bits, info.Type) && !isa.IsInline(o.Bits, isa.B16) {
			sources |= 1 << i
		}
	}
	return sources &^ in.Literal
}

// hasInlineBFloat leaves inline assembly to mean what its author encoded.
func hasInlineBFloat(_ *listing.Func, in *listing.Inst) bool {
	return in.Is(valu) && !in.Is(listing.Verbatim) && inlineBFloats(in) != 0
}

func putWithLiteral(f *listing.Func, in *listing.Inst) {
	in.Literal |= inlineBFloats(in)
	f.Put(in)
}

// misreadsLastVGPR holds only in inline assembly, since isa.Pair makes no such pair.
func misreadsLastVGPR(_ *listing.Func, in *listing.Inst) bool {
	return in.Op == isa.V_DUAL && in.Long && in.MisreadsLastVGPR()
}

// putHalves puts X first, which as a double must not overwrite a source of Y.
func putHalves(f *listing.Func, in *listing.Inst) {
	x, y := in.Halves()
	for _, half := range [...]isa.Inst{x, y} {
		alone := f.Blank(half.Op)
		alone.Inst = half
		f.Put(f.Describe(alone))
	}
}

func isHigh(o isa.Operand) bool { return o.Reg.IsVGPR() && o.Reg >= isa.V0+isa.BankSize }

func hasHighScale(_ *listing.Func, in *listing.Inst) bool {
	return in.Is(listing.Matrix) && (isHigh(in.Src[3]) || isHigh(in.Src[4]))
}

// putWithLowScales trades a WMMA's scales for registers of the first bank, for the time of the product.
func putWithLowScales(f *listing.Func, in *listing.Inst) {
	var swaps [][2]isa.Operand
	low, scales := isa.R(isa.V0, 2), [...]isa.Operand{in.Src[3], in.Src[4]}
	for i, scale := range scales {
		switch {
		case !isHigh(scale):
			continue
		case i == 1 && scale == scales[0]:
			in.Src[4] = in.Src[3]
			continue
		}
		for listing.RunOf(low).In(in.Touches()) {
			low.Reg += 2
		}
		for r := range isa.Reg(scale.N) {
			swaps = append(swaps, [2]isa.Operand{isa.R(low.Reg+r, 1), isa.R(scale.Reg+r, 1)})
		}
		in.Src[3+i].Reg = low.Reg
		low.Reg += 2
	}
	swap := func() {
		for _, pair := range swaps {
			f.Put(f.New(isa.V_SWAP_B32, pair[0], pair[1]))
		}
	}
	swap()
	f.Put(f.Describe(in))
	swap()
}

// AwaitsErratum reports whether in has no encoding until AvoidErrata has run.
func AwaitsErratum(in *listing.Inst) bool { return hasHighScale(nil, in) }
