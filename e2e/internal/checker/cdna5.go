package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

var cdna5 = on(isa.GFX125)

var cdna5Rules = []rule{
	{"TransCoexecution: the VALU touches the registers of a running transcendental", cdna5, transCoexecution(false)},
	{"VOPDDependence: a double overwrites a source of Y", cdna5, alone(func(in *inst) bool { return in.Dst[0].N == 2 && overwritesSourceOfY(in) })},
	{"WMMACoexecution: the VALU touches the registers of a running WMMA", cdna5, wmmaCoexecution(false)},
	{"SoftClause: a scalar clause cannot be replayed", cdna5, spoiledScalarClause},
	{"GetRegIdle: status is read while the ALUs are busy", cdna5, after(1, readsStatus, drainsALUs)},
	{"ScratchBaseForwarding: the scratch base is read just after s102 or s103 is written", cdna5, forwardedScratchBase},
	{"AsyncBarrierArrive: an asynchronous arrival does not stand alone", cdna5, crowdedArrival},
}

// strictCDNA5Rules are those that came after LLVM 22.
var strictCDNA5Rules = []rule{
	{"a source is overwritten while an earlier access may be replayed", cdna5, replayedSource(true)},
	{"an atomic may be replayed", cdna5, replayedAtomic},
	{"WMMACoexecution: the VALU overwrites the addend of a running WMMA, or is half of a pair", cdna5, wmmaCoexecution(true)},
	{"TransCoexecution: a pair overwrites a source of a running transcendental", cdna5, transCoexecution(true)},
	{"TransHalfOverwrite: the register of a 16-bit transcendental result is written again", cdna5, overwrittenHalf},
	{"SetRegMode: MODE is set without two v_nop", cdna5, after(2, setsMode, func(in *inst) bool { return in.Op == isa.V_NOP })},
	{"TensorDrain: tensor operations are not limited", cdna5, after(1, func(in *inst) bool { return in.named("tensor_") }, limitsTensors)},
	{"PermPk16: v_perm_pk16 is not followed by v_nop", cdna5, unsafeFollower(func(in *inst) bool { return in.named("v_perm_pk16") }, isa.V_NOP, true)},
	{"s_set_vgpr_msb is lost after MODE is set", cdna5, unsafeFollower(setsMode, isa.S_SET_VGPR_MSB, false)},
	{"UnclausedFirstAccess: a kernel's first access is not the one that stands alone", cdna5, clausedFirstAccess},
	{"BFloatInlineConstant: a bfloat operand is an inline float", cdna5, alone(readsInlineBFloat)},
	{"VOPDLastVGPR: beside a double, Y reads what may be the last VGPR", cdna5, alone(func(in *inst) bool {
		return in.Op == isa.V_DUAL && in.Dst[0].N == 2 && slices.ContainsFunc([]isa.Operand{in.Src[2], in.Src[3], in.ThirdSource(1)}, func(o isa.Operand) bool {
			return o.Reg.IsVGPR() && o.Reg%16 == 15
		})
	})},
}

// applyBanks gives each VGPR its whole number. The setting of s_set_vgpr_msb must be the
// same on every path to an instruction, and zero wherever another function runs next.
func (f *Function) applyBanks() error {
	banks := map[*inst]uint8{f.code[0]: 0}
	for work := []*inst{f.code[0]}; len(work) > 0; {
		in := work[len(work)-1]
		work = work[:len(work)-1]
		setting := banks[in]
		switch set, sets := in.SetsBanks(isa.GFX125); {
		case sets:
			setting = set
		case setting != 0 && (in.call() || in.leaves()):
			return fmt.Errorf("%s leaves the function with the VGPRs' high bits set", f.describe(in))
		case setting != 0:
			in.ApplyBanks(setting)
			in.reads, in.writes = nil, nil
			in.findOperands(f.arch())
		}
		for _, next := range in.next {
			if old, seen := banks[next]; !seen {
				banks[next], work = setting, append(work, next)
			} else if old != setting {
				return fmt.Errorf("%s is reached with two settings of the VGPRs' high bits", f.describe(next))
			}
		}
	}
	return nil
}

func (in *inst) accesses() bool { return (in.vmem() || in.smem()) && in.Op.Info().NumSrc > 0 }

