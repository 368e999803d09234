// Package accum moves the accumulators of MFMA instructions into AGPRs, ahead
// of the allocator. Where both kinds share a file, that is for kernels that would
// otherwise spill. Where the AGPRs are a file of their own, MFMA can write nothing else.
//
// An accumulator is a chain of MFMAs and phis that each update the last one's
// result. It gets a range of AGPRs for as long as it lives. Values enter it by
// v_accvgpr_write, and other instructions get theirs by v_accvgpr_read. A chain
// stays in VGPRs if one of its values is still needed after the next replaces it,
// or after a call. If it must, [Copy] then takes each of its MFMAs through AGPRs.
package accum

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/lattice"
)

const addend = 2 // the source of an MFMA that its result replaces

// sets is a union-find forest of registers.
type sets []mir.Reg

func newSets(n int) sets {
	s := make(sets, n)
	for i := range s {
		s[i] = mir.Reg(i)
	}
	return s
}

func (s sets) find(r mir.Reg) mir.Reg {
	for s[r] != r {
		s[r], r = s[s[r]], s[r]
	}
	return r
}

func (s sets) join(a, b mir.Reg) { s[s.find(a)] = s.find(b) }

type mover struct {
	f        *mir.Func
	products []*mir.Inst
	carried  []bool              // by register: the result of an MFMA, or a phi of one
	constant []mir.Operand       // by register, if it is a copy of one
	words    sets                // registers that must have the same AGPR
	chains   sets                // registers that move together or not at all
	home     []isa.Reg           // by word; zero for none
	refused  []bool              // by chain
	spans    []span              // by chain
	zeros    isa.Reg             // the first of the AGPRs that stay zero, if any
	fetched  map[mir.Reg]mir.Reg // the VGPRs into which this block has read accumulators
}

// Wanted reports whether f has MFMAs whose accumulators belong in AGPRs. In a
// unified file it must have those to itself: be a kernel without calls or inline assembly.
func Wanted(f *mir.Func) bool {
	return (f.Target.SeparatesAGPRs() || f.WantsAGPRs(f.Peak) && len(f.Groups) == 0) &&
		slices.ContainsFunc(f.Blocks, func(b mir.Block) bool {
			return slices.ContainsFunc(b.Insts, func(in mir.Inst) bool { return isProduct(&in) })
		})
}

// isProduct leaves out the sparse products, which have no addend among their sources.
func isProduct(in *mir.Inst) bool {
	return !in.IsPseudo() && in.Op.Is(isa.MatrixOp) && !in.Op.Is(isa.Tied)
}

// Run moves as many accumulators as fit in f.MaxAGPRs, and sets f.Used.AGPRs.
func Run(f *mir.Func) {
	n := len(f.Regs)
	m := mover{
		f: f, carried: make([]bool, n), constant: make([]mir.Operand, n),
		words: newSets(n), chains: newSets(n), home: make([]isa.Reg, n), refused: make([]bool, n),
	}
	m.findCarried()
	m.link()
	if f.Target.SeparatesAGPRs() {
		m.placeAll()
	} else {
		m.preferLoops()
		m.place(f.MaxAGPRs)
	}
	m.rewrite()
}

// placeAll lets chains share AGPRs over time. If some stay in VGPRs, it leaves room for Copy.
func (m *mover) placeAll() {
	m.findSpans()
	m.fetched = map[mir.Reg]mir.Reg{}
	for room := 0; ; {
		m.place(m.f.MaxAGPRs - room)
		widest := 0
		for _, in := range m.products {
			if m.homeOf(m.f.RegOf(in.Dst[0], 0)) == 0 {
				widest = max(widest, int(in.Dst[0].N))
			}
		}
		if widest <= room {
			m.shareZeros(m.f.MaxAGPRs - room)
			return
		}
		room = widest
		clear(m.home)
		clear(m.refused)
	}
}

func (m *mover) findCarried() {
	f := m.f
	for b := range f.Blocks {
		for i := range f.Blocks[b].Insts {
			switch in := &f.Blocks[b].Insts[i]; {
			case isProduct(in):
				m.products = append(m.products, in)
				for j := range int(in.Dst[0].N) {
					m.carried[f.RegOf(in.Dst[0], j)] = true
				}
			case in.Op == mir.Copy && in.Dst[0].Kind == mir.Virtual && in.Dst[0].N == 1 && in.Src[0].Kind == mir.Constant:
				m.constant[in.Dst[0].Val] = in.Src[0]
			}
		}
	}
	m.carryThroughPhis()
}

