package swlds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/internal/instrument"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
)

const (
	cellSize  = 8
	heapAlign = 16
	maxSize   = 1 << 30 // of an allocation; offsets are signed
)

// An allocation starts with these i32, which are all that differs between launches.
const (
	headerSize   = 4 * iota // of the allocation, from the header on
	headerKernel            // the row of the offsets table
	headerSlack             // the bytes skipped for alignment
	headerWaves             // that have not yet left
	headerEnd
)

// A row is the place of a variable.
type row struct {
	variable     *ir.Global
	offset, size uint64
}

// A layout is the part of a kernel's allocation that is the same in every launch.
type layout struct {
	index      int
	rows       []row // by symbol, and so by offset
	end, align uint64
	// Every variable without a size is at end. The parameters' memory follows.
	dynamic    []*ir.Global
	hasDynamic bool
	params     []int
}

func (l *layout) offsetOf(g *ir.Global) uint64 {
	i, found := slices.BinarySearchFunc(l.rows, g.Symbol, func(r row, s ir.Symbol) int { return cmp.Compare(r.variable.Symbol, s) })
	if !found {
		return l.end
	}
	return l.rows[i].offset
}

func (s *mover) layOut(funcs []*ir.Func) {
	reach := instrument.NewReach(s.Module)
	s.layouts, s.columns = make([]*layout, len(s.Globals)), make([]int, len(s.Globals))
	var layouts []*layout
	var named []*ir.Global // by callees
	for _, f := range funcs {
		if !f.IsKernel() {
			named = append(named, s.uses[f.Symbol].variables...)
		} else if l := s.layOutKernel(f, reach.From(f)); l != nil {
			l.index, s.layouts[f.Symbol], layouts = len(layouts), l, append(layouts, l)
			s.publish(f, l)
		}
	}
	if len(named) > 0 {
		s.addOffsets(layouts, distinct(named))
	}
}

func distinct(variables []*ir.Global) []*ir.Global {
	slices.SortFunc(variables, func(a, b *ir.Global) int { return cmp.Compare(a.Symbol, b.Symbol) })
	return slices.Compact(variables)
}

func (s *mover) firstOffset() uint64 { return max(headerEnd, s.allocator.Gap) }

// layOutKernel returns nil if the kernel needs no allocation.
func (s *mover) layOutKernel(kernel *ir.Func, reached []*ir.Func) *layout {
	l := &layout{end: s.firstOffset(), align: heapAlign, params: localParams(kernel)}
	var variables []*ir.Global
	needed := len(l.params) > 0
	for _, f := range reached {
		variables, needed = append(variables, s.uses[f.Symbol].variables...), needed || s.uses[f.Symbol].needsBase
	}
	if !needed {
		return nil
	}
	dynamicAlign := uint64(heapAlign)
	for _, g := range distinct(variables) {
		align, padded := s.AlignOfVariable(g), s.SizeOf(g.ValueType)
		if l.align = max(l.align, align); padded == 0 {
			l.dynamic, dynamicAlign = append(l.dynamic, g), max(dynamicAlign, align)
			continue
		}
		r := row{g, ir.AlignUp(l.end, align), padded}
		if size := ir.FindMetadata(g.Metadata, UnpaddedSize); len(size) == 1 {
			r.size = min(size[0].Int, padded)
		}
		l.rows, l.end = append(l.rows, r), r.offset+min(padded, maxSize)
	}
	for _, i := range l.params {
		l.align = max(l.align, kernel.AttrsOf(i).Align())
	}
	l.end, l.hasDynamic = ir.AlignUp(l.end, dynamicAlign), len(l.dynamic) > 0 || s.uses[kernel.Symbol].findsDynamic
	if max(l.end, l.align) >= maxSize {
		ir.Refuse(kernel.Errorf(ir.None, "the kernel's software LDS is over the limit of %d MiB", maxSize>>20))
	}
	return l
}

// publish adds the kernel's table, and the names of all that the allocation holds.
func (s *mover) publish(kernel *ir.Func, l *layout) {
	rows := slices.Concat([]row{{size: cellSize}}, l.rows, []row{{offset: l.end}})
	var entries []ir.Value
	for i, r := range rows[:len(rows)-1] {
		entries = append(entries, s.entry(r.offset, r.size, rows[i+1].offset-r.offset))
	}
	var names []string
	for _, r := range l.rows {
		names = append(names, r.variable.Name)
	}
	if l.hasDynamic {
		entries, names = append(entries, s.entry(l.end, 0, 0)), append(names, "dynamic LDS")
		if len(l.dynamic) > 0 {
			names[len(names)-1] = l.dynamic[0].Name
		}
	}
	for _, i := range l.params {
		names = append(names, cmp.Or(paramName(kernel, i), fmt.Sprint("arg", i)))
	}
	export := func(prefix string, init ir.Value) {
		g := instrument.AddConstant(s.Module, prefix+kernel.Name, init)
		g.Linkage, g.Visibility = ir.External, ir.Protected
	}
	export(hsaco.LDSTablePrefix, instrument.Array(s.Module, entries...))
	export(hsaco.LDSNamesPrefix, instrument.Text(s.Module, strings.Join(names, "\x00")))
}

func (s *mover) entry(offset, size, padded uint64) ir.Value {
	return instrument.Struct(s.Module, s.Inits.Const(ir.I32, offset), s.Inits.Const(ir.I32, size), s.Inits.Const(ir.I32, padded))
}

func paramName(kernel *ir.Func, i int) string {
	if names := ir.FindMetadata(kernel.Metadata, "kernel_arg_name"); i < len(names) {
		return names[i].Text
	}
	return kernel.NameOf(kernel.Params[i])
}

func (s *mover) addOffsets(layouts []*layout, variables []*ir.Global) {
	if len(layouts) == 0 {
		layouts = []*layout{{}} // no kernel reaches the callees
	}
	var rows []ir.Value
	for _, l := range layouts {
		offsets := make([]ir.Value, len(variables))
		for i, g := range variables {
			offsets[i], s.columns[g.Symbol] = s.Inits.Const(ir.I32, l.offsetOf(g)), i
		}
		rows = append(rows, instrument.Array(s.Module, offsets...))
	}
	s.offsets = instrument.AddConstant(s.Module, "__wavec_lds_offsets", instrument.Array(s.Module, rows...))
}
