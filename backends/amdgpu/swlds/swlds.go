// Package swlds moves LDS into global memory: one allocation for each
// workgroup, whose address is all that real LDS still holds. It does the job of
// LLVM's AMDGPUSwLowerLDS, with the same table of offsets.
//
// A pointer into LDS keeps its type and its null value, and becomes an offset
// into the allocation, so data that holds such pointers keeps its layout. A
// generic pointer to the same byte is a global address.
package swlds

import (
	_ "embed" // for the runtime

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// An Allocator emits the code that gets and returns a workgroup's memory. One
// work-item runs it. Addresses and sizes are i64.
type Allocator struct {
	// Allocate returns memory that is aligned to 16 bytes, or zero.
	Allocate func(b *ir.Builder, size ir.Value) ir.Value
	Free     func(b *ir.Builder, address ir.Value)
	// Unused, if set, is told of each run of bytes between and around the
	// variables, in order.
	Unused func(b *ir.Builder, address, size ir.Value)
	// Gap is the least offset of a variable, and the least distance after one
	// that the launch sizes. It is zero or a power of two.
	Gap uint64
}

// The functions of ROCm's device heap.
const (
	HeapAlloc = "__ockl_dm_alloc"
	HeapFree  = "__ockl_dm_dealloc"
)

// Runtime is IR that defines those functions for the emulator to serve.
//
//go:embed runtime.ll
var Runtime []byte

// Heap returns the allocator that calls them.
func Heap() Allocator {
	return Allocator{
		Allocate: func(b *ir.Builder, size ir.Value) ir.Value {
			return b.Cast(ir.OpPtrToInt, instrument.Call(b, HeapAlloc, globalPtr, size), ir.I64)
		},
		Free: func(b *ir.Builder, address ir.Value) { instrument.Call(b, HeapFree, ir.Void, address) },
	}
}

// UnpaddedSize is the metadata that gives the size of a variable whose type ends in padding.
const UnpaddedSize = "wavec.unpadded.size"

const cellName = "__wavec_lds_cell"

var (
	genericPtr = ir.Ptr(target.Generic)
	globalPtr  = ir.Ptr(target.Global)
	localPtr   = ir.Ptr(target.Local)
)

// A mover holds what the functions of a module share.
type mover struct {
	*ir.Module
	allocator Allocator
	uses      []usage   // by symbol
	layouts   []*layout // by symbol, of the kernels that need an allocation
	cell      *ir.Global
	// offsets has a row for each layout, and a column for each variable that a callee names.
	offsets *ir.Global
	columns []int // by symbol
}

// Move moves all of m's LDS.
func Move(m *ir.Module, allocator Allocator) (err error) {
	defer ir.Catch(&err)
	if m.Lookup(cellName) != nil {
		return nil // it has been moved
	}
	funcs := m.Funcs()
	s := &mover{Module: m, allocator: allocator}
	if !s.scan(funcs) {
		return nil
	}
	s.layOut(funcs)
	for _, g := range m.Globals {
		g.Dead = g.Dead || g.Space == target.Local
	}
	s.cell = m.Add(&ir.Global{
		Name: cellName, ValueType: globalPtr, Space: target.Local, Init: m.Inits.Poison(globalPtr),
		Align: cellSize, Linkage: ir.Internal, NoSanitizeAddress: true,
	})
	for _, f := range funcs {
		if s.uses[f.Symbol].touches || s.layouts[f.Symbol] != nil {
			s.translate(f)
		}
	}
	instrument.DropStaleAttributes(m)
	return nil
}
