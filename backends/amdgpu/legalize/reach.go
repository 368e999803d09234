package legalize

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/hooks"
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/launch"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/lattice"
)

// A scanner finds what each function uses directly.
type scanner struct {
	*Plan
	f       *ir.Func
	seenBy  []*ir.Func // by symbol: the last function that listed the global
	taken   []*ir.Func // the functions whose address is taken
	isTaken []bool
}

func (p *Plan) scan(funcs []*ir.Func) {
	m := p.module
	s := scanner{Plan: p, seenBy: make([]*ir.Func, len(m.Globals)), isTaken: make([]bool, len(m.Globals))}
	for _, g := range m.Globals {
		// In a relocatable object aliases stay, and a call of one counts as a call through a pointer.
		if g.Func == nil && !g.Dead && (!g.IsAlias || p.Target.Relocatable) && g.Init != ir.None && g.Linkage != ir.Appending {
			s.constant(&m.Inits, g.Init)
		}
	}
	for _, f := range funcs {
		s.function(f)
	}
	if p.Target.Relocatable {
		s.hideLDSUsers()
		s.provideForLinker(funcs)
	}
	p.Of(p.anyTaken).Callees = s.taken
	for _, f := range funcs {
		if fp := p.Of(f); fp.CallsIndirectly {
			fp.Callees = append(fp.Callees, p.anyTaken)
		}
	}
}

// summariseTaken makes anyTaken need all that the functions which it reaches do, and returns those.
func (p *Plan) summariseTaken() reach {
	all, reached := p.Of(p.anyTaken), p.reachOf(p.anyTaken)[1:]
	for _, f := range reached {
		fp := p.Of(f)
		all.readsImplicit, all.services, all.lds = all.readsImplicit || fp.readsImplicit, all.services|fp.services, append(all.lds, fp.lds...)
		if fp.reachedFrom = nil; fp.asmAGPRs > all.asmAGPRs {
			all.asmAGPRs, p.anyTaken.Name = fp.asmAGPRs, f.Name
		}
		all.MinAGPRs = max(all.MinAGPRs, fp.asmAGPRs, target.AttributesOf(f).MinAGPRs)
	}
	all.Budget.VGPRs, all.Budget.SGPRs = math.MaxInt, math.MaxInt
	return reached
}

// passOnToTaken gives the functions that anyTaken stands for what the kernels have decided for it.
func (p *Plan) passOnToTaken(reached reach) {
	all := p.Of(p.anyTaken)
	for _, f := range reached {
		fp := p.Of(f)
		fp.KeepsNaN, fp.reachedFrom = fp.KeepsNaN || all.KeepsNaN, cmp.Or(fp.reachedFrom, all.reachedFrom)
		fp.Budget.VGPRs, fp.Budget.SGPRs = min(fp.Budget.VGPRs, all.Budget.VGPRs), min(fp.Budget.SGPRs, all.Budget.SGPRs)
	}
}

// Taken returns the functions whose address is taken.
func (p *Plan) Taken() []*ir.Func { return p.Of(p.anyTaken).Callees }

func (s *scanner) function(f *ir.Func) {
	fp := s.Of(f)
	s.f, fp.site, fp.isDefined = f, f.Site, true
	readsImplicit := false // in its own code
	fp.KeepsNaN = f.Attrs.Value("amdgpu-dx10-clamp") == "false"
	for v := range f.Instructions {
		args := f.Args(v)
		switch in := f.Inst(v); in.Op {
		case ir.OpIntrinsic:
			if input, ok := intrinsic.Input(in.Intrinsic()); ok {
				fp.Inputs = fp.Inputs.With(input)
			}
			if in.Intrinsic() == ir.AMDImplicitargPtr && !readsImplicit {
				readsImplicit, fp.readsImplicit = true, true
				fp.services |= launch.Used(f, hooks.For(s.Target))
			}
		case ir.OpAlloca:
			fp.hasAllocas = true
		case ir.OpCall:
			if f.Op(args[len(args)-1]) == ir.OpAsm {
				fp.asmAGPRs = max(fp.asmAGPRs, s.agprsOf(f, v))
			}
			if s.call(args[len(args)-1]) {
				args = args[:len(args)-1]
			}
		}
		for _, arg := range args {
			if in := f.Inst(arg); in.Block == ir.NoBlock && in.Op >= ir.OpGlobal {
				s.constant(&f.Pool, arg)
			}
		}
	}
}

// call records a call, and reports whether it is direct.
func (s *scanner) call(callee ir.Value) bool {
	fp := s.Of(s.f)
	g := s.f.GlobalOf(callee)
	if g == nil || g.Func == nil {
		fp.CallsIndirectly = fp.CallsIndirectly || s.f.Op(callee) != ir.OpAsm
		if fp.CallsIndirectly && s.Target.Relocatable {
			s.callOutside(fp)
		}
		return false
	}
	if s.Target.Relocatable && !g.Func.IsDefined() && !strings.HasPrefix(g.Name, "llvm.") {
		s.callOutside(fp)
		s.Of(g.Func).Inputs, s.Of(g.Func).site = target.CalleeInputs, g.Func.Site
	}
	if g.Func.IsDefined() && s.firstUse(g) {
		fp.Callees = append(fp.Callees, g.Func)
	}
	return true
}