// untranslated follows an access for as long as a page fault may replay it, and
// returns the first instruction in that time for which harms is true.
func untranslated(f *Function, first *inst, harms func(*inst) verdict) *inst {
	type behind struct{ accesses, loads uint8 }
	isLoad := len(first.writes) > 0
	return follow(f, first, behind{}, func(in *inst, b behind) (behind, verdict) {
		loads, waitsForLoads := loadCounter.limit(isa.GFX125, in)
		switch {
		case in.Op == isa.S_WAIT_XCNT && in.Offset <= int32(b.accesses),
			first.smem() && (in.Op == isa.S_WAIT_KMCNT && in.Offset == 0 || in.accesses() && in.vmem()),
			first.vmem() && (in.smem() || isLoad && waitsForLoads && loads <= b.loads),
			first.vmem() && !isLoad && (in.Op == isa.S_WAIT_STORECNT && in.Offset == 0 || in.Op == isa.S_WAIT_STORECNT_DSCNT && in.Offset>>8 == 0),
			in.call() || in.leaves() || in.named("s_setreg"):
			return b, over
		}
		outcome := harms(in)
		if first.vmem() && in.vmem() && in.accesses() {
			b.accesses = min(b.accesses+1, 64)
		}
		if first.vmem() && loadCounter.counts(isa.GFX125, in) {
			b.loads = min(b.loads+1, 64)
		}
		return b, outcome
	})
}

// replayedSource lets a vector load overwrite a source, since it is translated later. LLVM 22
// takes that load to end the danger, and does not hold a flat one to be any different.
func replayedSource(strict bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !first.accesses() {
			return nil
		}
		sources := first.reads
		if first.vmem() {
			sources = append(slices.Clip(sources), exec)
		}
		return untranslated(f, first, func(in *inst) verdict {
			ordered := first.vmem() && in.vmem() && (!strict || in.Op.Format() != isa.FLAT)
			return judge(!ordered && in.writes.meet(sources), ordered && !strict && len(in.writes) > 0)
		})
	}
}

func replayedAtomic(f *Function, first *inst) *inst {
	if !first.vmem() || !first.accesses() {
		return nil
	}
	return untranslated(f, first, func(in *inst) verdict { return judge(in.vmem() && in.Op.Is(isa.Atomic), false) })
}

// withinVALUs returns an instruction for which needs gives more than the VALU instructions since first.
func withinVALUs(f *Function, first *inst, most int, needs func(*inst) int) *inst {
	return follow(f, first, 0, func(in *inst, elapsed int) (int, verdict) {
		if !in.valu() {
			return elapsed, lasts
		}
		return elapsed + 1, judge(elapsed < needs(in), elapsed+1 >= most)
	})
}

func count(n int, applies bool) int {
	if applies {
		return n
	}
	return 0
}

func spoiledScalarClause(f *Function, first *inst) *inst {
	if !first.smem() {
		return nil
	}
	return spoiledClause(llvmReach)(f, first)
}

// transCoexecution counts what a pair writes only if strict is set, since LLVM 22 overlooks that.
func transCoexecution(strict bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !first.trans() {
			return nil
		}
		return withinVALUs(f, first, 1, func(in *inst) int {
			overwrites := in.writes.meetIn(vectors, inputs(first)) && (strict || in.Op != isa.V_DUAL)
			return count(1, !in.trans() && (overwrites || in.reads.meet(first.writes)))
		})
	}
}

// coexecuting returns how many VALU instructions fit beside a WMMA, as LLVM's main branch counts them.
func coexecuting(f *Function, in *inst) int {
	name := in.Op.String()
	sparse, integers, long := in.named("v_swmmac"), strings.HasSuffix(name, "iu8"), strings.Contains(name, "x128")
	fourBits := strings.HasSuffix(name, "f8f6f4") && in.Src[0].N == 8 && in.Src[1].N == 8
	switch {
	case !in.matrix() || strings.HasSuffix(name, "x4_f32"):
		return 0
	case f.Target.Name == "gfx1251":
		return 8 + count(8, integers || long && !sparse && !fourBits)
	case sparse:
		return 2 + count(2, integers)
	case fourBits || strings.Contains(name, "x64_") && !integers:
		return 1
	}
	return 4 + count(4, integers)
}

func wmmaCoexecution(strict bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !strict && f.Target.Name == "gfx1251" { // LLVM 22 takes it for gfx1250
			return nil
		}
		slots := coexecuting(f, first)
		if slots == 0 {
			return nil
		}
		guarded := registers{first.Dst[0], first.Src[0], first.Src[1]}
		if strict {
			guarded = append(guarded, first.Src[2:]...)
		}
		return withinVALUs(f, first, slots+1, func(in *inst) int {
			if in.matrix() {
				factors := registers{in.Src[0], in.Src[1]}
				return count(slots+1, factors.overlap(first.Dst[0]) || in.named("v_swmmac") && in.Src[2].Overlaps(first.Dst[0]))
			}
			return count(slots, (strict || in.Op != isa.V_DUAL) && (in.reads.overlap(first.Dst[0]) || in.writes.meetIn(vectors, guarded)))
		})
	}
}

