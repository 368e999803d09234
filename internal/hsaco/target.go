// Package hsaco is the AMDGPU code-object format: the ELF conventions, the
// kernel descriptor and the metadata note, as LLVM's AMDGPUUsage defines them.
package hsaco

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// A Processor is a GPU, or a generic family of them, that e_flags can name.
type Processor struct {
	Name    string
	Mach    uint8 // EF_AMDGPU_MACH
	Gen     isa.Gen
	Generic bool
	// members is what the names of a generic processor's members start with.
	members []string
	extra   feature.Set // beyond its generation's

	foreign *computeUnit // set if wavec only inspects its code
}

// Processors lists what wavec knows, oldest first.
var Processors = [...]Processor{
	{Name: "gfx908", Mach: 0x30, Gen: isa.GFX908},
	{Name: "gfx90a", Mach: 0x3f, Gen: isa.GFX90A},
	{Name: "gfx942", Mach: 0x4c, Gen: isa.GFX942},
	{Name: "gfx950", Mach: 0x4f, Gen: isa.GFX950},
	{Name: "gfx9-4-generic", Mach: 0x5f, Gen: isa.GFX942, Generic: true, members: []string{"gfx94", "gfx95"}, extra: feature.Of(feature.NoSmallFloats, feature.SlowMFMAResults)},
	{Name: "gfx1030", Mach: 0x36, Gen: isa.GFX103},
	{Name: "gfx1031", Mach: 0x37, Gen: isa.GFX103},
	{Name: "gfx1032", Mach: 0x38, Gen: isa.GFX103},
	{Name: "gfx1033", Mach: 0x39, Gen: isa.GFX103},
	{Name: "gfx1034", Mach: 0x3e, Gen: isa.GFX103},
	{Name: "gfx1035", Mach: 0x3d, Gen: isa.GFX103},
	{Name: "gfx1036", Mach: 0x45, Gen: isa.GFX103},
	{Name: "gfx10-3-generic", Mach: 0x53, Gen: isa.GFX103, Generic: true, members: []string{"gfx103"}},
	{Name: "gfx1100", Mach: 0x41, Gen: isa.GFX11, extra: feature.Of(feature.LargeVGPRFile, feature.UserSGPRFault)},
	{Name: "gfx1101", Mach: 0x46, Gen: isa.GFX11, extra: feature.Of(feature.LargeVGPRFile)},
	{Name: "gfx1102", Mach: 0x47, Gen: isa.GFX11, extra: feature.Of(feature.UserSGPRFault)},
	{Name: "gfx1103", Mach: 0x44, Gen: isa.GFX11},
	{Name: "gfx1150", Mach: 0x43, Gen: isa.GFX115},
	{Name: "gfx1151", Mach: 0x4a, Gen: isa.GFX115, extra: feature.Of(feature.LargeVGPRFile)},
	{Name: "gfx1152", Mach: 0x55, Gen: isa.GFX115},
	{Name: "gfx1153", Mach: 0x58, Gen: isa.GFX115},
	{Name: "gfx11-generic", Mach: 0x54, Gen: isa.GFX11, Generic: true, members: []string{"gfx110", "gfx115"}, extra: feature.Of(feature.UserSGPRFault)},
	{Name: "gfx1200", Mach: 0x48, Gen: isa.GFX12},
	{Name: "gfx1201", Mach: 0x4e, Gen: isa.GFX12},
	{Name: "gfx12-generic", Mach: 0x59, Gen: isa.GFX12, Generic: true, members: []string{"gfx120"}},
	{Name: "gfx1250", Mach: 0x49, Gen: isa.GFX125},
	{Name: "gfx1251", Mach: 0x5a, Gen: isa.GFX125, extra: feature.Of(feature.SlowWMMA)},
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

// Members returns the processors on which code for p runs: p alone, unless it is generic.
func (p *Processor) Members() (members []*Processor) {
	for i := range Processors {
		m := &Processors[i]
		if slices.ContainsFunc(p.members, func(prefix string) bool { return strings.HasPrefix(m.Name, prefix) }) {
			members = append(members, m)
		}
	}
	if members == nil {
		return []*Processor{p}
	}
	return members
}

// Has reports whether the processor has the feature.
func (p *Processor) Has(f feature.Feature) bool { return p.Gen.Has(f) || p.extra.Has(f) }

// A computeUnit holds the sizes that differ between generations.
type computeUnit struct {
	simds, waves       int // waves for each SIMD
	vgprs, granule     int // of a SIMD, for waves of 64 lanes
	sgprs              int // of a SIMD, if its waves share them
	ldsKiB, ldsGranule int
	scratch            uint64 // for each wave: the largest value of COMPUTE_TMPRING_SIZE.WAVESIZE, in bytes
	prefetchBits       uint   // the width of INST_PREF_SIZE
	padding            Padding
}

var units = [isa.NumGens]computeUnit{
	isa.GFX908: {4, 10, 256, 4, 800, 64, 512, 1024 * (1<<13 - 1), 0, Padding{nopWord, 4, 0}},
	isa.GFX90A: {4, 8, 512, 8, 800, 64, 512, 1024 * (1<<13 - 1), 0, Padding{nopWord, 64, 16 * 64}},
	isa.GFX942: {4, 8, 512, 8, 800, 64, 512, 1024 * (1<<13 - 1), 0, Padding{nopWord, 64, 16 * 64}},
	isa.GFX950: {4, 8, 512, 8, 800, 160, 1280, 1024 * (1<<13 - 1), 0, Padding{nopWord, 64, 16 * 64}},
	isa.GFX103: {2, 16, 512, 8, 0, 64, 512, 1024 * (1<<13 - 1), 0, Padding{codeEndWord, 64, 3 * 64}},
	isa.GFX11:  {2, 16, 512, 8, 0, 64, 512, 256 * (1<<15 - 1), 6, Padding{codeEndWord, 128, 3 * 128}},
	isa.GFX115: {2, 16, 512, 8, 0, 64, 512, 256 * (1<<15 - 1), 6, Padding{codeEndWord, 128, 3 * 128}},
	isa.GFX12:  {2, 16, 512, 8, 0, 64, 512, 256 * (1<<18 - 1), 8, Padding{codeEndWord, 128, 3 * 128}},
	isa.GFX125: {4, 16, 512, 8, 0, 320, 2048, 256 * (1<<18 - 1), 8, Padding{codeEndWord, 128, 3 * 128}},
}

func (p *Processor) unit() *computeUnit { return cmp.Or(p.foreign, &units[p.Gen]) }

// MaxLDS returns the most LDS, in bytes, that one workgroup can have.
func (p *Processor) MaxLDS() int { return p.unit().ldsKiB << 10 }

// MaxScratch returns the most private memory, in bytes, that one wave can have.
func (p *Processor) MaxScratch() uint64 { return p.unit().scratch }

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

// ParseTarget returns the target that an ID such as "gfx90a:xnack-" names.
func ParseTarget(id string) (t Target, err error) {
	parts := strings.Split(id, ":")
	if t.Processor = ProcessorNamed(parts[0]); t.Processor == nil {
		return t, fmt.Errorf("unknown processor %q", parts[0])
	}
	if t.Has(feature.XNACK) {
		t.XNACK = Any
	}
	if t.Has(feature.SRAMECC) {
		t.SRAMECC = Any
	}
	for _, part := range parts[1:] {
		if !t.Set(part) {
			return t, fmt.Errorf("%s has no feature %q, or it is given twice", t.Name, part)
		}
	}
	return t, nil
}

// Set applies a feature of a target ID, and reports whether it was still open.
func (t *Target) Set(name string) bool {
	setting, value := &t.XNACK, On
	switch name {
	case "xnack+":
	case "xnack-":
		value = Off
	case "sramecc+":
		setting = &t.SRAMECC
	case "sramecc-":
		setting, value = &t.SRAMECC, Off
	default:
		return false
	}
	if *setting != Any || setting == &t.XNACK && t.Has(feature.FixedXNACK) {
		return false
	}
	*setting = value
	return true
}

// ISAVersion returns the numbers in the name of a processor that is not generic: 9, 0 and 10 for gfx90a.
func (p *Processor) ISAVersion() (major, minor, stepping int) {
	digits := strings.TrimPrefix(p.Name, "gfx")
	major, _ = strconv.Atoi(digits[:len(digits)-2])
	rest, _ := strconv.ParseUint(digits[len(digits)-2:], 16, 8)
	return major, int(rest >> 4), int(rest & 15)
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
