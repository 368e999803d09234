package tighten

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/hazards"
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// window is how far ahead an instruction looks for a partner.
const window = 16

// immovable are the instructions that no VALU instruction moves across.
const immovable = listing.Verbatim | listing.Control | listing.SetsMode | listing.GetsMode |
	listing.SALUToExec | listing.VALUToExec | listing.Call | listing.Return | listing.ReadsM0

// A pairer finds the pairs of one function.
type pairer struct {
	f         *listing.Func
	now       int  // counts instructions
	anyParity bool // the two results need not be one even and one odd
	// settled is when each VGPR that a DPP instruction wrote becomes safe for a V_DUAL to read.
	settled [isa.BankSize]int
}

// Pair joins independent VALU instructions that lie close together into V_DUAL.
func Pair(f *listing.Func) {
	if f.Target.Wave64 || !f.Target.Has(feature.DualIssue) {
		return
	}
	p := pairer{f: f, anyParity: f.Target.Has(feature.DualIssue3)}
	for b := range f.Blocks {
		insts := f.Blocks[b].Insts
		for i, in := range insts {
			if in == nil {
				continue
			}
			if p.now++; p.canPair(in) {
				p.pairFirst(insts[i:min(i+1+window, len(insts))])
			} else if r := in.Dst[0].Reg; in.Is(listing.DPP) && r.IsVGPR() && f.Target.Has(feature.DualInterlockFault) {
				p.settled[r-isa.V0] = p.now + hazards.DPPToDualGap + 1
			}
		}
		f.Blocks[b].Insts = slices.DeleteFunc(insts, func(in *listing.Inst) bool { return in == nil })
	}
}

// canPair leaves an instruction single if the pair would have to wait for DPP.
func (p *pairer) canPair(in *listing.Inst) bool {
	return in.Op.CanPair(p.f.Target.Gen) && !in.Is(listing.Verbatim) && (p.anyParity || in.Mods == isa.Mods{}) &&
		!slices.ContainsFunc(in.Reads(), func(run listing.Run) bool { return run.First.IsVGPR() && p.settled[run.First%isa.BankSize] > p.now })
}

// pairFirst finds a partner for insts[0], and leaves nil in the place of one of the two.
func (p *pairer) pairFirst(insts []*listing.Inst) {
	first := insts[0]
	sinksFirst := true // first can move down to here
	for i := 1; i < len(insts); i++ {
		second := insts[i]
		switch {
		case second == nil:
			continue
		case second.Is(immovable):
			return
		}
		if (p.anyParity || (first.Dst[0].Reg^second.Dst[0].Reg)&1 != 0) && p.canPair(second) && !first.Writes()[0].In(second.Reads()) {
			hoistsSecond := canHoist(second, insts[1:i])
			if (hoistsSecond || sinksFirst) && join(p.f, first, second) {
				if insts[i] = nil; !hoistsSecond {
					insts[0], insts[i] = nil, first
				}
				return
			}
		}
		sinksFirst = sinksFirst && independent(first, second)
	}
}

// join turns first into the pair, if there is one.
func join(f *listing.Func, first, second *listing.Inst) bool {
	dual, ok := isa.Pair(f.Target.Arch(), &first.Inst, &second.Inst)
	if ok {
		first.Inst = dual
		f.Describe(first)
	}
	return ok
}

// canHoist keeps in below memory instructions, which its wait would hold up.
func canHoist(in *listing.Inst, above []*listing.Inst) bool {
	for _, other := range above {
		if other != nil && (!other.Is(listing.VALU|listing.SALU) || !independent(in, other)) {
			return false
		}
	}
	return true
}

func independent(a, b *listing.Inst) bool {
	return !listing.Overlap(a.Writes(), b.Touches()) && !listing.Overlap(b.Writes(), a.Reads())
}
