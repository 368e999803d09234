package emit

import (
	"github.com/wavec-dev/wavec/backends/amdgpu/listing"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
)

// This file finds the marks by which the emulator's race checker tells accesses apart.

// volatileKind says whether an access that is not atomic is volatile data, or may serve as a flag.
func volatileKind(in *listing.Inst, mem mir.Mem) listing.Kind {
	switch {
	case mem.Order == ir.Unordered:
		return listing.MayBeFlag
	case mem.Order != ir.NotAtomic || mem.Flags&mir.Volatile == 0 || mem.Spaces == mir.PrivateMemory || in.Op.Is(isa.Atomic):
		return 0
	case mem.Spaces != mir.LocalMemory && (in.Op.Is(isa.Store) || mem.Flags&mir.MereData != 0):
		return listing.VolatileData
	}
	return listing.MayBeFlag
}

// A marker collects the marks of a function.
type marker struct {
	marks              []hsaco.MarkAt
	hasAtomic, hasFlag bool
}

func (m *marker) visit(in *listing.Inst, at int) {
	switch {
	case !in.Is(listing.VMEM | listing.LDS):
	case in.Is(listing.AtomicMove):
		m.marks = append(m.marks, hsaco.MarkAt{Offset: uint32(at), Mark: hsaco.AtomicAccess})
	case in.Is(listing.VolatileData):
		m.marks = append(m.marks, hsaco.MarkAt{Offset: uint32(at), Mark: hsaco.VolatileData})
	default:
		m.hasAtomic, m.hasFlag = m.hasAtomic || in.Op.Is(isa.Atomic), m.hasFlag || in.Is(listing.MayBeFlag)
	}
}

// finish returns no marks for a function whose accesses are all plain: the checker's guesses then cost little.
func (m *marker) finish(hasAssembly bool) []hsaco.MarkAt {
	if hasAssembly || m.hasFlag || !m.hasAtomic && m.marks == nil {
		return m.marks
	}
	return append(m.marks, hsaco.MarkAt{Mark: hsaco.OthersArePlain})
}
