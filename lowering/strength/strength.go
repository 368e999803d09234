// Package strength is loop strength reduction (Allen, Cocke and Kennedy, 1981).
//
// In an innermost loop, it writes each integer and address as a linear form of
// the loop's invariants and the iteration's number k, on the shared solver. The roots are the divergent
// forms that something else than a form uses. If that is cheaper, each gets an
// induction variable of its own, and the arithmetic that made it dies:
//
//	i = phi(tid, i + 64)          offset = phi(2*(row + tid), offset + 128)
//	load buffer[(row + i) << 1]   load buffer[offset]
//
// Where all but a 32-bit offset of an address is uniform, the induction variable
// is a uniform pointer, which the scalar unit advances:
//
//	load a + 4*(k*n + tid)        p = phi(a, p + 4*n); load p + zext(4*tid)
package strength

import (
	"math"
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
	"github.com/wavec-dev/wavec/lowering/alias"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// A Reducer holds buffers that are reused from function to function. The zero value is ready.
type Reducer struct {
	ir.Builder
	target     analysis.Target
	spaces     alias.Spaces
	global     ir.Space
	graph      *cfg.Graph
	members    dense.Lists[ir.Value] // by innermost loop: its integers and pointers
	uses       []int32
	divergence *analysis.UniformityFacts
	integers   *analysis.IntegerFacts // made on demand
	replaced   [][2]ir.Value

	loop             cfg.Loop
	preheader, latch ir.Block
	variables        []variable
	ids              map[variable]int32
	demands          []demand
	nodes            map[operand]dataflow.Node
	forms            dataflow.Solver[lattice.Linear]
	states           []state // by value
}

type state struct {
	followsPhi  bool
	isAffine    bool  // a form in which the iteration's number counts
	affineUses  int32 // by other such forms
	isRewritten bool
	isKept      bool
}

// A root is a value that is to be an induction variable, plus an invariant, plus a constant.
type root struct {
	value    ir.Value
	counter  counter
	offset   lattice.Linear // divergent, and less than 2^32
	constant int64
}

// A counter describes an induction variable, but for a constant.
type counter struct {
	form lattice.Linear
	t    ir.Type
}

// Run reduces the loops of f, and reports whether it changed any. Package simplify should follow.
func (r *Reducer) Run(f *ir.Func, target analysis.Target, spaces alias.Spaces) bool {
	r.graph = cfg.Borrow(f)
	defer r.graph.Release()
	if r.graph.Loops().Len() <= 1 || r.graph.Loops().Irreducible {
		return false
	}
	r.Func, r.target, r.spaces, r.global, r.replaced = f, target, spaces, target.Spaces().Global, r.replaced[:0]
	r.divergence = analysis.DataDivergence(f, r.graph, target)
	r.survey()
	for r.loop = 1; int(r.loop) < r.graph.Loops().Len(); r.loop++ {
		if r.preheader, r.latch = edit.LoopEdges(r.graph, r.loop); r.preheader != ir.NoBlock {
			r.reduce(r.members.Of(int(r.loop)))
		}
	}
	if r.divergence.Release(); r.integers != nil {
		r.integers.Release()
	}
	r.forms.Release()
	dense.Recycle(&r.uses)
	dense.Recycle(&r.states)
	for _, pair := range r.replaced {
		f.Replace(pair[0], pair[1])
	}
	changed := len(r.replaced) > 0
	if changed {
		f.Sweep()
	}
	for r.loop = 1; int(r.loop) < r.graph.Loops().Len(); r.loop++ {
		r.preheader, r.latch = edit.LoopEdges(r.graph, r.loop)
		changed = r.preheader != ir.NoBlock && r.testNextValue() || changed
	}
	r.Func, r.integers = nil, nil
	return changed
}

func (r *Reducer) survey() {
	loops := r.graph.Loops()
	r.uses, r.states = dense.Zeroed(r.uses, r.NumValues()), dense.Zeroed(r.states, r.NumValues())
	each := func(visit func(l int, v ir.Value)) {
		for _, b := range r.graph.RPO() {
			if l := loops.Of(b); l != cfg.NoLoop && (int(l)+1 == loops.Len() || loops.Parent(l+1) != l) {
				for _, v := range r.Blocks[b].Insts {
					if r.bits(v) != 0 && r.Op(v).IsPure() {
						visit(int(l), v)
					}
				}
			}
		}
	}
	r.members.Reset(loops.Len())
	each(func(l int, _ ir.Value) { r.members.Count(l) })
	r.members.Allocate()
	each(r.members.Add)
	for v := range r.Instructions {
		for _, arg := range r.Args(v) {
			r.uses[arg]++
		}
	}
}

func (r *Reducer) isDivergent(v ir.Value) bool { return v != ir.None && r.divergence.Divergent(v) }

func (r *Reducer) anyInLoop(values []ir.Value) bool { return slices.ContainsFunc(values, r.inLoop) }

func (r *Reducer) isPerTrip(t lattice.Term) bool { return r.variables[t.Variable].perTrip }

func (r *Reducer) varies(v variable) bool {
	return r.isDivergent(v.x.Value) || r.isDivergent(v.y.Value)
}

func (r *Reducer) reduce(members []ir.Value) {
	if len(members) == 0 {
		return
	}
	r.solveForms(members)
	var affine []ir.Value
	for _, v := range members {
		if r.states[v].followsPhi && slices.ContainsFunc(r.formOf(operand{Value: v}, 0).Terms(), r.isPerTrip) {
			r.states[v].isAffine, affine = true, append(affine, v)
		}
	}
	for _, v := range affine {
		for _, arg := range r.Args(v) {
			r.states[arg].affineUses++
		}
	}
	if roots := r.findRoots(affine); len(roots) > 0 && r.pays(affine, roots) {
		r.rewrite(roots)
	}
}

// findRoots also marks the values that stay as they are.
func (r *Reducer) findRoots(affine []ir.Value) (roots []root) {
	var kept []ir.Value
	for _, v := range slices.Backward(affine) {
		if r.uses[v] == r.states[v].affineUses {
			continue
		}
		args := r.Args(v)
		if op := r.Op(v); (op == ir.OpAdd || op == ir.OpOr) && r.Op(args[1]) == ir.OpInt { // a counter's own step, or an offset
			r.states[args[0]].affineUses--
			r.states[v].isKept = true
		} else if root := r.rootOf(v); r.isDivergent(v) && (op != ir.OpPhi || len(root.offset.Terms()) > 0) {
			r.states[v].isRewritten, roots = true, append(roots, root)
		} else {
			kept = append(kept, v)
		}
	}
	for len(kept) > 0 {
		v := dense.Pop(&kept)
		r.states[v].isKept = true
		for _, arg := range r.Args(v) {
			if s := r.states[arg]; s.isAffine && !s.isKept && !s.isRewritten {
				kept = append(kept, arg)
			}
		}
	}
	slices.Reverse(roots)
	return roots
}

func (r *Reducer) rootOf(v ir.Value) root {
	form := r.formOf(operand{Value: v}, 0)
	all := root{value: v, counter: counter{form, r.Type(v)}, constant: form.Constant}
	all.counter.form.Constant = 0
	if offset := r.part(form, r.varies); r.Type(v).IsPtr() && r.bits(v) == 64 && r.fitsWord(offset) {
		all.offset, all.counter.form = offset, all.counter.form.Plus(-1, offset)
	}
	return all
}

// fitsWord reports whether a form is an invariant integer from 0 to below 2^32.
func (r *Reducer) fitsWord(form lattice.Linear) bool {
	sum := lattice.IntOf(64, 0)
	for _, t := range form.Terms() {
		v, x := r.variables[t.Variable], lattice.IntOf(64, uint64(t.Factor))
		if v.perTrip || v.y.Value != ir.None || r.Type(v.x.Value).IsPtr() {
			return false
		}
		if r.integers == nil {
			r.integers = analysis.Integers(r.Func, r.graph, r.target)
		}
		fact := r.integers.Of(v.x.Value).Resize(r.bits(v.x.Value), 64, v.x.cast == ir.OpSExt)
		sum = sum.Apply(lattice.Add, 0, 64, fact.Apply(lattice.Mul, 0, 64, x))
	}
	return sum.Unsigned.Hi <= math.MaxUint32
}

// The costs, for each 32 bits and each iteration.
const (
	vectorCost   = 4
	scalarCost   = 2
	registerCost = 1
	// maxRegisters bounds the vector registers of a loop's new induction variables.
	maxRegisters = 32
	// maxOffset is a constant that any access takes for nothing.
	maxOffset = 2048
)

func (r *Reducer) pays(affine []ir.Value, roots []root) bool {
	gain, registers := 0, 0
	for _, v := range affine {
		if !r.states[v].isKept && r.isDivergent(v) {
			gain += r.costOf(v)
		}
	}
	starts := map[counter]int64{}
	for _, root := range roots {
		words := r.bits(root.value) / 32
		start, isShared := starts[root.counter]
		switch distance := root.constant - start; {
		case !isShared && len(root.offset.Terms()) > 0:
			starts[root.counter], gain, registers = root.constant, gain-scalarCost*words, registers+1
		case !isShared:
			starts[root.counter], gain, registers = root.constant, gain-vectorCost*words, registers+words
		case distance != 0 && (!root.counter.t.IsPtr() || max(distance, -distance) >= maxOffset):
			gain -= vectorCost * words
		}
	}
	return gain > registerCost*registers && registers <= maxRegisters
}

// costOf returns what is saved if the divergent v is no longer computed.
func (r *Reducer) costOf(v ir.Value) int {
	words, args := r.bits(v)/32, r.Args(v)
	switch r.Op(v) {
	case ir.OpPhi:
		return registerCost * words
	case ir.OpMul:
		return 2 * vectorCost * words
	case ir.OpSExt:
		return vectorCost
	case ir.OpShl:
		if r.Op(args[0]) == ir.OpAdd && r.uses[args[0]] == 1 && words == 1 { // one instruction does both
			return 0
		}
		return vectorCost
	case ir.OpGEP:
		if r.Op(args[0]) == ir.OpPhi && r.Incoming(args[0], r.latch) == v {
			return vectorCost * words
		}
	}
	return vectorCost * edit.Cost(r.Func, v)
}

func (r *Reducer) rewrite(roots []root) {
	type made struct {
		phi   ir.Value
		start int64
	}
	counters := map[counter]made{}
	for _, root := range roots {
		t, block := ir.Int(r.bits(root.value)), r.Inst(root.value).Block
		r.Pos = r.Inst(root.value).Pos
		c, ok := counters[root.counter]
		if !ok {
			c = made{r.newCounter(root.counter.form.Plus(1, lattice.Linear{Constant: root.constant}), root.counter.t, t), root.constant}
			counters[root.counter] = c
		}
		x, offset := c.phi, ir.None
		if len(root.offset.Terms()) > 0 {
			r.emitAt(r.preheader, r.Terminator(r.preheader), func() { offset = r.Cast(ir.OpZExt, r.emit(root.offset, ir.I32), t) })
		}
		r.emitAt(block, root.value, func() {
			if offset != ir.None {
				x = r.add(x, offset)
			}
			x = r.add(x, r.Const(t, uint64(root.constant-c.start)))
		})
		r.replaced = append(r.replaced, [2]ir.Value{root.value, x})
	}
}

// newCounter adds an induction variable of type t, whose steps are integers of type number.
func (r *Reducer) newCounter(form lattice.Linear, t, number ir.Type) ir.Value {
	var start, step ir.Value
	perTrip := r.part(form, isPerTrip)
	r.emitAt(r.preheader, r.Terminator(r.preheader), func() { start, step = r.emit(form.Plus(-1, perTrip), number), r.emit(perTrip, number) })
	phi := r.New(ir.Inst{Op: ir.OpPhi, Type: t}, start, start)
	r.SetTargets(phi, r.preheader, r.latch)
	r.Insert(r.graph.Loops().Header(r.loop), 0, phi)
	r.emitAt(r.latch, r.Terminator(r.latch), func() { r.SetArg(phi, 1, r.add(phi, step)) })
	return phi
}

func (r *Reducer) add(x, y ir.Value) ir.Value {
	if r.Type(x).IsPtr() {
		return r.PtrAdd(x, y, 0)
	}
	return r.Binary(ir.OpAdd, x, y)
}

// emitAt puts what emit appends before an instruction of b, or if that is a phi, after the phis.
func (r *Reducer) emitAt(b ir.Block, before ir.Value, emit func()) {
	insts := r.Blocks[b].Insts
	at := max(slices.Index(insts, before), len(r.Phis(b)))
	r.Block, r.Blocks[b].Insts = b, nil
	emit()
	r.Blocks[b].Insts = slices.Insert(insts, at, r.Blocks[b].Insts...)
}
