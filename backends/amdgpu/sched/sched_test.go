package sched

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/isa"
)

var none mir.Operand

// writer writes a function of one block.
type writer struct {
	*mir.Func
	id, base mir.Operand
}

func newWriter(processor string) *writer {
	t, err := target.Parse(processor)
	if err != nil {
		panic(err)
	}
	b := &writer{Func: &mir.Func{Target: t, Regs: make([]mir.RegInfo, 1), Blocks: []mir.Block{{Loop: -1}}, MaxVGPRs: 256, MaxSGPRs: 100}}
	b.id, b.base = b.def(mir.Input, mir.VGPR), b.def(mir.Input, mir.SGPR)
	return b
}

func (b *writer) add(op isa.Op, dst mir.Operand, src ...mir.Operand) *mir.Inst {
	in := mir.Inst{Op: op, Dst: [2]mir.Operand{dst}}
	copy(in.Src[:], src)
	b.Blocks[0].Insts = append(b.Blocks[0].Insts, in)
	return b.Blocks[0].Terminator()
}

func (b *writer) def(op isa.Op, bank mir.Bank, src ...mir.Operand) mir.Operand {
	return b.add(op, b.NewTuple(bank, 1), src...).Dst[0]
}

func (b *writer) sum(x, y mir.Operand) mir.Operand { return b.def(isa.V_ADD_NC_U32, mir.VGPR, x, y) }

func (b *writer) load(address mir.Operand, offset int) mir.Operand {
	in := b.add(isa.GLOBAL_LOAD_B32, b.NewTuple(mir.VGPR, 1), address, b.base)
	in.Offset, in.Mem.Spaces = int32(offset), mir.GlobalMemory
	return in.Dst[0]
}

func (b *writer) store(address, data mir.Operand, offset int) *mir.Inst {
	in := b.add(isa.GLOBAL_STORE_B32, none, address, data, b.base)
	in.Offset, in.Mem.Spaces = int32(offset), mir.GlobalMemory
	return in
}

// schedule returns a letter for each instruction in the new order.
func (b *writer) schedule() string {
	b.add(isa.S_ENDPGM, none)
	new(Scheduler).Run(b.Func, 0, nil)
	letters := map[isa.Op]string{
		isa.GLOBAL_LOAD_B32: "L", isa.GLOBAL_STORE_B32: "S", isa.V_ADD_NC_U32: "a", isa.V_NOT_B32: "n",
		isa.V_CMP_EQ_U32: "c", isa.V_CNDMASK_B32: "m", mir.Fence: "F",
	}
	var order strings.Builder
	for _, in := range b.Blocks[0].Insts {
		order.WriteString(letters[in.Op])
	}
	return order.String()
}

