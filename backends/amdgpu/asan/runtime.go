package asan

import (
	_ "embed" // for the runtime
	"fmt"
	"slices"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/swlds"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

// The runtime's functions that the passes call, besides the reports.
const (
	mallocImpl        = "__asan_malloc_impl"
	freeImpl          = "__asan_free_impl"
	poisonRegion      = "__asan_poison_region"
	regionIsPoisoned  = "__asan_region_is_poisoned"
	registerGlobals   = "__asan_register_globals"
	unregisterGlobals = "__asan_unregister_globals"

	// These are wavec's own, whichever runtime gives the rest.
	markPrivate   = "__asan_mark_private"
	erasePrivate  = "__asan_erase_private"
	searchPrivate = "__asan_check_private"
	reportPrivate = "__asan_report_private"
	opaqueCount   = "__asan_opaque_count"
)

// HostCallReport is how ROCm's runtime, and not wavec's, reaches the host.
const HostCallReport = "__ockl_sanitizer_report"

var fixedSizes = [...]string{"1", "2", "4", "8", "16"}

func accessName(writes bool) string {
	if writes {
		return "store"
	}
	return "load"
}

func reportName(writes bool, size string) string { return "__asan_report_" + accessName(writes) + size }

// EntryPoints lists every function that the passes may call.
func EntryPoints() []string {
	names := []string{
		mallocImpl, freeImpl, poisonRegion, regionIsPoisoned, registerGlobals, unregisterGlobals,
		markPrivate, erasePrivate, searchPrivate, reportPrivate, opaqueCount,
	}
	for _, size := range append(fixedSizes[:], "_n") {
		names = append(names, reportName(false, size), reportName(true, size))
	}
	return names
}

// Allocator returns software LDS's way to the sanitizer's heap.
func Allocator() swlds.Allocator {
	pc := func(b *ir.Builder) ir.Value {
		return b.Cast(ir.OpPtrToInt, b.Intrinsic(ir.Returnaddress, ir.Ptr(target.Generic), b.Zero(ir.I32)), ir.I64)
	}
	return swlds.Allocator{
		Allocate: func(b *ir.Builder, size ir.Value) ir.Value {
			return instrument.Call(b, mallocImpl, ir.I64, size, pc(b))
		},
		Free:   func(b *ir.Builder, address ir.Value) { instrument.Call(b, freeImpl, ir.Void, address, pc(b)) },
		Unused: func(b *ir.Builder, address, size ir.Value) { instrument.Call(b, poisonRegion, ir.Void, address, size) },
		Gap:    padUnit,
	}
}

//go:embed runtime.ll
var runtimeText []byte

// Heap is IR that leads the program's own allocations to the sanitizer's.
//
//go:embed heap.ll
var Heap []byte

// privateText is the part of the runtime that ROCm's lacks.
//
//go:embed private.ll
var privateText []byte

// The runtime's reports and checks, given their name, their parameters, the
// size and whether they write.
const (
	reportText = `
define void @%s(%s) noinline nounwind cold {
  call void @__asan_host_report(i64 %%address, i64 %s, i64 %d)
  ret void
}
`
	checkText = `
define void @%s(%s) noinline nounwind {
  call void @__asan_check(i64 %%address, i64 %s, i64 %d)
  ret void
}
`
)

// Runtime returns wavec's device runtime, as IR.
func Runtime() []byte {
	text := slices.Concat(runtimeText, privateText)
	for writes, kind := range [...]string{accessName(false), accessName(true)} {
		for _, ending := range [...]string{"", "_noabort"} {
			define := func(form, name, params, size string) {
				text = fmt.Appendf(text, form, name+ending, params, size, writes)
			}
			for _, size := range fixedSizes {
				define(reportText, "__asan_report_"+kind+size, "i64 %address", size)
				define(checkText, "__asan_"+kind+size, "i64 %address", size)
			}
			define(reportText, "__asan_report_"+kind+"_n", "i64 %address, i64 %size", "%size")
			define(checkText, "__asan_"+kind+"N", "i64 %address, i64 %size", "%size")
		}
	}
	return text
}
