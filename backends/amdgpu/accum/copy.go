package accum

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Copy takes each MFMA that is still in VGPRs through the first AGPRs that Run has left free.
// A result stays there for the next one, if that adds to it.
func Copy(f *mir.Func) {
	home := isa.A0 + isa.Reg(f.Used.AGPRs)
	var uses []int32
	for b := range f.Blocks {
		block := &f.Blocks[b]
		if !slices.ContainsFunc(block.Insts, isInVGPRs) {
			continue
		}
		if uses == nil {
			uses = countUses(f)
		}
		var out []mir.Inst
		isHeld := false
		for at, in := range block.Insts {
			if !isInVGPRs(in) {
				out = append(out, in)
				continue
			}
			result, n := in.Dst[0], int(in.Dst[0].N)
			if !isHeld {
				out = writeAddend(f, out, home, &in)
			}
			in.Dst[0], in.Src[addend] = mir.Fixed(home, n), mir.Fixed(home, n)
			out, isHeld = append(out, in), feedsNext(f, result, block.Insts[at+1:])
			for i := range n {
				if r := f.RegOf(result, i); !isHeld || uses[r] > 1 {
					out = append(out, read(r, home+isa.Reg(i)))
				}
			}
			f.Used.AGPRs = max(f.Used.AGPRs, int(home-isa.A0)+n)
		}
		block.Insts = out
	}
}

func isInVGPRs(in mir.Inst) bool { return isProduct(&in) && in.Dst[0].IsVirtual() }

func writeAddend(f *mir.Func, out []mir.Inst, home isa.Reg, in *mir.Inst) []mir.Inst {
	sum := in.Src[addend]
	for i := range int(in.Dst[0].N) {
		if sum.IsConstant() {
			out = append(out, write(home+isa.Reg(i), sum))
		} else if sum.IsVirtual() && f.RegOf(sum, i) != mir.NoReg {
			out = append(out, write(home+isa.Reg(i), f.Part(sum, i, 1)))
		}
	}
	return out
}

// feedsNext reports whether result is the addend of the next MFMA that Copy takes, with nothing between that spoils AGPRs.
func feedsNext(f *mir.Func, result mir.Operand, rest []mir.Inst) bool {
	next := slices.IndexFunc(rest, func(in mir.Inst) bool { return isInVGPRs(in) || clobbersAGPRs(f, &in) })
	if next < 0 || !isInVGPRs(rest[next]) {
		return false
	}
	sum := rest[next].Src[addend]
	same := sum.IsVirtual() && sum.N == result.N
	for i := 0; same && i < int(sum.N); i++ {
		same = f.RegOf(sum, i) == f.RegOf(result, i) && f.RegOf(sum, i) != mir.NoReg
	}
	return same
}

func countUses(f *mir.Func) []int32 {
	uses := make([]int32, len(f.Regs))
	for _, block := range f.Blocks {
		for _, phi := range block.Phis {
			for _, arg := range phi.Args {
				uses[arg]++
			}
		}
		for i := range block.Insts {
			eachReg(f, f.Uses(&block.Insts[i]), func(r mir.Reg) { uses[r]++ })
		}
	}
	return uses
}

func write(agpr isa.Reg, value mir.Operand) mir.Inst {
	return mir.Inst{Op: isa.V_ACCVGPR_WRITE_B32, Dst: [2]mir.Operand{mir.Fixed(agpr, 1)}, Src: mir.Sources{value}}
}

func read(r mir.Reg, agpr isa.Reg) mir.Inst {
	return mir.Inst{Op: isa.V_ACCVGPR_READ_B32, Dst: [2]mir.Operand{mir.Use(r)}, Src: mir.Sources{mir.Fixed(agpr, 1)}}
}