func overwrittenHalf(f *Function, first *inst) *inst {
	if !first.trans() || !strings.HasSuffix(first.Op.String(), "16") || first.named("v_s_") {
		return nil
	}
	return follow(f, first, 0, func(in *inst, elapsed int) (int, verdict) {
		return elapsed + count(1, in.valu()), judge(in.valu() && in.writes.meet(first.writes), in.drains(isa.VaVdst) || in.valu() && elapsed == 3)
	})
}

// after wants n instructions that prepare just before each one that needs them, waits and settings of banks aside.
func after(n int, needs, prepares func(*inst) bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !needs(first) || f.Kernel && setsReplayMode(first) {
			return nil
		}
		found := 0
		for _, in := range slices.Backward(f.code[1:slices.Index(f.code, first)]) {
			if in != f.deleted && prepares(in) {
				found++
			} else if !in.named("s_wait") && !in.is(isa.S_SET_VGPR_MSB, isa.S_NOP, isa.S_DELAY_ALU, isa.V_NOP) {
				break
			}
		}
		if found < n {
			return first
		}
		return nil
	}
}

func hardwareRegister(in *inst) int { return int(in.Offset & 63) }

func setsMode(in *inst) bool       { return in.named("s_setreg") && hardwareRegister(in) == 1 }
func setsReplayMode(in *inst) bool { return setsMode(in) && in.Offset>>6 == 25 }
func drainsALUs(in *inst) bool     { return in.Op == isa.S_WAITCNT_DEPCTR && in.Offset == 0 }
func limitsTensors(in *inst) bool  { return in.Op == isa.S_WAIT_TENSORCNT && in.Offset <= 10 }

func readsStatus(in *inst) bool {
	return in.Op == isa.S_GETREG_B32 && slices.Contains([]int{2, 4, 17, 18}, hardwareRegister(in))
}

func forwardedScratchBase(f *Function, first *inst) *inst {
	const settles = 10 // writes of SGPRs
	var halves registers
	for i := range isa.Reg(2) {
		if !first.smem() && first.writes.overlap(isa.R(102+i, 1)) {
			halves.add(isa.R(isa.ScratchBase+i, 1))
		}
	}
	if halves == nil {
		return nil
	}
	return follow(f, first, 0, func(in *inst, writes int) (int, verdict) {
		writes += count(1, in.writes.meet(scalars) && !in.smem())
		return writes, judge(in.reads.meet(halves), writes >= settles || in.drains(isa.SaSdst) && in.drains(isa.VaSdst))
	})
}

func crowdedArrival(f *Function, first *inst) *inst {
	arrives := func(in *inst) bool { return in.Op == isa.DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 }
	if !arrives(first) {
		return nil
	}
	if in := after(1, arrives, func(in *inst) bool { return in.drains(isa.VmVsrc) })(f, first); in != nil {
		return in
	}
	return until(f, first, func(in *inst) verdict { return judge(!in.drains(isa.VmVsrc), true) })
}

// unsafeFollower wants the next instruction to be op, or not to be.
func unsafeFollower(is func(*inst) bool, op isa.Op, wanted bool) func(*Function, *inst) *inst {
	return func(f *Function, first *inst) *inst {
		if !is(first) {
			return nil
		}
		return until(f, first, func(in *inst) verdict { return judge(in.Op == op != wanted, true) })
	}
}

func clausedFirstAccess(f *Function, first *inst) *inst {
	if first != f.code[0] || !f.Kernel {
		return nil
	}
	for i, op := range []isa.Op{isa.S_MOV_B64, isa.V_NOP, isa.GLOBAL_PREFETCH_B8} {
		if in := f.code[min(i+1, f.Len())]; in.Op != op {
			return in
		}
	}
	return nil
}

func readsInlineBFloat(in *inst) bool {
	for i, o := range in.Src {
		t := in.Op.Info().Src[i].Type
		if in.valu() && (t == isa.BF16 || t == isa.PkBF16) && o.Kind == isa.Constant && in.Literal>>i&1 == 0 && isa.IsInline(o.Bits, t) && uint16(o.Bits)+16 > 80 {
			return true
		}
	}
	return false
}
