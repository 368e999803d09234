// Package legalize rewrites verified IR into the small subset that AMDGPU
// instruction selection takes. It does type and operation legalisation, as LLVM's
// SelectionDAG does, but in one walk: it scalarises vectors and aggregates,
// promotes narrow integers, splits wide ones, and expands what no instruction
// computes. Division by a constant follows Granlund and Montgomery ("Division by
// Invariant Integers using Multiplication", 1994); other divisions and roots use
// Newton-Raphson steps.
//
// Check tests for the subset. In legal IR:
//
// Types. Values are i1, i32, i64, half, float, double and pointers. i8 and
// i16 only carry bits: they come from a load, a trunc of i32 or a bitcast of
// half, and go to a store, a zext or sext to i32, or a bitcast to half. The
// only vectors are <2 x i32> to <32 x i32>: they come from OpBuildVector, a
// load, a call or a bitcast of i64 or double, and go to a store, a ret, inline
// assembly, an extractelement with a constant index, or a bitcast to i64 or
// double. Constants are scalar integers and floats, null, undef, poison and
// the addresses of globals outside LDS; none is an expression.
//
// Integers. i1 has and, or, xor, select, phi, and zext and sext to i32. i32
// and i64 have add, sub, mul, and, or, xor, shifts, icmp, select, phi and the
// casts between them. Intrinsics are those that package intrinsic calls Legal, on i32.
//
// Floats have fadd, fsub, fmul, fneg, fcmp, the legal intrinsics, and
// conversions between half and float, float and double, and i32 and float or
// double. minnum and maxnum are the bare instructions. What is to be fused is.
// Arithmetic on pairs of halves or i16 is the Packed intrinsics, on i32.
//
// Pointers are compared, selected, cast to and from integers of their width,
// cast among spaces 0, 1 and 4, and moved by "gep i8, p, offset", where the
// offset is as wide as the pointer. An address's constant part is its
// outermost GEP, and InBounds says that base and result lie in one object.
// Addresses in LDS are inttoptr of numbers. Allocas have constant counts and
// start the entry block. stacksave and stackrestore read and set the wave's
// stack pointer, to a value that is the same in all lanes.
//
// Memory. An access moves i8, i16 or one to four dwords (a scalar other than
// half, or a vector); a load from space 4 also 8 or 16. In spaces 0, 3 and 5 it
// is aligned to its size or to 4; in LDS three dwords are aligned to 16 and
// four to 8. Atomics are native to the target and never private; cmpxchg gives
// only the old value, and it and xchg work on integers. An fadd of i32 adds
// two 16-bit floats of the type in Aux.
//
// Calls. A kernel has no Params: it loads them from the kernarg segment, which
// is also where it finds the implicit arguments. Other functions take i32s and
// return i32 or a vector. One marked inreg is scalar; one marked byval is the
// address of an object that the caller has put on the stack. Inline assembly
// takes scalars and vectors; several outputs come back as one vector, and the
// call keeps its original function type, which gives their widths.
//
// Images and buffers. AMDRead and AMDWrite stand for one machine instruction each.
// They, and the intrinsics that are not lanewise, take and return scalars and vectors.
//
// Any scalar may be frozen. Accesses keep their Extra, the number that package
// alias gave their object. Every block is reachable. Unused instructions may be left.
package legalize

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/launch"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// Plan holds the decisions that span a module.
type Plan struct {
	module *ir.Module
	Target *target.Target
	funcs  []FuncPlan // by symbol
	// anyTaken is the callee of every call through a pointer, and itself calls each
	// function whose address is taken. So the edges are their sum, not their product.
	anyTaken *ir.Func

	// sharedLDS is, by symbol, the address of each LDS variable that functions
	// other than kernels use.
	sharedLDS []placement
}

// FuncPlan is what the plan says of one function.
type FuncPlan struct {
	// Inputs are those that the function or anything that it may call reads.
	// They leave out what only scratch memory needs.
	Inputs target.Inputs
	// Callees are the functions that it may call.
	Callees         []*ir.Func
	CallsIndirectly bool
	CallsOutside    bool    // it may call a function of another relocatable object
	Kernel          *Kernel // nil unless it is one

	// IsReplaceable is set if its callers must be ready for another relocatable object's definition of it.
	IsReplaceable bool
	// KeepsNaN is set if it, or a kernel that reaches it, turns off the mode in which a clamp makes NaN zero.
	KeepsNaN bool

	Budget target.Budget
	// MinAGPRs is how many AGPRs its inline assembly or its attribute asks for.
	MinAGPRs int

	// Mods holds the modifiers of its AMDRead and AMDWrite.
	Mods []isa.Mods

	isDefined     bool
	hasAllocas    bool
	asmAGPRs      int
	site          ir.Site  // as it was before legalisation
	reachedFrom   *ir.Func // the last kernel whose reach listed it
	readsImplicit bool
	services      launch.Services
	lds           []*ir.Global // the variables that it names itself
}

// Kernel is the layout of a kernel's arguments and LDS, in bytes.
type Kernel struct {
	Args                      []Arg
	KernargSize, KernargAlign int // of the whole segment
	// ImplicitSize is zero if nothing reads the implicit arguments.
	ImplicitOffset, ImplicitSize int
	Services                     launch.Services // those of the implicit arguments that it may read
	LDSSize                      int             // padded to where dynamic LDS starts
	DynamicLDS                   bool            // it reaches a variable that the launch sizes
	NamedBarriers                int

	lds       []placement  // of the variables that only kernels use, by symbol
	sharedLDS []*ir.Global // the variables that it reaches and that some callee uses
}

// Arg is an explicit argument of a kernel.
type Arg struct {
	Name                string
	Type                ir.Type // for a byref argument, the type referred to
	Offset, Size, Align int
	byRef               bool
}

// Module plans the legalisation of m, which is linked (no instruction names
// an alias, unless the object is relocatable) and loaded.
func Module(m *ir.Module, t *target.Target) (p *Plan, err error) {
	defer ir.Catch(&err)
	p = &Plan{module: m, Target: t, funcs: make([]FuncPlan, len(m.Globals)+1)}
	p.anyTaken = &ir.Func{Global: &ir.Global{Symbol: ir.Symbol(len(m.Globals))}}
	funcs := m.Funcs()
	p.scan(funcs)
	p.spreadInputs(funcs)
	taken := p.summariseTaken()
	var kernels []reach
	for _, f := range funcs {
		if f.IsKernel() {
			reached := p.reachOf(f)
			p.layOutArgs(f, reached)
			p.spreadClampMode(reached)
			kernels = append(kernels, reached)
		}
	}
	p.layOutLDS(kernels)
	p.shareRegisters(funcs, kernels)
	p.passOnToTaken(taken)
	return p, nil
}

// Of returns the plan for f.
func (p *Plan) Of(f *ir.Func) *FuncPlan { return &p.funcs[f.Symbol] }

// KernelFor returns f if it is a kernel, or else one that may call it, or nil.
func (p *Plan) KernelFor(f *ir.Func) *ir.Func {
	if f.IsKernel() {
		return f
	}
	return p.Of(f).reachedFrom
}

// Function makes f legal. Different functions may be done at the same time.
// After an error, which is an *ir.Error, f is only good for reporting it.
func (p *Plan) Function(f *ir.Func) (err error) {
	defer ir.Catch(&err)
	l := lowerers.Get().(*lowerer)
	l.run(p, f)
	lowerers.Put(l)
	return nil
}
