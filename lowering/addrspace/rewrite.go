package addrspace

import (
	"slices"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/dense"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lowering/internal/edit"
)

// rewriter changes one function at a time. It gives a generic pointer a clone in
// the space that a user wants: by doing the same operation on the clones of its
// operands or, where that is not possible, by a cast. The original stays for
// the users that want a generic pointer.
type rewriter struct {
	*ir.Func
	target  analysis.Target
	model   *analysis.SpaceModel
	copies  map[*analysis.Version]*ir.Func
	version *analysis.Version

	clones  []clone
	first   []int32 // by original value: a list of its clones
	unwired []int32 // clones whose arguments are still the original's
	edits   []change
}

type clone struct {
	of, value ir.Value
	kind      cloneKind
	next      int32 // zero ends a list
}

type cloneKind uint8

const (
	elsewhere cloneKind = iota // a constant, or a value that is already there
	rebuilt                    // goes before the original
	source                     // likewise, and the original becomes its cast
	converted                  // a cast, which goes after the original
)

// A change gives an argument a new value. It waits until the facts have all been read.
type change struct {
	user ir.Value
	arg  int
	to   ir.Value
}

func (r *rewriter) isGeneric(t ir.Type) bool { return t == ir.Ptr(r.model.Generic) }

func (r *rewriter) rewrite(f *ir.Func, version *analysis.Version) {
	r.Func, r.version = f, version
	r.clones, r.edits, r.first = append(r.clones[:0], clone{}), r.edits[:0], dense.Zeroed(r.first, f.NumValues())
	r.retypeParams()
	var calls []ir.Value
	for v := range f.Instructions {
		if f.Op(v) == ir.OpCall && version.Callee(v) != nil {
			calls = append(calls, v)
			r.retypeResult(v)
		}
	}
	for _, call := range calls {
		r.redirect(call)
	}
	for access := range analysis.Accesses(f, r.model.Generic) {
		if space, ok := r.model.ForAccess(version.Through(access), access.Writes); ok {
			r.narrowArg(access.Inst, access.Arg, space)
		}
	}
	for v := range f.Instructions {
		r.narrowOverload(v)
		r.simplify(v)
	}
	r.wire()
	r.commit()
}

func (r *rewriter) addClone(of, value ir.Value, kind cloneKind) ir.Value {
	r.clones = append(r.clones, clone{of, value, kind, r.first[of]})
	r.first[of] = int32(len(r.clones) - 1)
	return value
}

// clone returns a copy of v with another type, in no block yet.
func (r *rewriter) clone(v ir.Value, t ir.Type) ir.Value {
	clone := edit.Copy(r.Func, r.Func, v)
	r.Inst(clone).Type = t
	return clone
}

func (r *rewriter) retypeParams() {
	for i, t := range r.Signature().Fields {
		if old := r.Params[i]; r.Type(old) != t {
			r.addClone(old, r.clone(old, t), source)
		}
	}
}

func (r *rewriter) retypeResult(call ir.Value) {
	if t := r.copies[r.version.Callee(call)].Signature().Elem; t != r.Type(call) {
		r.addClone(call, r.clone(call, t), source)
	}
}

// redirect leads a call to the version of its callee that suits it.
func (r *rewriter) redirect(call ir.Value) {
	callee, now := r.copies[r.version.Callee(call)], call
	if t := r.clones[r.first[call]]; t.kind == source {
		now = t.value
	}
	for i, t := range callee.Signature().Fields {
		if arg := r.Arg(call, i); r.Type(arg) != t {
			r.edits = append(r.edits, change{now, i, r.in(t.Space(), arg)})
		}
	}
	r.edits = append(r.edits, change{now, len(callee.Params), r.Address(callee.Global)})
	if old := r.Inst(call).AuxType(); old != callee.ValueType {
		site := retypedSite(*r.SiteOf(call), r.Module.Types.Of(old), callee.Signature())
		r.Inst(now).Aux, r.Inst(now).Extra = uint64(callee.ValueType), r.Module.Sites.Add(site)
	}
}

// Overloads is a target that has built-in functions with a form for each space.
type Overloads interface {
	TakesAnySpace(callee *ir.Func) bool
}

