package isel

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// A double or a sampler takes several moves to make. Those that are made
// often, or in a loop, are made once instead, as far as SGPRs are to spare.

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
func (s *Selector) constantSource(in *mir.Inst, i int) (key constantKey, ok bool) {
	o := in.Src[i]
	if o.Kind == mir.Wide {
		bits, info := s.m.Bits(o), &in.Op.Info().Src[i]
		key = constantKey{2, [maxConstantWords]uint32{uint32(bits), uint32(bits >> 32)}}
		return key, info.Class&isa.MaySGPR != 0 && !isa.IsInline(bits, s.constantType(info.Type)) && !s.takesLiteral(in, i)
	}
	if o.Kind != mir.Virtual || o.N < 2 || o.N > maxConstantWords || s.isVector(o) {
		return key, false
	}
	for key.n = 0; key.n < o.N; key.n++ {
		r := s.m.RegOf(o, int(key.n))
		if s.defs[r] <= 0 || s.m.Regs[r].Mutable {
			return key, false
		}
		def := &s.code[s.defs[r]-1]
		if def.Op != mir.Copy || def.Src[0].Kind != mir.Constant {
			return key, false
		}
		key.words[key.n] = def.Src[0].Val
	}
	return key, true
}

// eachConstantSource visits them in the live code.
func (s *Selector) eachConstantSource(visit func(b ir.Block, o *mir.Operand, key constantKey)) {
	for b := range s.m.Blocks {
		for i := s.starts[b]; i < s.starts[b+1]; i++ {
			in := &s.code[i]
			if !s.live[i] || in.IsPseudo() {
				continue
			}
			for j, o := range in.Src[:mir.Hidden] {
				if o.N > 1 || o.Kind == mir.Wide {
					if key, ok := s.constantSource(in, j); ok {
						visit(ir.Block(b), &in.Src[j], key)
					}
				}
			}
		}
	}
}

func (s *Selector) sharedConstant(key constantKey) *sharedConstant {
	for i := range s.shared {
		if s.shared[i].key == key {
			return &s.shared[i]
		}
	}
	return nil
}

func (s *Selector) shareConstants() {
	if s.m.Frame.HasCalls {
		return // few SGPRs last through a call
	}
	s.eachConstantSource(s.weighConstant)
	slices.SortStableFunc(s.shared, func(a, b sharedConstant) int { return b.saving - a.saving })
	chosen, spare := 0, s.m.MaxSGPRs/4
	for ; chosen < len(s.shared) && s.shared[chosen].saving > 0 && int(s.shared[chosen].key.n) <= spare; chosen++ {
		c := &s.shared[chosen]
		c.tuple, spare = s.m.NewTuple(mir.SGPR, int(c.key.n)), spare-int(c.key.n)
	}
	if s.shared = s.shared[:chosen]; chosen == 0 {
		return
	}
	s.eachConstantSource(func(_ ir.Block, o *mir.Operand, key constantKey) {
		if c := s.sharedConstant(key); c != nil {
			s.release(*o)
			*o = c.tuple
		}
	})
}

func (s *Selector) weighConstant(b ir.Block, _ *mir.Operand, key constantKey) {
	c := s.sharedConstant(key)
	if c == nil {
		if len(s.shared) == maxCandidates {
			return
		}
		s.shared = append(s.shared, sharedConstant{key: key, home: b, saving: -1})
		c = &s.shared[len(s.shared)-1]
	}
	c.saving += 1 + loopWeight*int(s.m.Blocks[b].Depth)
	dom := s.Graph.Dom()
	for c.home = dom.Common(c.home, b); s.m.Blocks[c.home].Loop >= 0; {
		c.home = dom.Parent(ir.Block(s.m.Blocks[c.home].Loop))
	}
}

// release drops a use of o's registers, and the moves that then serve nothing.
func (s *Selector) release(o mir.Operand) {
	for i := range int(o.N) {
		r := s.m.RegOf(o, i)
		if s.uses[r]--; s.uses[r] == 0 {
			s.live[s.defs[r]-1] = false
		}
	}
}

// defineShared makes the constants of block b that in reads, or all that are
// left if in ends the block.
func (s *Selector) defineShared(b ir.Block, in *mir.Inst, isLast bool) {
	for i := range s.shared {
		c := &s.shared[i]
		if c.home == b && (isLast || slices.Contains(in.Src[:], c.tuple)) {
			for j, bits := range c.key.words[:c.key.n] {
				s.emit(mir.Copy, s.m.Part(c.tuple, j, 1), imm(bits))
			}
			c.home = ir.NoBlock
		}
	}
}
