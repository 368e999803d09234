package analysis

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
)

// SpaceOptions adjusts the address-space analysis.
type SpaceOptions struct {
	// NoAssumptions turns off the target's conventions: the spaces of kernel
	// arguments and of pointers read from constant memory.
	NoAssumptions bool
	// Assume, if set, is asked before the target about each generic pointer that
	// is a parameter, a load or the result of a call.
	Assume func(f *ir.Func, v ir.Value) (ir.Space, bool)
	// Explain keeps what Version.Why needs.
	Explain bool
}

// The budget for analysing, and so for copying, a function for its callers.
const (
	// maxContexts is how many ways of calling one function are told apart.
	maxContexts = 32
	// The extra contexts of all functions together may have copyFactor times
	// the module's instructions, plus copyAllowance.
	copyFactor    = 4
	copyAllowance = 10_000

	// maxObjectContexts of them may differ in the objects that they point to.
	maxObjectContexts = 8
)

// SpaceFacts holds the address spaces of the pointers of a whole module.
//
// It is a points-to analysis in the style of Andersen (1994): inclusion-based,
// field-sensitive, and insensitive to the order of memory accesses. A pointer's
// fact is a set of spaces, a few objects, and its offsets in them. It is also
// context-sensitive: a function is analysed once for each combination of spaces
// that it is called with. The nodes are the pointers in each context, and the
// slots (fields) of the objects whose every access can be seen. For example:
//
//	define internal void @put(ptr %to) { store i32 0, ptr %to ... }
//	define amdgpu_kernel void @k(ptr %arg, i1 %c) {
//	  %box = alloca ptr, addrspace(5)
//	  %tile = addrspacecast ptr addrspace(3) @lds to ptr
//	  store ptr %tile, ptr addrspace(5) %box
//	  %p = load ptr, ptr addrspace(5) %box
//	  %q = select i1 %c, ptr %p, ptr %arg
//	  call void @put(ptr %p)
//	  call void @put(ptr %arg)
//	  store i32 1, ptr %q
//
// Every fact starts empty. The target's hook gives %arg {global, null}, and the
// cast gives %tile {local}. The address of %box does not escape, so its bytes 0
// to 8 are a slot: the store raises that to {local}, and the load reads it into
// %p. The select joins its arms, so %q is {global, local, null}. The two calls
// pass different sets, which makes two contexts of @put, with %to {local} in one
// and {global, null} in the other. So @put is cloned and neither copy's store is
// generic, while the store through %q stays so.
type SpaceFacts struct {
	m        *ir.Module
	target   Target
	model    *SpaceModel
	options  SpaceOptions
	calls    *cfg.CallGraph
	leaves   leafTable
	oneBlock *cfg.Graph // shared by all functions that have no branch

	solver  dataflow.Solver[pointer]
	owners  []owner // by node
	current dataflow.Node
	bodies  []*body // by symbol
	budget  int

	tracksMemory bool
	objects      []*object  // by objectID
	globals      []objectID // by symbol
	origins      map[dataflow.Node]origin
}

// owner is the context or the object that a node belongs to.
type owner struct {
	context *context
	object  *object
	callee  *context // of a call's first node: the context that it runs
}

const (
	// startNode enters the functions that are called from outside.
	startNode dataflow.Node = iota
	// stopWaiting is raised at the first fixed point: calls then choose a context even if an argument has no fact.
	stopWaiting
	fixedNodes
)

// body is what the contexts of a function share.
type body struct {
	sparse
	size     int
	items    []item  // a context's nodes
	first    []int32 // by sparse node: the index of its first item, if it has any
	result   int32   // the index of the first item of the result
	assumed  map[ir.Value]origin
	ints     *IntegerFacts
	contexts []*context
	versions []*Version
	open     bool // it has callers that cannot be seen
}

// item is one leaf of a value or sigma, or the effect of an instruction.
type item struct {
	place
	leaf int32
}

// context is a function as some of its callers see it.
type context struct {
	*body
	key     uint64
	base    dataflow.Node
	live    bool
	version *Version
}

// The keys of the two contexts that do not stand for particular arguments.
const (
	outsideKey uint64 = iota
	sharedKey
)

// AddressSpaces analyses m, whose functions are loaded and have no unreachable
// blocks.
func AddressSpaces(m *ir.Module, target Target, options SpaceOptions) *SpaceFacts {
	a := &SpaceFacts{
		m: m, target: target, model: target.Spaces(), options: options, calls: cfg.Calls(m),
		leaves: leafTable{m: m, known: map[ir.Type]leaves{}},
		bodies: make([]*body, len(m.Globals)), budget: copyAllowance,
		objects: make([]*object, 1), globals: make([]objectID, len(m.Globals)),
	}
	if options.Explain {
		a.origins = map[dataflow.Node]origin{}
	}
	a.tracksMemory = slices.ContainsFunc(m.Funcs(), a.readsGenericPointers)
	room := int(fixedNodes)
	for _, f := range m.Funcs() {
		b := a.newBody(f)
		a.bodies[f.Symbol], a.budget, room = b, a.budget+copyFactor*b.size, room+len(b.items)
		if !f.IsKernel() {
			room += len(b.items) // a guess: it has two contexts
		}
	}
	a.owners = make([]owner, fixedNodes, room)
	a.findOpenFunctions()
	a.solver.Solve(dataflow.Problem[pointer]{
		Nodes: int(fixedNodes), Capacity: room, Transfer: a.transfer, Widen: widenPointer, Explain: options.Explain,
		Settled: func(s *dataflow.Solver[pointer]) { s.Raise(stopWaiting, pointer{spaces: computed}) },
	})
	a.groupVersions()
	return a
}

