package analysis

import (
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Cause says why a space enters a chain of values.
type Cause uint8

// The causes.
const (
	Inherited        Cause = iota // from the next step
	Typed                         // the value's type or definition says so
	AssumedByTarget               // a kernel's argument, or read from constant memory
	AssumedByUser                 // through SpaceOptions.Assume
	UnseenCaller                  // a parameter of an exported or address-taken function
	UnseenCallee                  // the result of an external, replaceable or indirect call
	CopiedArgument                // a generic byval parameter
	FromInteger                   // an inttoptr
	MaskedHighBits                // a ptrmask that may change the space
	StrayAfterTest                // a GEP that may lead back into a space that was ruled out
	SharedMemory                  // read from memory whose writes cannot all be seen
	OtherBytes                    // a write of something else to where a pointer is read
	PartOfPointer                 // a read that does not line up with a write
	Escape                        // the address of the object that held it got out
	UnknownOperation              // the result of any other instruction
	NumCauses
)

// origin is a cause with the spaces that it brings in.
type origin struct {
	cause  Cause
	spaces Spaces
}

// Step is one link in the chain of values that brought a space to a pointer.
type Step struct {
	// Either Value, in Func, or Global is set.
	Func   *ir.Func
	Value  ir.Value
	Global *ir.Global
	// Holder says that the pointer was kept in this alloca or variable.
	Holder bool
	Cause  Cause
}

// Why returns the chain of values that brings a space to p where user is, from
// p back to the cause. The analysis must have been asked to Explain.
func (v *Version) Why(p, user ir.Value, space ir.Space) []Step {
	a, n := v.facts, v.contexts[0].seenBy(p, user)
	if n == noNode {
		return []Step{a.constantStep(v.Func, p, space)}
	}
	for _, c := range v.contexts {
		if nodes := a.solver.Why(c.nodeOf(n, 0), func(p pointer) bool { return p.spaces.Has(int(space)) }); nodes != nil {
			return a.chain(nodes, space)
		}
	}
	return nil
}

func (a *SpaceFacts) chain(nodes []dataflow.Node, space ir.Space) (steps []Step) {
	for _, n := range nodes {
		step, shown := a.stepAt(n)
		if shown {
			steps = append(steps, step)
		}
		switch o := a.origins[n]; {
		case step.Holder && a.owners[n].object.node == n:
			return a.escapeRoute(steps, a.owners[n].object)
		case o.spaces.Has(int(space)) && n != startNode:
			return endWith(steps, o.cause)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return a.finish(steps, space)
}

// escapeRoute adds the objects that o escaped with, and the instruction at fault.
func (a *SpaceFacts) escapeRoute(steps []Step, o *object) []Step {
	for ; o != nil; o = a.owners[o.escapedAt].object {
		if step, shown := a.stepAt(o.escapedAt); shown {
			steps = append(steps, step)
		}
	}
	return endWith(steps, Escape)
}

func endWith(steps []Step, cause Cause) []Step {
	steps[len(steps)-1].Cause = cause
	return steps
}

// finish finds the cause in a last step that read no fact with the space.
func (a *SpaceFacts) finish(steps []Step, space ir.Space) []Step {
	last := steps[len(steps)-1]
	if last.Func == nil {
		return endWith(steps, Typed)
	}
	f, args := last.Func, last.Func.Args(last.Value)
	if f.Op(last.Value) == ir.OpStore {
		if args = args[1:]; !f.IsConstant(args[0]) || !f.Type(args[0]).IsPtr() {
			return endWith(steps, OtherBytes)
		}
	}
	for _, arg := range args {
		if f.IsConstant(arg) && f.Type(arg).IsPtr() && a.constant(&f.Pool, arg, 0).spaces.Has(int(space)) {
			return append(steps, a.constantStep(f, arg, space))
		}
	}
	return endWith(steps, Typed)
}

func (a *SpaceFacts) constantStep(f *ir.Func, v ir.Value, space ir.Space) Step {
	if a.constant(&f.Pool, v, 0).spaces&a.model.Members == 1<<space {
		return Step{Func: f, Value: v, Cause: Typed}
	}
	return Step{Func: f, Value: v, Cause: FromInteger}
}

// stepAt describes a node, if it stands for something in the program's text.
func (a *SpaceFacts) stepAt(n dataflow.Node) (Step, bool) {
	switch o := a.owners[n]; {
	case o.object != nil:
		step := o.object.alloca
		step.Global, step.Holder = o.object.global, true
		return step, true
	case o.context != nil:
		it := o.context.items[n-o.context.base]
		return Step{Func: o.context.f, Value: it.value}, it.value != ir.None && it.sigma == noSigma
	}
	return Step{}, false
}
