package hsaco

import (
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// The units of the generations that wavec does not compile for, as far as occupancy depends on them.
var (
	gfx7  = computeUnit{simds: 4, waves: 10, vgprs: 256, granule: 4, sgprs: 512, ldsKiB: 64, ldsGranule: 512}
	gcn   = computeUnit{simds: 4, waves: 10, vgprs: 256, granule: 4, sgprs: 800, ldsKiB: 64, ldsGranule: 512}
	rdna1 = computeUnit{simds: 2, waves: 20, vgprs: 512, granule: 4, ldsKiB: 64, ldsGranule: 512}
)

// foreignProcessors are found in bundles beside the targets. Gen is the
// generation whose descriptor and compute unit are nearest to theirs.
var foreignProcessors = [...]Processor{
	{Name: "gfx700", Mach: 0x22, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx701", Mach: 0x23, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx702", Mach: 0x24, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx703", Mach: 0x25, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx704", Mach: 0x26, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx705", Mach: 0x3b, Gen: isa.GFX908, foreign: &gfx7},
	{Name: "gfx801", Mach: 0x28, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx802", Mach: 0x29, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx803", Mach: 0x2a, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx805", Mach: 0x3c, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx810", Mach: 0x2b, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx900", Mach: 0x2c, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx902", Mach: 0x2d, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx904", Mach: 0x2e, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx906", Mach: 0x2f, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx909", Mach: 0x31, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx90c", Mach: 0x32, Gen: isa.GFX908, foreign: &gcn},
	{Name: "gfx9-generic", Mach: 0x51, Gen: isa.GFX908, Generic: true, foreign: &gcn},
	{Name: "gfx1010", Mach: 0x33, Gen: isa.GFX103, foreign: &rdna1},
	{Name: "gfx1011", Mach: 0x34, Gen: isa.GFX103, foreign: &rdna1},
	{Name: "gfx1012", Mach: 0x35, Gen: isa.GFX103, foreign: &rdna1},
	{Name: "gfx1013", Mach: 0x42, Gen: isa.GFX103, foreign: &rdna1},
	{Name: "gfx10-1-generic", Mach: 0x52, Gen: isa.GFX103, Generic: true, foreign: &rdna1},
}

// SplitVGPRs returns how many VGPRs and AGPRs a kernel uses. gfx908 has a file
// of each, and its metadata counts the larger of the two as VGPRs.
func (p *Processor) SplitVGPRs(k *KernelMetadata) (vgprs, agprs int) {
	switch {
	case k.AGPRCount == nil:
		return k.VGPRCount, 0
	case !p.Has(feature.UnifiedVGPRFile):
		return k.VGPRCount, *k.AGPRCount
	}
	return k.VGPRCount - *k.AGPRCount, *k.AGPRCount
}
