package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

const longestMatrixGap = 20

// A pipe is the part of the matrix core that an MFMA runs on.
type pipe uint8

const (
	xdl   pipe = iota
	sgemm      // single precision, apart from XDL since GFX942
	dgemm
)

// An mfma is how an instruction occupies the matrix core.
type mfma struct {
	pipe   pipe
	passes int
}

func mfmaOf(in *listing.Inst, gen isa.Gen) mfma {
	m := mfma{xdl, int(in.Dst[0].N) / 2} // right for all that work on several blocks
	switch in.Op {
	case isa.V_MFMA_F64_4X4X4_4B_F64:
		return mfma{dgemm, 4}
	case isa.V_MFMA_F64_16X16X4_F64:
		return mfma{dgemm, 8}
	case isa.V_MFMA_F32_4X4X1_16B_F32, isa.V_MFMA_F32_16X16X1_4B_F32, isa.V_MFMA_F32_32X32X1_2B_F32:
		m.pipe = sgemm
	case isa.V_MFMA_F32_16X16X4_F32:
		m = mfma{sgemm, 8}
	case isa.V_MFMA_F32_32X32X2_F32:
		m = mfma{sgemm, 16}
	case isa.V_MFMA_F32_4X4X4_16B_F16, isa.V_MFMA_I32_4X4X4_16B_I8, isa.V_MFMA_F32_4X4X4_16B_BF16, isa.V_MFMA_F32_4X4X2BF16,
		isa.V_MFMA_F32_16X16X4_4B_F16, isa.V_MFMA_I32_16X16X4_4B_I8, isa.V_MFMA_F32_16X16X4_4B_BF16, isa.V_MFMA_F32_16X16X2BF16:
	default:
		if m.passes = max(m.passes, 4); gen == isa.GFX90A {
			m.passes = min(2*m.passes, 16)
		}
	}
	if gen == isa.GFX90A {
		m.pipe = xdl
	}
	return m
}

// slower returns the extra wait state that GFX950 adds to all but the shortest XDL operations.
func (m mfma) slower(gen isa.Gen) int {
	if gen == isa.GFX950 && m.passes > 2 {
		return 1
	}
	return 0
}

// latency returns the wait states until the result can be read other than as an accumulator.
func (m mfma) latency(gen isa.Gen) int {
	switch {
	case m.pipe == xdl:
		return m.passes + 3 + m.slower(gen)
	case m.pipe == sgemm || m.passes == 4:
		return m.passes + 2
	case gen == isa.GFX950:
		return 19
	}
	return 11
}

func feedsMatrix(p pair) int {
	return p.when(!p.first.Is(listing.Matrix|listing.Dot) && listing.Overlap(p.first.Writes(), p.second.Reads()))
}

func matrixAfterMatrix(p pair) int {
	gen := p.fixer.f.Target.Gen
	first := mfmaOf(p.first, gen)
	switch {
	case p.writes(p.second.Src[0]) || p.writes(p.second.Src[1]):
		return first.latency(gen)
	case !p.writes(p.second.Src[2]):
		return 0
	}
	second, whole := mfmaOf(p.second, gen), p.first.Dst[0] == p.second.Src[2]
	var chained int
	switch {
	case !whole:
	case first == mfma{dgemm, 4} && second == first:
		chained = 4
	case gen != isa.GFX90A && first.passes == 2:
		chained = 2
	}
	// LLVM 22 forwards between any two operations; later versions know better.
	if whole && (gen == isa.GFX90A || p.first.Op == p.second.Op) {
		return chained
	}
	return max(chained, overlappedAccumulator(first, second, gen))
}

// overlappedAccumulator returns the gap where a result is not forwarded to the next accumulator.
func overlappedAccumulator(first, second mfma, gen isa.Gen) int {
	switch {
	case second.pipe == xdl && first.pipe != xdl:
		return 0
	case first == mfma{dgemm, 8} && gen == isa.GFX950:
		return 17
	case first == mfma{dgemm, 8}:
		return 9
	case first.pipe != xdl, gen == isa.GFX90A && second.pipe == xdl:
		return first.passes
	case gen == isa.GFX950 && second.pipe == xdl:
		return first.passes + 2
	}
	return first.passes + 1 + first.slower(gen)
}

func otherAfterMatrix(p pair) (gap int) {
	if p.second.Is(listing.Matrix) {
		return 0
	}
	gen := p.fixer.f.Target.Gen
	m, result := mfmaOf(p.first, gen), listing.RunOf(p.first.Dst[0])
	reads := p.second.Is(leaves) || result.In(p.second.Reads())
	switch {
	case reads && m.pipe == dgemm && !p.second.Is(valu):
		gap = 9 * m.passes / 4
	case reads:
		gap = m.latency(gen)
	case result.In(p.second.Writes()) && m.pipe == dgemm:
		gap = m.latency(isa.GFX942)
	case result.In(p.second.Writes()):
		gap = m.latency(gen)
	case m.pipe == xdl && listing.RunOf(p.first.Src[2]).In(p.second.Writes()):
		gap = m.passes - 1
	}
	if m.pipe == dgemm && (p.second.Op == isa.V_FMA_F64 || p.second.Op == isa.V_FMAC_F64) {
		gap = max(gap, 2)
	}
	return gap
}

// readsAcrossMatrix holds because a DGEMM makes GFX90A forget the wait states
// that it would put between a VALU result and a memory instruction.
func readsAcrossMatrix(p pair) int {
	if p.marks == 0 || !feeds(p.first, p.second, false) {
		return 0
	}
	for _, t := range p.fixer.threats {
		if t.age < p.age && t.first.Is(listing.Matrix) && mfmaOf(t.first, isa.GFX90A).pipe == dgemm {
			return p.when(true)
		}
	}
	return 0
}
