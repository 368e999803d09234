package checker

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

var matrixRules = []rule{
	{"VALUWriteVGPRMFMARead: an MFMA reads a new VGPR", fromCDNA2, spaced(2, func(in *inst) bool { return in.valu() && !in.matrix() && !isDot(in) },
		func(a, b *inst) bool { return b.matrix() && a.writes.meet(b.reads) })},
	{"VALUWriteExecMFMA: an MFMA follows a vector write of EXEC", cdna, spaced(4, valuWritesExec, func(_, b *inst) bool { return b.matrix() })},
	{"DotResult: a dot product is not finished", fromCDNA2, spaced(3, isDot, needsDot)},
	{"MFMAAfterMFMA: an MFMA is not finished", fromCDNA2, spacedBy(20, (*inst).matrix, betweenMFMAs)},
	{"AccessAfterMFMA: an MFMA is not finished", fromCDNA2, spacedBy(20, (*inst).matrix, afterMFMA)},
	{"DGEMMHidesVALUWrite: a double MFMA hides a VGPR's write from a memory access", on(isa.GFX90A), hiddenBy(isDGEMM)},
}

func isDot(in *inst) bool { return in.named("v_dot") }

// needsDot reports whether in must wait for a dot product. The same operation
// may go on accumulating.
func needsDot(dot, in *inst) bool {
	result := dot.Dst[0]
	if in.Op == dot.Op {
		return result.Overlaps(in.Src[0]) || result.Overlaps(in.Src[1])
	}
	return !in.matrix() && (in.reads.overlap(result) || in.writes.overlap(result))
}

// An mfma tells how a matrix instruction runs.
type mfma struct {
	passes int
	double bool
	xdl    bool // on the matrix core proper
}

func mfmaOf(g isa.Gen, in *inst) mfma {
	name := in.Op.String()
	m := mfma{passes: 2, double: strings.HasSuffix(name, "_f64")}
	m.xdl = !m.double && (g == isa.GFX90A || !strings.HasSuffix(name, "_f32"))
	switch {
	case strings.Contains(name, "_32x32"):
		m.passes = 16
	case strings.Contains(name, "_16x16"):
		m.passes = 8
	case m.double:
		m.passes = 4
	}
	if blocks := strings.Contains(name, "b_"); g != isa.GFX90A && m.xdl && !blocks && !multipliesBytes(in) {
		m.passes /= 2
	}
	return m
}

// multipliesBytes reports whether an MFMA with a choice of formats has one of 8 bits.
func multipliesBytes(in *inst) bool {
	return strings.Contains(in.Op.String(), "_f8f6f4") && (in.Matrix.CBSZ <= 1 || in.Matrix.BLGP <= 1)
}

func isSparse(in *inst) bool { return in.named("v_smfmac") || in.named("v_swmmac") }

// addend returns matrix C.
func addend(in *inst) isa.Operand {
	if isSparse(in) {
		return in.Dst[0]
	}
	return in.Src[2]
}

// factors returns matrices A and B, with their index or scales.
func factors(in *inst) (r registers) {
	r.add(in.Src[:2]...)
	r.add(in.Src[3:]...)
	if isSparse(in) {
		r.add(in.Src[2])
	}
	return r
}

// betweenMFMAs returns the wait states that must lie between an MFMA and in, if that is one too.
func betweenMFMAs(g isa.Gen, first, in *inst) int {
	switch m, result := mfmaOf(g, first), first.Dst[0]; {
	case !in.matrix():
	case factors(in).overlap(result):
		return m.untilRead(g)
	case result.Overlaps(addend(in)):
		return m.untilAccumulated(g, mfmaOf(g, in), result == addend(in))
	}
	return 0
}

// changeOfMFMA holds because only the same operation is forwarded a whole accumulator.
func changeOfMFMA(g isa.Gen, first, in *inst) int {
	if !in.matrix() || in.Op == first.Op || addend(in) != first.Dst[0] {
		return 0
	}
	return mfmaOf(g, first).untilAccumulated(g, mfmaOf(g, in), false)
}

// afterMFMA returns the wait states that must lie between an MFMA and any other instruction.
func afterMFMA(g isa.Gen, first, in *inst) (n int) {
	m, result := mfmaOf(g, first), first.Dst[0]
	need := func(applies bool, states int) {
		if applies && !in.matrix() {
			n = max(n, states)
		}
	}
	need(in.reads.overlap(result) && (in.valu() || !m.double), m.untilRead(g))
	need(in.reads.overlap(result) && m.double && !in.valu(), m.passes/4*9)
	need(in.writes.overlap(result), m.untilWritten(g))
	need(in.writes.overlap(addend(first)) && m.xdl, m.passes-1)
	need(in.is(isa.V_FMA_F64, isa.V_FMAC_F64) && m.double, 2)
	return n
}

func (m mfma) untilWritten(g isa.Gen) int {
	switch {
	case m.double && m.passes == 8:
		return 11
	case !m.xdl:
		return m.passes + 2
	case g == isa.GFX950 && m.passes > 2:
		return m.passes + 4
	}
	return m.passes + 3
}

func (m mfma) untilRead(g isa.Gen) int {
	if g == isa.GFX950 && m.double && m.passes == 8 {
		return 19
	}
	return m.untilWritten(g)
}

// untilAccumulated is for an MFMA whose accumulator is m's result, or part of it.
func (m mfma) untilAccumulated(g isa.Gen, next mfma, whole bool) int {
	switch {
	case whole && m.double && next.double && m.passes == 4:
		return 4
	case whole && g != isa.GFX90A && m.passes == 2:
		return 2
	case whole, next.xdl && !m.xdl:
		return 0
	case m.double && m.passes == 8 && g == isa.GFX950:
		return 17
	case m.double && m.passes == 8:
		return 9
	case !m.xdl, g == isa.GFX90A && !next.double:
		return m.passes
	case g == isa.GFX950 && (next.xdl || m.passes > 2):
		return m.passes + 2
	}
	return m.passes + 1
}

// hiddenBy makes the rule that no memory access reads a new VGPR with just such an instruction between.
func hiddenBy(hides func(*inst) bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !valuWritesVector(first) {
			return nil
		}
		return follow(f, first, false, func(in *inst, hidden bool) (bool, verdict) {
			if hidden {
				return true, judge(accessesResult(first, in), true)
			}
			return true, judge(false, !hides(in))
		})
	}
}

func isDGEMM(in *inst) bool { return in.matrix() && mfmaOf(isa.GFX90A, in).double }
