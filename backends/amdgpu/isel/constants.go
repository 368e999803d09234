package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A constantPool hoists constants. A double or a sampler takes several moves to
// materialise, so those that are needed often, or in a loop, are materialised
// once, as far as SGPRs are to spare.
type constantPool struct {
	*liveness
	shared []sharedConstant
}

const (
	maxConstantWords = 4
	maxCandidates    = 64
	loopWeight       = 8
)

type constantKey struct {
	n     uint8
	words [maxConstantWords]uint32
}

type sharedConstant struct {
	key    constantKey
	home   ir.Block // dominates its uses, and is in no loop
	saving int
	tuple  mir.Operand // if it was chosen
}

// constantSource returns the value of source i of a real instruction, if it is
// a tuple of constants that is or will be put in SGPRs.
func (cp *constantPool) constantSource(in *mir.Inst, i int) (key constantKey, ok bool) {
	o := in.Src[i]
	if o.Kind == mir.Wide {
		bits, info := cp.m.Bits(o), &in.Op.Info().Src[i]
		key = constantKey{2, [maxConstantWords]uint32{uint32(bits), uint32(bits >> 32)}}
		return key, info.Class&isa.MaySGPR != 0 && !isa.IsInline(bits, cp.constantType(info.Type)) && !cp.takesLiteral(in, i)
	}
	if o.Kind != mir.Virtual || o.N < 2 || o.N > maxConstantWords || cp.isVector(o) {
		return key, false
	}
	for key.n = 0; key.n < o.N; key.n++ {
		r := cp.m.RegOf(o, int(key.n))
		if cp.defs[r] <= 0 || cp.m.Regs[r].Mutable {
			return key, false
		}
		def := &cp.code[cp.defs[r]-1]
		if def.Op != mir.Copy || def.Src[0].Kind != mir.Constant {
			return key, false
		}
		key.words[key.n] = def.Src[0].Val
	}
	return key, true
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
				if o.N > 1 || o.Kind == mir.Wide {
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
	chosen, spare := 0, cp.m.MaxSGPRs/4
	for ; chosen < len(cp.shared) && cp.shared[chosen].saving > 0 && int(cp.shared[chosen].key.n) <= spare; chosen++ {
		c := &cp.shared[chosen]
		c.tuple, spare = cp.m.NewTuple(mir.SGPR, int(c.key.n)), spare-int(c.key.n)
	}
	if cp.shared = cp.shared[:chosen]; chosen == 0 {
		return
	}
	cp.eachConstantSource(func(_ ir.Block, o *mir.Operand, key constantKey) {
		if c := cp.sharedConstant(key); c != nil {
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
	for c.home = dom.Common(c.home, b); cp.m.Blocks[c.home].Loop >= 0; {
		c.home = dom.Parent(ir.Block(cp.m.Blocks[c.home].Loop))
	}
}

// release drops a use of o's registers, and the moves that then serve nothing.
func (cp *constantPool) release(o mir.Operand) {
	for i := range int(o.N) {
		r := cp.m.RegOf(o, i)
		if cp.uses[r]--; cp.uses[r] == 0 {
			cp.live[cp.defs[r]-1] = false
		}
	}
}

// defineShared makes the constants of block b that in reads, or all that are
// left if in ends the block.
func (cp *constantPool) defineShared(b ir.Block, in *mir.Inst, isLast bool) {
	for i := range cp.shared {
		c := &cp.shared[i]
		if c.home == b && (isLast || slices.Contains(in.Src[:], c.tuple)) {
			for j, bits := range c.key.words[:c.key.n] {
				cp.emit(mir.Copy, cp.m.Part(c.tuple, j, 1), imm(bits))
			}
			c.home = ir.NoBlock
		}
	}
}
