package hsaco

import "github.com/wavec-dev/wavec/internal/isa"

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
func (p *Processor) MaxWaves() int {
	switch {
	case p.foreign != nil:
		return p.foreign.maxWaves
	case p.CDNA():
		return 8
	}
	return 16
}

// VGPRFile returns how many vector registers a SIMD has for waves of that
// size, and how many it hands out at a time.
func (p *Processor) VGPRFile(waveSize int) (total, granule int) {
	switch {
	case p.foreign != nil:
		return p.foreign.vgprs * 64 / waveSize, p.foreign.granule * 64 / waveSize
	case p.CDNA():
		return 512, 8
	case p.largeVGPRFile:
		return 1536 * 32 / waveSize, 24 * 32 / waveSize
	}
	return 1024 * 32 / waveSize, 16 * 32 / waveSize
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
	if p.CDNA() {
		sgprFile := 800
		if p.foreign != nil {
			sgprFile = p.foreign.sgprs
		}
		bound(sgprFile/max(u.SGPRs, 1), LimitSGPRs)
	}

	// Whole workgroups share a compute unit or, in WGP mode, a pair of them.
	simds, lds, barriers := 4, p.MaxLDS(), 16
	if u.WGPMode {
		lds, barriers = 2*lds, 2*barriers
	} else if !p.CDNA() && p.foreign != &gfx125 {
		simds = 2
	}
	groupWaves := ceilDiv(max(u.WorkgroupSize, 1), u.WaveSize)
	if u.LDS > 0 {
		bound(ceilDiv(lds/roundUp(u.LDS, p.ldsGranule())*groupWaves, simds), LimitLDS)
	}
	if groupWaves > 1 { // a lone wave needs no barrier
		groups := min(simds*p.MaxWaves()/groupWaves, barriers)
		bound(ceilDiv(groups*groupWaves, simds), LimitWorkgroup)
	}
	return waves, limit
}

func (p *Processor) ldsGranule() int {
	if p.Gen == isa.GFX950 {
		return 1280
	}
	return 512
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
