package hsaco

import "github.com/wavec-dev/wavec/internal/isa"

// An olderSIMD is what occupancy depends on in a generation before wavec's targets.
type olderSIMD struct {
	maxWaves       int
	vgprs, granule int // for waves of 64 lanes
}

var (
	gcn   = olderSIMD{10, 256, 4}
	rdna1 = olderSIMD{20, 512, 4}
)

// olderProcessors are found in bundles beside the targets. Gen is the
// generation whose descriptor and compute unit are nearest to theirs.
var olderProcessors = [...]Processor{
	{Name: "gfx801", Mach: 0x28, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx802", Mach: 0x29, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx803", Mach: 0x2a, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx805", Mach: 0x3c, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx810", Mach: 0x2b, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx900", Mach: 0x2c, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx902", Mach: 0x2d, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx904", Mach: 0x2e, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx906", Mach: 0x2f, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx908", Mach: 0x30, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx909", Mach: 0x31, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx90c", Mach: 0x32, Gen: isa.GFX90A, older: &gcn},
	{Name: "gfx9-generic", Mach: 0x51, Gen: isa.GFX90A, Generic: true, older: &gcn},
	{Name: "gfx1010", Mach: 0x33, Gen: isa.GFX103, older: &rdna1},
	{Name: "gfx1011", Mach: 0x34, Gen: isa.GFX103, older: &rdna1},
	{Name: "gfx1012", Mach: 0x35, Gen: isa.GFX103, older: &rdna1},
	{Name: "gfx1013", Mach: 0x42, Gen: isa.GFX103, older: &rdna1},
	{Name: "gfx10-1-generic", Mach: 0x52, Gen: isa.GFX103, Generic: true, older: &rdna1},
}

// SplitVGPRs returns how many VGPRs and AGPRs a kernel uses. gfx908 has a file
// of each, and its metadata counts the larger of the two as VGPRs.
func (p *Processor) SplitVGPRs(k *KernelMetadata) (vgprs, agprs int) {
	switch {
	case k.AGPRCount == nil:
		return k.VGPRCount, 0
	case p.older != nil:
		return k.VGPRCount, *k.AGPRCount
	}
	return k.VGPRCount - *k.AGPRCount, *k.AGPRCount
}
