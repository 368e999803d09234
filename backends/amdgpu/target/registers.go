package target

import (
	"strings"

	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

const (
	fileSize    = isa.BankSize // of the AGPRs
	agprGranule = 4
)

// A Budget says how many registers of each file a function may use.
type Budget struct{ VGPRs, AGPRs, SGPRs int }

// Budget returns few enough registers for a function's largest workgroup to fit
// on the chip, and no more than was asked for. From CDNA 2 on, one file holds both
// VGPRs and AGPRs: the VGPRs leave room for MinAGPRs, and the AGPRs get the rest.
func (t *Target) Budget(a *Attributes) Budget {
	waves := max(t.wavesOfGroup(a), min(a.MinWaves, t.MaxWaves()))
	vectors := lower(t.vectorShare(waves), a.NumVGPRs, t.MaxVGPRs)
	b := Budget{VGPRs: min(vectors, t.Gen.MaxVGPRs()), SGPRs: lower(t.NumSGPRs(), a.NumSGPRs, t.MaxSGPRs)}
	if t.Has(feature.SharedSGPRFile) {
		const sgprFile, specialSGPRs = 800, 6
		b.SGPRs = min(b.SGPRs, sgprFile/waves-specialSGPRs)
	}
	if !t.Has(feature.AGPRs) {
		return b
	}
	reserved := roundAGPRs(min(a.MinAGPRs, fileSize))
	if t.SeparatesAGPRs() {
		b.AGPRs = max(min(t.vectorShare(waves), lower(max(a.MaxAGPRs, 1), a.NumVGPRs, t.MaxVGPRs)), reserved)
		return b
	}
	if reserved > 0 {
		b.VGPRs = min(b.VGPRs, max(vectors-reserved, fewestVGPRs)&^(agprGranule-1))
	}
	b.AGPRs = min(max(vectors-roundAGPRs(b.VGPRs), 0), max(roundAGPRs(a.MaxAGPRs), reserved), fileSize)
	return b
}

// SeparatesAGPRs reports whether the AGPRs are a file of their own, which holds the result of every MFMA.
func (t *Target) SeparatesAGPRs() bool {
	return t.Has(feature.AGPRs) && !t.Has(feature.UnifiedVGPRFile)
}

// fewestVGPRs is what AGPRs must leave of a wave's share.
const fewestVGPRs = 32

// MostAGPRs returns how many AGPRs a kernel can have and still be launched.
func (t *Target) MostAGPRs(a *Attributes) int {
	if t.SeparatesAGPRs() {
		return t.vectorShare(t.wavesOfGroup(a))
	}
	return min(t.vectorShare(t.wavesOfGroup(a))-fewestVGPRs, fileSize)
}

func roundAGPRs(n int) int { return (n + agprGranule - 1) &^ (agprGranule - 1) }

// lower returns the least of budget and the limits that are set.
func lower(budget int, limits ...int) int {
	for _, limit := range limits {
		if limit > 0 {
			budget = min(budget, limit)
		}
	}
	return budget
}

// simds returns how many SIMDs a workgroup has: those of one compute unit or RDNA workgroup processor.
func (t *Target) simds() int {
	if t.CUMode {
		return 2
	}
	return 4
}

// LargestWorkgroup returns how many work-items fit on the chip together, if each has so many vector registers.
func (t *Target) LargestWorkgroup(vectors int) int {
	total, granule := t.VGPRFile(t.WaveSize())
	granules := max((vectors+granule-1)/granule, 1)
	return min(total/granule/granules*t.simds()*t.WaveSize(), MaxWorkgroupSize)
}

// wavesOfGroup returns how many waves the largest workgroup puts on one SIMD.
func (t *Target) wavesOfGroup(a *Attributes) int {
	return max((a.MaxWorkgroupSize+t.WaveSize()*t.simds()-1)/(t.WaveSize()*t.simds()), 1)
}

// vectorShare returns the vector registers that each of so many waves can have.
func (t *Target) vectorShare(waves int) int {
	total, granule := t.VGPRFile(t.WaveSize())
	return total / waves / granule * granule
}

// MostVGPRsLike returns the most VGPRs with which a SIMD holds as many waves as with n.
func (t *Target) MostVGPRsLike(n int) int {
	total, granule := t.VGPRFile(t.WaveSize())
	granules := max((n+granule-1)/granule, 1)
	return t.vectorShare(min(max(total/(granules*granule), 1), t.MaxWaves()))
}

// NamedAGPRs returns where the AGPRs end that inline assembly names in its
// constraints, rounded up to a pair. Its "a" operands lie from there on.
func (t *Target) NamedAGPRs(constraints string) (end int) {
	for constraint := range strings.SplitSeq(constraints, ",") {
		if name := strings.Trim(constraint, "=&~{}"); strings.HasPrefix(name, "a") {
			if r, ok := isa.ParseReg(t.Gen, name); ok && r.Reg.IsAGPR() {
				end = max(end, int(r.Reg-isa.A0)+int(r.N))
			}
		}
	}
	return (end + 1) &^ 1
}