// narrowOverload gives such a function pointers that name their space. The callee
// stays as it is declared: the back end goes by the arguments.
func (r *rewriter) narrowOverload(call ir.Value) {
	target, ok := r.target.(Overloads)
	if !ok || r.Callee(call) == nil {
		return
	}
	old := r.Module.Types.Of(r.Inst(call).AuxType())
	if old.Variadic || !slices.ContainsFunc(old.Fields, r.isGeneric) || !target.TakesAnySpace(r.Callee(call)) {
		return
	}
	params := slices.Clone(old.Fields)
	for i, t := range params {
		if !r.isGeneric(t) {
			continue
		}
		if space, ok := r.model.ForAccess(r.version.Of(r.Arg(call, i)), true); ok {
			params[i] = ir.Ptr(space)
			r.narrowArg(call, i, space)
		}
	}
	r.Inst(call).Aux = uint64(r.Module.Types.Func(old.Elem, params...))
}

func (r *rewriter) narrowArg(user ir.Value, i int, space ir.Space) {
	r.edits = append(r.edits, change{user, i, r.in(space, r.Arg(user, i))})
	if r.Op(user) == ir.OpIntrinsic && i < len(r.SiteOf(user).ParamAttrs) {
		site := *r.SiteOf(user)
		site.ParamAttrs = slices.Clone(site.ParamAttrs)
		site.ParamAttrs[i] = withoutNull(site.ParamAttrs[i])
		r.Inst(user).Extra = r.Module.Sites.Add(site)
	}
}

// replace is a change of every use of v.
func (r *rewriter) replace(v, with ir.Value) { r.edits = append(r.edits, change{v, -1, with}) }

// simplify handles the users of generic pointers that are not accesses or calls.
func (r *rewriter) simplify(v ir.Value) {
	in, args := *r.Inst(v), r.Args(v)
	if len(args) == 0 || !r.isGeneric(r.Type(args[0])) && in.Intrinsic() != ir.LifetimeStart && in.Intrinsic() != ir.LifetimeEnd {
		return
	}
	switch id := in.Intrinsic(); {
	case in.Op == ir.OpRet && !r.isGeneric(r.Signature().Elem):
		r.narrowArg(v, 0, r.Signature().Elem.Space())
	case in.Op == ir.OpICmp:
		r.compare(v, in.Pred())
	case in.Op == ir.OpAddrSpaceCast:
		const lost = analysis.MayBeNull | analysis.Stray // null plus an offset differs from space to space
		s := r.version.At(args[0], v)
		if space, ok := r.model.Only(s); ok && space == in.Type.Space() && s&lost != lost && r.seesThrough(args[0]) {
			r.replace(v, r.in(space, args[0]))
		}
	case id == ir.LifetimeStart, id == ir.LifetimeEnd:
		if p := args[len(args)-1]; r.Op(p) == ir.OpAddrSpaceCast && r.Op(r.Arg(p, 0)) == ir.OpAlloca {
			r.edits = append(r.edits, change{v, len(args) - 1, r.Arg(p, 0)})
		}
	case in.Op == ir.OpIntrinsic:
		r.foldTest(v)
	}
}

func (r *rewriter) compare(v ir.Value, pred ir.Pred) {
	x, y := r.Arg(v, 0), r.Arg(v, 1)
	s := r.version.At(x, v) | r.version.At(y, v)
	space, ok := r.model.Exact(s)
	// Null may be the greatest address of a space, and the sign bit any bit.
	keepsOrder := r.model.Free.Has(int(space)) || !pred.IsSigned() && s&analysis.MayBeNull == 0
	if ok && (pred == ir.EQ || pred == ir.NE || keepsOrder) {
		r.narrowArg(v, 0, space)
		r.narrowArg(v, 1, space)
		r.Inst(v).Flags &^= ir.SameSign
	}
}

func (r *rewriter) foldTest(test ir.Value) {
	p, space, ok := r.target.SpaceTest(r.Func, test)
	if !ok {
		return
	}
	switch s := r.version.At(p, test) & (r.model.Members | analysis.MayBeNull | analysis.Stray); {
	case s == 1<<space:
		r.replace(test, r.Bool(true))
	case s&analysis.Stray == 0 && !s.Has(int(space)):
		r.replace(test, r.Bool(false))
	}
}

