package checker

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

var matrixRules = []rule{
	{"an MFMA reads a new VGPR", cdna, spaced(2, func(in *inst) bool { return in.valu() && !in.matrix() && !isDot(in) },
		func(a, b *inst) bool { return b.matrix() && a.writes.meet(b.reads) })},
	{"an MFMA follows a vector write of EXEC", cdna, spaced(4, valuWritesExec, func(_, b *inst) bool { return b.matrix() })},
	{"a dot product is not finished", cdna, spaced(3, isDot, needsDot)},
	{"an MFMA is not finished", cdna, spacedBy(20, (*inst).matrix, afterMFMA)},
	{"a double MFMA hides a VGPR's write from a memory access", on(isa.GFX90A), hiddenWrite},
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
	if blocks := strings.Contains(name, "b_"); g != isa.GFX90A && m.xdl && !blocks {
		m.passes /= 2
	}
	return m
}

// afterMFMA returns the wait states that must lie between an MFMA and in.
func afterMFMA(g isa.Gen, first, in *inst) (n int) {
	m, result := mfmaOf(g, first), first.Dst[0]
	need := func(applies bool, states int) {
		if applies {
			n = max(n, states)
		}
	}
	if in.matrix() {
		need(result.Overlaps(in.Src[0]) || result.Overlaps(in.Src[1]), m.untilRead(g))
		need(result.Overlaps(in.Src[2]), m.untilAccumulated(g, mfmaOf(g, in), result == in.Src[2]))
		return n
	}
	need(in.reads.overlap(result) && (in.valu() || !m.double), m.untilRead(g))
	need(in.reads.overlap(result) && m.double && !in.valu(), m.passes/4*9)
	need(in.writes.overlap(result), m.untilWritten(g))
	need(in.writes.overlap(first.Src[2]) && m.xdl, m.passes-1)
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

// hiddenWrite finds a memory access to a new VGPR with just a double MFMA between.
func hiddenWrite(f *Function, first *inst) *inst {
	if !valuWritesVector(first) {
		return nil
	}
	return follow(f, first, false, func(in *inst, hidden bool) (bool, verdict) {
		if hidden {
			return true, judge((in.vmem() || in.lds()) && first.writes.meetIn(vectors, in.reads), true)
		}
		return true, judge(false, !in.matrix() || !mfmaOf(isa.GFX90A, in).double)
	})
}
