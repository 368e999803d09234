package front

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
)

// LayoutOf returns the layout of a triple's architecture.
func LayoutOf(triple string) ir.Layout {
	switch Family(triple) {
	case AMDGPU:
		return ir.Layout{PointerBits: [10]uint16{64, 64, 32, 32, 64, 32, 32, 160, 128, 192}, AllocaSpace: 5, GlobalSpace: 1}
	case SPIRV32:
		return ir.Layout{PointerBits: [10]uint16{32}, GlobalSpace: 1}
	}
	return ir.Layout{PointerBits: [10]uint16{64}, GlobalSpace: 1}
}

// A DataLayout is what a file's layout string says that the target does not.
// Such a difference counts only if it touches a type that the file uses.
type DataLayout struct {
	// AllocaSpace is where an alloca in bitcode lies unless it says.
	AllocaSpace ir.Space

	m           *ir.Module
	differences []layoutSpec
	aligns      map[ir.Type]statedAlign
}

// A layoutSpec is one specification, such as i128:128 or p3:32:32.
type layoutSpec struct {
	text  string
	kind  byte
	flags string // a pointer's, or the e of ve, which aligns vectors as their elements
	n     [5]int // the fields; an absent one is zero
}

// A statedAlign is an alignment in bytes, and the difference that it comes from, if any.
type statedAlign struct {
	bytes uint64
	cause *layoutSpec
}

// SetLayout derives m.Layout from m.Triple, if there is one, and compares
// m.DataLayout with it. Without a triple, the caller's Layout stands.
func SetLayout(m *ir.Module) (DataLayout, error) {
	d := DataLayout{m: m}
	if m.Triple != "" {
		if Family(m.Triple) == "" {
			return d, fmt.Errorf("the module is for %q; wavec compiles amdgcn, spirv64 and spirv32 modules", m.Triple)
		}
		if strings.Contains(m.Triple, "-amdpal") || strings.Contains(m.Triple, "-mesa3d") {
			return d, fmt.Errorf("the module is for %q, whose kernels get their arguments in another way; wavec compiles for %s", m.Triple, AMDGPU)
		}
		m.Layout = LayoutOf(m.Triple)
	}
	for text := range strings.FieldsFuncSeq(m.DataLayout, func(r rune) bool { return r == '-' }) {
		switch spec := parseSpec(text); {
		case spec.kind == 'A':
			d.AllocaSpace = ir.Space(spec.n[0])
		case spec.holdsIn(m):
		case strings.IndexByte("ivfap", spec.kind) >= 0:
			d.differences = append(d.differences, spec)
		default:
			return d, spec.misfit()
		}
	}
	return d, nil
}

func parseSpec(text string) layoutSpec {
	rest := strings.TrimLeft(text[1:], "euzo")
	spec := layoutSpec{text: text, kind: text[0], flags: text[1 : len(text)-len(rest)]}
	for i, field := range strings.SplitN(rest, ":", len(spec.n)) {
		number, _, _ := strings.Cut(field, "(") // p3(lds) names its space
		spec.n[i], _ = strconv.Atoi(number)
	}
	return spec
}

func (s *layoutSpec) misfit() error {
	return fmt.Errorf("%q in the data layout does not fit the target", s.text)
}

func naturalAlign(width int) int { return max(8, 1<<bits.Len(uint(width-1))) }

func (s *layoutSpec) holdsIn(m *ir.Module) bool {
	switch s.kind {
	case 'p': // with the flag o, null is all ones; only fat pointers have a narrower index
		width, index := s.n[1], cmp.Or(s.n[4], s.n[1])
		return width == m.PointerBits(ir.Space(s.n[0])) && !strings.Contains(s.flags, "o") &&
			(width > 64 || index == width && cmp.Or(s.n[2], width) == width)
	case 'i':
		return s.n[1] == min(naturalAlign(s.n[0]), 64)
	case 'v', 'f':
		return s.n[1] == naturalAlign(s.n[0])
	case 'a':
		return s.n[1] <= 8
	}
	return strings.IndexByte("emnsSGPF", s.kind) >= 0
}

// covers reports whether the specification sets the alignment of t itself.
func (s *layoutSpec) covers(m *ir.Module, t ir.Type) bool {
	switch s.kind {
	case 'a':
		return t.Kind() == ir.KindStruct && !m.Types.Of(t).Packed
	case 'p':
		return t.IsPtr() && (int(t.Space()) == s.n[0] || s.n[0] == 0) // the default for every space
	case 'v':
		return t.IsVector() && (s.flags == "e" || m.BitsOf(t) == s.n[0])
	case 'f':
		return t.IsFloat() && !t.IsVector() && t.Bits() == s.n[0]
	}
	// An integer without a specification takes that of the next wider, or of the widest.
	return t.IsInt() && !t.IsVector() && (naturalAlign(t.Bits()) == naturalAlign(s.n[0]) || s.n[0] >= 64 && t.Bits() > s.n[0])
}

// Differs reports whether Check can fail.
func (d *DataLayout) Differs() bool { return d.differences != nil }

// Check refuses a type to which the file's layout gives another size, other offsets or
// less alignment than the target's. Its members must have been checked.
func (d *DataLayout) Check(t ir.Type) error {
	if !IsStorable(t) || t.Kind() == ir.KindTarget {
		return nil
	}
	m, align := d.m, d.alignOf(t)
	if align.cause == nil {
		return nil
	}
	fits := align.cause.kind != 'p' && align.bytes >= m.AlignOf(t) && m.SizeOf(t)%align.bytes == 0
	if t.Kind() == ir.KindStruct {
		for i, field := range m.Types.Of(t).Fields {
			fits = fits && m.OffsetOf(t, uint64(i))%d.alignOf(field).bytes == 0
		}
	}
	if !fits {
		return align.cause.misfit()
	}
	return nil
}

func (d *DataLayout) alignOf(t ir.Type) statedAlign {
	align, known := d.aligns[t]
	if known {
		return align
	}
	align.bytes = max(d.m.AlignOf(t), 1)
	for i := range d.differences {
		if spec := &d.differences[i]; spec.covers(d.m, t) {
			if stated := uint64(max(spec.n[1]/8, 1)); !t.IsAggregate() || stated > align.bytes {
				align = statedAlign{stated, spec}
			}
		}
	}
	if t.Kind() == ir.KindArray {
		align = d.alignOf(d.m.Types.Of(t).Elem)
	} else if t.Kind() == ir.KindStruct && !d.m.Types.Of(t).Packed {
		for _, field := range d.m.Types.Of(t).Fields {
			member := d.alignOf(field)
			align = statedAlign{max(align.bytes, member.bytes), cmp.Or(align.cause, member.cause)}
		}
	}
	if d.aligns == nil {
		d.aligns = map[ir.Type]statedAlign{}
	}
	d.aligns[t] = align
	return align
}
