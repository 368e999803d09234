package hsaco

import (
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// Usage is what a kernel takes of the resources that its waves compete for.
type Usage struct {
	VGPRs         int // AGPRs included
	SGPRs         int // the special ones included
	LDS           int // bytes for each workgroup
	WorkgroupSize int
	WaveSize      int
	WGPMode       bool
}

// Usage returns what the kernel takes when its workgroups are as large as it allows.
func (k *Kernel) Usage() Usage {
	d := &k.Descriptor
	return Usage{k.VGPRCount, k.SGPRCount, int(d.GroupSegmentSize), k.MaxFlatWorkgroupSize, d.WaveSize(), d.WGPMode}
}

// A Limit names the resource that bounds occupancy.
type Limit string

// The limits on occupancy.
const (
	LimitHardware  Limit = "hardware"
	LimitVGPRs     Limit = "vgprs"
	LimitSGPRs     Limit = "sgprs"
	LimitLDS       Limit = "lds"
	LimitWorkgroup Limit = "workgroup-size"
)

// MaxWaves returns how many waves one SIMD can hold.
func (p *Processor) MaxWaves() int { return p.unit().waves }

// VGPRFile returns how many vector registers a SIMD has for waves of that
// size, and how many it hands out at a time.
func (p *Processor) VGPRFile(waveSize int) (total, granule int) {
	total, granule = p.unit().vgprs*64/waveSize, p.unit().granule*64/waveSize
	if p.Has(feature.LargeVGPRFile) && p.foreign == nil {
		return total * 3 / 2, granule * 3 / 2
	}
	return total, granule
}

// Occupancy returns how many waves of a kernel fit on one SIMD, and why no more do.
func (p *Processor) Occupancy(u Usage) (waves int, limit Limit) {
	waves, limit = p.MaxWaves(), LimitHardware
	bound := func(n int, l Limit) {
		if n < waves {
			waves, limit = max(n, 1), l
		}
	}
	total, granule := p.VGPRFile(u.WaveSize)
	bound(total/roundUp(max(u.VGPRs, 1), granule), LimitVGPRs)
	unit := p.unit()
	if unit.sgprs > 0 {
		bound(unit.sgprs/max(u.SGPRs, 1), LimitSGPRs)
	}

	// Whole workgroups share a compute unit or, in WGP mode, a pair of them.
	simds, lds, barriers := unit.simds, p.MaxLDS(), 16
	if u.WGPMode {
		simds, lds, barriers = 4, 2*lds, 2*barriers
	}
	groupWaves := ceilDiv(max(u.WorkgroupSize, 1), u.WaveSize)
	if u.LDS > 0 {
		bound(ceilDiv(lds/roundUp(u.LDS, unit.ldsGranule)*groupWaves, simds), LimitLDS)
	}
	if groupWaves > 1 { // a lone wave needs no barrier
		groups := min(simds*p.MaxWaves()/groupWaves, barriers)
		bound(ceilDiv(groups*groupWaves, simds), LimitWorkgroup)
	}
	return waves, limit
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