// hideLDSUsers makes local the functions that reach an LDS variable, and their aliases. Only
// this object's kernels reserve its place, so a call from another object must fail to link.
func (s *scanner) hideLDSUsers() {
	m := s.module
	usesLDS := overCallees(s.Plan, func(fp *FuncPlan) lattice.Bool { return fp.lds != nil })
	for _, g := range m.Globals {
		if to := m.Aliasee(g); to != nil && to.Func != nil && !to.Func.IsKernel() && bool(usesLDS(to.Func)) && !g.Linkage.IsLocal() {
			g.Linkage, g.Visibility = ir.Internal, ir.Default
		}
	}
}

// provideForLinker treats a call as one outside if a linker may choose its callee. Where all
// definitions mean the same and no address is compared, calls keep to this object's.
func (s *scanner) provideForLinker(funcs []*ir.Func) {
	for _, f := range funcs {
		isShared := f.Linkage != ir.External && !f.Linkage.IsLocal()
		if fp := s.Of(f); !f.IsKernel() && (f.Linkage.IsReplaceable() || isShared && s.isTaken[f.Symbol]) {
			fp.IsReplaceable, fp.Inputs = true, fp.Inputs|target.CalleeInputs
		}
	}
	for _, s.f = range funcs {
		if fp := s.Of(s.f); slices.ContainsFunc(fp.Callees, func(callee *ir.Func) bool { return s.Of(callee).IsReplaceable }) {
			s.callOutside(fp)
		}
	}
}

// callOutside provides all that an unknown callee may read.
func (s *scanner) callOutside(fp *FuncPlan) {
	fp.CallsOutside, fp.Inputs = true, fp.Inputs|target.CalleeInputs
	fp.readsImplicit, fp.services = true, fp.services|launch.Allowed(s.f)
}

func (s *scanner) firstUse(g *ir.Global) bool {
	first := s.seenBy[g.Symbol] != s.f
	s.seenBy[g.Symbol] = s.f
	return first
}

// constant records the globals that v mentions. The readers bound its depth.
func (s *scanner) constant(pool *ir.Pool, v ir.Value) {
	for _, arg := range pool.Args(v) {
		s.constant(pool, arg)
	}
	if pool.Op(v) != ir.OpGlobal {
		return
	}
	switch g := s.module.Globals[pool.Inst(v).Aux]; {
	case g.Func != nil:
		if !s.isTaken[g.Symbol] && g.Func.IsDefined() && !g.Func.IsKernel() {
			s.isTaken[g.Symbol], s.taken = true, append(s.taken, g.Func)
		}
	case g.Space == target.Local && s.f != nil && s.firstUse(g):
		s.Of(s.f).lds = append(s.Of(s.f).lds, g)
	}
}

// reach is the transitive closure of the call graph from one function, which comes first.
// From a kernel, it stops at anyTaken.
type reach []*ir.Func

func (p *Plan) reachOf(kernel *ir.Func) reach {
	reached := reach{kernel}
	for i := 0; i < len(reached); i++ {
		if i > 0 && reached[i] == p.anyTaken {
			continue
		}
		for _, callee := range p.Of(reached[i]).Callees {
			if to := p.Of(callee); to.reachedFrom != kernel && callee != kernel {
				to.reachedFrom, reached = kernel, append(reached, callee)
			}
		}
	}
	return reached
}

func (p *Plan) spreadClampMode(reached reach) {
	if p.Of(reached[0]).KeepsNaN {
		for _, f := range reached {
			p.Of(f).KeepsNaN = true
		}
	}
}

// spreadInputs adds each function's inputs to those of its callers.
func (p *Plan) spreadInputs(funcs []*ir.Func) {
	inputs := overCallees(p, func(fp *FuncPlan) lattice.Set { return lattice.Set(fp.Inputs) })
	for _, f := range append(slices.Clip(funcs), p.anyTaken) {
		p.Of(f).Inputs = target.Inputs(inputs(f))
	}
}

// overCallees joins, for each function, its own fact and those of all that it reaches.
func overCallees[T lattice.Element[T]](p *Plan, own func(*FuncPlan) T) func(*ir.Func) T {
	solution := dataflow.Solve(dataflow.Problem[T]{Nodes: len(p.funcs), Transfer: func(s *dataflow.Solver[T], n dataflow.Node) T {
		fact := own(&p.funcs[n])
		for _, callee := range p.funcs[n].Callees {
			fact = fact.Join(s.Fact(dataflow.Node(callee.Symbol)))
		}
		return fact
	}})
	return func(f *ir.Func) T { return solution.Fact(dataflow.Node(f.Symbol)) }
}
