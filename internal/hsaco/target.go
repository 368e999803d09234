// Package hsaco is the AMDGPU code-object format: the ELF conventions, the
// kernel descriptor and the metadata note, as LLVM's AMDGPUUsage defines them.
package hsaco

import (
	"fmt"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
)

// A Processor is a GPU, or a generic family of them, that e_flags can name.
type Processor struct {
	Name    string
	Mach    uint8 // EF_AMDGPU_MACH
	Gen     isa.Gen
	Generic bool
	// largeVGPRFile is set for RDNA parts with half as many VGPRs again.
	largeVGPRFile bool

	foreign *foreignUnit // set if wavec only inspects its code
}

// Processors lists what wavec knows, oldest first.
var Processors = [...]Processor{
	{Name: "gfx90a", Mach: 0x3f, Gen: isa.GFX90A},
	{Name: "gfx942", Mach: 0x4c, Gen: isa.GFX942},
	{Name: "gfx950", Mach: 0x4f, Gen: isa.GFX950},
	{Name: "gfx9-4-generic", Mach: 0x5f, Gen: isa.GFX942, Generic: true},
	{Name: "gfx1030", Mach: 0x36, Gen: isa.GFX103},
	{Name: "gfx1031", Mach: 0x37, Gen: isa.GFX103},
	{Name: "gfx1032", Mach: 0x38, Gen: isa.GFX103},
	{Name: "gfx1033", Mach: 0x39, Gen: isa.GFX103},
	{Name: "gfx1034", Mach: 0x3e, Gen: isa.GFX103},
	{Name: "gfx1035", Mach: 0x3d, Gen: isa.GFX103},
	{Name: "gfx1036", Mach: 0x45, Gen: isa.GFX103},
	{Name: "gfx10-3-generic", Mach: 0x53, Gen: isa.GFX103, Generic: true},
	{Name: "gfx1100", Mach: 0x41, Gen: isa.GFX11, largeVGPRFile: true},
	{Name: "gfx1101", Mach: 0x46, Gen: isa.GFX11, largeVGPRFile: true},
	{Name: "gfx1102", Mach: 0x47, Gen: isa.GFX11},
	{Name: "gfx1103", Mach: 0x44, Gen: isa.GFX11},
	{Name: "gfx1150", Mach: 0x43, Gen: isa.GFX115},
	{Name: "gfx1151", Mach: 0x4a, Gen: isa.GFX115, largeVGPRFile: true},
	{Name: "gfx1152", Mach: 0x55, Gen: isa.GFX115},
	{Name: "gfx1153", Mach: 0x58, Gen: isa.GFX115},
	{Name: "gfx11-generic", Mach: 0x54, Gen: isa.GFX11, Generic: true},
	{Name: "gfx1200", Mach: 0x48, Gen: isa.GFX12, largeVGPRFile: true},
	{Name: "gfx1201", Mach: 0x4e, Gen: isa.GFX12, largeVGPRFile: true},
	{Name: "gfx12-generic", Mach: 0x59, Gen: isa.GFX12, Generic: true, largeVGPRFile: true},
}

// ProcessorNamed returns the processor of that name, or nil.
func ProcessorNamed(name string) *Processor {
	for i := range Processors {
		if Processors[i].Name == name {
			return &Processors[i]
		}
	}
	return nil
}

// CDNA reports whether the processor is of the wave64-only family with AGPRs.
func (p *Processor) CDNA() bool { return p.Gen.IsCDNA() }

// MaxLDS returns the most LDS, in bytes, that one workgroup can have.
func (p *Processor) MaxLDS() int {
	switch {
	case p.foreign != nil:
		return p.foreign.ldsKiB << 10
	case p.Gen == isa.GFX950:
		return 160 << 10
	}
	return 64 << 10
}

// A Setting is the state of a target feature, numbered as in e_flags.
type Setting uint8

// The settings of a target feature.
const (
	Unsupported Setting = iota
	Any
	Off
	On
)

// A Target is a processor with the features that a target ID selects.
type Target struct {
	*Processor
	XNACK, SRAMECC Setting
}

// The fields of e_flags.
const (
	machMask     = 0xff
	xnackShift   = 8
	srameccShift = 10
	genericShift = 24
)

// Flags returns the ELF header's e_flags for the target.
func (t Target) Flags() uint32 {
	flags := uint32(t.Mach) | uint32(t.XNACK)<<xnackShift | uint32(t.SRAMECC)<<srameccShift
	if t.Generic {
		flags |= 1 << genericShift // every generic processor is at version 1
	}
	return flags
}

// TargetOf returns the target that e_flags names.
func TargetOf(flags uint32) (Target, error) {
	for _, list := range [...][]Processor{Processors[:], foreignProcessors[:]} {
		for i := range list {
			if p := &list[i]; uint32(p.Mach) == flags&machMask {
				return Target{p, Setting(flags >> xnackShift & 3), Setting(flags >> srameccShift & 3)}, nil
			}
		}
	}
	return Target{}, fmt.Errorf("unsupported processor (EF_AMDGPU_MACH %#x)", flags&machMask)
}

// String returns the canonical target ID, such as "gfx90a:sramecc+:xnack-".
func (t Target) String() string {
	var id strings.Builder
	id.WriteString(t.Name)
	feature := func(name string, s Setting) {
		switch s {
		case On:
			id.WriteString(":" + name + "+")
		case Off:
			id.WriteString(":" + name + "-")
		}
	}
	feature("sramecc", t.SRAMECC)
	feature("xnack", t.XNACK)
	return id.String()
}