func (a *SpaceFacts) graphOf(f *ir.Func) *cfg.Graph {
	if len(f.Blocks) > 1 {
		return cfg.New(f)
	}
	if a.oneBlock == nil {
		a.oneBlock = cfg.New(f)
	}
	return a.oneBlock
}

func (a *SpaceFacts) testedPointer(f *ir.Func, test ir.Value) [2]ir.Value {
	p, _, _ := a.target.SpaceTest(f, test)
	return [2]ir.Value{p}
}

func (a *SpaceFacts) newBody(f *ir.Func) *body {
	b := new(body)
	b.build(f, a.graphOf(f), a.testedPointer)
	b.size, b.first, b.items = len(b.places), make([]int32, len(b.places)), make([]item, 0, len(b.places)+1)
	for n, at := range b.places {
		b.first[n] = int32(len(b.items))
		count := len(a.leaves.of(f.Type(at.value)).list)
		if count > 0 && at.sigma == noSigma {
			a.noteAssumption(b, at.value)
		}
		if count == 0 && a.hasEffect(f, at.value) {
			count = 1
		}
		for leaf := range int32(count) {
			b.items = append(dense.Roomy(b.items), item{at, leaf})
		}
	}
	b.result = int32(len(b.items))
	for leaf := range a.leaves.of(f.Signature().Elem).list {
		b.items = append(b.items, item{place{ir.None, noSigma}, int32(leaf)})
	}
	return b
}

// hasEffect reports whether v, which yields no pointer, can affect one.
func (a *SpaceFacts) hasEffect(f *ir.Func, v ir.Value) bool {
	switch op := f.Op(v); {
	case op == ir.OpCall, op == ir.OpRet:
		return true
	case !a.tracksMemory, op == ir.OpICmp, op == ir.OpExtractValue:
		return false
	}
	return slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return len(a.leaves.of(f.Type(arg)).list) > 0 })
}

func (a *SpaceFacts) noteAssumption(b *body, v ir.Value) {
	if op := b.f.Op(v); op != ir.OpParam && op != ir.OpLoad && op != ir.OpCall {
		return
	}
	space, ok, cause := ir.Space(0), false, AssumedByUser
	if a.options.Assume != nil && b.f.Type(v) == ir.Ptr(a.model.Generic) {
		space, ok = a.options.Assume(b.f, v)
	}
	if !ok && !a.options.NoAssumptions {
		space, ok = a.target.AssumedSpace(b.f, v)
		cause = AssumedByTarget
	}
	if ok && a.model.Members.Has(int(space)) {
		if b.assumed == nil {
			b.assumed = map[ir.Value]origin{}
		}
		b.assumed[v] = origin{cause, 1<<space | MayBeNull}
	}
}

// findOpenFunctions marks those that may be called in ways that the analysis
// does not follow, and those that nothing calls.
func (a *SpaceFacts) findOpenFunctions() {
	called := make([]bool, len(a.bodies))
	for _, group := range slices.Backward(a.calls.BottomUp) {
		unused := !slices.ContainsFunc(group, func(f *ir.Func) bool { return called[f.Symbol] })
		for _, f := range group {
			b := a.bodies[f.Symbol]
			b.open = b.open || unused || f.IsKernel() || !f.Linkage.IsLocal() || a.calls.AddressTaken(f)
			for _, it := range b.items[:b.result] {
				if callee := f.Callee(it.value); callee != nil && a.bodies[callee.Symbol] != nil {
					called[callee.Symbol] = true
					if a.followed(f, it.value) == nil {
						a.bodies[callee.Symbol].open = true
					}
				}
			}
		}
	}
}

// followed returns the body that a call surely runs, with just its arguments.
func (a *SpaceFacts) followed(f *ir.Func, call ir.Value) *body {
	callee := f.Callee(call)
	if callee == nil || callee.IsKernel() || callee.ValueType != f.Inst(call).AuxType() || callee.Signature().Variadic {
		return nil
	}
	if callee.Linkage.IsReplaceable() {
		return nil
	}
	return a.bodies[callee.Symbol]
}

func (a *SpaceFacts) addNode(o owner) dataflow.Node {
	a.owners = append(dense.Roomy(a.owners), o)
	return a.solver.AddNode()
}

