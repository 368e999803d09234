package swlds

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
)

// usage is what one function does with LDS.
type usage struct {
	variables []*ir.Global
	// touches is set if there is anything to translate, and needsBase if that
	// takes the allocation.
	touches, needsBase bool
	ends               bool // it may end the wave
	findsDynamic       bool // by asking for the size of static LDS
}

// scan fills uses, and reports whether there is any LDS to move.
func (s *mover) scan(funcs []*ir.Func) (found bool) {
	for _, g := range s.Globals {
		if !g.Dead && g.Init != ir.None && g.Linkage != ir.Appending {
			s.checkInitialiser(g)
		}
	}
	s.uses = make([]usage, len(s.Globals))
	for _, f := range funcs {
		u := &s.uses[f.Symbol]
		instrument.Each(f, func(v ir.Value) { s.scanInst(f, v, u) })
		found = found || len(u.variables) > 0 || u.findsDynamic || len(localParams(f)) > 0
	}
	return found
}

func (s *mover) checkInitialiser(g *ir.Global) {
	var u usage
	switch s.scanConstant(&s.Inits, g.Init, &u); {
	case len(u.variables) > 0:
		ir.Refuse(&ir.Error{Global: g, Message: "the address of a variable in LDS cannot be in an initialiser"})
	case s.HoldsBarriers(g.ValueType):
		ir.Refuse(g.Errorf("a named barrier cannot be in software LDS, which the sanitizer also uses"))
	case g.Space == target.Local && !s.Inits.IsUndefined(g.Init):
		ir.Refuse(g.Errorf("a variable in LDS cannot have an initialiser").WithHint("make it poison, and fill it in the kernel"))
	}
}

func (s *mover) scanInst(f *ir.Func, v ir.Value, u *usage) {
	for _, arg := range f.Args(v) {
		if f.IsConstant(arg) {
			s.scanConstant(&f.Pool, arg, u)
		}
	}
	addresses, _ := analysis.Addresses(f, v)
	id := f.Inst(v).Intrinsic()
	u.ends = u.ends || id == ir.AMDEndpgm
	u.findsDynamic = u.findsDynamic || id == ir.AMDGroupstaticsize && f.IsKernel()
	u.needsBase = u.needsBase || u.ends || u.findsDynamic || id == ir.AMDIsShared || crosses(&f.Pool, v) ||
		hasLocal(f, f.Args(v)[:addresses]) || isOpaque(f, v) && hasLocal(f, f.Args(v))
	u.touches = u.touches || u.needsBase || f.Op(v) == ir.OpFence || barrierSides(f, v) != 0
}

// scanConstant notes what v mentions. The readers bound its depth.
func (s *mover) scanConstant(p *ir.Pool, v ir.Value, u *usage) {
	if in := p.Inst(v); in.Op == ir.OpGlobal && in.Type == localPtr {
		if g := s.Globals[in.Aux]; !slices.Contains(u.variables, g) {
			u.variables, u.needsBase = append(u.variables, g), true
		}
	}
	u.needsBase = u.needsBase || crosses(p, v)
	for _, arg := range p.Args(v) {
		s.scanConstant(p, arg, u)
	}
}

// crosses reports whether v casts between LDS and generic pointers, other than a plain null.
func crosses(p *ir.Pool, v ir.Value) bool {
	if in := p.Inst(v); in.Op != ir.OpAddrSpaceCast && in.Intrinsic() != ir.AMDAddrspacecastNonnull {
		return false
	}
	from, to := p.Type(p.Arg(v, 0)).Scalar(), p.Type(v).Scalar()
	return from == localPtr && to == genericPtr || from == genericPtr && to == localPtr && p.Op(p.Arg(v, 0)) != ir.OpZero
}

func hasLocal(f *ir.Func, values []ir.Value) bool {
	return slices.ContainsFunc(values, func(v ir.Value) bool { return f.Type(v).Scalar() == localPtr })
}

// isOpaque reports whether v is assembly, or an intrinsic of unknown meaning.
func isOpaque(f *ir.Func, v ir.Value) bool {
	if callee := f.Callee(v); callee != nil {
		return strings.HasPrefix(callee.Name, "llvm.")
	}
	return f.Op(v) == ir.OpCall && f.Op(f.Arg(v, len(f.Args(v))-1)) == ir.OpAsm
}

// localParams returns the positions of the parameters by which a launch gives a kernel LDS.
func localParams(f *ir.Func) (positions []int) {
	for i, param := range f.Params {
		if f.IsKernel() && f.Type(param) == localPtr {
			positions = append(positions, i)
		}
	}
	return positions
}
