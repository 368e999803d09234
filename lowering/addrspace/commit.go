package addrspace

import (
	"github.com/wavec-dev/wavec/internal/ir"
)

// commit puts the clones into the blocks and makes the edits.
func (r *rewriter) commit() {
	changed := len(r.clones) > 1
	for _, e := range r.edits {
		if e.arg >= 0 {
			r.SetArg(e.user, e.arg, e.to)
		}
	}
	if changed {
		b := ir.Builder{Func: r.Func}
		for block := range ir.Block(len(r.Blocks)) {
			r.refill(&b, block)
		}
	}
	for _, e := range r.edits {
		if e.arg < 0 {
			r.Replace(e.user, e.to)
			changed = true
		}
	}
	if changed {
		r.Prune(r.isNeeded)
	}
}

func (r *rewriter) refill(b *ir.Builder, block ir.Block) {
	phis := r.Phis(block)
	rest := b.Reopen(block)[len(phis):]
	if block == ir.Entry {
		for i, p := range r.Params {
			if clone := r.sourceOf(p); clone != ir.None {
				r.Params[i] = clone
				r.becomeCast(b, p, clone)
			}
			r.keepConversions(b, p)
		}
	}
	for _, phi := range phis {
		r.keepWithRebuilt(b, phi)
	}
	for _, phi := range phis {
		r.keepCasts(b, phi)
	}
	for _, v := range rest {
		r.keepWithRebuilt(b, v)
		r.keepCasts(b, v)
	}
}

func (r *rewriter) sourceOf(v ir.Value) ir.Value {
	for i := r.first[v]; i != 0; i = r.clones[i].next {
		if r.clones[i].kind == source {
			return r.clones[i].value
		}
	}
	return ir.None
}

func (r *rewriter) keepWithRebuilt(b *ir.Builder, v ir.Value) {
	for i := r.first[v]; i != 0; i = r.clones[i].next {
		if t := r.clones[i]; t.kind == rebuilt || t.kind == source {
			r.fitMask(b, t.value)
			r.keep(b, t)
		}
	}
	if r.sourceOf(v) == ir.None {
		b.Keep(v)
	}
}

// fitMask cuts the mask of a ptrmask down to the width of its pointer.
func (r *rewriter) fitMask(b *ir.Builder, v ir.Value) {
	if r.Inst(v).Intrinsic() != ir.PtrMask {
		return
	}
	mask, t := r.Arg(v, 1), ir.Int(r.Module.ScalarBits(r.Type(v)))
	if n, ok := r.Uint(mask); ok {
		r.SetArg(v, 1, r.Const(t, n))
	} else if r.Type(mask) != t {
		b.Pos = r.Inst(v).Pos
		r.SetArg(v, 1, b.Cast(ir.OpTrunc, mask, t))
	}
}

func (r *rewriter) keepCasts(b *ir.Builder, v ir.Value) {
	if clone := r.sourceOf(v); clone != ir.None {
		r.becomeCast(b, v, clone)
	}
	r.keepConversions(b, v)
}

func (r *rewriter) keepConversions(b *ir.Builder, v ir.Value) {
	for i := r.first[v]; i != 0; i = r.clones[i].next {
		if r.clones[i].kind == converted {
			r.keep(b, r.clones[i])
		}
	}
}

func (r *rewriter) keep(b *ir.Builder, t clone) {
	b.Keep(t.value)
	if name := r.NameOf(t.of); name != "" {
		r.SetName(t.value, name+"."+r.model.Names[r.Type(t.value).Space()])
	}
}

// becomeCast turns v into the cast of its clone, which takes over its name.
func (r *rewriter) becomeCast(b *ir.Builder, v, clone ir.Value) {
	r.SetArgs(v, clone)
	in := r.Inst(v)
	in.Op, in.Flags, in.Aux, in.Extra = ir.OpAddrSpaceCast, 0, 0, 0
	b.Keep(v)
	if name := r.NameOf(v); name != "" {
		r.SetName(clone, name)
		r.SetName(v, name+"."+r.model.Names[r.model.Generic])
	}
}

// isNeeded leaves out the originals, which go if no user is left for them.
func (r *rewriter) isNeeded(v ir.Value) bool {
	hasClone := int(v) < len(r.first) && r.first[v] != 0
	return r.Op(v) != ir.OpPtrToInt && (!hasClone || r.Op(v) == ir.OpLoad || r.HasEffect(v))
}