// pointerArgs returns the range of v's arguments that it computes a pointer from.
func (r *rewriter) pointerArgs(v ir.Value) (first, end int) {
	switch in := r.Inst(v); {
	case in.Op == ir.OpPhi:
		return 0, len(r.Args(v))
	case in.Op == ir.OpSelect:
		return 1, 3
	case in.Op == ir.OpGEP, in.Op == ir.OpFreeze, in.Op == ir.OpBitcast && r.Type(r.Arg(v, 0)) == in.Type,
		in.Intrinsic() == ir.PtrMask, in.Intrinsic() == ir.LaunderInvariantGroup, in.Intrinsic() == ir.StripInvariantGroup:
		return 0, 1
	}
	return 0, 0
}

// castSource returns the pointer that v is a cast of, or v.
func (r *rewriter) castSource(v ir.Value) ir.Value {
	switch r.Op(v) {
	case ir.OpAddrSpaceCast:
		return r.Arg(v, 0)
	case ir.OpIntToPtr:
		if p, ok := r.model.PairedPointer(r.Module, &r.Pool, v); ok {
			return p
		}
	}
	return v
}

// seesThrough reports whether v's clone would be more than a cast of it.
func (r *rewriter) seesThrough(v ir.Value) bool {
	_, end := r.pointerArgs(v)
	return end > 0 || r.castSource(v) != v || r.clones[r.first[v]].kind == source
}

// in returns the clone of the generic pointer v in a space.
func (r *rewriter) in(space ir.Space, v ir.Value) ir.Value {
	for r.Op(v) == ir.OpIntToPtr && r.castSource(v) != v && r.isGeneric(r.Type(r.castSource(v))) {
		v = r.castSource(v)
	}
	t := ir.Ptr(space)
	for i := r.first[v]; i != 0; i = r.clones[i].next {
		if r.Type(r.clones[i].value) == t {
			return r.clones[i].value
		}
	}
	from := r.castSource(v)
	_, rebuildable := r.pointerArgs(v)
	switch {
	case r.Type(from) == t:
		return r.addClone(v, from, elsewhere)
	case r.IsUndefined(v), r.Op(v) == ir.OpZero && r.model.Free.Has(int(space)):
		return r.addClone(v, r.Leaf(r.Op(v), t, 0), elsewhere)
	case rebuildable > 0 && r.liesIn(space, v):
		return r.rebuild(space, v)
	}
	kind := converted
	if r.IsConstant(v) {
		kind = elsewhere
	}
	if !r.model.Free.Has(int(r.Type(from).Space())) || !r.model.Free.Has(int(space)) {
		from = v
	}
	return r.addClone(v, r.New(ir.Inst{Op: ir.OpAddrSpaceCast, Type: t, Pos: r.Inst(v).Pos}, from), kind)
}

func (r *rewriter) liesIn(space ir.Space, v ir.Value) bool {
	own, ok := r.model.Only(r.version.Of(v))
	return ok && (own == space || space == r.model.Global && r.model.ReadOnly.Has(int(own)))
}

func (r *rewriter) rebuild(space ir.Space, v ir.Value) ir.Value {
	clone, kind := r.clone(v, ir.Ptr(space)), rebuilt
	if in := r.Inst(clone); in.Op == ir.OpGEP && !in.Has(ir.InBounds) && !r.model.Free.Has(int(space)) {
		in.Flags &^= ir.NUW | ir.NUSW // outside its object it may wrap in a narrower space
	}
	if exact, ok := r.model.Exact(r.version.Of(v)); ok && exact == space {
		kind = source
	}
	if r.IsConstant(v) {
		kind = elsewhere
	}
	r.unwired = append(r.unwired, int32(len(r.clones)))
	return r.addClone(v, clone, kind)
}

// wire gives rebuilt clones the clones of their operands.
func (r *rewriter) wire() {
	for len(r.unwired) > 0 {
		t := r.clones[dense.Pop(&r.unwired)]
		v, space := t.value, r.Type(t.value).Space()
		first, end := r.pointerArgs(t.of)
		for i := first; i < end; i++ {
			r.SetArg(v, i, r.in(space, r.Arg(v, i)))
		}
		if in := r.Inst(v); in.Op == ir.OpIntrinsic {
			in.Extra = 0 // its attributes may speak of null
		}
	}
}
