package accum

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Copy takes each MFMA that is still in VGPRs through the first AGPRs that Run has left free.
func Copy(f *mir.Func) {
	home := isa.A0 + isa.Reg(f.Used.AGPRs)
	isInVGPRs := func(in mir.Inst) bool { return isProduct(&in) && in.Dst[0].IsVirtual() }
	for b := range f.Blocks {
		block := &f.Blocks[b]
		if !slices.ContainsFunc(block.Insts, isInVGPRs) {
			continue
		}
		var out []mir.Inst
		for _, in := range block.Insts {
			if !isInVGPRs(in) {
				out = append(out, in)
				continue
			}
			result, sum, n := in.Dst[0], in.Src[addend], int(in.Dst[0].N)
			for i := range n {
				if sum.IsConstant() {
					out = append(out, write(home+isa.Reg(i), sum))
				} else if sum.IsVirtual() && f.RegOf(sum, i) != mir.NoReg {
					out = append(out, write(home+isa.Reg(i), f.Part(sum, i, 1)))
				}
			}
			in.Dst[0], in.Src[addend] = mir.Fixed(home, n), mir.Fixed(home, n)
			out = append(out, in)
			for i := range n {
				out = append(out, read(f.RegOf(result, i), home+isa.Reg(i)))
			}
			f.Used.AGPRs = max(f.Used.AGPRs, int(home-isa.A0)+n)
		}
		block.Insts = out
	}
}

func write(agpr isa.Reg, value mir.Operand) mir.Inst {
	return mir.Inst{Op: isa.V_ACCVGPR_WRITE_B32, Dst: [2]mir.Operand{mir.Fixed(agpr, 1)}, Src: mir.Sources{value}}
}

func read(r mir.Reg, agpr isa.Reg) mir.Inst {
	return mir.Inst{Op: isa.V_ACCVGPR_READ_B32, Dst: [2]mir.Operand{mir.Use(r)}, Src: mir.Sources{mir.Fixed(agpr, 1)}}
}
