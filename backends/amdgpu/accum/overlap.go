package accum

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// contents is what each AGPR holds on every path to a point. Nil is for no path.
type contents [isa.NumRegs - isa.A0]mir.Operand

// Join returns what both hold, and c itself if that is no less.
func (c *contents) Join(other *contents) *contents {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	both := *c
	for i := range both {
		if both[i] != other[i] {
			both[i] = mir.Operand{}
		}
	}
	if both == *c {
		return c
	}
	return &both
}

// refuseOverlaps refuses the chains in which a value is gone from its AGPR
// before its last use.
func (m *mover) refuseOverlaps() {
	var lost []mir.Reg // facts only shrink, so a value that is lost once stays lost
	mir.Forward(m.f, new(contents), func(b int32, entry *contents) *contents {
		held := *entry
		lost = m.follow(int(b), &held, lost)
		return &held
	}, nil)
	for _, r := range lost {
		m.refused[m.chains.find(r)] = true
	}
}

// follow takes held through a block, and appends the values that are not there when needed.
func (m *mover) follow(b int, held *contents, lost []mir.Reg) []mir.Reg {
	f := m.f
	define := func(r mir.Reg, value mir.Operand) {
		if home := m.homeOf(r); home != 0 {
			held[home-isa.A0] = value
		}
	}
	need := func(r mir.Reg, value mir.Operand) {
		if home := m.homeOf(r); home != 0 && held[home-isa.A0] != value {
			lost = append(lost, r)
		}
	}
	for _, phi := range f.Blocks[b].Phis {
		define(phi.Dst, mir.Use(phi.Dst))
	}
	for i := range f.Blocks[b].Insts {
		in := &f.Blocks[b].Insts[i]
		eachReg(f, f.Uses(in), func(r mir.Reg) { need(r, mir.Use(r)) })
		if clobbersAGPRs(f, in) {
			*held = contents{}
		}
		for j := 0; isProduct(in) && j < int(in.Dst[0].N); j++ {
			define(f.RegOf(in.Dst[0], j), mir.Use(f.RegOf(in.Dst[0], j)))
		}
	}
	m.eachPhiArg(b, func(dst, arg mir.Reg) {
		if !m.carried[arg] {
			define(dst, m.incoming(arg))
		}
	})
	m.eachPhiArg(b, func(dst, arg mir.Reg) { need(dst, m.incoming(arg)) })
	return lost
}

// clobbersAGPRs holds for calls, which keep none where they are a file of their own.
func clobbersAGPRs(f *mir.Func, in *mir.Inst) bool {
	if in.Op != mir.Asm {
		return in.Op == mir.Call
	}
	g := &f.Groups[in.Extra]
	return slices.ContainsFunc(g.AGPRs, isa.Reg.IsAGPR) || slices.ContainsFunc(g.Clobbers, isa.Reg.IsAGPR)
}