func (m *mover) carryThroughPhis() {
	args := make([][]mir.Reg, len(m.carried))
	for b := range m.f.Blocks {
		for _, phi := range m.f.Blocks[b].Phis {
			args[phi.Dst] = phi.Args
		}
	}
	s := dataflow.Solve(dataflow.Problem[lattice.Bool]{Nodes: len(args), Transfer: func(s *dataflow.Solver[lattice.Bool], r dataflow.Node) lattice.Bool {
		return lattice.Bool(m.carried[r] || slices.ContainsFunc(args[r], func(arg mir.Reg) bool { return bool(s.Fact(dataflow.Node(arg))) }))
	}})
	for r := range m.carried {
		m.carried[r] = bool(s.Fact(dataflow.Node(r)))
	}
}

func (m *mover) link() {
	f := m.f
	continues := func(r, from mir.Reg) {
		if m.carried[from] {
			m.words.join(r, from)
			m.chains.join(r, from)
		}
	}
	for _, in := range m.products {
		for i := range int(in.Dst[0].N) {
			m.chains.join(f.RegOf(in.Dst[0], i), f.RegOf(in.Dst[0], 0))
			if in.Src[addend].IsVirtual() {
				continues(f.RegOf(in.Dst[0], i), f.RegOf(in.Src[addend], i))
			}
		}
	}
	for b := range f.Blocks {
		for _, phi := range f.Blocks[b].Phis {
			for _, arg := range phi.Args {
				continues(phi.Dst, arg)
			}
		}
	}
}

// preferLoops refuses the chains that no loop carries, if it carries others. They
// are short-lived, and AGPRs for the whole kernel serve better as spill slots.
func (m *mover) preferLoops() {
	carried := make([]bool, len(m.refused))
	for b, block := range m.f.Blocks {
		for _, phi := range block.Phis {
			if chain := m.chains.find(phi.Dst); block.Loop == int32(b) && m.carried[phi.Dst] {
				carried[chain] = true
			}
		}
	}
	if !slices.Contains(carried, true) {
		return
	}
	for chain := range carried {
		m.refused[chain] = !carried[chain]
	}
}

// place gives each chain the first free AGPRs, unless so many are too few, its MFMAs
// disagree about the order of its words, or its values overlap.
func (m *mover) place(agprs int) {
	var freeFrom [isa.NumRegs - isa.A0]int32
	for _, in := range m.products {
		result := in.Dst[0]
		first := m.f.RegOf(result, 0)
		refused := &m.refused[m.chains.find(first)]
		start := m.home[m.words.find(first)]
		fresh, span := start == 0, m.spanOf(first)
		if fresh {
			start = isa.A0 + isa.Reg(firstFit(freeFrom[:], int(result.N), span.start))
		}
		*refused = *refused || start%2 != 0 || int(start-isa.A0)+int(result.N) > agprs
		for i := 0; i < int(result.N) && !*refused; i++ {
			home := &m.home[m.words.find(m.f.RegOf(result, i))]
			if fresh && *home == 0 {
				*home = start + isa.Reg(i)
				freeFrom[*home-isa.A0] = span.end
			}
			*refused = *home != start+isa.Reg(i)
		}
	}
	m.refuseOverlaps()
}

// firstFit returns the first of n registers that are free from a position on, or the end of the file.
func firstFit(freeFrom []int32, n int, position int32) int {
	for at := 0; at+n <= len(freeFrom); at += 2 {
		if slices.Max(freeFrom[at:at+n]) <= position {
			return at
		}
	}
	return len(freeFrom)
}

// homeOf returns r's AGPR, or zero.
func (m *mover) homeOf(r mir.Reg) isa.Reg {
	if int(r) >= len(m.carried) || !m.carried[r] || m.refused[m.chains.find(r)] {
		return 0
	}
	return m.home[m.words.find(r)]
}

// incoming returns the operand by which a value enters an accumulator.
func (m *mover) incoming(r mir.Reg) mir.Operand {
	if c := m.constant[r]; c.IsConstant() && isa.IsInline(uint64(c.Val), isa.B32) {
		return c
	}
	return mir.Use(r)
}

// eachPhiArg visits what block b passes to the phis of accumulators.
func (m *mover) eachPhiArg(b int, visit func(dst, arg mir.Reg)) {
	for _, to := range m.f.Blocks[b].Succs {
		succ := &m.f.Blocks[to]
		for i, from := range succ.Preds {
			for _, phi := range succ.Phis {
				if int(from) == b && m.homeOf(phi.Dst) != 0 && phi.Args[i] != mir.NoReg {
					visit(phi.Dst, phi.Args[i])
				}
			}
		}
	}
}
