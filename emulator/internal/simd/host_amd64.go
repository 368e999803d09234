package simd

import "golang.org/x/sys/cpu"

// detect takes F16C for granted: every processor with AVX2 and FMA has it.
func detect() Level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasBMI1:
		return Portable
	case cpu.X86.HasAVX512F:
		return AVX512
	}
	return AVX2
}

//go:noescape
func run(steps *Step, file *Lanes, scalars *Scalars, exec uint64) (declined int)

// Only assembly jumps to these.
func constantStep()
func loadMaskStep()
func requireStep()
func storeMaskStep()
func storeWideMaskStep()
func finishStep()
func highWordsStep()

var _ = [...]func(){constantStep, loadMaskStep, requireStep, storeMaskStep, storeWideMaskStep, finishStep, highWordsStep}

//go:noescape
func offsets(out, low *Lanes, bias, last uint32, n int) uint64

//go:noescape
func wideOffsets(out, low, high *Lanes, bias uint64, last uint32, n int) uint64

//go:noescape
func loadDwords(regs *Lanes, memory *byte, at *Lanes, n int)

//go:noescape
func loadSome(reg *Lanes, memory *byte, at *Lanes, lanes uint64)

//go:noescape
func store(regs *Lanes, memory *byte, at *Lanes, lanes uint64, size int)

//go:noescape
func loadPairs(regs *Lanes, memory *byte, at *Lanes, n int)

//go:noescape
func loadQuads(regs *Lanes, memory *byte, at *Lanes, n int)

//go:noescape
func tileOf16Doubles(d *float64, rows *int32, factors, b *float64, depth []int32)

//go:noescape
func tileOf8Doubles(d *float64, rows *int32, factors, b *float64, depth []int32)

//go:noescape
func tileOf16Singles(d *uint32, rows *int32, factors, b *uint32, depth []int32)

//go:noescape
func widenSingles(planes *float64, reg *Lanes, n int)

//go:noescape
func widenInts(planes *float64, reg *Lanes, n int)

//go:noescape
func widenHalves(planes *float64, reg *Lanes, n int)

//go:noescape
func widenBFloats(planes *float64, reg *Lanes, n int)

//go:noescape
func widenSignedBytes(planes *float64, reg *Lanes, n int)

//go:noescape
func narrowToSingles(planes *float64, reg *Lanes, n int)

//go:noescape
func canonicalizeNaNs(regs *Lanes, n int)
