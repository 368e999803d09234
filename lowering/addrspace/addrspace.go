// Package addrspace is address-space inference: it makes accesses through generic
// pointers name the space that they are in. The facts come from
// analysis.AddressSpaces, whose comment works through an example. Apply clones a
// function for callers that pass it pointers into different spaces (procedure
// cloning: Cooper, Hall and Kennedy, 1993), and then rebuilds each address in its space.
package addrspace

import (
	"slices"
	"strconv"

	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
)

// Analyse returns the facts to Apply, or nil if m has no generic pointer. Its
// functions must be loaded, with every block reachable.
func Analyse(m *ir.Module, target analysis.Target, options analysis.SpaceOptions) *analysis.SpaceFacts {
	if !slices.ContainsFunc(m.Funcs(), func(f *ir.Func) bool { return usesGeneric(f, target.Spaces().Generic) }) {
		return nil
	}
	return analysis.AddressSpaces(m, target, options)
}

func usesGeneric(f *ir.Func, generic ir.Space) bool {
	for v := ir.Value(1); int(v) < f.NumValues(); v++ {
		if in := f.Inst(v); in.Type == ir.Ptr(generic) && in.Op != ir.OpReplaced {
			if g := f.GlobalOf(v); g == nil || g.Func == nil {
				return true
			}
		}
	}
	return false
}

// Apply rewrites m by the facts that Analyse found.
func Apply(m *ir.Module, target analysis.Target, facts *analysis.SpaceFacts) {
	r := rewriter{target: target, model: target.Spaces(), copies: map[*analysis.Version]*ir.Func{}}
	funcs := m.Funcs()
	for _, f := range funcs {
		for i, version := range facts.Versions(f) {
			r.copies[version] = f
			if i > 0 {
				r.copies[version] = duplicate(f, r.suffix(version))
			}
		}
	}
	for _, f := range funcs {
		for _, version := range facts.Versions(f) {
			r.retype(r.copies[version], version)
		}
	}
	for _, f := range funcs {
		// The facts refer to the original, so it changes last.
		for _, version := range slices.Backward(facts.Versions(f)) {
			r.rewrite(r.copies[version], version)
		}
	}
}

// suffix names a version after the spaces of its generic parameters.
func (r *rewriter) suffix(version *analysis.Version) (suffix string) {
	for _, p := range version.Func.Params {
		if r.isGeneric(version.Func.Type(p)) {
			space, _ := r.model.Only(version.Of(p))
			suffix += "." + r.model.Names[space]
		}
	}
	return suffix
}

func duplicate(f *ir.Func, suffix string) *ir.Func {
	m, name := f.Module, f.Name+suffix
	for n := 1; name == "" || m.Lookup(name) != nil; n++ {
		name = f.Name + suffix + "." + strconv.Itoa(n)
	}
	clone := m.AddCopy(name, f)
	clone.Linkage, clone.Visibility = ir.Internal, ir.Default
	return clone
}

// retype gives f, if all its callers are known, a signature that names the
// spaces of its pointers. Its body and the calls of it follow later.
func (r *rewriter) retype(f *ir.Func, version *analysis.Version) {
	if version.Open {
		return
	}
	old := f.Signature()
	result, params := old.Elem, slices.Clone(old.Fields)
	for i, t := range params {
		if attrs := f.AttrsOf(i); r.isGeneric(t) && !attrs.Has("byval") && !attrs.Has("byref") {
			space, _ := r.model.Exact(version.Of(f.Params[i]))
			params[i] = ir.Ptr(space)
		}
	}
	if r.isGeneric(result) {
		space, _ := r.model.Exact(version.Result())
		result = ir.Ptr(space)
	}
	if result != old.Elem || !slices.Equal(params, old.Fields) {
		f.ValueType = f.Module.Types.Func(result, params...)
		f.Site = retypedSite(f.Site, old, f.Signature())
	}
}

// withoutNull drops the attributes that speak of address zero: in some spaces
// it is that of an object.
func withoutNull(attrs ir.Attrs) ir.Attrs {
	return attrs.Without("nonnull").Without("dereferenceable_or_null")
}

// retypedSite drops the attributes that a change of signature may make untrue.
func retypedSite(site ir.Site, old, now *ir.Composite) ir.Site {
	if old.Elem != now.Elem {
		site.ResultAttrs = withoutNull(site.ResultAttrs)
	}
	site.ParamAttrs = slices.Clone(site.ParamAttrs)
	for i, attrs := range site.ParamAttrs[:min(len(site.ParamAttrs), len(now.Fields))] {
		if old.Fields[i] != now.Fields[i] {
			attrs = withoutNull(attrs)
		}
		if now.Fields[i] != now.Elem {
			attrs = attrs.Without("returned")
		}
		site.ParamAttrs[i] = attrs
	}
	return site
}
