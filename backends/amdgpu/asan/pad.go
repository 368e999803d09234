package asan

import (
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/ctors"
	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/backends/amdgpu/swlds"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
)

const (
	// A variable and its redzone take a multiple of padUnit.
	padUnit    = 32
	minRedzone = padUnit / 2
	maxRedzone = 1 << 18
)

// paddedSize gives a larger variable a larger redzone: about a quarter of its size.
func paddedSize(size uint64) uint64 {
	if size <= padUnit-minRedzone {
		return padUnit
	}
	return ir.AlignUp(size, padUnit) + min(max(size/(4*padUnit)*padUnit, padUnit), maxRedzone)
}

// Pad puts redzones around the variables. Software LDS poisons those in LDS for
// each workgroup, and a constructor the others.
func Pad(m *ir.Module) (err error) {
	defer ir.Catch(&err)
	var enclosed []*ir.Global
	for _, g := range m.Globals {
		if g.Dead || g.Func != nil || g.IsAlias {
			continue
		}
		switch size := m.SizeOf(g.ValueType); {
		case size == 0 || size >= ir.HugeSize || m.HoldsBarriers(g.ValueType):
		case g.Space == target.Local:
			padLDS(m, g, size)
		case isOurs(m, g):
			enclosed = append(enclosed, g)
		}
	}
	if len(enclosed) == 0 {
		return nil
	}
	var records []ir.Value
	for _, g := range enclosed {
		records = append(records, enclose(m, g)...)
	}
	m.ResolveAliases()
	register(m, records)
	return nil
}

// padLDS adds a redzone after g. The one before it is its neighbour's, or the allocator's gap.
func padLDS(m *ir.Module, g *ir.Global, size uint64) {
	if ir.FindMetadata(g.Metadata, swlds.UnpaddedSize) != nil {
		return
	}
	g.Metadata = append(slices.Clip(g.Metadata), ir.NamedMetadata{Name: swlds.UnpaddedSize, Items: []ir.Meta{{Type: ir.I64, Int: size}}})
	g.Align = max(m.AlignOfVariable(g), m.AlignOf(g.ValueType), granule)
	g.ValueType = m.Types.Struct(g.ValueType, m.Types.Array(ir.I8, paddedSize(size)-size))
	if g.Init != ir.None && m.Inits.IsUndefined(g.Init) {
		g.Init = m.Inits.Poison(g.ValueType)
	}
}

// isOurs reports whether the sanitizer may change the variable g.
func isOurs(m *ir.Module, g *ir.Global) bool {
	source := &m.Sources[g.Source]
	return g.Init != ir.None && !g.NoSanitizeAddress && g.Section == "" && !source.IsInstrumented && !source.IsLibrary &&
		!strings.HasPrefix(g.Name, "llvm.") && !strings.HasPrefix(g.Name, "__oclc_") && !strings.HasPrefix(g.Name, "__hip_cuid_")
}

// enclose moves g's value between two redzones and makes g an alias of it, so
// that a host finds the same symbol with the same size. It returns the
// runtime's records; the first, without a size, is for the lower redzone.
func enclose(m *ir.Module, g *ir.Global) []ir.Value {
	p, size := &m.Inits, m.SizeOf(g.ValueType)
	below := max(m.AlignOfVariable(g), m.AlignOf(g.ValueType), padUnit)
	redzone := func(n uint64) ir.Value { return p.Zero(m.Types.Array(ir.I8, n)) }
	home := instrument.AddConstant(m, "__asan_padded."+g.Name, instrument.Struct(m, redzone(below), g.Init, redzone(paddedSize(size)-size)))
	home.Space, home.Align, home.Constant, home.ExternallyInitialized = g.Space, below, g.Constant, g.ExternallyInitialized
	g.Init = p.New(ir.Inst{Op: ir.OpGEP, Type: ir.Ptr(g.Space), Aux: uint64(ir.I8)}, p.Address(home), p.Const(ir.I64, below))
	g.IsAlias, g.Dead, g.Constant, g.ExternallyInitialized, g.Align = true, g.Linkage.IsLocal(), false, false, 0
	if g.Linkage == ir.Common {
		g.Linkage = ir.WeakAny
	}

	name, zero := addressOf(p, instrument.AddConstant(m, "__asan_name."+g.Name, instrument.Text(m, g.Name))), p.Zero(ir.I64)
	record := func(at *ir.Global, size, padded uint64) ir.Value {
		return instrument.Struct(m, addressOf(p, at), p.Const(ir.I64, size), p.Const(ir.I64, padded), name, name, zero, zero, zero)
	}
	return []ir.Value{record(home, 0, below), record(g, size, paddedSize(size))}
}

func addressOf(p *ir.Pool, g *ir.Global) ir.Value {
	return p.New(ir.Inst{Op: ir.OpPtrToInt, Type: ir.I64}, p.Address(g))
}

// register has the runtime poison the redzones while the code object is loaded.
func register(m *ir.Module, records []ir.Value) {
	table := instrument.AddConstant(m, "__asan_globals", instrument.Array(m, records...))
	call := func(phase ctors.Phase, entry string) {
		f := m.AddFunc(table.Name+"."+strings.TrimPrefix(entry, "__asan_"), m.Types.Func(ir.Void))
		f.Linkage = ir.Internal
		b := &ir.Builder{Func: f, Block: f.NewBlock()}
		instrument.Call(b, entry, ir.Void, addressOf(&f.Pool, table), f.Const(ir.I64, uint64(len(records))))
		b.Emit(ir.Inst{Op: ir.OpRet})
		phase.CallFirst(f)
	}
	call(ctors.Init, registerGlobals)
	call(ctors.Fini, unregisterGlobals)
}

// GatherRecords does a linker's part for the variables that clang padded:
// it puts their records side by side, and gives the runtime the two ends.
func GatherRecords(m *ir.Module) {
	var records []ir.Value
	for _, g := range m.Globals {
		if !g.Dead && g.Section == "asan_globals" && g.Init != ir.None {
			records = append(records, g.Init)
		}
	}
	if len(records) == 0 {
		return
	}
	table := instrument.AddConstant(m, "__asan_globals", instrument.Struct(m, records...))
	for _, f := range m.Funcs() {
		instrument.Each(f, func(v ir.Value) {
			if callee := f.Callee(v); callee != nil && len(f.Args(v)) == 4 &&
				(callee.Name == "__asan_register_elf_globals" || callee.Name == "__asan_unregister_elf_globals") {
				start := addressOf(&f.Pool, table)
				f.SetArg(v, 1, start)
				f.SetArg(v, 2, f.New(ir.Inst{Op: ir.OpAdd, Type: ir.I64}, start, f.Const(ir.I64, m.SizeOf(table.ValueType))))
			}
		})
	}
}
