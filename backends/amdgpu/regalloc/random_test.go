package regalloc

import (
	"math/rand/v2"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

// builder writes machine functions for tests.
type builder struct {
	*mir.Func
	at int32
}

func newBuilder(id string) *builder {
	t, err := target.Parse(id)
	if err != nil {
		panic(err)
	}
	b := &builder{Func: &mir.Func{Target: t, Regs: make([]mir.RegInfo, 1), MaxVGPRs: 256, MaxSGPRs: t.NumSGPRs()}}
	b.newBlock()
	return b
}

func (b *builder) newBlock(preds ...int32) int32 {
	b.at = int32(len(b.Blocks))
	b.Blocks = append(b.Blocks, mir.Block{Loop: -1})
	for _, p := range preds {
		b.edge(p, b.at)
	}
	return b.at
}

func (b *builder) edge(from, to int32) {
	b.Blocks[from].Succs = append(b.Blocks[from].Succs, to)
	b.Blocks[to].Preds = append(b.Blocks[to].Preds, from)
}

func (b *builder) add(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	in := mir.Inst{Op: op, Dst: [2]mir.Operand{dst}}
	copy(in.Src[:], src)
	block := &b.Blocks[b.at]
	block.Insts = append(block.Insts, in)
	return block.Terminator()
}

func (b *builder) def(op isa.Op, bank mir.Bank, n int, src ...mir.Operand) mir.Operand {
	dst := b.NewTuple(bank, n)
	b.add(op, dst, src...)
	return dst
}

func (b *builder) input(bank mir.Bank, at isa.Reg, n int) mir.Operand {
	dst := b.NewTuple(bank, n)
	b.add(mir.Input, dst.Pin(at))
	return dst
}

func (b *builder) end(op isa.Op, src ...mir.Operand) int32 {
	b.add(op, none, src...)
	return b.at
}

func (b *builder) phi(args ...mir.Reg) mir.Reg {
	r := b.NewReg(mir.VGPR)
	b.Blocks[b.at].Phis = append(b.Blocks[b.at].Phis, mir.Phi{Dst: r, Args: args})
	return r
}

var none mir.Operand

// generator writes random functions. Its scalar side has variables, and
// values that outlive the blocks which define them, as on the per-wave graph.
type generator struct {
	*builder
	*rand.Rand
	pool      [2][]mir.Reg // by bank
	tuples    [2][]mir.Operand
	variables []mir.Operand
	reach     int // how far back in the pools operands are taken from
	calls     bool
	depth     int32
}

// maxPhis is more than the smallest budget, so that some phis live in memory.
const maxPhis = 36

func newGenerator(seed uint64, id string) *generator {
	return &generator{builder: newBuilder(id), Rand: rand.New(rand.NewPCG(seed, 1))}
}

func randomFunc(seed uint64, id string, size int) *mir.Func {
	return newGenerator(seed, id).function(size)
}

func (g *generator) function(size int) *mir.Func {
	g.reach, g.calls = 4<<g.IntN(6), g.IntN(4) == 0
	g.Frame = mir.Frame{Size: []int{0, 6, 4080, 70000}[g.IntN(4)], HasCalls: g.calls}
	g.pool[mir.VGPR] = append(g.pool[mir.VGPR], mir.Reg(g.input(mir.VGPR, isa.V0, 1).Val))
	g.keep(g.input(mir.SGPR, 4, 2))
	var returnTo mir.Operand
	if g.IntN(3) == 0 {
		g.Frame.Base = mir.Fixed(target.StackPointer, 1)
		if g.calls {
			g.Frame.Base.At = target.FramePointer
		}
		returnTo = g.input(mir.SGPR, target.ReturnAddress, 2)
		g.keep(g.input(mir.VGPR, isa.V0+1, 1+g.IntN(12)))
		g.keep(g.input(mir.VGPR, target.WorkItemIDs, 1))
	}
	for range g.IntN(12) {
		v := g.NewTuple(mir.SGPR, 1+g.IntN(2))
		for i := range int(v.N) {
			g.Regs[g.RegOf(v, i)].Mutable = true
		}
		g.add(mir.Copy, v, mir.Imm(7))
		g.variables = append(g.variables, v)
		g.keep(v)
	}
	g.region(size)
	if returnTo == none {
		g.end(isa.S_ENDPGM)
		return g.Func
	}
	results := append([]mir.Operand{returnTo.Pin(target.ReturnAddress)}, g.pinned(g.IntN(6), g.any)...)
	g.add(mir.Return, none).Extra = g.AddGroup(mir.Group{Src: results})
	return g.Func
}

func (g *generator) keep(o mir.Operand) mir.Operand {
	bank := g.BankOf(o)
	for i := range int(o.N) {
		g.pool[bank] = append(g.pool[bank], g.RegOf(o, i))
	}
	g.tuples[bank] = append(g.tuples[bank], o)
	return o
}

func (g *generator) fresh(bank mir.Bank, n int) mir.Operand { return g.keep(g.NewTuple(bank, n)) }

func (g *generator) pick(bank mir.Bank) mir.Reg {
	pool := g.pool[bank]
	return pool[len(pool)-1-g.IntN(min(len(pool), g.reach))]
}

// any returns a source: often a tuple as it was defined, and otherwise a mixture.
func (g *generator) any(bank mir.Bank, n int) mir.Operand {
	for i := len(g.tuples[bank]) - 1; i >= 0 && g.IntN(8) != 0; i-- {
		if o := g.tuples[bank][i]; n > 1 && int(o.N) >= n {
			return g.Part(o, g.IntN(int(o.N)-n+1), n)
		}
	}
	regs := make([]mir.Reg, n)
	for i := range regs {
		if i == 0 || g.IntN(20) != 0 {
			regs[i] = g.pick(bank)
		}
	}
	return g.Tuple(regs...)
}

func (g *generator) pinned(n int, operand func(mir.Bank, int) mir.Operand) (operands []mir.Operand) {
	for i := range n {
		operands = append(operands, operand(mir.VGPR, 1).Pin(isa.V0+isa.Reg(i)))
	}
	return operands
}

func (g *generator) region(size int) {
	for size > 0 {
		part := 1 + g.IntN(min(size, 200))
		switch size -= part; {
		case part < 4 || g.depth > 4 || g.IntN(3) == 0:
			for range part {
				g.instruction()
			}
		case g.IntN(3) == 0:
			g.loop(part)
		default:
			g.diamond(part)
		}
	}
}

// scope returns the function that forgets the values defined meanwhile.
func (g *generator) scope() func() {
	pool, tuples := g.pool, g.tuples
	return func() {
		if g.IntN(3) == 0 {
			pool[mir.SGPR], tuples[mir.SGPR] = g.pool[mir.SGPR], g.tuples[mir.SGPR]
		}
		g.pool, g.tuples = pool, tuples
	}
}

func (g *generator) arguments(n int) []mir.Reg {
	args := make([]mir.Reg, n)
	for i := range args {
		if g.IntN(12) != 0 {
			args[i] = g.pick(mir.VGPR)
		}
	}
	return args
}

func (g *generator) branch() int32 {
	if g.IntN(2) == 0 {
		return g.end(isa.S_CBRANCH_SCC1)
	}
	return g.end(mir.Split, g.any(mir.SGPR, g.Target.MaskRegs()))
}

func (g *generator) diamond(size int) {
	n, top := g.IntN(min(g.reach, maxPhis)), g.branch()
	var ends [2]int32
	var args [2][]mir.Reg
	for side, part := range [2]int{size / 2, size / 2 * g.IntN(2)} {
		leave := g.scope()
		if ends[side] = top; part > 0 || g.IntN(2) == 0 {
			g.newBlock(top)
			g.region(part)
			ends[side] = g.end(isa.S_BRANCH)
		}
		args[side] = g.arguments(n)
		leave()
	}
	g.newBlock(ends[:]...)
	for i := range n {
		g.keep(mir.Use(g.phi(args[0][i], args[1][i])))
	}
}

func (g *generator) loop(size int) {
	n := g.IntN(min(g.reach, maxPhis))
	initial := g.arguments(n)
	header := g.newBlock(g.end(isa.S_BRANCH))
	g.depth++
	for _, r := range initial {
		g.keep(mir.Use(g.phi(r, mir.NoReg)))
	}
	g.region(size / 2)
	exiting := g.branch()
	leave := g.scope()
	latch := exiting
	if g.IntN(3) != 0 {
		g.newBlock(exiting)
		g.region(size / 2 * g.IntN(2))
		latch = g.end(isa.S_BRANCH)
	}
	for i, r := range g.arguments(n) {
		g.Blocks[header].Phis[i].Args[1] = r
	}
	g.edge(latch, header)
	leave()
	g.depth--
	for b := header; b <= latch; b++ {
		g.Blocks[b].Depth++
	}
	g.newBlock(exiting)
	for _, r := range g.arguments(g.IntN(3)) {
		g.keep(mir.Use(g.phi(r)))
	}
}

func (g *generator) instruction() {
	const s, v = mir.SGPR, mir.VGPR
	mask := g.Target.MaskRegs()
	add := func(op isa.Op, bank mir.Bank, n int, src ...mir.Operand) *mir.Inst {
		return g.add(op, g.fresh(bank, n), src...)
	}
	switch g.IntN(24) {
	case 0:
		add(isa.GLOBAL_LOAD_B128, v, 4, g.any(v, 2))
	case 1:
		g.add(isa.GLOBAL_STORE_B96, none, g.any(v, 1), g.any(v, 3), g.any(s, 2))
	case 2:
		add(isa.V_MAD_U64_U32, v, 2, g.any(v, 1), g.any(s, 1), g.any(v, 2)).Dst[1] = g.fresh(s, mask)
	case 3:
		add(isa.V_FMAC_F32, v, 1, g.any(v, 1), g.any(v, 1), none, g.any(v, 1))
	case 4:
		add(mir.Copy, mir.Bank(g.IntN(2)), 1+g.IntN(2), g.Imm64(g.Uint64()>>g.IntN(64)))
	case 5:
		from, n := mir.Bank(g.IntN(2)), 1+g.IntN(3)
		add(mir.Copy, max(from, mir.Bank(g.IntN(2))), n, g.any(from, n))
	case 6:
		add(isa.S_LOAD_B256, s, 8, g.any(s, 2))
	case 7:
		add(isa.S_AND_B64, s, 2, g.any(s, 2), g.any(s, 2))
	case 8:
		add(isa.V_CMP_EQ_U32, s, mask, g.any(v, 1), g.any(s, 1))
	case 9:
		add(isa.V_CNDMASK_B32, v, 1, g.any(v, 1), g.any(v, 1), g.any(s, mask))
	case 10:
		add(isa.V_DIV_FMAS_F64, v, 2, g.any(v, 2), g.any(v, 2), g.any(v, 2), g.any(s, mask).Pin(isa.VCC))
	case 11:
		add(isa.BUFFER_ATOMIC_SWAP_B64, v, 2, g.any(v, 2), g.any(v, 1), g.any(s, 4), g.any(s, 1))
	case 12, 13:
		g.assignVariable()
	case 14:
		g.call()
	case 15:
		g.assembly()
	case 16:
		add(mir.Undef, mir.Bank(g.IntN(2)), 1+g.IntN(2))
	case 17:
		g.add(mir.Copy, g.Exec(), g.any(s, mask))
		add(mir.Copy, s, mask, g.Exec())
	case 18, 19:
		add(isa.S_ADD_I32, s, 1, g.any(s, 1), g.any(s, 1))
	default:
		add(isa.V_FMA_F32, v, 1, g.any(v, 1), g.any(v, 1), g.any(v, 1))
	}
}

func (g *generator) assignVariable() {
	if len(g.variables) == 0 {
		return
	}
	v := g.variables[g.IntN(len(g.variables))]
	n := int(v.N)
	if g.IntN(2) == 0 {
		g.add(mir.Copy, v, g.any(mir.SGPR, n))
	} else {
		g.add([]isa.Op{isa.S_OR_B32, isa.S_OR_B64}[n-1], v, v, g.any(mir.SGPR, n))
	}
	g.keep(v)
}

func (g *generator) call() {
	if !g.calls {
		return
	}
	src := slices.Concat([]mir.Operand{g.any(mir.SGPR, 2), g.any(mir.SGPR, 2).Pin(4)}, g.pinned(g.IntN(10), g.any))
	g.add(mir.Call, none).Extra = g.AddGroup(mir.Group{Src: src, Dst: g.pinned(g.IntN(5), g.fresh)})
}

func (g *generator) assembly() {
	bank := mir.Bank(g.IntN(2))
	group := mir.Group{
		Src:      []mir.Operand{g.any(bank, 2), g.any(mir.VGPR, 1), g.any(mir.SGPR, 1)},
		Clobbers: []isa.Reg{isa.Reg(8 + g.IntN(12)), isa.V0 + isa.Reg(10+g.IntN(12))},
		Early:    g.Uint64N(8), TiedTo: []uint8{uint8(g.IntN(2)), 0, 0},
	}
	group.Dst = []mir.Operand{g.fresh(bank, 2), g.fresh(mir.VGPR, 3), g.fresh(mir.SGPR, 1)}
	g.add(mir.Asm, none).Extra = g.AddGroup(group)
}
