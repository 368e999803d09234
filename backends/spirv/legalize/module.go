package legalize

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavec-dev/wavec/backends/spirv/machine"
	"github.com/wavec-dev/wavec/dataflow/cfg"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// UnwrapKernels inlines the function to which clang moves a kernel's body. Drivers
// expect the uses of local variables in the kernel itself.
func UnwrapKernels(m *ir.Module) {
	for _, f := range m.Funcs() {
		body := m.Lookup(front.KernelBodyPrefix + f.Name)
		if !f.IsKernel() || len(f.Blocks) != 1 || body == nil || body.Dead || body.ValueType != f.ValueType {
			continue
		}
		calls := func(v ir.Value) bool { return f.Callee(v) == body.Func }
		if body.Func.IsDefined() && slices.ContainsFunc(f.Blocks[ir.Entry].Insts, calls) {
			f.CopyBody(body.Func)
		}
	}
}

// Module legalises the variables and the calls between functions, and returns who calls whom.
func Module(m *ir.Module, env *machine.Environment) (calls *cfg.CallGraph, err error) {
	defer ir.Catch(&err)
	moveTables(m)
	for _, g := range m.Globals {
		if to := m.Aliasee(g); g.IsAlias && !g.Dead && to != nil && to.Func != nil && to.IsDefined() {
			exportCopy(g, to.Func)
		} else if g.Func == nil && !g.Dead && !machine.IsBuiltInVariable(g) {
			variable(m, g)
		}
	}
	padForAtomics(m)
	calls = cfg.Calls(m)
	for _, f := range m.Funcs() {
		if calls.IsRecursive(f) {
			return nil, f.Errorf(ir.None, "the function is recursive, which OpenCL's SPIR-V does not allow")
		}
	}
	globals := len(m.Globals)
	for _, group := range slices.Backward(calls.BottomUp) {
		if f := group[0]; f.IsKernel() && len(calls.Callers(f)) > 0 {
			separateEntry(f)
		}
	}
	if len(m.Globals) > globals {
		calls = cfg.Calls(m)
	}
	if env.TrapReturns {
		returnAtTraps(m, calls)
		calls = cfg.Calls(m)
	}
	return calls, nil
}

// separateEntry moves the name and linkage of f to a copy, and leaves f to the module's
// own calls. A kernel that is called needs that: an entry point cannot be.
func separateEntry(f *ir.Func) *ir.Func {
	m, name := f.Module, f.Name
	m.Rename(f.Global, "")
	entry := m.AddCopy(name, f)
	f.Conv, f.Linkage = ir.ConvSPIRFunc, ir.Internal
	for n := 0; f.Name == ""; n++ {
		if called := name + ".called" + strconv.Itoa(n); m.Lookup(called) == nil {
			m.Rename(f.Global, called)
		}
	}
	return entry
}

// exportCopy makes an alias a function of its own, since SPIR-V exports each under one name.
func exportCopy(alias *ir.Global, of *ir.Func) {
	alias.Func = &ir.Func{Global: alias, Module: of.Module, Site: of.Site}
	alias.IsAlias, alias.Init, alias.ValueType, alias.Metadata = false, ir.None, of.ValueType, of.Metadata
	alias.Func.CopyBody(of)
}

const (
	// maxConstituents is the length of the rows that a long initialiser is cut into.
	maxConstituents = 1 << 15
	// maxFlattened bounds the initialisers that are turned into bytes.
	maxFlattened = 1 << 24
)