func (a *SpaceFacts) transfer(_ *dataflow.Solver[pointer], n dataflow.Node) pointer {
	a.current = n
	switch o := a.owners[n]; {
	case o.context != nil:
		return a.visit(o.context, o.context.items[n-o.context.base])
	case o.object != nil && n == o.object.node:
		a.spreadEscape(o.object)
	case n == startNode && len(a.owners) == int(fixedNodes): // it may be visited again
		a.trackGlobals()
		for _, b := range a.bodies {
			if b != nil && b.open {
				a.newContext(b, outsideKey)
			}
		}
	}
	return pointer{}
}

func widenPointer(_ *dataflow.Solver[pointer], _ dataflow.Node, old, grown pointer, times int) pointer {
	if times >= maxWidenings && old.objects[0] != 0 {
		grown.at = grown.at.Widened(old.at)
	}
	return grown
}

func (a *SpaceFacts) newContext(b *body, key uint64) *context {
	c := &context{body: b, key: key, base: dataflow.Node(len(a.owners))}
	for range b.items {
		a.addNode(owner{context: c})
	}
	b.contexts = append(b.contexts, c)
	return c
}

// contextFor returns the context of b for the first key that has one or can
// have one within the budget.
func (a *SpaceFacts) contextFor(b *body, byObjects, bySpaces uint64) *context {
	for _, choice := range [...]struct {
		key  uint64
		most int
	}{{byObjects, maxObjectContexts}, {bySpaces, maxContexts - 1}} {
		if c := b.find(choice.key); c != nil {
			return c
		}
		if len(b.contexts) == 0 {
			return a.newContext(b, choice.key)
		}
		if len(b.contexts) < choice.most && b.size <= a.budget && !b.f.Attrs.Has("noduplicate") {
			a.budget -= b.size
			return a.newContext(b, choice.key)
		}
	}
	if c := b.find(sharedKey); c != nil {
		return c
	}
	if b.f.Attrs.Has("noduplicate") {
		return b.contexts[0]
	}
	return a.newContext(b, sharedKey)
}

func (b *body) find(key uint64) *context {
	for _, c := range b.contexts {
		if c.key == key {
			return c
		}
	}
	return nil
}

// nodeOf returns the node of one leaf of a sparse node.
func (c *context) nodeOf(n dataflow.Node, leaf int) dataflow.Node {
	return c.base + dataflow.Node(int(c.first[n])+leaf)
}

func (c *context) resultNode(leaf int) dataflow.Node {
	return c.base + dataflow.Node(int(c.result)+leaf)
}

func (a *SpaceFacts) ownersOf(c *context) []owner { return a.owners[c.base:][:len(c.items)] }

// enter chooses the context that a call runs and passes it the arguments. It
// returns nil while some are still unknown, so as not to choose too early.
func (a *SpaceFacts) enter(c *context, call ir.Value, callee *body) *context {
	const prime = 0x100000001b3
	args := c.f.Args(call)
	args = args[:len(args)-1]
	bySpaces, byObjects := uint64(prime), uint64(0)
	for _, arg := range args {
		for i, l := range a.leaves.of(c.f.Type(arg)).list {
			p := a.read(c, arg, i, call)
			if p.spaces == 0 && a.solver.Fact(stopWaiting).spaces == 0 {
				return nil
			}
			if l.space == a.model.Generic {
				bySpaces = (bySpaces ^ uint64(p.spaces&a.model.Members)) * prime
			}
			if !a.calls.IsRecursive(callee.f) {
				byObjects = (byObjects ^ uint64(p.objects[0])) * prime
			}
		}
	}
	to := a.contextFor(callee, bySpaces+byObjects, bySpaces)
	for i, arg := range args {
		param := callee.f.Params[i]
		for leaf := range a.leaves.of(c.f.Type(arg)).list {
			p := a.read(c, arg, leaf, call)
			if callee.f.AttrsOf(i).Has("byval") { // a copy, which may as well share the slots
				p.spaces |= a.unknown(CopiedArgument).spaces &^ untracked
			}
			a.raise(to.nodeOf(to.node(param), leaf), a.assume(to, param, p))
		}
	}
	a.owners[c.nodeOf(c.node(call), 0)].callee = to
	return to
}

func (a *SpaceFacts) call(c *context, call ir.Value, leaf int) pointer {
	callee := a.followed(c.f, call)
	if callee == nil {
		return a.opaque(c, call, UnseenCallee)
	}
	if to := a.enter(c, call, callee); to != nil && int(to.result) < len(to.items) {
		return a.solver.Fact(to.resultNode(leaf))
	}
	return pointer{}
}

func (a *SpaceFacts) ret(c *context, ret ir.Value) {
	for leaf := range len(c.items) - int(c.result) {
		p := a.read(c, c.f.Arg(ret, 0), leaf, ret)
		if a.raise(c.resultNode(leaf), p); c.key == outsideKey {
			a.escape(p)
		}
	}
}
