package flow

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// compareRuns lists runs of compares from "never" to "always". Each has its
// opposite at the same distance from the other end, and a V_CMPX at the same
// distance from exec.
var compareRuns = [...]struct{ first, last, exec isa.Op }{
	{isa.V_CMP_F_F32, isa.V_CMP_T_F32, isa.V_CMPX_F_F32},
	{isa.V_CMP_F_I32, isa.V_CMP_T_I32, isa.V_CMPX_F_I32},
	{isa.V_CMP_F_U32, isa.V_CMP_T_U32, isa.V_CMPX_F_U32},
	{isa.V_CMP_F_I64, isa.V_CMP_T_I64, isa.V_CMPX_F_I64},
	{isa.V_CMP_F_U64, isa.V_CMP_T_U64, isa.V_CMPX_F_U64},
}

// execCompare returns the V_CMPX that keeps the lanes for which op holds or, on side 1, fails.
func execCompare(op isa.Op, side int) (isa.Op, bool) {
	for _, run := range compareRuns {
		if op >= run.first && op <= run.last {
			return run.exec + [...]isa.Op{op - run.first, run.last - op}[side], true
		}
	}
	return isa.Invalid, false
}

// compareReach is how many instructions a compare may sink past.
const compareReach = 8

// compareIntoExec lets the compare that makes cond, which has no other reader,
// write EXEC itself at the end of the block. It reports whether it could.
func (l *Linearizer) compareIntoExec(cond mir.Operand, side int) bool {
	start := 0
	if len(l.ends) > 0 {
		start = int(l.ends[len(l.ends)-1])
	}
	insts := l.code[max(len(l.code)-compareReach, start):]
	at := slices.IndexFunc(insts, func(in mir.Inst) bool {
		return in.Dst[0].Kind == mir.Virtual && l.f.RegOf(in.Dst[0], 0) == l.f.RegOf(cond, 0)
	})
	if at < 0 || !l.f.Target.Has(feature.FastCompareToExec) {
		return false
	}
	compare := insts[at]
	op, ok := execCompare(compare.Op, side)
	if !ok || slices.ContainsFunc(insts[at+1:], func(in mir.Inst) bool { return l.disturbs(&in, &compare) }) {
		return false
	}
	compare.Op, compare.Dst[0] = op, mir.Operand{}
	copy(insts[at:], insts[at+1:])
	insts[len(insts)-1] = compare
	return true
}

// disturbs reports whether compare could have another result after in.
func (l *Linearizer) disturbs(in, compare *mir.Inst) bool {
	if in.Op != mir.Copy && (in.IsPseudo() || in.Dst[0].Kind == mir.Absent || in.Op.Is(isa.WritesExec)) {
		return true
	}
	for _, src := range compare.Src[:2] {
		if src.IsVirtual() && l.f.Regs[l.f.RegOf(src, 0)].Mutable {
			return true
		}
		for _, dst := range in.Dst {
			overlaps := src.Kind == mir.Physical && src.At < dst.At+isa.Reg(dst.N) && dst.At < src.At+isa.Reg(src.N)
			if dst.Kind == mir.Physical && (overlaps || dst.At.IsScalar() || in.Op == isa.V_SWAP_B32 || in.Op.Is(isa.ReadsM0)) {
				return true
			}
		}
	}
	return false
}
