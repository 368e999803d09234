package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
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
const pairReach = 48

// neighbours are the registers that lie just below and above one in a tuple.
type neighbours struct{ below, above mir.Reg }

func (cb *combiner) findNeighbours() {
	cb.neighbours = cb.neighbours[:0]
	for i := range cb.code {
		in := &cb.code[i]
		if !cb.live[i] || in.IsPseudo() || !in.Op.Is(isa.MatrixOp) {
			continue
		}
		if len(cb.neighbours) == 0 {
			cb.neighbours = dense.Zeroed(cb.neighbours, len(cb.m.Regs))
		}
		for _, factor := range in.Src[:2] {
			for j := 1; j < int(factor.N) && factor.IsVirtual(); j++ {
				low, high := cb.m.RegOf(factor, j-1), cb.m.RegOf(factor, j)
				cb.neighbours[low].above, cb.neighbours[high].below = high, low
			}
		}
	}
}

// mayAdjoin reports whether y can lie just above x without moves to put a matrix together.
func (cb *combiner) mayAdjoin(x, y mir.Operand) bool {
	last, first := cb.m.RegOf(x, int(x.N)-1), cb.m.RegOf(y, 0)
	return int(max(last, first)) >= len(cb.neighbours) || cb.neighbours[last].above == first ||
		cb.neighbours[last].above == mir.NoReg && cb.neighbours[first].below == mir.NoReg
}

func (cb *combiner) pairAccesses() {
	cb.findNeighbours()
	defer dense.Recycle(&cb.neighbours)
	for b := range cb.m.Blocks {
		cb.blockStart = cb.starts[b]
		for i := cb.starts[b]; i < cb.starts[b+1]; i++ {
			if in := &cb.code[i]; cb.live[i] && in.Mem.Spaces == mir.LocalMemory && !in.IsPseudo() && isPlain(in) {
				cb.pairAccess(i)
			}
		}
	}
}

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
	loads := first.Op.Is(isa.Load)
	if loads && !cb.mayAdjoin(first.Dst[0], second.Dst[0]) {
		first, second = second, first
	}
	form, offsets, ok := offsetsOfPair(p.size, first.Offset, second.Offset)
	if !ok || loads && !cb.mayAdjoin(first.Dst[0], second.Dst[0]) {
		return false
	}
	pair, at := *first, i
	pair.Op, pair.Offset = p.paired[form], offsets
	if first.Mem.Object != second.Mem.Object {
		pair.Mem.Object = 0
	}
	if !loads {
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

// A rebasing adds a constant to an LDS address as soon as code[after] has made it.
type rebasing struct {
	after int32
	add   mir.Inst
}

// baseUse sums up the accesses that have one register for their address.
type baseUse struct {
	accesses, least int32
	previous        int32 // one more than the index of the last
	gain            int   // pairs that only a smaller offset allows, weighted by loop depth
	isRebased       bool
}

// rebase moves what the offsets from an address have in common into the address,
// where that lets accesses pair. The address must have no other use, so that this
// takes no register.
func (cb *combiner) rebase() (added []rebasing) {
	bases := map[word]*baseUse{}
	for b := range cb.m.Blocks {
		for i := cb.starts[b]; i < cb.starts[b+1]; i++ {
			if in := &cb.code[i]; cb.live[i] && cb.isRebasable(in) {
				use := bases[in.Src[0]]
				if use == nil {
					use = &baseUse{least: in.Offset}
					bases[in.Src[0]] = use
				}
				if use.previous > cb.starts[b] && pairsOnceRebased(&cb.code[use.previous-1], in) {
					use.gain += 1 + loopWeight*int(cb.m.Blocks[b].Depth)
				}
				use.accesses, use.least, use.previous = use.accesses+1, min(use.least, in.Offset), i+1
			}
		}
	}
	for b := 0; b < len(cb.m.Blocks) && len(bases) > 0; b++ {
		for i := cb.starts[b]; i < cb.starts[b+1]; i++ {
			in := &cb.code[i]
			if !cb.live[i] {
				continue
			}
			// A load of a pointer may both use one such address and make another.
			if use := bases[in.Src[0]]; use != nil && use.isRebased {
				in.Offset -= use.least
			}
			if use := bases[in.Dst[0]]; use != nil && cb.paysToRebase(in, use, cb.m.Blocks[b].Depth) {
				old := mir.Use(cb.newReg(mir.VGPR))
				added = append(added, rebasing{i, mir.Inst{Op: isa.V_ADD_NC_U32, Dst: [2]mir.Operand{in.Dst[0]}, Src: mir.Sources{imm(use.least), old}, Pos: in.Pos}})
				in.Dst[0], use.isRebased = old, true
			}
		}
	}
	return added
}

// paysToRebase leaves out the definitions that the vectoriser may move past the addition.
func (cb *combiner) paysToRebase(def *mir.Inst, use *baseUse, depth int32) bool {
	return def.Op != mir.Input && def.Op != mir.Undef && def.Dst[1] == none && (def.IsPseudo() || packedFloatOps[def.Op] == isa.Invalid) &&
		use.least > 0 && use.accesses == cb.uses[def.Dst[0].Val] && use.gain > 2+2*loopWeight*int(depth)
}

func (cb *combiner) isRebasable(in *mir.Inst) bool {
	return in.Mem.Spaces == mir.LocalMemory && !in.IsPseudo() && in.Op.Format() == isa.DS && in.Op.Is(isa.Load|isa.Store) &&
		!in.Op.Is(isa.TwoAddr) && in.Extra == 0 && cb.isVector(in.Src[0])
}

func pairsOnceRebased(first, second *mir.Inst) bool {
	row := slices.IndexFunc(ldsPairings[:], func(p ldsPairing) bool { return p.single == first.Op })
	if row < 0 || first.Op != second.Op {
		return false
	}
	size := ldsPairings[row].size
	_, _, pairsNow := offsetsOfPair(size, first.Offset, second.Offset)
	_, _, pairsThen := offsetsOfPair(size, 0, max(first.Offset-second.Offset, second.Offset-first.Offset))
	return pairsThen && !pairsNow
}

// offsetsOfPair returns the form and the offset field of an access to two elements.
func offsetsOfPair(size, x, y int32) (form int, field int32, ok bool) {
	unit := size
	if max(x, y) > 255*unit {
		form, unit = 1, 64*unit
	}
	return form, x/unit | y/unit<<8, x != y && (x|y)%unit == 0 && max(x, y) <= 255*unit
}
