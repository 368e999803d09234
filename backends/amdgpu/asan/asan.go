// Package asan is the address sanitizer of Serebryany et al., "AddressSanitizer: A Fast
// Address Sanity Checker" (2012), with the ABI of ROCm's runtime. Its
// passes run in this order, around address-space inference and software LDS:
//
//	Prepare  checks private memory, marks the accesses that are not ours, and hides the aperture tests of other checks
//	Prove    marks those that cannot fail; optional
//	Pad      puts a redzone after each variable
//	         (swlds.Move, with Allocator; then RestoreApertureTests)
//	Check    tests the shadow memory before each access that is left
//
// No pass relies on inference or on Prove: each only removes work.
package asan

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/dataflow/analysis"
	"github.com/wavec-dev/wavec/internal/ir"
)

// A byte of shadow, at address/granule + shadowOffset, says how many of a
// granule's first bytes may be accessed: all if it is zero, none if negative.
const (
	granuleLog   = 3
	granule      = 1 << granuleLog
	shadowOffset = 0x7fff8000
)

const marker = "sanitize_address"

// IsMarked reports whether a function of m asks for the sanitizer.
func IsMarked(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return g.Func != nil && g.Func.Attrs.Has(marker) })
}

// Prepare chooses what to check: the marked functions, or with all every
// function that does not opt out.
func Prepare(m *ir.Module, all bool) {
	hasMarks := make([]bool, len(m.Sources))
	for _, f := range m.Funcs() {
		hasMarks[f.Source] = hasMarks[f.Source] || f.Attrs.Has(marker)
	}
	isRuntime := runtimeFuncs(m)
	for _, f := range m.Funcs() {
		// Where clang has been, a function without the mark has opted out.
		instrumented := m.Sources[f.Source].IsInstrumented
		wanted := f.Attrs.Has(marker) || all && (!instrumented || !hasMarks[f.Source])
		wanted = wanted && !isRuntime[f.Symbol] && !f.Attrs.Has("disable_sanitizer_instrumentation") && !f.Attrs.Has("no_sanitize_address")
		if hideApertureTests(f, instrumented); instrumented {
			instrument.Each(f, func(v ir.Value) { reportFromStart(f, v) })
		}
		if !isRuntime[f.Symbol] {
			checkPrivate(f, wanted)
		}
		if f.Attrs = f.Attrs.Without(marker); wanted {
			f.Attrs = f.Attrs.With(ir.Attr{Key: marker})
			instrument.Each(f, func(v ir.Value) { exempt(f, v, instrumented) })
		}
	}
}

// runtimeFuncs finds the code that works on redzones and the shadow itself.
func runtimeFuncs(m *ir.Module) []bool {
	isRuntime := make([]bool, len(m.Globals))
	roots := slices.DeleteFunc(m.Funcs(), func(f *ir.Func) bool { return !IsRuntime(f.Name) })
	for _, f := range instrument.NewReach(m).From(roots...) {
		isRuntime[f.Symbol] = true
	}
	return isRuntime
}

// IsRuntime reports whether name is that of an entry point of the sanitizer or the device heap.
func IsRuntime(name string) bool {
	return strings.HasPrefix(name, "__asan_") || name == "__ockl_dm_alloc" || name == "__ockl_dm_dealloc" || name == HostCallReport
}

// exempt marks v if it is an access that needs no check of ours.
func exempt(f *ir.Func, v ir.Value, instrumented bool) {
	needsCheck := func(a access) bool {
		root := instrument.Root(f, a.address)
		switch g := f.GlobalOf(root); {
		case g != nil && g.NoSanitizeAddress, isLaunchData(f, root):
			return false
		case instrumented:
			return f.Type(a.address).Space() == target.Local
		}
		return true
	}
	if list := accessesOf(nil, f, v); len(list) > 0 && !slices.ContainsFunc(list, needsCheck) {
		f.Inst(v).Flags |= ir.NoSanitize
	}
}

// isLaunchData reports whether p is the start of something that the runtime hands a kernel.
func isLaunchData(f *ir.Func, p ir.Value) bool {
	_, isInput := intrinsic.Input(f.Inst(p).Intrinsic())
	return isInput
}

// An access is a range of bytes that an instruction reads or writes.
type access struct {
	address ir.Value
	size    ir.Value // an integer
	writes  bool
}

// accessesOf appends what the instruction v leaves to be checked.
func accessesOf(list []access, f *ir.Func, v ir.Value) []access {
	n, writes := analysis.Addresses(f, v)
	switch {
	case f.Inst(v).Has(ir.NoSanitize):
		return list
	case f.Op(v) == ir.OpCall:
		return copiesOf(list, f, v)
	case n == 0:
		return list
	}
	var size ir.Value
	if f.Op(v) == ir.OpIntrinsic {
		size = f.Arg(v, 2)
	} else {
		size = f.Const(ir.I64, f.Module.StoreSize(f.AccessedType(v)))
	}
	for i := n - 1; i >= 0; i-- { // a copy reads first
		list = append(list, access{f.Arg(v, i), size, writes && i == 0})
	}
	return list
}

// copiesOf appends what a call reads in order to pass its byval arguments.
func copiesOf(list []access, f *ir.Func, call ir.Value) []access {
	callee := f.Callee(call)
	for i := range len(f.Args(call)) - 1 {
		byval, ok := f.SiteOf(call).AttrsOf(i).Get("byval")
		if !ok && callee != nil {
			byval, ok = callee.AttrsOf(i).Get("byval")
		}
		if p := f.Arg(call, i); ok {
			list = append(list, access{address: p, size: f.Const(ir.I64, f.Module.SizeOf(byval.Type))})
		}
	}
	return list
}
