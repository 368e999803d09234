package regalloc

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A value such as base ^ 16 is rematerialised instead of being spilled, where several
// share their base: one register then stands for all, and none needs a slot.

var cheapOps = [...]isa.Op{isa.V_ADD_NC_U32, isa.V_OR_B32, isa.V_XOR_B32, isa.V_AND_B32, isa.V_LSHLREV_B32, isa.V_LSHRREV_B32}

// rematerialCost is that of a cheap instruction, where an access to a slot is 1.
const rematerialCost = 0.25

// findRematerialisable notes the definitions of such values, and keeps their bases in registers.
func (s *spiller) findRematerialisable() {
	const fewestSharing = 3
	f, byBase := s.f, map[mir.Reg][]*mir.Inst{}
	var bases []mir.Reg
	for b := range f.Blocks {
		for i := 0; i < len(f.Blocks[b].Insts) && f.Blocks[b].Depth == 0; i++ {
			in := &f.Blocks[b].Insts[i]
			if base, ok := s.soleVectorSource(f, in); ok && s.isAlone(mir.Reg(in.Dst[0].Val)) {
				if byBase[base] = append(byBase[base], in); len(byBase[base]) == fewestSharing {
					bases = append(bases, base)
				}
			}
		}
	}
	for _, base := range bases {
		for _, in := range byBase[base] {
			c := s.candidateOf(mir.Reg(in.Dst[0].Val))
			s.definitions = append(s.definitions, *in)
			c.definition, c.cost = int32(len(s.definitions)), c.cost*rematerialCost
		}
		s.candidateOf(base).isBarred = true
	}
}

func (s *spiller) soleVectorSource(f *mir.Func, in *mir.Inst) (base mir.Reg, ok bool) {
	if !slices.Contains(cheapOps[:], in.Op) || in.Extra != 0 || in.Dst[0].Kind != mir.Virtual {
		return base, false
	}
	for _, o := range in.Src[:2] {
		switch r := mir.Reg(o.Val); {
		case o.IsConstant(), o.Kind == mir.Virtual && f.Regs[r] == mir.RegInfo{Bank: mir.SGPR}:
		case o.Kind != mir.Virtual || base != mir.NoReg || f.Regs[r].Bank != mir.VGPR || s.resolve(r) != r:
			return base, false
		default:
			base = r
		}
	}
	return base, s.candidateOf(base) != nil
}

// isAlone reports whether r is the only value of its merge set.
func (s *spiller) isAlone(r mir.Reg) bool {
	b := &s.bundles[r]
	return s.candidateOf(r) != nil && b.parent == 0 && !b.isMerged && !s.isTuple(int32(r))
}
