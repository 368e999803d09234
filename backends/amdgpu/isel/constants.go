package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A constantPool is loop-invariant code motion for scalar operands that take moves
// to make: a double, a sampler, a buffer resource, a literal that the encoding has
// no room for. Those that are made often, or in a loop, are made once instead, as
// far as SGPRs are to spare.
type constantPool struct {
	*liveness
	shared []sharedConstant
}

const (
	maxConstantWords = 4
	maxCandidates    = 64
	loopWeight       = 8
)

// A constantKey is the words of an operand: constants, and SGPRs that never change.
type constantKey struct {
	n     uint8
	words [maxConstantWords]word
}

type sharedConstant struct {
	key    constantKey
	home   ir.Block // dominates its uses, and is in no loop that it could leave
	saving int
	tuple  mir.Operand // if it was chosen
}

// constantSource returns the words of source i of a real instruction, if it takes
// moves to put them in SGPRs.
func (cp *constantPool) constantSource(in *mir.Inst, i int) (key constantKey, ok bool) {
	o, info := in.Src[i], &in.Op.Info().Src[i]
	if o.IsConstant() {
		bits := cp.m.Bits(o)
		key = constantKey{uint8(info.Regs(cp.t.Wave64)), [maxConstantWords]word{imm(bits), imm(bits >> 32)}}
		return key, info.Class&isa.MaySGPR != 0 && !cp.isInline(bits, info.Type) && !cp.takesLiteral(in, i) && cp.busHasRoom(in, i)
	}
	if o.Kind != mir.Virtual || o.N < 2 || o.N > maxConstantWords || cp.isVector(o) {
		return key, false
	}
	for key.n = 0; key.n < o.N; key.n++ {
		r := cp.m.RegOf(o, int(key.n))
		switch def := cp.defs[r] - 1; {
		case r == mir.NoReg:
			ok = true
		case def < 0 || cp.m.Regs[r].Mutable:
			return key, false
		case cp.code[def].Op == mir.Copy && cp.code[def].Src[0].Kind == mir.Constant:
			key.words[key.n], ok = cp.code[def].Src[0], true
		default:
			key.words[key.n] = mir.Use(r)
			ok = ok || o.N == maxConstantWords && cp.defs[r] != cp.defs[cp.m.RegOf(o, 0)]
		}
	}
	return key, ok
}

// eachConstantSource visits them in the live code.
func (cp *constantPool) eachConstantSource(visit func(b ir.Block, o *mir.Operand, key constantKey)) {
	for b := range cp.m.Blocks {
		for i := cp.starts[b]; i < cp.starts[b+1]; i++ {
			in := &cp.code[i]
			if !cp.live[i] || in.IsPseudo() {
				continue
			}
			for j, o := range in.Src[:mir.Hidden] {
				if o.N > 1 || o.IsConstant() && cp.m.Bits(o) > 64 {
					if key, ok := cp.constantSource(in, j); ok {
						visit(ir.Block(b), &in.Src[j], key)
					}
				}
			}
		}
	}
}

func (cp *constantPool) sharedConstant(key constantKey) *sharedConstant {
	for i := range cp.shared {
		if cp.shared[i].key == key {
			return &cp.shared[i]
		}
	}
	return nil
}

func (cp *constantPool) shareConstants() {
	if cp.m.Frame.HasCalls {
		return // few SGPRs last through a call
	}
	cp.eachConstantSource(cp.weighConstant)
	slices.SortStableFunc(cp.shared, func(a, b sharedConstant) int { return b.saving - a.saving })
	chosen, spare := 0, cp.m.MaxSGPRs/3
	for ; chosen < len(cp.shared) && cp.shared[chosen].saving > 0 && int(cp.shared[chosen].key.n) <= spare; chosen++ {
		c := &cp.shared[chosen]
		c.tuple, spare = cp.m.NewTuple(mir.SGPR, int(c.key.n)), spare-int(c.key.n)
	}
	if cp.shared = cp.shared[:chosen]; chosen == 0 {
		return
	}
	cp.eachConstantSource(func(_ ir.Block, o *mir.Operand, key constantKey) {
		if c := cp.sharedConstant(key); c != nil {
			cp.retain(key.words[:key.n]...)
			cp.release(*o)
			*o = c.tuple
		}
	})
}

func (cp *constantPool) weighConstant(b ir.Block, _ *mir.Operand, key constantKey) {
	c := cp.sharedConstant(key)
	if c == nil {
		if len(cp.shared) == maxCandidates {
			return
		}
		cp.shared = append(cp.shared, sharedConstant{key: key, home: b, saving: -1})
		c = &cp.shared[len(cp.shared)-1]
	}
	c.saving += 1 + loopWeight*int(cp.m.Blocks[b].Depth)
	dom := cp.Graph.Dom()
	for c.home = dom.Common(c.home, b); cp.isInvariant(key, cp.m.Blocks[c.home].Loop); {
		c.home = dom.Parent(ir.Block(cp.m.Blocks[c.home].Loop))
	}
}

// isInvariant reports whether header starts a loop, and the words are made before it.
func (cp *constantPool) isInvariant(key constantKey, header int32) bool {
	return header >= 0 && !slices.ContainsFunc(key.words[:], func(w word) bool { return w.IsVirtual() && cp.defs[w.Val] > cp.starts[header] })
}

// defineShared makes the constants of block b that in reads, or all that are
// left if in ends the block.
func (cp *constantPool) defineShared(b ir.Block, in *mir.Inst, isLast bool) {
	for i := range cp.shared {
		c := &cp.shared[i]
		if c.home == b && (isLast || slices.Contains(in.Src[:], c.tuple)) {
			for j, w := range c.key.words[:c.key.n] {
				cp.assign(cp.m.Part(c.tuple, j, 1), w)
			}
			c.home = ir.NoBlock
		}
	}
}
