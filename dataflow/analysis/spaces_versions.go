package analysis

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Version is a function as some of its callers see it: those of its contexts
// that would be compiled alike.
type Version struct {
	// Func is the function that was analysed.
	Func *ir.Func
	// Open says that it serves callers that cannot be seen or changed.
	Open bool

	facts     *SpaceFacts
	contexts  []*context
	number    int32
	decisions []int32
}

// Versions returns the versions of a function with a body, the open one first.
func (a *SpaceFacts) Versions(f *ir.Func) []*Version { return a.bodies[f.Symbol].versions }

// Of returns the spaces of the scalar pointer v, where it is defined.
func (v *Version) Of(p ir.Value) Spaces { return v.spaces(p, v.contexts[0].node(p)) }

// At returns the spaces of the scalar pointer p, where the instruction user is.
func (v *Version) At(p, user ir.Value) Spaces { return v.spaces(p, v.contexts[0].seenBy(p, user)) }

// Through returns the spaces that an access may go to.
func (v *Version) Through(access Access) Spaces {
	const reach = 4
	p := v.Func.Arg(access.Inst, access.Arg)
	s := v.At(p, access.Inst)
	// The pointer that was tested may be one that the address was derived from.
	for i := 0; i < reach && v.Func.Op(p) == ir.OpGEP; i++ {
		p = v.Func.Arg(p, 0)
		if base := v.At(p, access.Inst); base&narrowed == 0 {
			s &= base | ^v.facts.model.Members
		}
	}
	if private := Spaces(1) << v.facts.m.Layout.AllocaSpace; v.Func.Inst(access.Inst).Has(ir.NotPrivate) {
		s &^= private
	}
	return s
}

func (v *Version) spaces(p ir.Value, n dataflow.Node) (all Spaces) {
	if n == noNode {
		return v.facts.constant(&v.Func.Pool, p, 0).spaces
	}
	for _, c := range v.contexts {
		all |= v.facts.solver.Fact(c.nodeOf(n, 0)).spaces
	}
	return all
}

// Result returns the spaces of the scalar pointer that the function returns.
func (v *Version) Result() (all Spaces) {
	for _, c := range v.contexts {
		all |= v.facts.solver.Fact(c.resultNode(0)).spaces
	}
	return all
}

// OverBudget reports whether the version serves callers that the budget left
// no room to tell apart.
func (v *Version) OverBudget() bool {
	return slices.ContainsFunc(v.contexts, func(c *context) bool { return c.key == sharedKey })
}

// Callee returns the version that a call should go to, or nil to leave it alone.
func (v *Version) Callee(call ir.Value) *Version {
	c := v.contexts[0]
	if callee := v.facts.owners[c.nodeOf(c.node(call), 0)].callee; callee != nil {
		return callee.version
	}
	return nil
}

// groupVersions drops the contexts that calls have outgrown, and groups the rest.
func (a *SpaceFacts) groupVersions() {
	var stack []*context
	for _, b := range a.bodies {
		if b != nil && b.open {
			stack = append(stack, b.contexts[0])
		}
	}
	for len(stack) > 0 {
		if c := dense.Pop(&stack); !c.live {
			c.live = true
			for _, o := range a.ownersOf(c) {
				if o.callee != nil {
					stack = append(stack, o.callee)
				}
			}
		}
	}
	for _, group := range a.calls.BottomUp {
		for _, f := range group {
			b := a.bodies[f.Symbol]
			if b.ints != nil {
				b.ints.Release()
			}
			b.contexts = slices.DeleteFunc(b.contexts, func(c *context) bool { return !c.live })
			for _, c := range b.contexts {
				a.assignVersion(c)
			}
		}
	}
}

func (a *SpaceFacts) assignVersion(c *context) {
	own := &Version{Func: c.f, Open: c.key == outsideKey, facts: a, contexts: []*context{c}, number: int32(len(c.versions))}
	if len(c.contexts) > 1 {
		own.decisions = a.decisions(own)
	}
	for _, v := range c.versions {
		if slices.Equal(v.decisions, own.decisions) {
			c.version, v.contexts = v, append(v.contexts, c)
			return
		}
	}
	c.version, c.versions = own, append(c.versions, own)
}

// decisions lists the space of each access in a context, and where each call goes.
func (a *SpaceFacts) decisions(v *Version) (list []int32) {
	c := v.contexts[0]
	for access := range Accesses(c.f, a.model.Generic) {
		space, _ := a.model.ForAccess(v.Through(access), access.Writes)
		list = append(list, int32(space))
	}
	for _, o := range a.ownersOf(c) {
		switch callee := o.callee; {
		case callee == nil:
		case a.calls.CallEachOther(c.f, callee.f): // whose versions are not settled yet
			list = append(list, int32(callee.base))
		default:
			list = append(list, callee.version.number)
		}
	}
	return list
}
