package hazards

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const longestMatrixGap = 20

const xdl, sgemm, dgemm = target.XDL, target.SGEMM, target.DGEMM

// An mfma is how an instruction occupies the matrix core.
type mfma struct {
	pipe   target.MatrixCore
	passes int
}

func mfmaOf(in *listing.Inst, t *target.Target) (m mfma) {
	m.pipe, m.passes = t.MFMA(in.Op, in.Matrix)
	return m
}

// accumulator returns the matrix that a product is added to. A sparse product
// adds to its destination, and has an index in its third source.
func accumulator(in *listing.Inst) isa.Operand {
	if in.Op.Is(isa.Tied) {
		return in.Dst[0]
	}
	return in.Src[2]
}

// feedsFactor reports whether the second product reads the first's result as a
// factor, an index or a scale.
func (p pair) feedsFactor() bool {
	for i, source := range p.second.Src {
		if (i != 2 || p.second.Op.Is(isa.Tied)) && p.writes(source) {
			return true
		}
	}
	return false
}

// slower returns the extra wait state that GFX950 adds to all but the shortest XDL operations.
func (m mfma) slower(t *target.Target) int {
	if t.Has(feature.SlowMFMAResults) && m.passes > 2 {
		return 1
	}
	return 0
}

// latency returns the wait states until the result can be read other than as an accumulator.
func (m mfma) latency(t *target.Target) int {
	switch {
	case m.pipe == xdl:
		return m.passes + 3 + m.slower(t)
	case m.pipe == sgemm || m.passes == 4:
		return m.passes + 2
	case t.Has(feature.SlowMFMAResults):
		return 19
	}
	return 11
}

func feedsMatrix(p pair) int {
	return p.when(!p.first.Is(listing.Matrix|listing.Dot) && listing.Overlap(p.first.Writes(), p.second.Reads()))
}

func matrixAfterMatrix(p pair) int {
	t := p.fixer.f.Target
	first := mfmaOf(p.first, t)
	switch {
	case p.feedsFactor():
		return first.latency(t)
	case !p.writes(accumulator(p.second)):
		return 0
	}
	second, whole := mfmaOf(p.second, t), p.first.Dst[0] == accumulator(p.second)
	var chained int
	switch {
	case !whole:
	case first == mfma{dgemm, 4} && second == first:
		chained = 4
	case t.Has(feature.SplitMFMAPipe) && first.passes == 2:
		chained = 2
	}
	// Since CDNA 3, an accumulator is only forwarded to the same operation.
	if whole && (!t.Has(feature.SplitMFMAPipe) || p.first.Op == p.second.Op) {
		return chained
	}
	return max(chained, overlappedAccumulator(first, second, t))
}

// overlappedAccumulator returns the gap where a result is not forwarded to the next accumulator.
func overlappedAccumulator(first, second mfma, t *target.Target) int {
	switch {
	case second.pipe == xdl && first.pipe != xdl:
		return 0
	case first == mfma{dgemm, 8} && t.Has(feature.SlowMFMAResults):
		return 17
	case first == mfma{dgemm, 8}:
		return 9
	case first.pipe != xdl, !t.Has(feature.SplitMFMAPipe) && second.pipe == xdl:
		return first.passes
	case t.Has(feature.SlowMFMAResults) && second.pipe == xdl:
		return first.passes + 2
	}
	return first.passes + 1 + first.slower(t)
}

func otherAfterMatrix(p pair) (gap int) {
	if p.second.Is(listing.Matrix) {
		return 0
	}
	t := p.fixer.f.Target
	m, result := mfmaOf(p.first, t), listing.RunOf(p.first.Dst[0])
	reads := p.second.Is(leaves) || result.In(p.second.Reads())
	switch {
	case reads && m.pipe == dgemm && !p.second.Is(valu):
		gap = 9 * m.passes / 4
	case reads:
		gap = m.latency(t)
	case result.In(p.second.Writes()) && m.pipe == dgemm:
		gap = min(m.latency(t), 11)
	case result.In(p.second.Writes()):
		gap = m.latency(t)
	case m.pipe == xdl && listing.RunOf(accumulator(p.first)).In(p.second.Writes()):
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
	for _, w := range p.fixer.windows {
		if w.age < p.age && w.first.Is(listing.Matrix) && mfmaOf(w.first, p.fixer.f.Target).pipe == dgemm {
			return p.when(true)
		}
	}
	return 0
}

func feedsMatrixCore(p pair) int {
	return p.when(!p.first.Is(listing.Matrix|listing.AGPRWrite) && feeds(p.first, p.second, false))
}

func agprAfterMatrix(p pair) int {
	passes, second := mfmaOf(p.first, p.fixer.f.Target).passes, p.second
	switch {
	case second.Is(listing.AGPRRead) && p.writes(second.Src[0]):
		return passes + 2
	case second.Is(listing.AGPRWrite) && p.writes(second.Dst[0]):
		return passes - 1
	case second.Is(listing.AGPRWrite) && second.Dst[0].Overlaps(accumulator(p.first)):
		return passes - 3
	case !second.Is(listing.Matrix):
	case p.feedsFactor():
		return 4
	case p.writes(accumulator(second)) && (p.first.Dst[0] != accumulator(second) || passes != mfmaOf(second, p.fixer.f.Target).passes):
		return 2
	}
	return 0
}

func agprAfterWrite(p pair) int {
	switch {
	case !p.second.Is(listing.Matrix):
		return touchesResult(p)
	case p.feedsFactor():
		return 3
	case p.writes(accumulator(p.second)):
		return 1
	}
	return 0
}

// readsAcrossMove holds because a move of an AGPR makes CDNA 1 forget the wait
// state that it would put between a VALU result and a memory instruction.
func readsAcrossMove(p pair) int { return p.when(p.marks > 0 && feeds(p.first, p.second, false)) }
