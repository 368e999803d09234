// Package target describes what the stages of the AMDGPU back end must know
// about a processor, a function's attributes and the calling convention.
package target

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/hsaco"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The address spaces.
const (
	Generic  ir.Space = 0
	Global   ir.Space = 1
	Region   ir.Space = 2
	Local    ir.Space = 3
	Constant ir.Space = 4
	Private  ir.Space = 5
)

// The numbers of barriers. The named ones count from 1.
const (
	ClusterBarrier   = -3
	WorkgroupBarrier = -1
	MaxNamedBarriers = 16
)

// Layout is the data layout of every amdgcn module.
var Layout = ir.Layout{
	PointerBits: [10]uint16{64, 64, 32, 32, 64, 32, 32, 160, 128, 192},
	AllocaSpace: Private,
	GlobalSpace: Global,
}

// Target is a processor and the settings that hold for a whole compilation.
type Target struct {
	hsaco.Target
	Wave64  bool
	CUMode  bool // on RDNA, a workgroup keeps to one compute unit
	Version int  // of the code object: 5 or 6
	// Optimize is set at -O2.
	Optimize bool
	// Relocatable is set if the output is for a linker, which supplies what is undefined.
	Relocatable bool
	// MaxVGPRs and MaxSGPRs lower every function's budget, unless zero.
	MaxVGPRs, MaxSGPRs int
}

// Parse returns the target that an ID such as "gfx90a:xnack-" names, with its
// default wave size.
func Parse(id string) (*Target, error) {
	t, err := hsaco.ParseTarget(id)
	if err != nil {
		return nil, err
	}
	return &Target{Target: t, Wave64: !t.Has(feature.Wave32), Version: 6}, nil
}

// Supports reports whether the target has the instruction.
func (t *Target) Supports(op isa.Op) bool {
	return op.On(t.Gen) && (!t.Has(feature.NoSmallFloats) || !takesSmallFloats(op.String()))
}

func takesSmallFloats(name string) bool {
	return strings.Contains(name, "fp8") || strings.Contains(name, "bf8") || strings.HasSuffix(name, "xf32")
}

// Arch returns what encodings depend on.
func (t *Target) Arch() isa.Arch { return isa.Arch{Gen: t.Gen, Wave64: t.Wave64} }

// MaskRegs returns how many SGPRs a lane mask takes.
func (t *Target) MaskRegs() int {
	if t.Wave64 {
		return 2
	}
	return 1
}

// WaveSize returns the number of lanes.
func (t *Target) WaveSize() int { return 32 * t.MaskRegs() }

// MayReplay reports whether a memory instruction can be run again after a
// page fault, and so must leave its own sources intact.
func (t *Target) MayReplay() bool { return t.XNACK == hsaco.Any || t.XNACK == hsaco.On }

// MaxFrame returns the most private memory, in bytes, that a work-item can have.
func (t *Target) MaxFrame() uint64 { return t.MaxScratch() / uint64(t.WaveSize()) }

// NumSGPRs returns how many SGPRs an instruction can name, VCC aside.
func (t *Target) NumSGPRs() int {
	if t.Has(feature.SharedSGPRFile) {
		return 102
	}
	return 106
}
