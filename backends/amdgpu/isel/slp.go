package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A vectoriser packs two like operations on floats into one V_PK_*_F32. It is
// superword-level parallelism (Larsen and Amarasinghe, 2000) for two lanes.
//
// The seeds are registers that some tuple already holds side by side. Packing two
// instructions makes pairs of their other operands, so packs grow from the seeds
// up the definitions and then down the uses. Nothing is packed that would need a move.
type vectoriser struct {
	*liveness
	pairs      []pairing // by register
	reader     []int32   // by register: one more than the last candidate that read it
	blockStart int32
}

// A pairing is a register's place in an aligned pair. One that stands for both
// lanes of an operand is its own mate.
type pairing struct {
	mate   mir.Reg
	isHigh bool
}

var packedFloatOps = [isa.NumOps]isa.Op{
	isa.V_ADD_F32: isa.V_PK_ADD_F32, isa.V_SUB_F32: isa.V_PK_ADD_F32, isa.V_MUL_F32: isa.V_PK_MUL_F32, isa.V_FMA_F32: isa.V_PK_FMA_F32,
}

// packReach is how far apart the two may be, in instructions.
const packReach = 64

func (vz *vectoriser) run() {
	if !vz.t.Supports(isa.V_PK_FMA_F32) || !vz.findSeeds() {
		return
	}
	vz.reader = dense.Zeroed(vz.reader, len(vz.m.Regs))
	for b := len(vz.m.Blocks) - 1; b >= 0; b-- {
		vz.blockStart = vz.starts[b]
		for i := vz.starts[b+1] - 1; i >= vz.blockStart; i-- {
			if vz.isCandidate(i) {
				vz.pack(vz.defs[vz.pairs[vz.code[i].Dst[0].Val].mate]-1, i)
			}
		}
	}
	for b := range vz.m.Blocks {
		vz.blockStart = vz.starts[b]
		for i := vz.blockStart; i < vz.starts[b+1]; i++ {
			vz.packByUses(i)
		}
	}
}

// findSeeds reports whether there are seeds, and operations that might be packed.
func (vz *vectoriser) findSeeds() bool {
	vz.pairs = dense.Zeroed(vz.pairs, len(vz.m.Regs))
	seeded, computes := false, false
	for i := range vz.code {
		in := &vz.code[i]
		if !vz.live[i] || in.IsPseudo() {
			continue
		}
		computes = computes || packedFloatOps[in.Op] != isa.Invalid
		for _, o := range [...]mir.Operand{in.Dst[0], in.Src[0], in.Src[1], in.Src[2]} {
			for j := 0; j+1 < int(o.N) && vz.isVector(o); j += 2 {
				if low, high := vz.m.RegOf(o, j), vz.m.RegOf(o, j+1); vz.areSingle(low, high) {
					vz.join(low, high)
					seeded = true
				}
			}
		}
	}
	return seeded && computes
}

func (vz *vectoriser) areSingle(x, y mir.Reg) bool {
	return x != y && x != mir.NoReg && y != mir.NoReg && vz.pairs[x].mate == mir.NoReg && vz.pairs[y].mate == mir.NoReg
}

func (vz *vectoriser) join(low, high mir.Reg) {
	vz.pairs[low], vz.pairs[high] = pairing{high, false}, pairing{low, true}
}

func (vz *vectoriser) isCandidate(i int32) bool {
	if i < vz.blockStart || !vz.live[i] {
		return false
	}
	in := &vz.code[i]
	return !in.IsPseudo() && packedFloatOps[in.Op] != isa.Invalid && in.Abs == 0 && !in.Clamp && in.Extra == 0 &&
		!slices.ContainsFunc(in.Src[:3], vz.isVariable)
}

// packByUses packs code[i] with an earlier instruction that reads the mate of a source.
func (vz *vectoriser) packByUses(i int32) {
	for slot := 0; slot < 3 && vz.isCandidate(i); slot++ {
		if o := vz.code[i].Src[slot]; vz.isVector(o) {
			if mate := vz.pairs[o.Val].mate; mate != mir.NoReg && mate != mir.Reg(o.Val) {
				vz.pack(vz.reader[mate]-1, i)
			}
			vz.reader[o.Val] = i + 1
		}
	}
}

