package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A ldsPairing makes one instruction of two LDS accesses with the same base. Each
// offset then has eight bits, which count elements or runs of 64.
type ldsPairing struct {
	single isa.Op
	size   int32
	paired [2]isa.Op
}

var ldsPairings = [...]ldsPairing{
	{isa.DS_LOAD_B32, 4, [2]isa.Op{isa.DS_LOAD_2ADDR_B32, isa.DS_LOAD_2ADDR_STRIDE64_B32}},
	{isa.DS_LOAD_B64, 8, [2]isa.Op{isa.DS_LOAD_2ADDR_B64, isa.DS_LOAD_2ADDR_STRIDE64_B64}},
	{isa.DS_STORE_B32, 4, [2]isa.Op{isa.DS_STORE_2ADDR_B32, isa.DS_STORE_2ADDR_STRIDE64_B32}},
	{isa.DS_STORE_B64, 8, [2]isa.Op{isa.DS_STORE_2ADDR_B64, isa.DS_STORE_2ADDR_STRIDE64_B64}},
}

// pairReach is how far apart the two may be, in instructions.
const pairReach = 24

// pairAccess joins code[i] to an earlier access. A load rises past other loads
// to its partner, and a store sinks past no access at all.
func (cb *combiner) pairAccess(i int32) {
	in := &cb.code[i]
	row := slices.IndexFunc(ldsPairings[:], func(p ldsPairing) bool { return p.single == in.Op })
	if row < 0 || !cb.mayPair(in) {
		return
	}
	stores := in.Op.Is(isa.Store)
	for j := i - 1; j >= max(cb.blockStart, i-pairReach); j-- {
		earlier := &cb.code[j]
		if !cb.live[j] {
			continue
		}
		if earlier.Op == in.Op && earlier.Src[0] == in.Src[0] && earlier.Mem.Flags == in.Mem.Flags && cb.mayPair(earlier) && cb.joinAccesses(&ldsPairings[row], j, i) {
			return
		}
		if cb.hasEffect(earlier) || stores && cb.m.Flags(earlier)&isa.Load != 0 {
			return
		}
	}
}

func (cb *combiner) mayPair(in *mir.Inst) bool {
	return in.Mem.Flags&^mir.LoadScope == 0 && in.Mem.Order == ir.NotAtomic && !cb.isVariable(in.Src[0])
}

func (cb *combiner) joinAccesses(p *ldsPairing, i, j int32) bool {
	first, second := &cb.code[i], &cb.code[j]
	form, unit := 0, p.size
	if max(first.Offset, second.Offset) > 255*unit {
		form, unit = 1, 64*unit
	}
	if first.Offset == second.Offset || (first.Offset|second.Offset)%unit != 0 || max(first.Offset, second.Offset) > 255*unit {
		return false
	}
	pair, at := *first, i
	pair.Op, pair.Offset = p.paired[form], first.Offset/unit|second.Offset/unit<<8
	if first.Mem.Object != second.Mem.Object {
		pair.Mem.Object = 0
	}
	if first.Op.Is(isa.Store) {
		pair.Src[2], at = second.Src[1], j
	} else {
		pair.Dst[0] = cb.concatenate(first.Dst[0], second.Dst[0], i)
	}
	cb.code[at], cb.live[i+j-at] = pair, false
	return true
}

// concatenate returns two results as one, which code[def] now defines.
func (cb *combiner) concatenate(x, y mir.Operand, def int32) mir.Operand {
	var buffer [4]mir.Reg
	regs := buffer[:0]
	for _, o := range [...]mir.Operand{x, y} {
		for k := range int(o.N) {
			r := cb.m.RegOf(o, k)
			regs, cb.defs[r] = append(regs, r), def+1
		}
	}
	return cb.m.Tuple(regs...)
}
