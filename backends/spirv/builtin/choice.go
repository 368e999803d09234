package builtin

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/ir"
)

// SPIR-V has no phi or select of images or samplers, but LLVM makes them when it merges
// the calls on two sides of a branch. This file undoes that: the choice is made between
// numbers instead, and each call that takes it becomes a chain of tests, with a copy of
// the call for each image or sampler that it may be.

// An unmerger works on one function.
type unmerger struct {
	ir.Builder
	leaves  []ir.Value            // the images and samplers that are chosen between, by number
	numbers map[ir.Value]ir.Value // by phi or select: the same choice of numbers
}

// maxCopies bounds the copies of one call.
const maxCopies = 256

func isChoice(f *ir.Func, v ir.Value) bool {
	in := f.Inst(v)
	if in.Type.Kind() != ir.KindTarget || in.Op != ir.OpPhi && in.Op != ir.OpSelect {
		return false
	}
	name := f.Module.Types.Of(in.Type).Name
	return name == "spirv.Image" || name == "spirv.SignedImage" || name == "spirv.Sampler"
}

// unmergeChoices rewrites the calls in f that take a choice of parameters or constant
// samplers. Other choices stay, for the emitter to refuse.
func unmergeChoices(f *ir.Func) {
	var calls []ir.Value
	for v := range f.Instructions {
		if f.Op(v) == ir.OpCall && slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return isChoice(f, arg) }) {
			calls = append(calls, v)
		}
	}
	if calls == nil {
		return
	}
	u := unmerger{Builder: ir.Builder{Func: f}, numbers: map[ir.Value]ir.Value{}}
	calls = slices.DeleteFunc(calls, func(call ir.Value) bool { return !u.prepare(call) })
	for b := range ir.Block(len(f.Blocks)) {
		for _, v := range u.Reopen(b) {
			if u.Pos = f.Inst(v).Pos; slices.Contains(calls, v) {
				f.Replace(v, u.dispatch(*f.Inst(v), slices.Clone(f.Args(v))))
				continue
			}
			if u.Keep(v); u.numbers[v] != ir.None {
				u.Keep(u.numbers[v])
			}
		}
		f.MoveEdges(b, u.Block)
	}
	f.Sweep()
}

func (u *unmerger) alternatives(choice ir.Value) []ir.Value {
	if u.Op(choice) == ir.OpSelect {
		return u.Args(choice)[1:]
	}
	return u.Args(choice)
}

// leavesOf returns what v may be, leaving out what is undefined.
func (u *unmerger) leavesOf(v ir.Value) (leaves []ir.Value) {
	for all, i := []ir.Value{v}, 0; i < len(all); i++ {
		if !isChoice(u.Func, all[i]) {
			leaves = append(leaves, all[i])
			continue
		}
		for _, x := range u.alternatives(all[i]) {
			if !u.IsConstant(x) && !slices.Contains(all, x) {
				all = append(all, x)
			}
		}
	}
	return leaves
}

// isAvailable reports whether a leaf can be used, or rematerialised, anywhere.
func (u *unmerger) isAvailable(leaf ir.Value) bool {
	callee := u.Callee(leaf)
	return u.Op(leaf) == ir.OpParam || callee != nil && callee.Name == samplerInitializer && u.IsConstant(u.Arg(leaf, 0))
}

// prepare numbers the choices that a call takes, and reports whether it can be unmerged.
func (u *unmerger) prepare(call ir.Value) bool {
	copies := 1
	for _, arg := range u.Args(call) {
		if !isChoice(u.Func, arg) {
			continue
		}
		leaves := u.leavesOf(arg)
		if copies *= len(leaves); copies == 0 || copies > maxCopies || slices.ContainsFunc(leaves, func(leaf ir.Value) bool { return !u.isAvailable(leaf) }) {
			return false
		}
		u.number(arg)
	}
	return true
}

// number returns the number of a leaf, or for a choice a new instruction that is in no block yet.
func (u *unmerger) number(v ir.Value) ir.Value {
	if !isChoice(u.Func, v) {
		if !slices.Contains(u.leaves, v) {
			u.leaves = append(u.leaves, v)
		}
		return u.Const(ir.I32, uint64(slices.Index(u.leaves, v)))
	}
	if u.numbers[v] == ir.None {
		in := *u.Inst(v)
		in.Type = ir.I32
		number := u.New(in, u.Args(v)...)
		u.numbers[v] = number
		u.SetTargets(number, u.Targets(v)...)
		for i, arg := range u.Args(v) {
			if u.Type(arg) == u.Type(v) {
				arg = u.number(arg)
				u.SetArg(number, i, arg)
			}
		}
	}
	return u.numbers[v]
}

// dispatch emits a call once for each combination of what its arguments may be.
func (u *unmerger) dispatch(call ir.Inst, args []ir.Value) ir.Value {
	i := slices.IndexFunc(args, func(arg ir.Value) bool { return isChoice(u.Func, arg) })
	if i < 0 {
		return u.Emit(call, args...)
	}
	choice, leaves, join := args[i], u.leavesOf(args[i]), u.NewBlock()
	var results []ir.Value
	var preds []ir.Block
	for n, leaf := range leaves {
		next := join
		if n < len(leaves)-1 {
			then := u.NewBlock()
			next = u.NewBlock()
			u.CondBr(u.Compare(ir.EQ, u.numbers[choice], u.number(leaf)), then, next)
			u.Block = then
		}
		if args[i] = leaf; u.Op(leaf) == ir.OpCall {
			args[i] = u.Emit(*u.Inst(leaf), u.Args(leaf)...)
		}
		results = append(results, u.dispatch(call, slices.Clone(args)))
		preds = append(preds, u.Block)
		u.Br(join)
		u.Block = next
	}
	if call.Type == ir.Void {
		return ir.None
	}
	return u.Phi(call.Type, results, preds)
}