// pack joins code[i] to the later code[j], if it can.
func (vz *vectoriser) pack(i, j int32) {
	if i >= j || j-i > packReach || !vz.isCandidate(i) || packedFloatOps[vz.code[i].Op] != packedFloatOps[vz.code[j].Op] {
		return
	}
	at, ok := vz.placeFor(i, j)
	low, high := vz.code[i], vz.code[j]
	if vz.isHighLane(&low) {
		low, high = high, low
	}
	if !ok || !vz.alignSources(&low, &high) {
		return
	}
	x, y := mir.Reg(low.Dst[0].Val), mir.Reg(high.Dst[0].Val)
	if !vz.areSingle(x, y) && vz.pairs[y] != (pairing{x, true}) {
		return
	}
	packed := mir.Inst{Op: packedFloatOps[low.Op], Pos: low.Pos, Neg: signs(&low), NegHi: signs(&high)}
	for slot := range packed.Op.Info().NumSrc {
		vz.setSource(&packed, slot, low.Src[slot], high.Src[slot])
	}
	if vz.areSingle(x, y) {
		vz.join(x, y)
	}
	packed.Dst[0] = vz.m.Tuple(x, y)
	vz.code[at], vz.live[i+j-at], vz.defs[x], vz.defs[y] = packed, false, at+1, at+1
}

func signs(in *mir.Inst) uint8 { return in.Neg ^ uint8(index(in.Op == isa.V_SUB_F32))<<1 }

// isHighLane reports whether in's result, or else a source, is the high half of a pair.
func (vz *vectoriser) isHighLane(in *mir.Inst) bool {
	for _, o := range [...]mir.Operand{in.Dst[0], in.Src[0], in.Src[1], in.Src[2]} {
		if vz.isVector(o) && vz.pairs[o.Val].mate != mir.NoReg && vz.pairs[o.Val].mate != mir.Reg(o.Val) {
			return vz.pairs[o.Val].isHigh
		}
	}
	return false
}

// placeFor returns i or j: a place after the sources of both and before their readers.
func (vz *vectoriser) placeFor(i, j int32) (at int32, ok bool) {
	isRead := false
	for k := i + 1; k <= j; k++ {
		in := &vz.code[k]
		if !vz.live[k] {
			continue
		}
		if in.IsPseudo() && in.Op > mir.Input { // it may change the mode or EXEC
			return 0, false
		}
		isRead = isRead || slices.ContainsFunc(in.Src[:], func(o mir.Operand) bool { return vz.m.Names(o, mir.Reg(vz.code[i].Dst[0].Val)) })
	}
	if !isRead {
		return j, true
	}
	return i, !slices.ContainsFunc(vz.code[j].Src[:3], func(o mir.Operand) bool { return o.IsVirtual() && vz.defs[o.Val] > i })
}

// alignSources reports whether each two sources can be one operand, and may
// exchange the two of high that commute to make them so.
func (vz *vectoriser) alignSources(low, high *mir.Inst) bool {
	if vz.match(low, high) {
		return true
	}
	neg := signs(high)
	if high.Op == isa.V_SUB_F32 {
		high.Op = isa.V_ADD_F32
	}
	high.Src[0], high.Src[1], high.Neg = high.Src[1], high.Src[0], neg&4|neg&1<<1|neg>>1&1
	return vz.match(low, high)
}

func (vz *vectoriser) match(low, high *mir.Inst) bool {
	scalars := 0
	for slot := range low.Op.Info().NumSrc {
		switch x, y := low.Src[slot], high.Src[slot]; {
		case x == y && !vz.isVector(x):
			scalars += index(!x.IsConstant() || !isa.IsInline(uint64(x.Val), isa.F32))
		case x == y:
		case !vz.isVector(x) || !vz.isVector(y):
			return false
		case vz.pairs[x.Val].mate != mir.Reg(y.Val) && !vz.areSingle(mir.Reg(x.Val), mir.Reg(y.Val)):
			return false
		}
	}
	return scalars <= 1 // the constant bus
}

// setSource gives in the operand whose halves, as op_sel picks them, are x and y.
func (vz *vectoriser) setSource(in *mir.Inst, slot uint8, x, y word) {
	low, high := mir.Reg(x.Val), mir.Reg(y.Val)
	switch {
	case x.IsConstant():
		in.Src[slot] = x
	case x == y && !vz.pairs[low].isHigh:
		if vz.pairs[low].mate == mir.NoReg {
			vz.pairs[low].mate = low
		}
		in.Src[slot] = vz.m.Tuple(low, mir.NoReg)
	case x == y:
		in.Src[slot], in.OpSel, in.OpSelHi = vz.m.Tuple(mir.NoReg, low), in.OpSel|1<<slot, in.OpSelHi|1<<slot
	case vz.pairs[low].isHigh:
		in.Src[slot], in.OpSel = vz.m.Tuple(high, low), in.OpSel|1<<slot
	default:
		if vz.areSingle(low, high) {
			vz.join(low, high)
		}
		in.Src[slot], in.OpSelHi = vz.m.Tuple(low, high), in.OpSelHi|1<<slot
	}
}