func TestOrders(t *testing.T) {
	copies := func(between func(*writer), step int) func(*writer) {
		return func(b *writer) {
			b.store(b.id, b.load(b.id, 0), step)
			between(b)
			b.store(b.id, b.load(b.id, 4), step+4)
		}
	}
	nothing := func(*writer) {}
	for _, test := range []struct {
		name, processor, want string
		build                 func(*writer)
	}{
		{"loads pass stores to other bytes", "gfx90a", "LLSS", copies(nothing, 8)},
		{"but not to theirs", "gfx90a", "LSLS", copies(nothing, 4)},
		{"nor a fence", "gfx90a", "LSFLS", copies(func(b *writer) { b.add(mir.Fence, none) }, 8)},
		{"nor a barrier", "gfx90a", "LSLS", copies(func(b *writer) { b.add(mir.Barrier, none) }, 8)},
		{"chains of loads go level by level", "gfx90a", "aLaLaLLLLaaaS", func(b *writer) {
			total := b.base
			for i := range 3 {
				total = b.sum(total, b.load(b.load(b.sum(b.id, mir.Imm(uint32(i))), 0), 0))
			}
			b.store(b.id, total, 0)
		}},
		{"loads wait for a register of the budget", "gfx90a", "LLLLLLaaLaLaaaaaS", func(b *writer) {
			b.MaxVGPRs = 8
			total := b.base
			for i := range 8 {
				total = b.sum(total, b.load(b.id, 4*i))
			}
			b.store(b.id, total, 0)
		}},
		{"arithmetic takes no register to hide its own latency", "gfx1100", "nSnSnS", func(b *writer) {
			for range 3 {
				b.store(b.id, b.def(isa.V_NOT_B32, mir.VGPR, b.id), 0)
			}
		}},
		{"cheap definitions sink", "gfx90a", "nSnSnS", func(b *writer) {
			var values []mir.Operand
			for range 3 {
				values = append(values, b.def(isa.V_NOT_B32, mir.VGPR, b.id))
			}
			for _, v := range values {
				b.store(b.id, v, 0)
			}
		}},
		{"masks are made ahead", "gfx942", "cccmmmS", func(b *writer) {
			x := b.id
			for i := range 3 {
				x = b.def(isa.V_CNDMASK_B32, mir.VGPR, x, b.id, b.def(isa.V_CMP_EQ_U32, mir.SGPR, b.id, mir.Imm(uint32(i))))
			}
			b.store(b.id, x, 0)
		}},
	} {
		b := newWriter(test.processor)
		test.build(b)
		if got := b.schedule(); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

// state is what a model of the machine holds. Each result is a hash of the sources.
type state struct {
	regs    map[mir.Reg]uint32
	memory  map[[2]uint32]uint32 // by object and address
	scc, m0 uint32
}

func interpret(f *mir.Func) state {
	s := state{regs: map[mir.Reg]uint32{}, memory: map[[2]uint32]uint32{}}
	for _, in := range f.Blocks[0].Insts {
		value := func(o mir.Operand) uint32 {
			switch {
			case o.IsVirtual():
				return s.regs[mir.Reg(o.Val)]
			case o.Kind == mir.Physical:
				return s.m0
			}
			return o.Val
		}
		flags, result := f.Flags(&in), uint32(in.Op)
		for _, o := range in.Src {
			result = (result ^ value(o)) * 0x9e3779b1 >> 3
		}
		cell := [2]uint32{in.Mem.Object, value(in.Src[0])%3*4 + uint32(in.Offset)}
		switch {
		case flags&isa.Load != 0:
			result ^= s.memory[cell]
		case flags&isa.Store != 0:
			s.memory[cell] = result
		case flags&isa.ReadsSCC != 0:
			result ^= s.scc
		case in.Op == mir.Fence: // others' writes arrive
			for cell := range s.memory {
				s.memory[cell]++
			}
		}
		if flags&isa.WritesSCC != 0 {
			s.scc = result
		}
		if dst := in.Dst[0]; dst.IsVirtual() {
			s.regs[mir.Reg(dst.Val)] = result
		} else if dst.Kind == mir.Physical {
			s.m0 = result
		}
	}
	return s
}

func randomFunc(seed uint64, size int) *mir.Func {
	random := rand.New(rand.NewPCG(seed, 2))
	b := newWriter([]string{"gfx1100", "gfx942", "gfx90a"}[seed%3])
	b.MaxVGPRs = 24 << (seed % 4)
	variable, m0 := b.def(mir.Copy, mir.SGPR, b.base), mir.Fixed(isa.M0, 1)
	b.Regs[variable.Val].Mutable = true
	pools := [2][]mir.Operand{{b.base}, {b.id}}
	pick := func(bank mir.Bank) mir.Operand {
		pool := pools[bank]
		return pool[len(pool)-1-random.IntN(min(len(pool), 1<<random.IntN(6)))]
	}
	keep := func(bank mir.Bank, o mir.Operand) { pools[bank] = append(pools[bank], o) }
	address := func() mir.Operand { return []mir.Operand{b.id, pick(mir.VGPR)}[random.IntN(2)] }
	for range size {
		switch n := random.IntN(100); {
		case n < 20:
			keep(mir.VGPR, b.load(address(), 4*random.IntN(3)))
			b.Blocks[0].Terminator().Mem.Object = random.Uint32N(3)
		case n < 30:
			b.store(address(), pick(mir.VGPR), 4*random.IntN(3)).Mem.Object = random.Uint32N(3)
		case n < 38:
			b.add(isa.S_CMP_EQ_U32, none, pick(mir.SGPR), pick(mir.SGPR))
			keep(mir.VGPR, b.sum(pick(mir.VGPR), pick(mir.SGPR)))
			keep(mir.SGPR, b.def(isa.S_CSELECT_B32, mir.SGPR, pick(mir.SGPR), pick(mir.SGPR)))
		case n < 46:
			keep(mir.SGPR, b.def(isa.S_ADD_U32, mir.SGPR, []mir.Operand{variable, m0}[n%2], pick(mir.SGPR)))
		case n < 50:
			b.add(mir.Copy, variable, pick(mir.SGPR))
		case n == 50:
			b.add(mir.Fence, none)
		case n == 51:
			b.add(isa.S_MOV_B32, m0, pick(mir.SGPR))
		default:
			keep(mir.VGPR, b.sum(pick(mir.VGPR), pick(mir.Bank(n%2))))
		}
	}
	b.add(isa.S_ENDPGM, none)
	return b.Func
}

func TestRandomBlocksKeepTheirResults(t *testing.T) {
	var s Scheduler
	changed := 0
	const seeds = 300
	for seed := range uint64(seeds) {
		f := randomFunc(seed, 10+int(seed%40*(seed%17)))
		before, want := f.String(), interpret(f)
		s.Run(f, 0, nil)
		if got := interpret(f); !maps.Equal(got.regs, want.regs) || !maps.Equal(got.memory, want.memory) {
			t.Fatalf("seed %d: the results differ\n%s\n%s", seed, before, f)
		}
		if f.String() != before {
			changed++
		}
	}
	if changed < seeds/2 {
		t.Errorf("only %d of %d blocks were reordered", changed, seeds)
	}
}

func BenchmarkHugeBlock(b *testing.B) {
	const size = 200000
	var s Scheduler
	for b.Loop() {
		b.StopTimer()
		f := randomFunc(0, size)
		for i := range f.Blocks[0].Insts {
			if in := &f.Blocks[0].Insts[i]; in.Dst[0].Kind == mir.Physical {
				in.Dst[0] = f.NewTuple(mir.SGPR, 1) // so that the block is one region
			}
		}
		b.StartTimer()
		s.Run(f, 0, nil)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/inst")
}
