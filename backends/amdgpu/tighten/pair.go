package tighten

import (
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/internal/isa"
)

// window is how far ahead an instruction looks for a partner.
const window = 10

// immovable are the instructions that no VALU instruction moves across.
const immovable = listing.Verbatim | listing.Control | listing.SetsMode | listing.GetsMode |
	listing.SALUToExec | listing.VALUToExec | listing.Call | listing.Return | listing.ReadsM0

// Pair joins independent VALU instructions that lie close together into V_DUAL.
func Pair(f *listing.Func) {
	arch := f.Target.Arch()
	if arch.Wave64 || !isa.V_DUAL.On(arch.Gen) {
		return
	}
	for b := range f.Blocks {
		insts := f.Blocks[b].Insts
		for i, in := range insts {
			if in != nil && canPair(in, arch.Gen) {
				pairFirst(f, insts[i:min(i+1+window, len(insts))])
			}
		}
		f.Blocks[b].Insts = slices.DeleteFunc(insts, func(in *listing.Inst) bool { return in == nil })
	}
}

func canPair(in *listing.Inst, gen isa.Gen) bool {
	return in.Op.CanPair(gen) && !in.Is(listing.Verbatim) && in.Mods == isa.Mods{}
}

// pairFirst finds a partner for insts[0], and leaves nil in the place of one of the two.
func pairFirst(f *listing.Func, insts []*listing.Inst) {
	first, arch := insts[0], f.Target.Arch()
	sinks := true // first can move down to here
	for i := 1; i < len(insts); i++ {
		second := insts[i]
		switch {
		case second == nil:
			continue
		case second.Is(immovable):
			return
		}
		if (first.Dst[0].Reg^second.Dst[0].Reg)&1 != 0 && canPair(second, arch.Gen) && !first.Writes()[0].In(second.Reads()) {
			rises := canRise(second, insts[1:i])
			if (rises || sinks) && join(f, first, second) {
				if insts[i] = nil; !rises {
					insts[0], insts[i] = nil, first
				}
				return
			}
		}
		sinks = sinks && independent(first, second)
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

// canRise keeps in below memory instructions, which its wait would hold up.
func canRise(in *listing.Inst, above []*listing.Inst) bool {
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
