package checker

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// cdna1Rules are those of a matrix core with its own registers.
var cdna1Rules = []rule{
	{"VALUWriteExecAGPRWrite: an AGPR is written after a vector write of EXEC", cdna1, spaced(4, valuWritesExec, func(_, b *inst) bool { return writesAGPR(b) })},
	{"VALUWriteVGPRMatrixCoreRead: the matrix core reads a new VGPR", cdna1, spaced(2, valuWritesVGPR, func(a, b *inst) bool {
		return (b.matrix() || writesAGPR(b)) && a.writes.meet(b.reads)
	})},
	{"AGPRAfterMFMA: an MFMA is not finished", cdna1, spacedBy(18, (*inst).matrix, afterCDNA1MFMA)},
	{"AGPRAfterWrite: a write of an AGPR is not finished", cdna1, spacedBy(3, writesAGPR, afterAGPRWrite)},
	{"AGPRReadMemoryRead: memory reads what was just an AGPR", cdna1, spaced(2, readsAGPR, accessesResult)},
	{"AGPRMoveHidesVALUWrite: a move of an AGPR hides a VGPR's write from a memory access", cdna1, hiddenBy(func(in *inst) bool { return readsAGPR(in) || writesAGPR(in) })},
}

func readsAGPR(in *inst) bool      { return in.Op == isa.V_ACCVGPR_READ_B32 }
func writesAGPR(in *inst) bool     { return in.Op == isa.V_ACCVGPR_WRITE_B32 }
func valuWritesVGPR(in *inst) bool { return valuWritesVector(in) && !in.Dst[0].Reg.IsAGPR() }

func accessesResult(first, in *inst) bool {
	return (in.vmem() || in.lds()) && first.writes.meetIn(vectors, in.reads)
}

// afterCDNA1MFMA follows table 29 of the manual.
func afterCDNA1MFMA(_ isa.Gen, first, in *inst) int {
	read, rewritten, addendWritten := 4, 1, 0
	switch name := first.Op.String(); {
	case strings.Contains(name, "_16x16"):
		read, rewritten, addendWritten = 10, 7, 5
	case strings.Contains(name, "_32x32"):
		read, rewritten, addendWritten = 18, 15, 13
	}
	switch result := first.Dst[0]; {
	case readsAGPR(in) && in.reads.overlap(result):
		return read
	case writesAGPR(in) && in.writes.overlap(result):
		return rewritten
	case writesAGPR(in) && in.writes.overlap(addend(first)):
		return addendWritten
	case in.matrix() && factors(in).overlap(result):
		return 4
	case in.matrix() && addend(in) != result && addend(in).Overlaps(result):
		return 2
	}
	return 0
}

// changesPasses holds because an accumulator is forwarded only between MFMAs of one length.
func changesPasses(first, in *inst) bool {
	return in.matrix() && addend(in) == first.Dst[0] && mfmaOf(isa.GFX90A, in).passes != mfmaOf(isa.GFX90A, first).passes
}

func afterAGPRWrite(_ isa.Gen, first, in *inst) int {
	switch agpr := first.Dst[0]; {
	case in.matrix() && factors(in).overlap(agpr), !in.matrix() && (in.reads.overlap(agpr) || in.writes.overlap(agpr)):
		return 3
	case in.reads.overlap(agpr):
		return 1
	}
	return 0
}

// blockedBarrier finds a barrier that an access may still be unfinished at.
func blockedBarrier(f *Function, first *inst) *inst {
	for _, c := range [...]counter{loadCounter, ldsCounter, scalarCounter} {
		if !c.counts(f.Target.Gen, first) {
			continue
		}
		barrier := until(f, first, func(in *inst) verdict {
			n, waits := c.limit(f.Target.Gen, in)
			return judge(in.Op == isa.S_BARRIER, waits && n == 0 || in.call())
		})
		if barrier != nil {
			return barrier
		}
	}
	return nil
}
