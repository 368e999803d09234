package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// coalescer merges the live ranges that phis, copies, tied operands and tuples
// relate, wherever they do not interfere. That is aggressive coalescing: a merge
// may make a plan impossible, and the walk then splits the ranges again.
type coalescer struct {
	*code
	*mergeSets
}

// coalesce builds the merge sets, from the most frequent copies to the rarest.
func (co *coalescer) coalesce() {
	co.effort = 1<<16 + 32*len(co.segments)
	reset(&co.order)
	for i := range co.blocks {
		co.order = append(co.order, int32(i))
		insts := co.instsOf(&co.blocks[i])
		for j := range insts {
			co.coalesceDefs(&insts[j])
		}
		co.findPartners(insts)
	}
	slices.SortStableFunc(co.order, func(x, y int32) int { return cmp.Compare(co.f.Blocks[y].Depth, co.f.Blocks[x].Depth) })
	for _, b := range co.order {
		insts := co.instsOf(&co.blocks[b])
		for j := range insts {
			co.coalesceUses(&insts[j])
		}
		for _, s := range co.f.Blocks[b].Succs {
			co.forArguments(b, s, func(p *phi, r mir.Reg) { co.merge(int32(p.dst), int32(r)) })
		}
	}
	// A shorter encoding is worth less than any move.
	for i := range co.insts {
		if in := &co.insts[i]; in.is(accumulates) && in.defs > 0 {
			if addend := &co.usesOf(in)[in.uses-1]; co.members[addend.members].dies {
				co.merge(addend.site, co.defsOf(in)[0].site)
			}
		}
	}
}

// findPartners matches neighbouring instructions that could be one V_DUAL.
func (co *coalescer) findPartners(insts []inst) {
	const reach = 4
	var single mir.Reg
	var singleSources []member
	singleAt := 0
	for i := range insts {
		in := &insts[i]
		if !in.is(mayPair) || in.defs != 1 {
			continue
		}
		def := co.defsOf(in)[0].members
		sources := co.members[co.operands[in.operands].members:def]
		if r := co.members[def].value; single != mir.NoReg && i-singleAt <= reach && !slices.ContainsFunc(sources, func(m member) bool { return m.value == single }) {
			co.bundles[co.bundleOf(r)].partner, co.bundles[co.bundleOf(single)].partner = int32(single), int32(r)
			if co.f.Target.Has(feature.DualInterlockFault) {
				co.partnerSources(sources, singleSources)
			}
			single = mir.NoReg
		} else {
			single, singleSources, singleAt = r, sources, i
		}
	}
}

// partnerSources asks for opposite parities in the VGPRs that two halves read through one port.
func (co *coalescer) partnerSources(xs, ys []member) {
	for i := range min(len(xs), len(ys), 2) {
		x, y := xs[i].value, ys[i].value
		if bx, by := &co.bundles[co.bundleOf(x)], &co.bundles[co.bundleOf(y)]; x != y {
			bx.partner, by.partner = cmp.Or(bx.partner, int32(y)), cmp.Or(by.partner, int32(x))
		}
	}
}

func (co *coalescer) coalesceDefs(in *inst) {
	operands := co.operandsOf(in)
	for i := range operands {
		switch o := &operands[i]; {
		case o.is(isPinned):
			for j, m := range co.membersOf(o) {
				if s := &co.bundles[co.bundleOf(m.value)]; s.hint == nowhere {
					s.hint = o.at + reg(j)
				}
			}
		case o.is(isDef) && !o.is(isUnused):
			co.coalesceOperand(o, in.writePoint())
		}
	}
}

func (co *coalescer) coalesceUses(in *inst) {
	operands := co.operandsOf(in)
	for i := range operands[:in.uses] {
		switch o := &operands[i]; {
		case o.is(isPinned):
		case o.tie >= 0:
			o.site = co.newSite(o, in.readPoint())
			co.merge(o.site, operands[o.tie].site)
			co.mergeMembers(o)
		default:
			co.coalesceOperand(o, in.readPoint())
		}
		if o := &operands[i]; in.is(isCopy) {
			def := &operands[in.uses+o.slot]
			co.merge(int32(co.members[def.members].value), int32(co.members[o.members].value))
		}
	}
}

// coalesceOperand lines up the bundles of o's members, as many as it can.
func (co *coalescer) coalesceOperand(o *operand, point int32) {
	members := co.membersOf(o)
	o.site = int32(members[0].value)
	if o.n == 1 || co.inLine(members, uint8(co.alignment(o.n)-1)) || co.lineUp(members, uint8(co.alignment(o.n)-1)) {
		return
	}
	o.site = co.newSite(o, point)
	co.mergeMembers(o)
}

// newSite returns a merge set that holds copies of o's members at one point. A
// member that cannot join it is copied there by the walk.
func (co *coalescer) newSite(o *operand, point int32) int32 {
	site, align := int32(len(co.bundles)), uint8(co.alignment(o.n)-1)
	for i, m := range co.membersOf(o) {
		s := site + int32(i)
		co.bundles = append(dense.Roomy(co.bundles), bundle{hint: nowhere, planned: nowhere, align: align, phase: uint8(i) & align})
		if m.value != mir.NoReg || o.is(isDef) {
			co.prependSegment(s, m.value, point, point)
		}
		if i > 0 {
			co.link(s-1, s)
		}
	}
	return site
}

// mergeMembers joins each member to its place in o's site. Constants come
// last, as they can be rematerialised.
func (co *coalescer) mergeMembers(o *operand) {
	for _, constants := range [...]bool{false, true} {
		for i, m := range co.membersOf(o) {
			if co.values[m.value].is(isConstant) == constants {
				co.merge(int32(m.value), o.site+int32(i))
			}
		}
	}
}
