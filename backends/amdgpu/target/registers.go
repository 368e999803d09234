package target

// MostVGPRsLike returns the most VGPRs with which a SIMD holds as many waves as with n.
func (t *Target) MostVGPRsLike(n int) int {
	total, granule := t.VGPRFile(t.WaveSize())
	granules := max((n+granule-1)/granule, 1)
	waves := min(max(total/(granules*granule), 1), t.MaxWaves())
	return total / waves / granule * granule
}

// SpareAGPRs returns how many AGPRs a kernel may have beside all 256 VGPRs.
func (t *Target) SpareAGPRs(a *Attributes) int {
	if !t.CDNA() {
		return 0
	}
	return max(t.vectorShare(a)-256, 0)
}

// vectorShare returns the vector registers that each wave can have if the
// largest workgroup is to fit on the chip, with the waves that were asked for.
func (t *Target) vectorShare(a *Attributes) int {
	const simds = 4 // of a CDNA compute unit or an RDNA workgroup processor
	perSIMD := (a.MaxWorkgroupSize + t.WaveSize()*simds - 1) / (t.WaveSize() * simds)
	waves := max(perSIMD, min(a.MinWaves, t.MaxWaves()), 1)
	total, granule := t.VGPRFile(t.WaveSize())
	return total / waves / granule * granule
}