func variable(m *ir.Module, g *ir.Global) {
	inits := &m.Inits
	blank := g.Init == ir.None || inits.IsUndefined(g.Init)
	switch {
	case g.Space != machine.Global && g.Space != machine.Constant && g.Space != machine.Local:
		ir.Refuse(g.Errorf("@%s cannot be in address space %d: a variable is in 1 (global), 2 (constant) or 3 (local)", g.Name, g.Space))
	case g.Space == machine.Local && !blank:
		ir.Refuse(g.Errorf("@%s is in local memory, which cannot have an initialiser", g.Name))
	}
	if align := m.AlignOfVariable(g); align != m.AlignOf(g.ValueType) {
		g.Align = align
	}
	if t := machine.Storage(m, g.ValueType); t != g.ValueType {
		switch {
		case g.Init == ir.None:
		case blank:
			g.Init = inits.Undef(t)
		case inits.Op(g.Init) == ir.OpZero:
			g.Init = inits.Zero(t)
		default:
			bytes := make([]byte, min(m.SizeOf(t), maxFlattened))
			if m.SizeOf(t) > maxFlattened || !flatten(m, g.Init, bytes) {
				ir.Refuse(g.Errorf("@%s has a type that SPIR-V lacks, and an initialiser that cannot be written as bytes", g.Name))
			}
			g.Init = inits.NewData(ir.OpData, t, bytes)
		}
		g.Align, g.ValueType = max(g.Align, m.AlignOf(g.ValueType)), t
	}
	if !blank && inits.Op(g.Init) == ir.OpData && m.Types.Of(g.ValueType).Len > maxConstituents {
		cutIntoRows(m, g)
	}
}

// padForAtomics makes each variable of under four bytes a whole word, if some atomic
// may work on its word: a driver can assume that no access is larger than its object.
func padForAtomics(m *ir.Module) {
	hasAtomics := sync.OnceValue(func() bool { return slices.ContainsFunc(m.Funcs(), hasNarrowAtomic) })
	for _, g := range m.Globals {
		if g.Func != nil || g.Dead || g.IsAlias || g.Constant || g.Init == ir.None || m.SizeOf(g.ValueType) >= 4 || !hasAtomics() {
			continue
		}
		padding := m.Types.Array(ir.I8, 4-m.SizeOf(g.ValueType))
		g.ValueType, g.Align = m.Types.Struct(g.ValueType, padding), max(g.Align, 4)
		if m.Inits.IsUndefined(g.Init) {
			g.Init = m.Inits.Undef(g.ValueType)
		} else {
			g.Init = m.Inits.New(ir.Inst{Op: ir.OpAggregate, Type: g.ValueType}, g.Init, m.Inits.Zero(padding))
		}
	}
}

func hasNarrowAtomic(f *ir.Func) bool {
	isNarrow := func(v ir.Value) bool { t := f.Type(v); return (t.IsInt() || t.IsFloat()) && f.Module.BitsOf(t) < 32 }
	return f.Contains(func(v ir.Value) bool {
		callee := f.Callee(v)
		isAtomic := f.Inst(v).Order != ir.NotAtomic || callee != nil && strings.Contains(strings.ToLower(callee.Name), "atomic")
		return isAtomic && (isNarrow(v) || slices.ContainsFunc(f.Args(v), isNarrow))
	})
}

// flatten writes a constant into zeroed memory, unless it holds an address.
func flatten(m *ir.Module, v ir.Value, out []byte) bool {
	in := m.Inits.Inst(v)
	switch {
	case in.HasData():
		copy(out[:m.StoreSize(in.Type)], m.Inits.Data(v))
	case in.Op == ir.OpInt || in.Op == ir.OpFloat:
		copy(out[:m.StoreSize(in.Type)], binary.LittleEndian.AppendUint64(nil, in.Aux))
	case in.Op == ir.OpAggregate:
		if in.Type.IsVector() && uint64(m.ScalarBits(in.Type)) != 8*m.SizeOf(in.Type.Scalar()) {
			return false
		}
		for i, member := range m.Inits.Args(v) {
			if !flatten(m, member, out[m.OffsetOf(in.Type, uint64(i)):]) {
				return false
			}
		}
	default:
		return in.Op == ir.OpZero || m.Inits.IsUndefined(v)
	}
	return true
}

// cutIntoRows makes a long array a struct of short ones: an instruction has at
// most 65,535 words.
func cutIntoRows(m *ir.Module, g *ir.Global) {
	elem := m.Types.Of(g.ValueType).Elem
	size := int(m.SizeOf(elem))
	var types []ir.Type
	var rows []ir.Value
	for row := range slices.Chunk(m.Inits.Data(g.Init), maxConstituents*size) {
		t := m.Types.Array(elem, uint64(len(row)/size))
		types, rows = append(types, t), append(rows, m.Inits.NewData(ir.OpData, t, row))
	}
	g.ValueType = m.Types.Struct(types...)
	g.Init = m.Inits.New(ir.Inst{Op: ir.OpAggregate, Type: g.ValueType}, rows...)
}
